import type { Cancel, Clock } from "../base/clock";

/** One clock for thousands of bots. All the tasks that are due in the same millisecond share one timer. */
export class SharedClock implements Clock {
  private readonly byDueMs: Map<number, ((() => void) | undefined)[]> = new Map();

  now(): number {
    return performance.now();
  }

  after(delayMs: number, task: () => void): Cancel {
    const dueMs = Math.ceil(this.now() + delayMs);
    const tasks = this.byDueMs.get(dueMs) ?? this.startTimer(dueMs, delayMs);
    const index = tasks.push(task) - 1;
    return (): void => {
      tasks[index] = undefined;
    };
  }

  private startTimer(dueMs: number, delayMs: number): (() => void)[] {
    const tasks: (() => void)[] = [];
    this.byDueMs.set(dueMs, tasks);
    const run = (): void => {
      this.byDueMs.delete(dueMs);
      for (const task of tasks) task?.();
    };
    // Its tasks may all be cancelled, so it must not keep the program alive.
    setTimeout(run, Math.ceil(delayMs)).unref();
    return tasks;
  }
}
