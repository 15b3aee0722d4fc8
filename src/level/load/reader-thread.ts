import type { LevelOptions } from "../../api/level";
import { type CallMessage, Calls } from "../../base/calls";
import type { Clock } from "../../base/clock";
import type { LevelData, ReadLevel } from "./read-level";

/** Reads levels off the main thread, one at a time. Each gets a new thread, so that all its working memory is given back. */
export class ReaderThread {
  private last: Promise<unknown> = Promise.resolve();
  private abort: ((why: string) => void) | undefined;
  private isStopped: boolean = false;

  constructor(
    private readonly entryPoint: URL,
    private readonly clock: Clock,
    private readonly timeoutMs: number,
  ) {}

  read(path: string, options: LevelOptions): Promise<LevelData> {
    const reading = this.last.then(() => this.readNow(path, options));
    this.last = reading.then(
      (): void => {},
      (): void => {},
    );
    return reading;
  }

  stop(): void {
    this.isStopped = true;
    this.abort?.("the server has stopped");
  }

  private async readNow(path: string, options: LevelOptions): Promise<LevelData> {
    if (this.isStopped) throw new Error("the server has stopped");
    const worker = new Worker(this.entryPoint);
    const calls = new Calls<{ readLevel: ReadLevel }>((message: CallMessage) => worker.postMessage(message));
    const abort = (why: string): void => calls.end(`could not read ${path}: ${why}`);
    const cancel = this.clock.after(this.timeoutMs, () => abort(`it took over setupTimeoutMs (${this.timeoutMs})`));
    worker.onmessage = ({ data }: MessageEvent<CallMessage>): Promise<void> => calls.receive(data);
    worker.onerror = ({ message }: ErrorEvent): void => abort(message);
    this.abort = abort;
    try {
      return await calls.call("readLevel", path, options);
    } finally {
      this.abort = undefined;
      cancel();
      worker.terminate();
    }
  }
}
