import type { Area } from "../../api/map";
import type { Position, Vector } from "../../api/position";
import { clamp } from "../../base/clamp";
import { andThen, type Eventually } from "../../base/eventually";
import type { Incidents } from "../../base/incidents";
import { overlaps } from "../../level/area-index";
import { boxAround } from "../../level/walls";
import { difference, distance, isSamePosition, predict, STILL, shifted } from "../../motion/predict";
import { stopAtWalls } from "../../motion/stop-at-walls";
import { BuiltInId } from "../../protocol/built-in-messages";
import { MAX_PREDICTION_MS, type Motion, type Waypoint } from "../../protocol/motion";
import type { World } from "../../world/world";
import type { Call } from "../hooks/pipeline";
import type { Mover } from "./mover";
import type { Stepper, Steps } from "./steps";
import { chargeForCourse, checkWalls } from "./wall-check";

/** A client's reports do not yet know of the latest shift, which may carry them into a wall: by this many tiles or units, whichever is more. */
const MAX_SHIFT_INTO_WALL: number = 1;

/** Runs a move through the game's middleware and rules. */
export interface MoveValidator<Player> {
  /** The game has no middleware or rule for moves, so every move is accepted unchanged. */
  readonly acceptsAll: boolean;
  run(player: Player, call: Call): Eventually<void>;
}

/** A client's report of its course. */
interface MoveReport {
  /** A sequence number, so that an old report can be dropped. */
  readonly number: number;
  /** The number of the last place that the client had received. */
  readonly place: number;
  readonly motion: Motion;
}

/** The client that reports the moves. */
export interface MoveClient {
  /** The client rounds positions to a multiple of this. */
  readonly precision: number;
  rounded(position: Position): Position;
  /** Measures the client's clock again if a move's timestamp is impossible. */
  checkClock(madeAtMs: number, arrivedAtMs: number): void;
  /** Tells the client where the player is. This replaces any shift. */
  sendPlace(number: number, isTeleport: boolean): void;
  /** Tells the client how far the game has moved the player since the last place. */
  sendShift(shift: Vector): void;
}

export interface MoveParts {
  readonly world: World;
  readonly steps: Steps;
  readonly incidents: Incidents;
}

/**
 * Moves a compact player. Its client reports only when its course changes, so between reports the server moves it
 * along that course. If the game has rules for moves, it does so in steps. Reports and steps alike must pass the rules, so
 * a game sees the same ten moves a second from either protocol, and a client cannot pass a wall by reporting a velocity.
 */
export class MoveProcessor<Player extends Mover = Mover> implements Stepper {
  bucket: number = 0;
  /** The last position that no report can take back. Walls are checked from here. */
  confirmed: Position;
  private placeNumber: number = 0;
  private lastMoveNumber: number = 0;
  /** How far the game has moved the player since the last place. The client's reports do not include this. */
  private shift: Vector = STILL;
  /** Steps are delayed by the last report's latency, so that they follow the client and do not run ahead of it. */
  private lagMs: number = 0;
  /** Where the client last said that it was, or was told to be. Top speed is measured from here. */
  private anchor: Position;
  /** The move that the game's rules are still running on. */
  private pending: { readonly call: Call; readonly to: Position; readonly place: number } | undefined;
  /** The rules are running at this moment, and are not waiting for anything. */
  private isInRules: boolean = false;

  constructor(
    private readonly player: Player,
    private readonly client: MoveClient,
    private readonly parts: MoveParts,
    private readonly validator: MoveValidator<Player>,
  ) {
    this.anchor = this.confirmed = player.position;
  }

  /** False once the game has put the player elsewhere, after which the rest of the rules are skipped. */
  get isPendingStillValid(): boolean {
    return this.pending?.place === this.placeNumber;
  }

  private get course(): Motion | undefined {
    const { motion } = this.player.entity;
    return motion && motion.durationMs > 0 ? motion : undefined;
  }

  /** How far a report may be from where the client means to be. */
  private get rounding(): number {
    const limit = MAX_SHIFT_INTO_WALL * Math.max(1, this.player.walls?.unit ?? 1);
    return this.client.precision + Math.min(distance(this.shift, STILL), limit);
  }

  report({ number, place, motion }: MoveReport, arrivedAtMs: number, mayOvertake: boolean = false): Eventually<void> {
    const { player, parts } = this;
    if (place !== this.placeNumber || number <= this.lastMoveNumber || player.entity.cell === undefined) return;
    const reported = this.shift === STILL ? motion.position : shifted(motion.position, this.shift);
    const onMap = player.entity.grid.clamp(reported);
    const corners = motion.corners?.length ? this.checkCorners(motion.corners, onMap, arrivedAtMs) : undefined;
    const from = corners?.at(-1)?.position ?? this.confirmed;
    const to = player.walls ? checkWalls(player, from, onMap, arrivedAtMs, this.rounding) : onMap;
    // A client sends each corner that it turns on the stream, and a datagram may have overtaken that.
    if (to === undefined && mayOvertake && number > this.lastMoveNumber + 1) return;
    this.lastMoveNumber = number;
    if (motion.durationMs > 0) this.client.checkClock(motion.timeMs, arrivedAtMs);
    if (to === undefined) {
      parts.incidents.report("through-wall", { player: player.entity.id });
      return this.correct();
    }
    const asked = to === onMap ? reported : to;
    if (corners === undefined && !player.moveGuard.allows(this.anchor, to, arrivedAtMs)) {
      parts.incidents.report("too-fast", { player: player.entity.id, topSpeed: player.moveGuard.topSpeed });
      return this.correct();
    }
    const checked = motion.corners ? { ...motion, corners } : motion;
    if (this.validator.acceptsAll) return this.accept(checked, asked, to, to, arrivedAtMs);
    return this.attemptReport(checked, asked, to, arrivedAtMs);
  }

