import type { Cancel, Clock } from "../base/clock";
import { TimeoutError } from "../base/eventually";
import type { TaskOrder, TaskReport } from "./protocol";
import type { Task } from "./task";

/** For a new thread to start and import the task's module, which is not the task's own time. */
const LOAD_TIMEOUT_MS: number = 30_000;

export interface ThreadHost {
  readonly entryPoint: URL;
  readonly clock: Clock;
  readonly onStrayError: (error: Error) => void;
}

/** One long-lived worker that runs one task at a time. A worker that hangs or dies is replaced at the next task. */
export class TaskThread {
  private worker: Worker | undefined;
  private current: (PromiseWithResolvers<unknown> & { readonly task: Task }) | undefined;
  private cancelTimeout: Cancel | undefined;

  constructor(private readonly host: ThreadHost) {}

  async run(task: Task, args: unknown[]): Promise<unknown> {
    this.worker ??= this.startWorker();
    this.worker.postMessage({ path: task.path, exportName: task.exportName, args } satisfies TaskOrder);
    this.current = { ...Promise.withResolvers(), task };
    this.limitTo(LOAD_TIMEOUT_MS);
    try {
      return await this.current.promise;
    } finally {
      this.cancelTimeout?.();
      this.current = undefined;
    }
  }

  /** Ends the worker, which is the only way to stop code that never yields. */
  kill(error: Error): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.current?.reject(error);
  }

  private startWorker(): Worker {
    const worker = new Worker(this.host.entryPoint);
    const lost = (cause: string): void => {
      if (worker === this.worker) this.kill(new Error(`the task's thread ${cause}`));
    };
    worker.onmessage = ({ data }: MessageEvent<TaskReport>): void => {
      if (worker === this.worker) this.receive(data);
    };
    worker.onerror = ({ message }: ErrorEvent): void => lost(`crashed: ${message}`);
    worker.addEventListener("close", () => lost("exited"));
    return worker;
  }

  private receive(report: TaskReport): void {
    const { current } = this;
    if (report.kind === "started") {
      if (current) this.limitTo(current.task.timeoutMs);
    } else if (report.kind === "done") {
      current?.resolve(report.result);
    } else {
      const error = Object.assign(new Error(report.message), { name: report.name, stack: report.stack });
      if (report.kind === "stray") this.host.onStrayError(error);
      else current?.reject(error);
    }
  }

  private limitTo(timeoutMs: number): void {
    this.cancelTimeout?.();
    this.cancelTimeout = this.host.clock.after(timeoutMs, () => this.kill(new TimeoutError(timeoutMs)));
  }
}
