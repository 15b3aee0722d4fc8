import { create } from "@bufbuild/protobuf";
import type { Area } from "../../api/map";
import type { Position, Vector } from "../../api/position";
import { clamp } from "../../base/clamp";
import type { Clock } from "../../base/clock";
import type { Eventually } from "../../base/eventually";
import type { Settings } from "../../config/settings";
import { type MoveState, MoveStateSchema } from "../../gen/ninegrid/transfer_pb";
import { overlaps } from "../../level/area-index";
import { boxAround } from "../../level/walls";
import { difference, distance, isSamePosition, predict, STILL, shifted } from "../../motion/predict";
import { stopAtWalls } from "../../motion/stop-at-walls";
import { MAX_PREDICTION_MS, type Motion, type Move } from "../../protocol/motion";
import type { World } from "../../world/world";
import { checkPoint } from "../hooks/arguments";
import type { LagAllowance } from "./lag-allowance";
import type { MoveClient } from "./move-client";
import { isSameGround, MoveRules, type MoveValidator } from "./move-rules";
import type { Mover } from "./mover";
import type { Push, Pushes } from "./pushes";
import { type CheckedReport, ReportChecker } from "./report-checker";
import type { Stepper, Steps } from "./steps";
import { chargeForCourse } from "./wall-check";

export interface MoveParts {
  readonly world: World;
  readonly steps: Steps;
  readonly pushes: Pushes;
  readonly clock: Clock;
  readonly settings: Settings;
}

/**
 * Moves a compact player. Its client reports only when its course changes, so between reports the server moves it
 * along that course. If the game has rules for moves, it does so in steps. Reports and steps alike must pass the rules, so
 * a game sees the same ten moves a second from either protocol, and a client cannot pass a wall by reporting a velocity.
 */
export class MoveProcessor<Player extends Mover = Mover> implements Stepper {
  bucket: number = 0;
  readonly rules: MoveRules<Player>;
  private readonly checker: ReportChecker;
  /** Steps are delayed by the last report's latency, so that they follow the client and do not run ahead of it. */
  private lagMs: number = 0;
  /** The course is a dash, whose steps are not held to the top speed. */
  private isDashing: boolean = false;
  /** While it lasts, the client's reports are ignored. */
  private push: Push | undefined;
  private hasIgnoredReport: boolean = false;

  constructor(
    private readonly player: Player,
    private readonly client: MoveClient,
    private readonly parts: MoveParts,
    private readonly validator: MoveValidator<Player>,
  ) {
    this.checker = new ReportChecker(player, client, parts.clock, parts.settings.maxLagMs);
    this.rules = new MoveRules(player, validator, this.checker);
  }

  /** The last position that no report can take back. */
  get confirmed(): Position {
    return this.checker.confirmed;
  }

  get lag(): LagAllowance {
    return this.checker.lag;
  }

  /** The client's own course, if it is on one. */
  private get course(): Motion | undefined {
    const { motion } = this.player.entity;
    return motion && motion.durationMs > 0 && this.push === undefined ? motion : undefined;
  }

  /** Where the client was when it sent a message. A reliable one follows a report of that, except in a dash. */
  positionWhenSent(arrivedAtMs: number, isReliable: boolean): Position {
    const { course, player } = this;
    if (this.push || (isReliable && !this.isDashing)) return this.confirmed;
    // A course that is made in steps counts only as far as the rules have let it go.
    if (course === undefined || player.entity.timeline === undefined) return player.position;
    return player.entity.grid.clamp(predict(course, arrivedAtMs - this.lagMs));
  }

  report(move: Move, arrivedAtMs: number, isDatagram: boolean): Eventually<void> {
    const { player, checker } = this;
    if (this.push) this.parts.pushes.finishIfDue(player.entity);
    if (!checker.admit(move) || player.entity.cell === undefined) return;
    this.hasIgnoredReport = this.push !== undefined;
    const report = this.push ? undefined : checker.check(move, arrivedAtMs, isDatagram);
    if (report === undefined) return;
    if (typeof report !== "string")
      return this.validator.acceptsAll ? this.accept(report, report.to) : this.attemptReport(report);
    const to = checker.positionOf(move.dash && report === "dash" ? move.dash.to : move.motion.position);
    this.correct();
    player.noteRejection(report, to);
  }

