import { backOffMs } from "../../base/back-off";
import { messageOf } from "../../base/errors";
import { pause } from "../../base/eventually";
import { handleOf } from "../../game/entities/handles";
import type { HomeZone } from "../../game/entities/home-zone";
import type { PlayerHandle } from "../../game/entities/player";
import type { ArrivingClient } from "../../game/transfer/arriving-client";
import { encodeData } from "../../game/transfer/copy-data";
import { mayTransfer } from "../../game/transfer/readiness";
import type { ZoneHandle } from "../../game/zones/zone";
import type { PlayerEntity } from "../../world/entity";
import type { Machine } from "../placement/placement";
import { Arrival } from "./arrival";
import type { Outcome } from "./departure";
import { Departures } from "./departures";
import type { TransferParts } from "./parts";
import { issuerOf } from "./ticket";

/** Transfers that are offered together happen together, and each one's pause includes the others' work. */
const OFFERS_PER_PASS: number = 48;
const STOP_PASS_MS: number = 50;
/** When no player has moved for this long, a stopping node only waits for the transfers that are under way. */
const STOP_PATIENCE_MS: number = 5000;
const FAILURES_TO_GIVE_UP: number = 3;
/** How long a player stays after a transfer, unless it jumps. */
const DWELL_MS: number = 2000;
const FIRST_RETRY_MS: number = 2000;
const LAST_RETRY_MS: number = 60_000;
const STOP_RETRY_MS: number = 500;

/** What has been tried for one player. */
interface Attempts {
  /** The zone in which it was last on the right node. In any other, it gets no margin at a border. */
  settledIn: HomeZone | undefined;
  dwell: { readonly untilMs: number; readonly jumpCount: number } | undefined;
  /** The URLs that the failures were with. */
  target: string;
  failureCount: number;
  /** The URLs of each machine that it has failed to reach since it was last on the right node. */
  readonly failedTargets: Set<string>;
  failedAtMs: number;
  /** Its `data` could not be copied at the last try. */
  isUncopyable: boolean;
  hasLoggedData: boolean;
}

/** Decides when each player moves to the machine that placement names, and takes in the clients that come with tickets. */
export class Transfers {
  private readonly departures: Departures;
  private readonly attempts: WeakMap<PlayerHandle, Attempts> = new WeakMap();
  private readonly arrivals: Set<Arrival> = new Set();
  private patientUntilMs: number = Number.POSITIVE_INFINITY;
  private lossCountAtStop: number | undefined;

  constructor(private readonly parts: TransferParts) {
    this.departures = new Departures(parts);
    parts.exchange.on("transferCancel", (ticket: Uint8Array, from: number): void => {
      for (const arrival of this.arrivals) arrival.cancel(ticket, from);
    });
  }

  async accept(client: ArrivingClient): Promise<void> {
    const { peers, game } = this.parts;
    const from = issuerOf(client.ticket);
    if (from === undefined || !peers.nodes.includes(from)) return client.refuseTicket();
    const arrival = new Arrival(client, from, this.parts, (id: number) => this.departures.has(id));
    this.arrivals.add(arrival);
    const player = await arrival.run();
    this.arrivals.delete(arrival);
    if (player === undefined) return;
    const dwell = { untilMs: game.clock.now() + DWELL_MS, jumpCount: player.entity.jumpCount };
    Object.assign(this.attemptsOf(player), { settledIn: player.zone, dwell });
  }

  sweep(): void {
    const { game, owners, messageLog } = this.parts;
    if (!game.hooks.transfers) return;
    messageLog.sweep();
    for (const id of owners.ownIds) if (!this.isConcernedWith(id)) owners.list(id, undefined);
    this.offerSome();
  }

  forget(node: number): void {
    this.departures.forget(node);
  }

  /** For a node that is stopping. Resolves when every player that can move has gone, or none has for a while. */
  async transferAll(): Promise<void> {
    const { clock, hooks, queues } = this.parts.game;
    if (!hooks.transfers) return;
    const informedByMs = clock.now() + STOP_PATIENCE_MS;
    // A stopping node begins no match, and the sweep moves the other players meanwhile.
    while (queues.isMatching || (this.awaitsPlacement && clock.now() < informedByMs)) await pause(STOP_PASS_MS, clock);
    this.patientUntilMs = clock.now() + STOP_PATIENCE_MS;
    while (this.offerSome() + this.departures.count + this.arrivals.size > 0) await pause(STOP_PASS_MS, clock);
    this.logThoseLeft();
  }

  /** Just after an outage of the bus, the placement names no machine for anyone. */
  private get awaitsPlacement(): boolean {
    const { game, lease, placement } = this.parts;
    return game.population.players.size > 0 && lease.term !== undefined && !placement.isInformed;
  }

  /** So that an operator can tell why an update dropped somebody. */
  private logThoseLeft(): void {
    const { population, log } = this.parts.game;
    const left = Map.groupBy(population.players, (entity: PlayerEntity) => this.obstacleOf(handleOf(entity)));
    const counts = Object.fromEntries(Array.from(left, ([obstacle, { length }]) => [obstacle, length]));
    if (left.size > 0) log("info", "some players could not be transferred", counts);
  }

  private obstacleOf(player: PlayerHandle): string {
    const attempts = this.attemptsOf(player);
    if (player.transferLink === undefined) return player.hasAppeared ? "cannotFollow" : "joining";
    if (!player.isConnected) return "disconnected";
    if (this.targetOf(player, attempts) === undefined) return "noMachineWithRoom";
    if (player.isPinned) return "pinned";
    return attempts.failureCount === 0 ? "busy" : attempts.isUncopyable ? "uncopyableData" : "failed";
  }

