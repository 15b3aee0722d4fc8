export type Cancel = () => void;

/** Time, passed in so that tests can drive it. */
export interface Clock {
  /** Milliseconds from an arbitrary start. Never goes back. */
  now(): number;
  /** Runs a task once. With no delay, it runs when the event loop has finished this turn's I/O. */
  after(delayMs: number, task: () => void): Cancel;
}

export function systemClock(): Clock {
  return {
    now: (): number => performance.now(),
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
