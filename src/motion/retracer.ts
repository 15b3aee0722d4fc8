import type { Position } from "../api/position";
import type { Motion, Waypoint } from "../protocol/motion";
import { legBetween, Trail } from "./corners";
import { distance, isSamePosition, restingAt, SEND_INTERVAL_MS } from "./predict";
import type { Reckoner } from "./reckoner";

/** With no new position for this long, the entity is said to rest. */
const REST_AFTER_MS: number = 250;
/** An entity that has been moved for this long, with no burst of speed, is taken to be walking. */
const WALKING_AFTER_MS: number = 1000;
/** A step of this many times the usual speed is a burst. */
const BURST: number = 2;
const SPEED_GAIN: number = 1 / 4;

/**
 * Makes motions for an entity that server code moves from place to place. A few such steps are a knock or a hop, and can
 * stop at any one. So each motion only retraces steps that have been made, until they have gone on long enough to predict.
 */
export class Retracer {
  private readonly trail: Trail;
  /** Where the last motion ended. */
  private start: Waypoint;
  private latest: Waypoint;
  private sentAtMs: number = Number.NEGATIVE_INFINITY;
  private isResting: boolean = true;
  private steadySinceMs: number = 0;
  /** In units a millisecond. */
  private usualSpeed: number = 0;

  constructor(
    tolerance: number,
    position: Position,
    private readonly reckoner: Reckoner,
  ) {
    this.trail = new Trail(tolerance);
    this.start = this.latest = { position, timeMs: Number.NEGATIVE_INFINITY };
  }

  get isPredicting(): boolean {
    return this.latest.timeMs - this.steadySinceMs >= WALKING_AFTER_MS;
  }

  /** As the reckoner's. A retraced motion has an end, and needs no confirming. */
  get confirmedToMs(): number | undefined {
    return this.isPredicting ? this.reckoner.confirmedToMs : undefined;
  }

  get dueAtMs(): number {
    if (this.isPredicting) return this.reckoner.dueAtMs;
    if (this.latest !== this.start) return this.sentAtMs + SEND_INTERVAL_MS;
    return this.isResting ? Number.POSITIVE_INFINITY : this.latest.timeMs + REST_AFTER_MS;
  }

  observe(position: Position, timeMs: number): void {
    const { latest, isPredicting: wasPredicting } = this;
    if (isSamePosition(position, latest.position)) return;
    const gapMs = timeMs - latest.timeMs;
    const speed = gapMs > 0 ? distance(position, latest.position) / gapMs : this.usualSpeed;
    const isAfterRest = gapMs > REST_AFTER_MS;
    if (isAfterRest || speed > BURST * this.usualSpeed) this.steadySinceMs = timeMs;
    this.usualSpeed += (speed - this.usualSpeed) * (this.steadySinceMs === timeMs ? 1 : SPEED_GAIN);
    if (wasPredicting || (isAfterRest && latest === this.start)) {
      this.start = isAfterRest ? { position: latest.position, timeMs: timeMs - SEND_INTERVAL_MS / 2 } : latest;
      this.trail.clear();
      this.trail.add(this.start);
    }
    this.latest = { position, timeMs };
    this.trail.add(this.latest);
    this.reckoner.observe(position, timeMs);
  }

  poll(nowMs: number): Motion | undefined {
    const { start, latest } = this;
    if (this.isPredicting) return this.reckoner.poll(nowMs);
    if (nowMs < this.dueAtMs) return undefined;
    this.reckoner.restart();
    this.isResting = latest === start;
    if (this.isResting) return restingAt(latest.position, latest.timeMs);
    const corners = [start, ...this.trail.takeCorners()];
    const leg = legBetween(corners.pop() ?? start, latest);
    this.start = latest;
    this.sentAtMs = nowMs;
    return { ...leg, position: { ...leg.position, facing: latest.position.facing }, corners };
  }
}
