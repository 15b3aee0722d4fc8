import type { Position, Vector } from "../api/position";
import { MAX_PREDICTION_MS, type Motion } from "../protocol/motion";
import { legBetween, Trail } from "./corners";
import { distance, isSamePosition, predict, restingAt, SEND_INTERVAL_MS, STILL, turnBetween } from "./predict";
import { VelocityEstimator } from "./velocity-estimator";

const MAX_INTERVAL_MS: number = 500;
/** A moving entity's motion is renewed at its first position after this time, so that the refresh carries a new position. */
export const REFRESH_MS: number = 450;
const TURN_TOLERANCE_DEGREES: number = 20;
/** A step of this many tolerances, with a sudden change of velocity, is a jump and gives no speed. */
const JUMP_TOLERANCES: number = 4;

/** The most time that the estimator looks back over, and the least over which a speed means anything. */
const MEASURED_OVER_MS: number = 80;
const MIN_LEG_MS: number = 12;

/** What a mover may know better than its positions show. */
interface Course {
  /** Units a second. */
  readonly velocity?: Vector;
  /** Where it will stop. Receivers never predict past this point. */
  readonly destination?: Vector;
}

/** The sender's half of dead reckoning. Positions go in, and a motion comes out whenever the last one has gone stale. */
export class Reckoner {
  private readonly estimator: VelocityEstimator;
  /** What would be sent now. */
  private current: Motion;
  /** What receivers are predicting from. */
  private sent: Motion;
  /** How far along it they get. */
  private received: Motion;
  private sentAtMs: number = Number.NEGATIVE_INFINITY;
  private hasDiverged: boolean = false;
  /** The mover gave its velocity itself. */
  private isVelocityGiven: boolean = false;
  private readonly trail: Trail;

  constructor(
    private readonly tolerance: number,
    start: Position,
    /** What receivers make of a motion, if walls may end it early. */
    private readonly asReceived: (motion: Motion) => Motion = (motion: Motion): Motion => motion,
  ) {
    this.estimator = new VelocityEstimator(JUMP_TOLERANCES * tolerance);
    this.trail = new Trail(tolerance);
    this.current = this.sent = this.received = restingAt(start, 0);
  }

  /** When `poll` may next give something, unless a position comes first. Infinity once at rest. */
  get dueAtMs(): number {
    const { current, sent, sentAtMs } = this;
    const restAtMs = current.durationMs > 0 ? current.timeMs + this.estimator.stopAfterMs : Number.POSITIVE_INFINITY;
    if (current === sent) return restAtMs;
    if (this.hasDiverged || current.durationMs === 0) return Math.min(restAtMs, sentAtMs + SEND_INTERVAL_MS);
    // A first small step gives no velocity. Wait for the next step, or for the stop.
    return sent.durationMs === 0 ? restAtMs : Math.min(restAtMs, sentAtMs + MAX_INTERVAL_MS);
  }

  /** The latest time at which the last motion that was sent was still right, or undefined if it has ceased to be. */
  get confirmedToMs(): number | undefined {
    return this.hasDiverged || this.current.durationMs === 0 ? undefined : this.current.timeMs;
  }

  /** Starts again from a place that receivers have learnt of in some other way. */
  reset(position: Position): void {
    this.estimator.reset();
    this.trail.clear();
    this.current = this.sent = this.received = restingAt(position, 0);
    this.hasDiverged = false;
  }

  /** Receivers have been told of the latest position as the end of a course. The velocity is still known. */
  restart(): void {
    this.trail.clear();
    this.trail.add(this.current);
    this.sent = this.received = restingAt(this.current.position, this.current.timeMs);
  }

  /** A repeated position is ignored, so a mover may report more often than it moves. `position` is not copied. */
  observe(position: Position, timeMs: number, course?: Course): void {
    if (isSamePosition(position, this.current.position)) return;
    const measured = this.estimator.measure(position, timeMs);
    const velocity = course?.velocity ?? measured;
    const durationMs = course?.destination ? travelMs(position, velocity, course.destination) : MAX_PREDICTION_MS;
    this.current = { position, velocity: durationMs > 0 ? velocity : STILL, timeMs, durationMs };
    this.isVelocityGiven = course?.velocity !== undefined || course?.destination !== undefined;
    this.trail.add(this.current);

    const { sent } = this;
    const refreshAtMs = this.sentAtMs + REFRESH_MS;
    const isStarting = sent.durationMs === 0;
    this.hasDiverged =
      (isStarting ? velocity !== STILL : timeMs >= refreshAtMs) ||
      distance(predict(this.received, timeMs), position) > this.tolerance ||
      Math.abs(turnBetween(sent.position.facing, position.facing)) > TURN_TOLERANCE_DEGREES ||
      timeMs + durationMs < sent.timeMs + sent.durationMs - SEND_INTERVAL_MS;
  }

  /** Receivers may have misread the last motion, so the next one is due at once. */
  expire(): void {
    this.sentAtMs = Number.NEGATIVE_INFINITY;
  }

  /** The mover knows that it has stopped, so there is no need to wait for the stop time-out. */
  halt(): void {
    if (this.current.durationMs === 0) return;
    this.estimator.reset();
    this.current = restingAt(this.current.position, this.current.timeMs);
  }

  /** The motion to transmit, if one is due. */
  poll(nowMs: number): Motion | undefined {
    if (nowMs >= this.current.timeMs + this.estimator.stopAfterMs) this.halt();
    return nowMs < this.dueAtMs ? undefined : this.take(nowMs);
  }

  /** The motion to transmit, due or not, if there is anything new. */
  take(nowMs: number): Motion | undefined {
    if (this.current === this.sent) return undefined;
    this.sent = this.current = this.withCorners(this.current);
    if (this.sent.durationMs === 0) this.trail.clear();
    this.received = this.asReceived(this.sent);
    this.sentAtMs = nowMs;
    this.hasDiverged = false;
    return this.sent;
  }

  /** A velocity that was measured across a sharp corner is wrong, and the leg since that corner gives a better one. */
  private withCorners(motion: Motion): Motion {
    const corners = this.trail.takeCorners();
    const last = corners.at(-1);
    if (last === undefined) return motion;
    const { velocity, durationMs } = legBetween(last, motion);
    const isBetter = durationMs < MEASURED_OVER_MS && durationMs >= MIN_LEG_MS && motion.velocity !== STILL;
    return { ...motion, velocity: isBetter && !this.isVelocityGiven ? velocity : motion.velocity, corners };
  }
}

/** Whether receivers who have `sent` will show `course` well enough, for its first `forMs`. */
export function isPredictedBy(sent: Motion, course: Motion, forMs: number, tolerance: number): boolean {
  const isCloseAt = (timeMs: number): boolean => distance(predict(sent, timeMs), predict(course, timeMs)) <= tolerance;
  return (
    // Nobody may be drawn past the end of a course.
    course.durationMs > forMs + SEND_INTERVAL_MS &&
    sent.durationMs > 0 &&
    isCloseAt(course.timeMs) &&
    isCloseAt(course.timeMs + forMs) &&
    Math.abs(turnBetween(sent.position.facing, course.position.facing)) <= TURN_TOLERANCE_DEGREES
  );
}

function travelMs(from: Vector, velocity: Vector, destination: Vector): number {
  const remaining = distance(from, destination);
  return remaining === 0 ? 0 : Math.min((remaining / distance(velocity, STILL)) * 1000, MAX_PREDICTION_MS);
}
