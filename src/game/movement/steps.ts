import type { Clock } from "../../base/clock";
import type { Log } from "../../base/log";
import type { WorldTimeline } from "../../world/entity";
import { Timeline } from "../../world/timeline";
import type { World } from "../../world/world";

/** As often as a classic client moves. */
const STEP_INTERVAL_MS: number = 100;
const BUCKETS: number = 5;
const BUCKET_MS: number = STEP_INTERVAL_MS / BUCKETS;

export interface Stepper {
  /** The number of the bucket that holds its next step. `Steps` sets this, and 0 means none. */
  bucket: number;
  /** Returns whether another step may be needed. */
  step(nowMs: number): boolean;
}

/**
 * Moves compact players and mirrors along their courses, whatever the game's tick rate. Most are on the timeline. Those
 * whose every step must be checked are in a timing wheel.
 */
export class Steps {
  /** In the clock's time. Half a bucket early, so that a timer's jitter does not put a step off by a whole one. */
  readonly timeline: WorldTimeline = new Timeline(STEP_INTERVAL_MS - BUCKET_MS / 2, () => this.wake());
  /** Soonest first. A stepper that is rescheduled also stays in its old bucket, and is skipped there. */
  private readonly buckets: Stepper[][] = Array.from({ length: BUCKETS }, () => []);
  private lastBucket: number = 0;
  private dueAtMs: number | undefined;

  constructor(
    private readonly world: World,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Schedules the stepper's next step for one interval from now, in place of any earlier one. */
  schedule(stepper: Stepper): void {
    const bucket = this.lastBucket + BUCKETS;
    if (stepper.bucket !== bucket) this.buckets.at(-1)?.push(stepper);
    stepper.bucket = bucket;
    this.wake();
  }

  /** As `schedule`, but a step that is already planned is not put off. */
  ensureScheduled(stepper: Stepper): void {
    if (stepper.bucket <= this.lastBucket) this.schedule(stepper);
  }

  private wake(): void {
    if (this.dueAtMs === undefined) this.startTimer(this.clock.now());
  }

  private startTimer(afterMs: number): void {
    const nowMs = this.clock.now();
    this.dueAtMs = Math.max(afterMs + BUCKET_MS, nowMs);
    this.clock.after(this.dueAtMs - nowMs, () => this.run());
  }

  private run(): void {
    const nowMs = this.clock.now();
    const due = this.buckets.shift() ?? [];
    this.buckets.push([]);
    this.lastBucket++;
    try {
      this.world.advance(this.timeline, nowMs);
    } catch (error) {
      this.log("error", "some entities were not moved after an internal error", { error });
    }
    for (const stepper of due) {
      try {
        if (stepper.bucket === this.lastBucket && stepper.step(nowMs)) this.schedule(stepper);
      } catch (error) {
        this.log("error", "stopped predicting a player's moves after an internal error", { error });
      }
    }
    const hasWork = !this.timeline.isEmpty || this.buckets.some((bucket: Stepper[]) => bucket.length > 0);
    if (hasWork) this.startTimer(this.dueAtMs ?? nowMs);
    else this.dueAtMs = undefined;
  }
}
