// The machine under a node: a clock of its own, and a thread that may stall.

import type { Clock } from "../../src/base/clock";

export class Host implements Clock {
  isDead = false;
  /** What has come due during a stall. */
  private backlog: (() => void)[] | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly skewMs: number,
  ) {}

  get isStalled() {
    return this.backlog !== undefined;
  }

  now() {
    return this.clock.now() + this.skewMs;
  }

  after(delayMs: number, task: () => void) {
    let isCancelled = false;
    const cancel = this.clock.after(
      delayMs,
      this.gate(() => isCancelled || task()),
    );
    return () => {
      isCancelled = true;
      cancel();
    };
  }

  /** Makes a callback wait while the thread is stalled, and never run once it is dead. */
  gate<Args extends unknown[]>(callback: (...args: Args) => unknown) {
    return (...args: Args) => {
      const run = () => void (this.isDead || callback(...args));
      if (this.backlog) this.backlog.push(run);
      else run();
    };
  }

  stall(ms: number) {
    if (this.backlog) return;
    this.backlog = [];
    const catchUp = () => {
      const task = this.backlog.shift();
      if (task) this.clock.after(0, catchUp);
      else this.backlog = undefined;
      task?.();
    };
    this.clock.after(ms, catchUp);
  }
}
