import { create } from "@bufbuild/protobuf";
import type { Player } from "../../api/entities";
import type { WaitEnd } from "../../api/queues";
import type { Clock } from "../../base/clock";
import type { Log } from "../../base/log";
import { type Ticket, type TransferredWait, TransferredWaitSchema } from "../../gen/ninegrid/queues_pb";
import { handleOf } from "../entities/handles";
import type { PlayerHandle } from "../entities/player";
import type { Faults } from "../hooks/faults";
import type { Population } from "../node/population";
import { ChangeLog } from "./change-log";
import type { Parties } from "./parties";
import type { QueueRules, RuleTable } from "./rules";

/** Longer than a question is repeated for. */
const REMEMBER_MS: number = 10_000;
/** Time enough for a transfer. */
const BAR_MS: number = 3000;
const NOT_OPEN: string = "That queue is not open to every player.";
export const GONE: string = "A player is no longer here.";

/** Empty for a ticket whose `join` failed, which the game is told by that call. */
export type Ending = WaitEnd | "";

/** This node's part of a ticket. Transfers bring it players, and take them away. */
export interface Wait {
  readonly ticket: Ticket;
  readonly rules: QueueRules;
  players: readonly PlayerHandle[];
  readonly sinceMs: number;
  /** While it is set, only the hold may end the wait. */
  hold: { veto(): Promise<boolean> } | undefined;
  /** Why it ends, unless its hold becomes a match. */
  ending?: Ending;
  leaver?: number;
}

/** What a node remembers of a ticket for a while, against late or repeated questions, and for players who arrive with it. */
interface Past {
  readonly atMs: number;
  /** Those who waited in it here, and no longer do. */
  readonly players: readonly number[];
  /** Undefined if they were only transferred. */
  readonly ending: Ending | undefined;
}

export interface WaitParts {
  readonly log: Log;
  readonly clock: Clock;
  readonly faults: Faults;
  readonly population: Population;
}

/** Which of this node's players wait, and in which ticket. Only this decides that, whatever another node believes. */
export class Waits {
  private readonly byTicket: Map<string, Wait> = new Map();
  private readonly byPlayer: Map<number, Wait> = new Map();
  /** The oldest first. */
  private readonly past: Map<string, Past> = new Map();
  /** A game that queues a player again whenever its wait fails must not keep it from being transferred. */
  private readonly barred: WeakMap<PlayerHandle, { readonly queue: string; readonly untilMs: number }> = new WeakMap();
  readonly changes: ChangeLog = new ChangeLog(this.byTicket);
  timedOutCount: number = 0;

  constructor(
    private readonly parts: WaitParts,
    private readonly rules: RuleTable,
    private readonly parties: Parties,
  ) {}

  get playerCount(): number {
    return this.byPlayer.size;
  }

  withTicket(id: string): Wait | undefined {
    return this.byTicket.get(id);
  }

  ofPlayer(id: number): Wait | undefined {
    return this.byPlayer.get(id);
  }

  /** Returns those of the players who wait in the ticket here, or have. A text says why it is refused. */
  add(ticket: Ticket, ids: readonly number[]): number[] | string {
    const { population, clock } = this.parts;
    const past = this.past.get(ticket.id);
    const isAdded = (id: number): boolean => this.ofPlayer(id)?.ticket.id === ticket.id || !!past?.players.includes(id);
    const fresh = ids.filter((id: number) => !isAdded(id) && population.find(id));
    if (fresh.length === 0) return ids.filter(isAdded);
    if (past?.ending !== undefined) return "One of the party has left the queue.";
    const rules = this.rules.get(ticket.queue);
    if (rules === undefined) return NOT_OPEN;
    if (fresh.some((id: number) => population.find(id)?.stage === "joining"))
      return "A player is still joining the game.";
    const players = fresh.flatMap((id: number) => handleOf(population.findPlayer(id)) ?? []);
    if (players.length < fresh.length || !players.every(isStaying)) return GONE;
    const bars = players.flatMap((player: PlayerHandle) => this.barred.get(player) ?? []);
    if (bars.some(({ queue, untilMs }) => queue === ticket.queue && clock.now() < untilMs)) return NOT_OPEN;
    if (fresh.some((id: number) => this.byPlayer.has(id)))
      return ticket.players.length > 1 ? "One of the party is already in a queue." : "You are already in a queue.";
    this.enter(ticket, rules, players, clock.now());
    return ids.filter(isAdded);
  }

  /** Leaves the named queue, or any. Resolves with whether the player waited, and is sure to be in no match. */
  async leave(id: number, queue?: string): Promise<boolean> {
    const wait = this.byPlayer.get(id);
    if (wait === undefined || (queue !== undefined && queue !== wait.ticket.queue)) return false;
    wait.leaver ??= id;
    wait.ending ??= "party-left";
    if (wait.hold) return wait.hold.veto();
    await this.endEverywhere(wait, wait.ending);
    return true;
  }