  /** The client says that it has kept to the course of a move for this long. */
  confirmCourse(number: number, confirmedMs: number): void {
    const { course } = this;
    if (number !== this.lastMoveNumber || course?.confirmedMs === undefined || confirmedMs <= course.confirmedMs)
      return;
    this.parts.world.setMotion(this.player.entity, { ...course, confirmedMs, corners: undefined });
  }

  /** A rejected step ends the course but sends no correction, since the client may never have gone there. */
  step(nowMs: number): boolean {
    const { player, course } = this;
    if (player.entity.stage !== "present" || player.entity.timeline) return false;
    // No step runs while one of the player's messages is being handled, just as no classic move would.
    if (course === undefined || player.inbox?.isBusy) return course !== undefined;
    const to = player.entity.grid.clamp(predict(course, nowMs - this.lagMs));
    const isLast = nowMs - this.lagMs >= course.timeMs + course.durationMs;
    if (!player.moveGuard.wouldAllow(this.anchor, to, nowMs) || isSamePosition(player.entity, to)) {
      this.endStep(to, isLast);
    } else if (this.validator.acceptsAll) {
      this.parts.world.step(player.entity, to);
      this.endStep(to, isLast);
    } else {
      player.inbox?.runIfIdle(() => this.attempt(to, true, () => this.endStep(to, isLast)));
    }
    return this.course !== undefined;
  }

  /** Makes the rest of the course in steps, for when one of them may be refused or held up. */
  switchToSteps(): void {
    const { entity } = this.player;
    if (entity.timeline === undefined) return;
    this.parts.world.freeze(entity);
    this.parts.steps.schedule(this);
  }

  /** Whether a `moveTo` call is the rules' verdict on the client's own move. It is compared with that when they end. */
  isOwnMove(point: unknown): boolean {
    return this.isPendingStillValid && (this.isInRules || point === this.pending?.call.content);
  }

  /** Whether that is the place of the move that the rules are running on, which has passed the walls. */
  hasChecked(position: Position): boolean {
    return this.pending !== undefined && isSameGround(this.pending.to, position);
  }

  /** A door has just closed, which may be in the way of the course. */
  noteDoor(door: Area): void {
    const { course, confirmed, pending, player, parts } = this;
    const { walls, entity } = player;
    const end = course ? predict(course, Number.POSITIVE_INFINITY) : entity;
    if (walls && pending && walls.checkStep(confirmed, pending.to, 0) === undefined) this.correct();
    if (walls === undefined || confirmed !== this.confirmed || !overlaps(door, boxAround(confirmed, end))) return;
    // It closed behind a player who is predicted to be through. The next report must not be blamed for that.
    if (walls.checkStep(confirmed, entity, 0) === undefined) this.confirm(player.position);
    else if (course && entity.timeline)
      parts.world.follow(entity, stopAtWalls(course, walls), parts.steps.timeline, entity.startMs);
    else if (course) parts.world.setMotion(entity, stopAtWalls(course, walls));
  }

  /** Stops the player where it is, and tells its client. */
  correct(): void {
    // The player keeps the distance stepped since the last report, so charge it to the speed check.
    this.player.moveGuard.charge(this.anchor, this.player.entity);
    this.parts.world.stop(this.player.entity);
    this.place(false);
  }

  /** Runs any other `moveTo` call, and tells the client of it. */
  carry(move: () => void): void {
    const { pending, player, course } = this;
    const from = player.position;
    move();
    // Send a place where a shift would be wrong: a shift has no facing, and could count a pending move twice.
    if (pending || player.entity.isLoading || from.facing !== player.entity.facing) this.place(false);
    else this.addShift(difference(player.entity, from), course);
  }

  /** Tells the client where it is, and from then on drops the moves that the client made before it got this place. */
  place(isTeleport: boolean): number {
    const { position } = this.player;
    this.shift = STILL;
    this.confirm(position, isTeleport ? position : this.confirmed);
    // Rounded as the client will report it, so that a player whose top speed is 0 can still turn.
    this.anchor = this.player.entity.grid.clamp(this.client.rounded(position));
    this.client.sendPlace(++this.placeNumber, isTeleport);
    return this.placeNumber;
  }

