import type { RejectionReason } from "../../api/entities";
import type { Position, Vector } from "../../api/position";
import { clamp } from "../../base/clamp";
import type { Clock } from "../../base/clock";
import { lengthOf } from "../../level/walls";
import { difference, distance, STILL, shifted } from "../../motion/predict";
import { REFRESH_MS } from "../../motion/reckoner";
import type { DashEnd, Motion, Move, Waypoint } from "../../protocol/motion";
import { LagAllowance } from "./lag-allowance";
import type { MoveClient } from "./move-client";
import type { Mover } from "./mover";
import { checkWalls } from "./wall-check";

/** A client's reports do not yet know of the latest shift, which may carry them into a wall: by this many tiles or units, whichever is more. */
const MAX_SHIFT_INTO_WALL: number = 1;
/** More datagrams than this are seldom lost in a row, except in a silence. */
const MAX_LOST_MOVES: number = 2;

/** A report that has passed the server's own checks. */
export interface CheckedReport {
  /** It has only the corners that passed. */
  readonly motion: Motion;
  /** Where the client asked to be, which is `to` on the map. */
  readonly asked: Position;
  readonly to: Position;
  readonly arrivedAtMs: number;
  readonly dash: { readonly by: Vector; readonly durationMs: number } | undefined;
}

/** Checks a compact client's reports for order, walls, speed and dashes, before the game sees them. */
export class ReportChecker {
  readonly lag: LagAllowance;
  /** The last position that no report can take back. Walls are checked from here. */
  confirmed: Position;
  /** Where the client last said that it was, or was told to be, or where its dash ends. Top speed is measured from here. */
  anchor: Position;
  /** The course of the last report that was taken, unless that was a dash. */
  course: Motion | undefined;
  /** How far the game has moved the player since the last place. The client's reports do not include this. */
  shift: Vector = STILL;
  placeNumber: number = 0;
  lastMoveNumber: number = 0;
  dashCount: number = 0;

  constructor(
    private readonly player: Mover,
    private readonly client: MoveClient,
    private readonly clock: Clock,
    maxLagMs: number,
  ) {
    this.lag = new LagAllowance(maxLagMs);
    this.anchor = this.confirmed = player.position;
  }

  /** How far a report may be from where the client means to be. */
  private get rounding(): number {
    const limit = MAX_SHIFT_INTO_WALL * Math.max(1, this.player.walls?.unit ?? 1);
    return this.client.precision + Math.min(distance(this.shift, STILL), limit);
  }

  /** Voids the moves that the client makes until it gets the new place, whose number this returns. */
  restartAt(position: Position): number {
    this.shift = STILL;
    this.dashCount = 0;
    this.course = undefined;
    // Rounded as the client will report it, so that a player whose top speed is 0 can still turn.
    this.anchor = this.player.entity.grid.clamp(this.client.rounded(position));
    return ++this.placeNumber;
  }

  /** Whether a move is neither old nor void. */
  admit({ number, place }: Move): boolean {
    // A void move was not lost.
    if (place !== this.placeNumber) this.lastMoveNumber = Math.max(this.lastMoveNumber, number);
    return place === this.placeNumber && number > this.lastMoveNumber;
  }

  /** Where a report puts the player, which may be off the map. */
  positionOf(reported: Position): Position {
    return this.shift === STILL ? reported : shifted(reported, this.shift);
  }