  /** The ticket has ended on another node. */
  drop(ticket: string, reason: Ending): void {
    const wait = this.byTicket.get(ticket);
    if (wait?.hold) wait.ending ??= reason;
    else if (wait) this.end(wait, reason);
    else this.remember(ticket, [], reason);
  }

  /**
   * For a player who is about to go to a node with these queues. Only this node's game can still tell it of the end.
   * Returns whether a wait has ended.
   */
  endUnlessAmong(player: PlayerHandle, queues: readonly string[]): boolean {
    const { clock, log } = this.parts;
    const wait = this.byPlayer.get(player.id);
    if (wait === undefined || wait.hold || queues.includes(wait.ticket.queue)) return false;
    const { queue } = wait.ticket;
    log("warn", "a wait has failed, since the game on the player's next node lacks the queue", {
      player: player.id,
      queue,
    });
    this.barred.set(player, { queue, untilMs: clock.now() + BAR_MS });
    void this.endEverywhere(wait, "failed");
    return true;
  }

  /** Takes out a player whose wait is not held, and tells neither the game nor its party. */
  transferOut(player: PlayerHandle): TransferredWait | undefined {
    const wait = this.byPlayer.get(player.id);
    if (wait === undefined) return undefined;
    const { ticket, sinceMs } = wait;
    wait.players = wait.players.filter((each: PlayerHandle) => each !== player);
    this.byPlayer.delete(player.id);
    if (wait.players.length === 0) this.byTicket.delete(ticket.id);
    this.changes.note(ticket.id);
    this.remember(ticket.id, [player.id], undefined);
    return create(TransferredWaitSchema, { ticket, sinceMs });
  }

  /** `skewMs` is this node's clock less the old node's. */
  transferIn(player: PlayerHandle, { ticket, sinceMs }: TransferredWait, skewMs: number): void {
    const rules = ticket && this.rules.get(ticket.queue);
    if (ticket === undefined || rules === undefined) return;
    const wait = this.enter(ticket, rules, [player], sinceMs + skewMs);
    const ending = this.past.get(ticket.id)?.ending;
    if (ending === undefined) return;
    // The ticket ended while the player was between nodes. The game is told once onIn has begun.
    wait.ending ??= ending;
    queueMicrotask(() => this.drop(ticket.id, ending));
  }

  setHold(wait: Wait, hold: Wait["hold"]): void {
    wait.hold = hold;
    this.changes.note(wait.ticket.id);
    if (hold === undefined && wait.ending !== undefined) void this.endEverywhere(wait, wait.ending);
  }

  end(wait: Wait, reason: Ending): void {
    const { ticket, rules, players, leaver } = wait;
    this.byTicket.delete(ticket.id);
    this.remember(ticket.id, idsOf(players), reason);
    this.changes.note(ticket.id);
    for (const { id } of players) this.byPlayer.delete(id);
    if (reason === "timeout") this.timedOutCount += players.length;
    if (reason === "" || rules.onWaitEnd === undefined) return;
    for (const player of players) {
      const hasLeft = !player.exists || (player.id === leaver && reason === "party-left");
      // One class serves every kind of player.
      player.noteWork(this.parts.faults.call(rules.onWaitEnd, player as unknown as Player, hasLeft ? "left" : reason));
    }
  }

  sweep(): void {
    const nowMs = this.parts.clock.now();
    for (const wait of this.byTicket.values())
      if (!wait.hold && nowMs - wait.sinceMs >= wait.rules.maxWaitMs) void this.endEverywhere(wait, "timeout");
    for (const [ticket, { atMs }] of this.past) {
      if (nowMs - atMs < REMEMBER_MS) break;
      this.past.delete(ticket);
    }
  }

  private enter(ticket: Ticket, rules: QueueRules, players: readonly PlayerHandle[], sinceMs: number): Wait {
    const known = this.byTicket.get(ticket.id);
    const wait: Wait = known ?? { ticket, rules, players: [], sinceMs, hold: undefined };
    wait.players = wait.players.concat(players);
    this.byTicket.set(ticket.id, wait);
    for (const { id } of players) this.byPlayer.set(id, wait);
    if (known) this.changes.note(ticket.id);
    else this.changes.noteNew(ticket.id);
    return wait;
  }

  private remember(ticket: string, players: readonly number[], ending: Ending | undefined): void {
    const { players: before = [], ending: first = ending } = this.past.get(ticket) ?? {};
    this.past.delete(ticket);
    this.past.set(ticket, { atMs: this.parts.clock.now(), players: [...before, ...players], ending: first });
  }

  private endEverywhere(wait: Wait, reason: Ending): Promise<void> {
    const { id, players } = wait.ticket;
    // Sent first, since the game's hook may queue the party again.
    const dropped = this.parties.dropElsewhere(id, wait.players.length < players.length ? players : [], reason);
    this.end(wait, reason);
    return dropped;
  }
}

export function idsOf(players: readonly PlayerHandle[]): number[] {
  return players.map(({ id }: PlayerHandle) => id);
}

/** A player whose session has ended stands in the world until its last handlers are done. */
export function isStaying(player: PlayerHandle): boolean {
  return player.exists && !player.session.hasEnded;
}
