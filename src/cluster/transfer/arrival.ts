import type { MessageInitShape } from "@bufbuild/protobuf";
import { messageOf } from "../../base/errors";
import { endsWithin, pause } from "../../base/eventually";
import type { PlayerHandle } from "../../game/entities/player";
import type { ArrivingClient, ArrivingSession } from "../../game/transfer/arriving-client";
import { readPlayer } from "../../game/transfer/player-state";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Description } from "../../gen/ninegrid/entities_pb";
import type { Handover, Outline, TransferAnswer, TransferQuestionSchema } from "../../gen/ninegrid/transfer_pb";
import { toNode } from "../exchange";
import type { Expectation } from "../expectations";
import { STAGE_LIMITS_MS } from "./departure";
import { DECISION_LIFE_MS } from "./departures";
import type { TransferParts } from "./parts";
import { settle } from "./settle";

const PULL_TIMEOUT_MS: number = STAGE_LIMITS_MS.waiting + STAGE_LIMITS_MS.leaving + STAGE_LIMITS_MS.undecided;
const DECISION_POLL_MS: number = 250;
/** In time for the old node, even if the commit had to be asked for twice. */
const INHERIT_TIMEOUT_MS: number = STAGE_LIMITS_MS.committed - 2 * STAGE_LIMITS_MS.undecided;

type Step = MessageInitShape<typeof TransferQuestionSchema>["step"];

/** See `TransferEnd.isRoutine`. */
class RoutineRefusal extends Error {}

/** One transfer, on the node that a client has brought its ticket to. Each step throws the reason if it cannot go on. */
export class Arrival {
  private expectation: Expectation | undefined;
  private isAdmitted: boolean = false;
  private readonly cancelled: PromiseWithResolvers<undefined> = Promise.withResolvers();

  constructor(
    private readonly client: ArrivingClient,
    private readonly from: number,
    private readonly parts: TransferParts,
    private readonly isLeaving: (player: number) => boolean,
  ) {}

  /** Resolves with the player, if it arrives. It never rejects. */
  async run(): Promise<PlayerHandle | undefined> {
    const { client, from } = this;
    const { exchange, publisher } = this.parts;
    const outline = (await this.ask({ case: "redeem", value: client.client }))?.outline;
    if (outline === undefined) return void client.refuseTicket();
    let player: PlayerHandle | undefined;
    const end = { ticket: client.ticket, failure: "", isRoutine: false };
    try {
      player = await this.receive(outline);
    } catch (error) {
      const detail = String(messageOf(error));
      // An old node that is told of a failure takes the player back, which would now make two owners.
      if (this.isAdmitted) this.parts.game.log("error", "a transferred player could not be started", { detail });
      else Object.assign(end, { failure: detail, isRoutine: error instanceof RoutineRefusal });
      if (end.failure) client.refuse(`The transfer failed: ${end.failure}.`);
    }
    this.expectation?.close();
    // The other nodes must have the player from this node, before the old one withdraws it.
    publisher.sendNow();
    exchange.send(toNode(from), { case: "transferEnd", value: end });
    return player;
  }

  /** The old node has given up. This stops the wait for its handover, so that the client can take another offer. */
  cancel(ticket: Uint8Array, by: number): void {
    if (by === this.from && Buffer.compare(ticket, this.client.ticket) === 0) this.cancelled.resolve(undefined);
  }

  private async receive(outline: Outline): Promise<PlayerHandle> {
    const { owners, expectations, game } = this.parts;
    const entity = this.check(outline);
    const expectation = expectations.open(entity, outline.groups, this.zoneOf(entity));
    this.expectation = expectation;
    owners.list(entity.id, "expected");
    // A node that leaves meanwhile spoils one try.
    if (!(await owners.confirm(outline.canWait)) && !(await owners.confirm(false)))
      throw new Error("some node does not answer");
    const handover = await this.pull();
    const prepared = this.prepare(handover, expectation);
    const skewMs = await this.awaitCommit();
    const inherited = game.accounts.transferIn(prepared.player.loaded);
    const player = this.activate({ ...prepared, skewMs }, handover, expectation);
    // Until the store knows, the old node keeps the account's logins waiting.
    await endsWithin(INHERIT_TIMEOUT_MS, game.clock, inherited);
    return player;
  }

