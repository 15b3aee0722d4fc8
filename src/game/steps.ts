import type { Clock } from "../base/clock";
import { STEP_INTERVAL_MS } from "./steering";

const SWEEP_INTERVAL_MS: number = STEP_INTERVAL_MS / 2;

export interface Stepper {
  /** Takes a step if one is due by `untilMs`. Returns whether it is still moving. */
  stepIfDue(untilMs: number, nowMs: number): boolean;
}

/** One timer for all the compact players who are between reports. It does not depend on the game's tick rate. */
export class Steps {
  private readonly moving: Set<Stepper> = new Set();
  private isRunning: boolean = false;

  constructor(private readonly clock: Clock) {}

  add(stepper: Stepper): void {
    this.moving.add(stepper);
    if (!this.isRunning) this.schedule();
  }

  private schedule(): void {
    this.isRunning = this.moving.size > 0;
    if (this.isRunning) this.clock.after(SWEEP_INTERVAL_MS, () => this.sweep());
  }

  private sweep(): void {
    this.schedule();
    const nowMs = this.clock.now();
    // Each step takes the sweep that is nearest to its time.
    const untilMs = nowMs + SWEEP_INTERVAL_MS / 2;
    for (const stepper of this.moving) if (!stepper.stepIfDue(untilMs, nowMs)) this.moving.delete(stepper);
  }
}
