import type { Clock } from "../../src/core/clock";

export class FakeClock implements Clock {
  private time = 0;
  private timers: { at: number; task: () => void }[] = [];

  now() {
    return this.time;
  }

  get pendingTimers() {
    return this.timers.length;
  }

  after(delayMs: number, task: () => void) {
    const timer = { at: this.time + Math.max(0, Math.ceil(delayMs)), task };
    this.timers.push(timer);
    return () => {
      this.timers = this.timers.filter((other) => other !== timer);
    };
  }

  /** Time that passes inside a task, with no timer firing. */
  spend(ms: number) {
    this.time += ms;
  }

  advance(ms = 0) {
    const until = this.time + ms;
    for (;;) {
      this.timers.sort((a, b) => a.at - b.at);
      const next = this.timers[0];
      if (!next || next.at > Math.max(until, this.time)) break;
      this.timers.shift();
      this.time = Math.max(this.time, next.at);
      next.task();
    }
    this.time = Math.max(this.time, until);
  }
}
