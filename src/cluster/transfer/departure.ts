import { create } from "@bufbuild/protobuf";
import type { Cancel } from "../../base/clock";
import { messageOf } from "../../base/errors";
import { pause } from "../../base/eventually";
import type { PlayerHandle } from "../../game/entities/player";
import type { TransferLink } from "../../game/node/transfer-link";
import { savePlayer } from "../../game/transfer/player-state";
import { isIdle, mayTransfer } from "../../game/transfer/readiness";
import type { ZoneHandle } from "../../game/zones/zone";
import { type Description, DescriptionSchema } from "../../gen/ninegrid/entities_pb";
import {
  type Handover,
  HandoverSchema,
  type LinkState,
  type Outline,
  OutlineSchema,
  type PlayerState,
  PlayerState_TellSchema,
} from "../../gen/ninegrid/transfer_pb";
import type { Entity, WorldCell } from "../../world/entity";
import { inSight } from "../../world/grid";
import { describe, describeBriefly } from "../descriptions";
import type { Expectation } from "../expectations";
import type { Mirror, MirrorFeed } from "../mirror";
import type { TransferParts } from "./parts";
import { settle } from "./settle";

const IDLE_POLL_MS: number = 5;

/**
 * How long each stage may last. The client waits for 10 s in all, and its messages pause from "leaving" on.
 *
 *   offered → redeemed → waiting → leaving → undecided → committed → confirmed
 */
export const STAGE_LIMITS_MS = {
  offered: 12_000,
  redeemed: 8000,
  /** For the player to be idle. */
  waiting: 3000,
  /** For onOut, and for what it started. */
  leaving: 3000,
  /** No node has the player. This one may still take it back. */
  undecided: 1000,
  /** The new node may have it, so this one takes it back only if that node says that it has not. */
  committed: 10_000,
  /** For the other nodes to hear of it from the new node, before they hear that it has left this one. */
  confirmed: 250,
} as const;

type Stage = keyof typeof STAGE_LIMITS_MS;

const TIME_OUTS: Readonly<Partial<Record<Stage, string>>> = {
  offered: "its client did not reach the new node",
  redeemed: "the new node did not ask for it in time",
  leaving: "its onOut hook, or what that started, took too long",
  undecided: "the new node did not answer",
  committed: "the new node did not confirm it, and may or may not have it",
};

/** "postponed" is no fault: the player was busy, or has moved on. */
export type Outcome =
  | "transferred"
  | "postponed"
  | { readonly failure: string; readonly isUncopyable?: boolean; readonly isRoutine?: boolean };

/** See the same fields of `Outline`. */
export interface Offer {
  readonly urls: readonly string[];
  readonly canWait: boolean;
}

/** What is kept while the player is on no node. */
interface Absence {
  readonly mirror: Mirror;
  readonly state: PlayerState;
  readonly expectation: Expectation;
  readonly hasLeft: PromiseWithResolvers<boolean>;
}

/** One transfer, on the node that the player leaves. This node alone decides whether it happens, so there are never two owners. */
export class Departure {
  /** The node that redeemed the ticket. */
  to: number | undefined;
  private stage: Stage | "ended" = "offered";
  private cancelTimer: Cancel | undefined;
  /** Where the player was when the new node was told what to expect. */
  private outlined: { readonly cell: WorldCell | undefined; readonly groups: ReadonlySet<string> } | undefined;
  private absence: Absence | undefined;
  /** Keeps the mirror shown until the new node's batches do. */
  private readonly feed: MirrorFeed = { members: new Map() };

  constructor(
    readonly player: PlayerHandle,
    private readonly link: TransferLink,
    private readonly offer: Offer,
    private readonly parts: TransferParts,
    private readonly onEnd: (outcome: Outcome, isCommitted: boolean) => void,
  ) {
    this.enter("offered");
  }

  private get isCommitted(): boolean {
    return this.stage === "committed" || this.stage === "confirmed";
  }

  /** The new node has asked for the tiles and groups that the player needs now. Otherwise it would miss their messages. */
  private get isAsOutlined(): boolean {
    const { player, outlined } = this;
    if (outlined === undefined) return false;
    return inSight(outlined.cell, player.entity.cell) && player.groups.isSubsetOf(outlined.groups);
  }

  /** A ticket works once, and only for the client that it was sent to. */
  redeem(client: string, by: number): Outline | undefined {
    const { player, parts } = this;
    this.dropIfNeedless();
    if (this.stage !== "offered" || client !== this.link.client) return undefined;
    this.to = by;
    this.outlined = { cell: player.entity.cell, groups: player.groups };
    this.enter("redeemed");
    // So that little is lost if the new node dies before its first save. The writer logs a failure.
    player.save().catch((): void => {});
    return create(OutlineSchema, {
      entity: describe(player.entity),
      groups: [...player.groups],
      precision: parts.game.settings.positionPrecision,
      urls: [...this.offer.urls],
      canWait: this.offer.canWait,
    });
  }

  /** Waits until the player is idle, runs onOut, and takes the player off this node. */
  async pull(received: number, queues: readonly string[]): Promise<Handover | undefined> {
    if (this.stage !== "redeemed") return undefined;
    this.enter("waiting");
    try {
      for (;;) {
        const handover = this.tryToLeave(received, queues);
        if (handover || (this.stage as string) === "ended") return handover;
        await pause(IDLE_POLL_MS, this.parts.game.clock);
      }
    } catch (error) {
      return void this.end({ failure: String(messageOf(error)), isUncopyable: true });
    }
  }

  /** The new node has the session. Returns whether it may run it. */
  commit(): boolean {
    if (this.stage === "undecided") this.enter("committed");
    return this.isCommitted;
  }