  /** Corners are drawn, so they must pass as moves do. Undefined if they do not, and the move is then judged without them. */
  private checkCorners(reported: readonly Waypoint[], to: Position, arrivedAtMs: number): Waypoint[] | undefined {
    const { player, shift, rounding } = this;
    const corners: Waypoint[] = [];
    let from = this.confirmed;
    for (const { position, timeMs } of reported) {
      const end = checkWalls(player, from, player.entity.grid.clamp(shifted(position, shift)), arrivedAtMs, rounding);
      if (end === undefined || timeMs > arrivedAtMs || timeMs < (corners.at(-1)?.timeMs ?? timeMs)) return undefined;
      corners.push({ position: end, timeMs });
      from = end;
    }
    const path = [this.anchor, ...corners.map(({ position }: Waypoint) => position), to];
    return checkWalls(player, from, to, arrivedAtMs, rounding) && player.moveGuard.allowsPath(path, arrivedAtMs)
      ? corners
      : undefined;
  }

  /** Apart from `report`, which would otherwise allocate this closure's variables on every call. */
  private attemptReport(motion: Motion, asked: Position, to: Position, arrivedAtMs: number): Eventually<void> {
    return this.attempt(to, false, () => this.accept(motion, asked, to, this.player.position, arrivedAtMs));
  }

  /** The client asked to be at `asked`, which is `to` on the map, and the rules have put it at `position`. */
  private accept(motion: Motion, asked: Position, to: Position, position: Position, arrivedAtMs: number): void {
    const { durationMs } = motion;
    // A rule may set the height of every move, to follow the ground. The client must not be corrected each time for that.
    const isTaken = durationMs > 0 ? isSameGround(position, to) : isSamePosition(position, to);
    // A client that stops off the map is corrected. Without a shift, allow for the client's rounding.
    const slack = this.shift === STILL ? this.client.precision : 0;
    if (!isTaken || (durationMs === 0 && distance(asked, to) > slack)) {
      this.parts.world.step(this.player.entity, position);
      this.correct();
      return;
    }
    const reported = position.y === to.y ? motion.velocity : { ...motion.velocity, y: 0 };
    const velocity = this.player.moveGuard.clampVelocity(reported);
    const timeMs = clamp(motion.timeMs, arrivedAtMs - MAX_PREDICTION_MS, arrivedAtMs);
    const { corners, confirmedMs } = motion;
    const plain = { position, velocity, timeMs, durationMs };
    const course = stopAtWalls(
      corners || confirmedMs === 0 ? { ...plain, corners, confirmedMs } : plain,
      this.player.walls,
    );
    chargeForCourse(this.player, course);
    this.anchor = to;
    if (corners) for (const corner of corners) this.confirm(corner.position);
    this.confirm(position);
    this.lagMs = arrivedAtMs - timeMs;
    const { world, steps } = this.parts;
    if (this.validator.acceptsAll && this.player.moveGuard.allowsCourseOf(durationMs)) {
      world.follow(this.player.entity, course, steps.timeline, arrivedAtMs);
      return;
    }
    if (this.validator.acceptsAll) world.step(this.player.entity, position);
    world.setMotion(this.player.entity, course);
    if (durationMs > 0) steps.schedule(this);
  }

  /** Unlike a place, a shift voids no move, so a player can walk on a conveyor. */
  private addShift(by: Vector, course: Motion | undefined): void {
    this.shift = shifted(this.shift, by);
    this.anchor = shifted(this.anchor, by);
    this.client.sendShift(this.shift);
    const { walls, entity } = this.player;
    const carried = (from: Position): Position => {
      const to = entity.grid.clamp(shifted(from, by));
      return { ...to, ...walls?.slide(from, to) };
    };
    this.confirm(carried(this.confirmed));
    if (course === undefined) return;
    const position = walls ? carried(course.position) : shifted(course.position, by);
    this.parts.world.setMotion(entity, stopAtWalls({ ...course, position, corners: undefined }, walls));
    this.parts.steps.ensureScheduled(this);
  }

  /** `finish` runs when the rules are done, unless the game has overruled the move meanwhile. */
  private attempt(to: Position, isPredicted: boolean, finish: () => void): Eventually<void> {
    const call: Call = { id: BuiltInId.move, name: "move", content: to, isPredicted };
    this.pending = { call, to, place: this.placeNumber };
    return andThen(this.runRules(call), (): void => {
      const isValid = this.isPendingStillValid && this.player.entity.stage !== "gone";
      this.pending = undefined;
      if (isValid) finish();
    });
  }

  private runRules(call: Call): Eventually<void> {
    this.isInRules = true;
    try {
      return this.validator.run(this.player, call);
    } finally {
      this.isInRules = false;
    }
  }

  private endStep(to: Position, isLast: boolean): void {
    if (isLast || !isSameGround(this.player.entity, to)) this.parts.world.stop(this.player.entity);
  }

  private confirm(position: Position, from: Position = this.confirmed): void {
    this.confirmed = position;
    this.player.noteMove(from, position);
  }
}

function isSameGround(a: Position, b: Position): boolean {
  return a.x === b.x && a.z === b.z;
}
