export type Cancel = () => void;

/** Time, passed in so that tests can drive it. */
export interface Clock {
  /** Milliseconds since 1970, but never set back with the system's clock. */
  now(): number;
  /** Runs a task once. With no delay, it runs when the event loop has finished this turn's I/O. */
  after(delayMs: number, task: () => void): Cancel;
}

export function systemClock(): Clock {
  const { timeOrigin } = performance;
  return {
    now: (): number => timeOrigin + performance.now(),
    after(delayMs: number, task: () => void): Cancel {
      if (delayMs <= 0) {
        const immediate = setImmediate(task);
        return (): void => clearImmediate(immediate);
      }
      const timeout = setTimeout(task, Math.ceil(delayMs));
      return (): void => clearTimeout(timeout);
    },
  };
}

/** A clock whose timers can all be ended at once, so that a stopped server keeps no program alive. */
export class StoppableClock implements Clock {
  private readonly pending: Set<Cancel> = new Set();
  private isStopped: boolean = false;

  constructor(private readonly inner: Clock) {}

  now(): number {
    return this.inner.now();
  }

  after(delayMs: number, task: () => void): Cancel {
    if (this.isStopped) return (): void => {};
    const cancel = this.inner.after(delayMs, (): void => {
      this.pending.delete(cancel);
      task();
    });
    this.pending.add(cancel);
    return (): void => void (this.pending.delete(cancel) && cancel());
  }

  stop(): void {
    this.isStopped = true;
    for (const cancel of this.pending) cancel();
    this.pending.clear();
  }
}