  /** The new node runs the session. */
  confirm(): void {
    if (this.stage !== "committed") return;
    this.absence?.expectation.close();
    this.enter("confirmed");
  }

  /** The new node will never run the session. */
  fail(failure: string, isRoutine: boolean = false): void {
    this.dropIfNeedless();
    if (this.stage !== "confirmed") this.end({ failure, isRoutine });
  }

  /** Ends it if the player has left or been pinned, say, while it was waiting for the client or the new node. */
  dropIfNeedless(): void {
    const isEarly = this.stage === "offered" || this.stage === "redeemed";
    if (isEarly && !mayTransfer(this.player)) this.end("postponed");
  }

  /** The client could not connect, or the new node has died. It is too late for that once the transfer is committed. */
  abort(failure: string): void {
    if (!this.isCommitted) this.fail(failure);
  }

  /** Ends it in the way that is safe at its stage. */
  private expire(stage: Stage): void {
    const failure = TIME_OUTS[stage];
    if (stage === "confirmed") this.end("transferred", true);
    else this.end(failure ? { failure } : "postponed", this.isCommitted);
  }

  private enter(stage: Stage): void {
    this.stage = stage;
    this.cancelTimer?.();
    this.cancelTimer = this.parts.game.clock.after(STAGE_LIMITS_MS[stage], () => this.expire(stage));
  }

  /** Undefined if it must be tried again, or has ended. */
  private tryToLeave(received: number, queues: readonly string[]): Handover | undefined {
    const { player, link, parts } = this;
    const { game } = parts;
    const isReady = (): boolean => {
      if (!mayTransfer(player)) this.end("postponed");
      return this.stage !== "ended" && !game.queues.waits.endUnlessAmong(player, queues) && isIdle(player, game);
    };
    if (this.stage === "waiting" && isReady()) this.runOutHook();
    if (this.stage !== "leaving" || !isReady()) return undefined;
    player.resetTimers();
    // View hooks go by what has changed since the last flush, and that must be nothing.
    if (game.viewHooks.hasHooks) game.world.outbox.flushNow();
    const linkState = link.saveState(received);
    // A flush may have run the game's code.
    if (!linkState || !isReady()) return undefined;
    if (this.isAsOutlined) return this.leave(linkState);
    return void this.end({ failure: "it jumped, changed zone or joined a group after its onOut hook began" });
  }

  private runOutHook(): void {
    const { player } = this;
    if (!this.isAsOutlined) {
      this.end("postponed");
      return;
    }
    this.enter("leaving");
    this.link.pause();
    this.parts.game.tells.hold(player);
    // Or other nodes' transactions could keep it busy without end.
    player.loaded.refusesLocks = true;
    player.presence?.runInTurn(this.parts.game.hooks.transfers?.out);
  }

  private leave(link: LinkState): Handover {
    const { player, parts, feed } = this;
    const { game, publisher, exchange, mirrors, expectations } = parts;
    const { account, ref, loaded, id } = player;
    const zone = player.zone as ZoneHandle;
    // First, since it may throw.
    const state = savePlayer(player, game.clock.now());
    const moves = player.controller?.moves.saveState();
    const description: Description = create(DescriptionSchema, describe(player.entity));
    state.seen = game.viewHooks.seenBy(player.entity).map((other: Entity) => describeBriefly(other, zone.id));
    state.tells = game.tells.take(player).map((tell) => create(PlayerState_TellSchema, tell));
    state.wait = game.queues.waits.transferOut(player);
    publisher.suspend(player.entity);
    const handover = create(HandoverSchema, { entity: description, player: state, moves, link, cut: exchange.cut() });
    const expectation = expectations.open(description, state.groups, zone);
    const hasLeft = Promise.withResolvers<boolean>();
    game.accounts.transferOut(id, loaded, hasLeft.promise);
    this.link.setAway(true);
    const mirror = mirrors.adopt(player.transferOut(), { account, zone, ref }, feed);
    this.absence = { mirror, state, expectation, hasLeft };
    this.enter("undecided");
    return handover;
  }

  private end(outcome: Outcome, isCommitted: boolean = false): void {
    const { stage, absence } = this;
    if (stage === "ended") return;
    this.stage = "ended";
    this.cancelTimer?.();
    if (absence && isCommitted) this.letGo(absence);
    else if (absence) this.takeBack(absence);
    absence?.hasLeft.resolve(isCommitted);
    absence?.expectation.close();
    this.onEnd(outcome, isCommitted);
    if (!isCommitted && (absence || stage === "leaving")) this.playOn();
  }

  private letGo({ mirror }: Absence): void {
    const { publisher, crossings, peers } = this.parts;
    const { to } = this;
    publisher.withdraw(mirror.entity);
    this.feed.members.get(mirror.id)?.hide();
    crossings.noteOwner(mirror.id, to !== undefined && peers.nodes.includes(to) ? to : undefined);
    this.link.release();
  }

  private takeBack({ mirror, state, expectation }: Absence): void {
    const { player, parts } = this;
    const { game, publisher, messageLog } = parts;
    player.resetTimers();
    this.link.setAway(false);
    void game.accounts.transferIn(player.loaded);
    settle(player, mirror, state, messageLog.since(expectation.bookmark, {}), parts);
    publisher.resume(player.entity);
  }

  private playOn(): void {
    const { player, parts } = this;
    // An onOut that is still running may start timers, which onIn would start again.
    player.presence?.runInTurn(parts.game.hooks.transfers?.in, () => player.resetTimers());
    player.loaded.refusesLocks = false;
    parts.game.tells.release(player);
    this.link.unpause();
  }
}