  private check({ entity, precision, urls }: Outline): Description {
    const { game, placement, lease, expectations } = this.parts;
    const { client } = this;
    if (entity === undefined || !game.hooks.transfers) throw new Error("the new node's game does not allow transfers");
    if (!placement.own?.urls.some((url: string) => urls.includes(url)))
      throw new Error("its client came to a machine with another publicUrl");
    if (placement.isStopping) throw new RoutineRefusal("the new node is stopping");
    if (!lease.knowsPeers) throw new Error("the new node is cut off");
    if (entity.kind !== client.playerKind.name) throw new Error("the new node's players are of another kind");
    if (precision !== game.settings.positionPrecision) throw new Error("the new node has another positionPrecision");
    if (game.population.find(entity.id) || expectations.has(entity.id) || this.isLeaving(entity.id))
      throw new RoutineRefusal("the new node has not finished with its last transfer");
    const refusal = client.reserve();
    if (refusal) throw new Error(`the new node turned it away as ${refusal.reason}`);
    return entity;
  }

  private zoneOf({ zone }: Description): ZoneHandle {
    const found = this.parts.game.zones.withId(zone);
    if (found === undefined) throw new Error("the new node does not have its zone");
    return found;
  }

  private async pull(): Promise<Handover> {
    const received = await this.client.ping();
    if (received === undefined) throw new Error("its client did not answer the new node");
    if (this.parts.placement.isStopping) throw new RoutineRefusal("the new node is stopping");
    const answer = this.ask({ case: "pull", value: received }, PULL_TIMEOUT_MS);
    const handover = (await Promise.race([answer, this.cancelled.promise]))?.handover;
    if (handover === undefined) throw new Error("the old node did not hand it over");
    return handover;
  }

  /** All that can fail comes before the commit. */
  private prepare(
    { entity, player, moves, link }: Handover,
    { bookmark }: Expectation,
  ): Omit<ArrivingSession, "skewMs"> {
    const { game, messageLog } = this.parts;
    if (!entity || !player || !moves || !link) throw new TypeError("its session came incomplete");
    if (this.client.isGone) throw new Error("its client left the new node");
    if (!messageLog.hasAllSince(bookmark)) throw new RangeError("too many messages were sent meanwhile");
    // One of the two has lost the account, and finds out with its next save.
    if (entity.account !== undefined && game.accounts.characterOf(entity.account))
      throw new Error("the new node has another session of its account");
    const zone = this.zoneOf(entity);
    try {
      const read = readPlayer(player, entity.state, this.client.playerKind, game.settings.maxSavedBytes);
      return { entity, zone, player: read, moves, link };
    } catch (error) {
      throw new Error(`the new node's game cannot read it: ${messageOf(error)}`);
    }
  }

  /** Resolves with this node's clock less the old node's. Clocks are taken to agree unless the round trip shows otherwise. */
  private async awaitCommit(): Promise<number> {
    const { clock } = this.parts.game;
    for (const untilMs = clock.now() + DECISION_LIFE_MS; clock.now() < untilMs; ) {
      const askedAtMs = clock.now();
      const answer = await this.ask({ case: "prepared", value: true }, STAGE_LIMITS_MS.undecided);
      if (answer && !answer.isCommitted) throw new Error("the old node took it back");
      if (answer === undefined) await pause(DECISION_POLL_MS, clock);
      else if (askedAtMs <= answer.nowMs && answer.nowMs <= clock.now()) return 0;
      else return (askedAtMs + clock.now()) / 2 - answer.nowMs;
    }
    throw new Error("the old node did not answer");
  }

  private activate(session: ArrivingSession, { cut }: Handover, expectation: Expectation): PlayerHandle {
    const { parts } = this;
    const { game, mirrors, messageLog, owners, exchange } = parts;
    const { entity, zone } = session;
    const mirror = mirrors.of(entity, zone);
    mirror.catchUp(entity, zone);
    mirror.entity.transferCount = entity.transferCount + 1;
    this.isAdmitted = true;
    const player = this.client.admit(session, (admitted: PlayerHandle): void => {
      const missed = messageLog.since(expectation.bookmark, cut);
      messageLog.noteCut(entity.id, cut, exchange.cut());
      settle(admitted, mirror, session.player.saved, missed, parts, session.skewMs);
      owners.list(entity.id, mirror.entity.transferCount);
      expectation.close();
    });
    game.telemetry.transfers.in++;
    return player;
  }

  private async ask(step: Step, timeoutMs?: number): Promise<TransferAnswer | undefined> {
    const value = {
      ticket: this.client.ticket,
      step,
      queues: step?.case === "pull" ? this.parts.game.queues.names : [],
    };
    return (await this.parts.rpc.ask(this.from, { case: "transfer", value }, timeoutMs))?.transfer;
  }
}
