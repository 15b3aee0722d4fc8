import type { Position, Vector } from "../api/position";
import { MAX_PREDICTION_MS, type Motion } from "../protocol/motion";
import { distance, isSamePosition, predict, restingAt, SEND_INTERVAL_MS, STILL, turnBetween } from "./predict";
import { VelocityEstimator } from "./velocity-estimator";

const MAX_INTERVAL_MS: number = 500;
/** A moving entity's motion is renewed at its first position after this time, so that the refresh carries a new position. */
export const REFRESH_MS: number = 450;
const TURN_TOLERANCE_DEGREES: number = 20;
/** A step of this many tolerances, with a sudden change of velocity, is a jump and gives no speed. */
const JUMP_TOLERANCES: number = 4;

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

  constructor(
    private readonly tolerance: number,
    start: Position,
    /** What receivers make of a motion, if walls may end it early. */
    private readonly asReceived: (motion: Motion) => Motion = (motion: Motion): Motion => motion,
  ) {
    this.estimator = new VelocityEstimator(JUMP_TOLERANCES * tolerance);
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

  /** Starts again from a place that receivers have learnt of in some other way. */
  reset(position: Position): void {
    this.estimator.reset();
    this.current = this.sent = this.received = restingAt(position, 0);
    this.hasDiverged = false;
  }

  /** A repeated position is ignored, so a mover may report more often than it moves. `position` is not copied. */
  observe(position: Position, timeMs: number, course?: Course): void {
    if (isSamePosition(position, this.current.position)) return;
    const measured = this.estimator.measure(position, timeMs);
    const velocity = course?.velocity ?? measured;
    const durationMs = course?.destination ? travelMs(position, velocity, course.destination) : MAX_PREDICTION_MS;
    this.current = { position, velocity: durationMs > 0 ? velocity : STILL, timeMs, durationMs };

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
    this.sent = this.current;
    this.received = this.asReceived(this.sent);
    this.sentAtMs = nowMs;
    this.hasDiverged = false;
    return this.sent;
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