  /** The client says that it has kept to the course of a move for this long. */
  confirmCourse(number: number, confirmedMs: number): void {
    const { course } = this;
    if (number !== this.checker.lastMoveNumber || course?.confirmedMs === undefined) return;
    if (confirmedMs > course.confirmedMs)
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
    const isTooFast = !this.isDashing && !player.moveGuard.wouldAllow(this.checker.anchor, to, nowMs);
    if (isTooFast || isSamePosition(player.entity, to)) {
      this.endStep(to, isLast);
    } else if (this.validator.acceptsAll) {
      this.parts.world.step(player.entity, to);
      this.endStep(to, isLast);
    } else {
      player.inbox?.runIfIdle(() => this.rules.attempt(to, true, () => this.endStep(to, isLast)));
    }
    return this.course !== undefined;
  }

  /** Makes the rest of the course in steps, for when one of them may be refused or held up. */
  switchToSteps(): void {
    const { entity } = this.player;
    if (entity.timeline === undefined || this.push) return;
    this.parts.world.freeze(entity);
    this.parts.steps.schedule(this);
  }

  /** A door has just closed, which may be in the way of the course. */
  noteDoor(door: Area): void {
    if (this.push) return;
    const { course, confirmed, player, parts } = this;
    const { pending } = this.rules;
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

  notePush(push: Push): void {
    this.chargeSteps();
    this.push = push;
    this.place(false);
  }

  /** A client that knows no pushes has landed at once, and may have walked on from there. */
  notePushEnd(): void {
    this.push = undefined;
    if (this.hasIgnoredReport) this.place(false);
  }

  /** Stops the player where it is, unless it is being pushed, and tells its client. */
  correct(): void {
    this.chargeSteps();
    if (this.push === undefined) this.parts.world.stop(this.player.entity);
    this.place(false);
  }

  /** Runs any other `moveTo` call, and tells the client of it. */
  carry(move: () => void): void {
    const { player, course } = this;
    const { pending } = this.rules;
    const from = player.position;
    move();
    // A push has been given a new end, and the client told of that.
    if (this.push) return;
    // Send a place where a shift would be wrong: a shift has no facing, and could count a pending move twice.
    if (pending || player.entity.isLoading || from.facing !== player.entity.facing) this.place(false);
    else this.addShift(difference(player.entity, from), course);
  }

  /** Tells the client where it is, and from then on drops the moves that the client made before it got this place. */
  place(isTeleport: boolean): number {
    const { position } = this.player;
    this.confirm(position, isTeleport ? position : this.confirmed);
    this.isDashing = this.hasIgnoredReport = false;
    const number = this.checker.restartAt(this.push?.to ?? position);
    this.client.sendPlace(number, isTeleport, this.push);
    return number;
  }

  /** For a transfer. The course itself goes with the entity. */
  saveState(): MoveState {
    const { lagMs, isDashing, checker } = this;
    const { placeNumber, lastMoveNumber, dashCount, confirmed, anchor } = checker;
    const shift = checker.shift === STILL ? undefined : checker.shift;
    return create(MoveStateSchema, {
      placeNumber,
      lastMoveNumber,
      dashCount,
      confirmed,
      anchor,
      shift,
      lagMs,
      isDashing,
      silenceMs: checker.lag.silenceMs(this.parts.clock.now()),
    });
  }

  restoreState(state: MoveState): void {
    const { placeNumber, lastMoveNumber, dashCount } = state;
    const { position } = this.player;
    const [confirmed, anchor] = [state.confirmed, state.anchor].map((point) => checkPoint(point ?? position, position));
    const shift = state.shift ? shifted(STILL, state.shift) : STILL;
    Object.assign(this.checker, { placeNumber, lastMoveNumber, dashCount, confirmed, anchor, shift });
    this.lagMs = state.lagMs;
    this.isDashing = state.isDashing;
    this.checker.lag.noteSilence(state.silenceMs, this.parts.clock.now());
  }

  /** Goes on with the course that the player was following as a mirror. */
  continueCourse(): void {
    const { course, player, parts } = this;
    this.checker.course = this.isDashing ? undefined : course;
    if (course === undefined) return;
    if (player.entity.timeline === undefined) parts.steps.ensureScheduled(this);
    else if (!this.validator.acceptsAll || !player.moveGuard.allowsCourseOf(course.durationMs)) this.switchToSteps();
  }

  /** Tells the triggers of a move that cannot be taken back. */
  confirm(position: Position, from: Position = this.confirmed): void {
    this.checker.confirmed = position;
    this.player.noteMove(from, position);
  }

  /** The player keeps the distance stepped since the last report, so charge it to the speed check. */
  private chargeSteps(): void {
    if (!this.isDashing && !this.push) this.player.moveGuard.charge(this.checker.anchor, this.player.entity);
  }

  /** Apart from `report`, which would otherwise allocate this closure's variables on every call. */
  private attemptReport(report: CheckedReport): Eventually<void> {
    return this.rules.attempt(report.to, false, () => this.accept(report, this.player.position));
  }

  /** The rules have put the player at `position`. */
  private accept(report: CheckedReport, position: Position): Eventually<void> {
    const { motion, asked, to, dash } = report;
    const { durationMs } = motion;
    // A rule may set the height of every move, to follow the ground. The client must not be corrected each time for that.
    const isTaken = durationMs > 0 ? isSameGround(position, to) : isSamePosition(position, to);
    // A client that stops off the map is corrected. Without a shift, allow for the client's rounding.
    const slack = this.checker.shift === STILL ? this.client.precision : 0;
    if (!isTaken || (durationMs === 0 && distance(asked, to) > slack)) {
      this.parts.world.step(this.player.entity, position);
      return this.correct();
    }
    this.checker.anchor = to;
    this.isDashing = false;
    if (motion.corners) for (const corner of motion.corners) this.confirm(corner.position);
    this.confirm(position);
    if (dash) return this.attemptDash(report, dash.by, dash.durationMs);
    const reported = position.y === to.y ? motion.velocity : { ...motion.velocity, y: 0 };
    this.checker.course = this.setOut(report, this.player.moveGuard.clampVelocity(reported), durationMs);
  }

  private attemptDash(report: CheckedReport, by: Vector, durationMs: number): Eventually<void> {
    const { player, checker, confirmed: from } = this;
    const to = player.entity.grid.clamp(shifted(from, by));
    this.parts.world.step(player.entity, from);
    return this.rules.attemptDash({ from: { ...from }, to: { ...to }, durationMs }, (isAllowed: boolean): void => {
      if (!isAllowed) {
        this.correct();
        player.noteRejection("rule", to);
        return;
      }
      this.isDashing = true;
      checker.anchor = player.entity.grid.clamp(shifted(checker.anchor, by));
      checker.course = undefined;
      this.setOut(report, difference(to, from, 1000 / durationMs), durationMs);
    });
  }

  /** Starts a course from the confirmed position, and returns it. */
  private setOut({ motion, arrivedAtMs }: CheckedReport, velocity: Vector, durationMs: number): Motion {
    const { player, confirmed: position } = this;
    const { world, steps } = this.parts;
    const { corners, confirmedMs } = motion;
    const timeMs = clamp(motion.timeMs, arrivedAtMs - MAX_PREDICTION_MS, arrivedAtMs);
    const plain = { position, velocity, timeMs, durationMs };
    const course = stopAtWalls(corners || confirmedMs === 0 ? { ...plain, corners, confirmedMs } : plain, player.walls);
    chargeForCourse(player, course);
    this.lagMs = arrivedAtMs - timeMs;
    if (this.validator.acceptsAll && player.moveGuard.allowsCourseOf(durationMs)) {
      world.follow(player.entity, course, steps.timeline, arrivedAtMs);
      return course;
    }
    if (this.validator.acceptsAll) world.step(player.entity, position);
    world.setMotion(player.entity, course);
    if (durationMs > 0) steps.schedule(this);
    return course;
  }

  /** Unlike a place, a shift voids no move, so a player can walk on a conveyor. */
  private addShift(by: Vector, course: Motion | undefined): void {
    const { checker } = this;
    checker.shift = shifted(checker.shift, by);
    checker.anchor = shifted(checker.anchor, by);
    this.client.sendShift(checker.shift);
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

  private endStep(to: Position, isLast: boolean): void {
    if (isLast || !isSameGround(this.player.entity, to)) this.parts.world.stop(this.player.entity);
  }
}
