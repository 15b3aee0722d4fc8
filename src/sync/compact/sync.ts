import type { Clock } from "../../base/clock";
import { Column } from "../../wire/motion-rows";
import type { WorldCell } from "../../world/cell";
import type { Changes } from "../../world/changes";
import type { Entity } from "../../world/entity";
import type { Mailroom } from "../../world/mailroom";
import type { Message, Viewer } from "../../world/viewer";
import { Courier } from "./courier";
import type { Replicas } from "./replicas";
import { type Round, Rounds } from "./rounds";
import { holds } from "./scene";
import { Showing } from "./showing";
import { Snapshot } from "./snapshot";
import { Throttle } from "./throttle";
import { CompactViewer } from "./viewer";

/**
 * Beside UDP, those who only walk into view or out of it are told of this often. They are a cell away,
 * and in a crowd they would otherwise add a second packet to every round.
 */
const EDGE_INTERVAL_MS: number = 290;
/** A write to a stream costs three datagrams, so this is the first thing to give when the core is full. */
const LATE_EDGE_INTERVAL_MS: number = 590;
/** Fewer would be mostly header. A budget too small for them gets fewer rounds instead. */
const MIN_ROWS: number = 16;
const USUAL_ROW_BYTES: number = 8;

/** Keeps compact clients up to date: what is a client's own goes at each flush, and its view in rounds. */
export class CompactSync {
  private readonly courier: Courier;
  private readonly rounds: Rounds;

  constructor(
    private readonly mailroom: Mailroom,
    private readonly replicas: Replicas,
    private readonly clock: Clock,
    intervalMs: number,
  ) {
    this.courier = new Courier(mailroom, replicas);
    this.rounds = new Rounds(clock, intervalMs, (round: Round, nowMs: number) => this.serveRound(round, nowMs));
  }

  publish(changes: Changes): void {
    const { broadcasts, everyone, viewersWithMail } = this.mailroom;
    for (const cell of changes.watchingCells) if (cell.compactPlayers > 0) this.rounds.want(cell);
    if (viewersWithMail.length + broadcasts.length === 0) return;
    const showings = new Map<WorldCell | undefined, Showing>();
    const nowMs = this.clock.now();
    const serve = (viewer: Viewer): void => {
      const player = viewer.entity;
      if (!(viewer instanceof CompactViewer) || !player || !this.courier.hasOwnNews(viewer)) return;
      // It was turned away before it had been let in.
      if (viewer.welcome && player.stage === "gone") return;
      const showing = showings.get(player.cell) ?? Showing.from(player.cell, this.replicas, nowMs);
      showings.set(player.cell, showing);
      this.serveNews(viewer, showing.asSeenBy(player), nowMs);
    };
    viewersWithMail.forEach(serve);
    if (broadcasts.length > 0) everyone.forEach(serve);
  }

  /** The view goes with the news, so that a message finds the state that was set before it, unless the link is behind. */
  private serveNews(viewer: CompactViewer, showing: Showing, nowMs: number): void {
    const { link } = viewer;
    const isBehind = link.isBackedUp(nowMs) || link.budget.available(nowMs) < -link.budget.bytesPerSecond / 4;
    const change = !isBehind || needsView(viewer) ? showing.changeFrom(viewer.shown) : undefined;
    if (viewer.welcome) viewer.snapshotRevision = showing.scene.revision;
    this.courier.deliver(viewer, showing.scene, change, undefined, nowMs);
  }

  private serveRound(round: Round, nowMs: number): boolean {
    const { cell } = round;
    if (cell.compactPlayers === 0) return false;
    const shared = Showing.from(cell, this.replicas, nowMs);
    // A cell's viewers get their edges in the same round, so that they go on sharing one scene.
    const edgeMs = round.isLate ? LATE_EDGE_INTERVAL_MS : EDGE_INTERVAL_MS;
    if (nowMs - round.fullAtMs >= edgeMs) round.fullAtMs = nowMs;
    const holdMs = round.fullAtMs === nowMs ? 0 : edgeMs;
    let needsAnother = false;
    for (const player of cell.players) {
      // One that has yet to be welcomed is about to be, by a flush.
      if (!(player.viewer instanceof CompactViewer) || player.viewer.welcome) continue;
      const showing = shared.asSeenBy(player);
      const isUpToDate = this.serveView(player.viewer, player, showing, holdMs, nowMs);
      needsAnother ||= showing.isLively || !isUpToDate;
    }
    return needsAnother;
  }

  /** Returns whether the client is left lacking nothing. One that must wait gets the sum of what it missed. */
  private serveView(viewer: CompactViewer, player: Entity, showing: Showing, holdMs: number, nowMs: number): boolean {
    const { link } = viewer;
    const credit = link.budget.available(nowMs);
    if (credit <= 0 || link.isBackedUp(nowMs)) return false;
    const change = showing.changeFrom(viewer.shown);
    const mayWait =
      link.hasUdp &&
      !(change.isUrgent || change.isEmpty || this.courier.hasOwnNews(viewer)) &&
      nowMs - viewer.viewSentAtMs < holdMs;
    const snapshot = this.snapshotFor(viewer, player, showing, credit, nowMs);
    viewer.snapshotRevision = showing.scene.revision;
    this.courier.deliver(viewer, showing.scene, mayWait ? undefined : change, snapshot, nowMs);
    return !mayWait && viewer.throttle === undefined;
  }

  private snapshotFor(
    viewer: CompactViewer,
    player: Entity,
    showing: Showing,
    credit: number,
    nowMs: number,
  ): Snapshot | undefined {
    const { scratch } = this.courier;
    const whole = showing.snapshotSince(viewer.snapshotRevision, scratch);
    if (viewer.throttle === undefined && whole.costBytes <= credit) {
      const isOnlyItself = whole.rows.length === 1 && whole.rows[0]?.[Column.id] === player.id;
      return isOnlyItself ? undefined : whole;
    }
    const rowBytes = whole.rows.length < MIN_ROWS ? USUAL_ROW_BYTES : whole.costBytes / whole.rows.length;
    const room = Math.max(MIN_ROWS, Math.floor(credit / rowBytes));
    const throttle = viewer.throttle ?? new Throttle();
    const rows = throttle.choose(showing.crowd, viewer.snapshotRevision, player, room, nowMs);
    viewer.throttle = throttle.owedCount > 0 ? throttle : undefined;
    return new Snapshot(rows, scratch, rowBytes);
  }
}

/** Whether its news would make no sense without its view. */
function needsView({ place, mail, shown }: CompactViewer): boolean {
  return (
    place?.isTeleport === true ||
    mail.some(({ about, isUnreliable }: Message) => about && !isUnreliable && !holds(shown, about.id))
  );
}
