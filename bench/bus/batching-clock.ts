import { FakeClock } from "ninegrid";
import type { Cancel, Clock } from "../../src/base/clock";

/** A FakeClock that runs all the timers of one millisecond together, since it is too slow with thousands of its own. */
export class BatchingClock implements Clock {
  private readonly inner: FakeClock = new FakeClock();
  private readonly batches: Map<number, Set<() => void>> = new Map();

  now(): number {
    return this.inner.now();
  }

  after(delayMs: number, task: () => void): Cancel {
    const batch = this.batchAt(Math.ceil(this.now() + Math.max(0, delayMs)));
    // The same task may be set twice.
    const timer = (): void => task();
    batch.add(timer);
    return (): void => void batch.delete(timer);
  }

  advance(ms: number): Promise<void> {
    return this.inner.advance(ms);
  }

  private batchAt(atMs: number): Set<() => void> {
    const found = this.batches.get(atMs);
    if (found) return found;
    const batch = new Set<() => void>();
    this.batches.set(atMs, batch);
    this.inner.after(atMs - this.now(), (): void => {
      this.batches.delete(atMs);
      for (const timer of batch) timer();
    });
    return batch;
  }
}