  /** Undefined for a datagram that has overtaken a corner or a dash, each of which is also on the stream. */
  check(move: Move, arrivedAtMs: number, isDatagram: boolean): CheckedReport | RejectionReason | undefined {
    const { player, lag } = this;
    const { number, motion, dashCount = 0 } = move;
    const skipped = number - this.lastMoveNumber - 1;
    const reported = this.positionOf(motion.position);
    const onMap = player.entity.grid.clamp(reported);
    const corners = motion.corners?.length ? this.cornersWithinWalls(motion.corners, onMap, arrivedAtMs) : undefined;
    const from = corners?.at(-1)?.position ?? this.confirmed;
    const to = player.walls ? checkWalls(player, from, onMap, arrivedAtMs, this.rounding) : onMap;
    const missesDash = dashCount > this.dashCount + (move.dash ? 1 : 0);
    if (isDatagram && skipped > 0 && (to === undefined || missesDash)) return void lag.noteOvertaking(arrivedAtMs);
    lag.noteMove(arrivedAtMs);
    this.lastMoveNumber = number;
    this.dashCount = dashCount;
    if (motion.durationMs > 0) this.client.checkClock(motion.timeMs, arrivedAtMs);
    if (to === undefined) return "wall";
    const { moveGuard } = player;
    if (moveGuard.hasLimit) this.limitCredit(to, skipped, arrivedAtMs);
    // Corners are drawn, so they must pass as moves do. If they do not, the move is judged without them.
    const keepsCorners = corners !== undefined && moveGuard.allowsPath(this.anchor, corners, to, arrivedAtMs);
    if (!keepsCorners && !moveGuard.allows(this.anchor, to, arrivedAtMs)) return "speed";
    const dash = move.dash && this.checkDash(move.dash, motion, arrivedAtMs);
    if (move.dash && dash === undefined) return "dash";
    const checked = motion.corners ? { ...motion, corners: keepsCorners ? corners : undefined } : motion;
    return { motion: checked, asked: to === onMap ? reported : to, to, arrivedAtMs, dash };
  }

  /** Leaves the player only what lag can explain, and what it has walked along its course in plain view. */
  private limitCredit(to: Position, skipped: number, arrivedAtMs: number): void {
    const { course, anchor } = this;
    const { udp, jitterMs } = this.client.link;
    // When UDP is given up, the client goes on using it until it hears.
    const mayLose = udp || this.lag.followsSilence(arrivedAtMs);
    const lostMs = mayLose ? Math.min(skipped, MAX_LOST_MOVES) * REFRESH_MS : 0;
    const queuedMs = this.clock.now() - arrivedAtMs;
    const walked = course ? distanceAlong(course, anchor, to) : 0;
    const lagMs = this.lag.allowedMs(arrivedAtMs) + jitterMs + lostMs + queuedMs;
    this.player.moveGuard.limitCredit(lagMs, walked, arrivedAtMs);
  }

  private checkDash({ grant, to }: DashEnd, { position, timeMs }: Motion, arrivedAtMs: number): CheckedReport["dash"] {
    const { precision, link } = this.client;
    // Both ends were rounded, and a wall may have moved one by a step.
    const claim = { grant, distance: lengthOf(position, to) - 3 * precision, madeAtMs: timeMs, arrivedAtMs };
    const dash = this.player.dashGuard?.take(claim, this.lag.allowedMs(arrivedAtMs), link.roundTripMs);
    return dash && { by: difference(to, position), durationMs: dash.durationMs };
  }

  private cornersWithinWalls(reported: readonly Waypoint[], to: Position, arrivedAtMs: number): Waypoint[] | undefined {
    const { player, shift, rounding } = this;
    const corners: Waypoint[] = [];
    let from = this.confirmed;
    for (const { position, timeMs } of reported) {
      const end = checkWalls(player, from, player.entity.grid.clamp(shifted(position, shift)), arrivedAtMs, rounding);
      if (end === undefined || timeMs > arrivedAtMs || timeMs < (corners.at(-1)?.timeMs ?? timeMs)) return undefined;
      corners.push({ position: end, timeMs });
      from = end;
    }
    return checkWalls(player, from, to, arrivedAtMs, rounding) && corners;
  }
}

/** How much of a step on the ground a course accounts for. */
function distanceAlong({ velocity: { x, z }, durationMs }: Motion, from: Vector, to: Vector): number {
  const speed = Math.sqrt(x * x + z * z);
  return clamp(((to.x - from.x) * x + (to.z - from.z) * z) / speed || 0, 0, (speed * durationMs) / 1000);
}