  /** One who has left is still listed while a transaction waits for its data. */
  private isConcernedWith(id: number): boolean {
    const { game, expectations } = this.parts;
    const isReserved = game.accounts.remoteLocks.reservationCount(id) > 0;
    return game.population.find(id) !== undefined || isReserved || expectations.has(id) || this.departures.has(id);
  }

  /** Returns how many players should move and still may. */
  private offerSome(): number {
    const { game, placement } = this.parts;
    this.departures.dropNeedless();
    if (game.clock.now() >= this.patientUntilMs) return 0;
    let [dueCount, offerCount] = [0, 0];
    // A stop's tries must not be used up by failures from before it, or from before a silent node was given up for dead.
    const triesAfresh = placement.isStopping && this.lossCountAtStop !== placement.lossCount;
    if (triesAfresh) {
      this.lossCountAtStop = placement.lossCount;
      this.renewPatience();
    }
    for (const entity of game.population.players) {
      const player = handleOf(entity);
      if (player.transferLink === undefined || !player.isConnected) continue;
      const attempts = this.attemptsOf(player);
      if (triesAfresh) attempts.failureCount = 0;
      const target = this.targetOf(player, attempts);
      if (target === undefined || this.departures.has(player.id)) continue;
      if (offerCount < OFFERS_PER_PASS && this.isDue(player, attempts) && this.offer(player, attempts, target))
        offerCount++;
      else if (attempts.failureCount === 0 || !attempts.isUncopyable) dueCount++;
    }
    return dueCount + offerCount;
  }

  private targetOf({ zone, entity }: PlayerHandle, attempts: Attempts): Machine | undefined {
    const { failedTargets } = attempts;
    const hasFailed = ({ urls }: Machine): boolean => failedTargets.size > 0 && failedTargets.has(urls.join());
    const target = this.parts.placement.targetOf(zone as ZoneHandle, entity, attempts.settledIn !== zone, hasFailed);
    if (target === undefined) {
      attempts.settledIn = zone;
      failedTargets.clear();
    } else if (target.urls.join() !== attempts.target)
      Object.assign(attempts, { target: target.urls.join(), failureCount: 0 });
    return target;
  }

  private isDue(player: PlayerHandle, { dwell, failureCount, failedAtMs }: Attempts): boolean {
    const { game, placement } = this.parts;
    const nowMs = game.clock.now();
    if (!mayTransfer(player)) return false;
    if (placement.isStopping)
      return failureCount === 0 || (failureCount < FAILURES_TO_GIVE_UP && nowMs >= failedAtMs + STOP_RETRY_MS);
    if (dwell && nowMs < dwell.untilMs && dwell.jumpCount === player.entity.jumpCount) return false;
    return failureCount === 0 || nowMs >= failedAtMs + backOffMs(failureCount, FIRST_RETRY_MS, LAST_RETRY_MS);
  }

  private offer(player: PlayerHandle, attempts: Attempts, { urls }: Machine): boolean {
    const noteOutcome = (outcome: Outcome): void => this.noteOutcome(player, attempts, outcome);
    try {
      encodeData(player.data);
    } catch (error) {
      noteOutcome({ failure: String(messageOf(error)), isUncopyable: true });
      // No hook has run and no node was troubled, so it need not back off.
      attempts.failureCount = 1;
      return false;
    }
    const canWait = attempts.settledIn === player.zone && !this.parts.placement.isStopping;
    if (player.transferLink) this.departures.offer(player, player.transferLink, { urls, canWait }, noteOutcome);
    return true;
  }

  private noteOutcome(handle: PlayerHandle, attempts: Attempts, outcome: Outcome): void {
    const { log, clock, telemetry } = this.parts.game;
    const player = handle.id;
    if (outcome === "postponed") return;
    if (outcome === "transferred") {
      telemetry.transfers.out++;
      this.renewPatience();
      log("debug", "player transferred", { player, to: attempts.target });
      return;
    }
    const { failure: detail, isUncopyable = false, isRoutine = false } = outcome;
    Object.assign(attempts, { failureCount: attempts.failureCount + 1, failedAtMs: clock.now(), isUncopyable });
    if (isUncopyable && attempts.hasLoggedData) return;
    attempts.hasLoggedData ||= isUncopyable;
    if (!isRoutine) telemetry.transfers.failed++;
    if (isUncopyable) log("warn", "a player stays on this node, since its data cannot be copied", { player, detail });
    else log(isRoutine ? "debug" : "warn", "a transfer failed", { player, to: attempts.target, detail });
    if (!isUncopyable) this.avoidTarget(handle, attempts);
  }

  /** An address that swallows connections fails only after a stop's patience has run out. The next machine still gets a try. */
  private avoidTarget(player: PlayerHandle, attempts: Attempts): void {
    const { target: failed, failedTargets } = attempts;
    failedTargets.add(failed);
    if (failedTargets.size > 1 || !player.exists || !this.parts.placement.isStopping) return;
    if (this.targetOf(player, attempts) !== undefined && attempts.target !== failed) this.renewPatience();
  }

  private renewPatience(): void {
    this.patientUntilMs = Math.max(this.patientUntilMs, this.parts.game.clock.now() + STOP_PATIENCE_MS);
  }

  private attemptsOf(player: PlayerHandle): Attempts {
    const attempts = this.attempts.get(player) ?? {
      settledIn: undefined,
      dwell: undefined,
      target: "",
      failureCount: 0,
      failedTargets: new Set<string>(),
      failedAtMs: 0,
      isUncopyable: false,
      hasLoggedData: false,
    };
    this.attempts.set(player, attempts);
    return attempts;
  }
}
