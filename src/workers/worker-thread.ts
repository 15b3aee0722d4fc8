import type { Reporter } from "../admin/reporter";
import { type CallMessage, Calls } from "../base/calls";
import { systemClock } from "../base/clock";
import { endsWithin, within } from "../base/eventually";
import type { Delivery, Hub } from "../bus/hub";
import type { StopReport } from "../server/process";
import { callStore, type Store } from "../store/store";
import type { SupervisorService, WorkerService } from "./protocol";

const PING_INTERVAL_MS: number = 1000;
const STOP_CHECK_MS: number = 250;
/** A thread that is blocked in a native call ends only when the call returns. After this long it counts as ended anyway. */
const TERMINATE_MS: number = 1000;
/** So that one stuck worker does not hold up the whole admin port. */
const REPORT_TIMEOUT_MS: number = 2000;
/** These have limits of their own. */
const UNTIMED_REPORTS: readonly (keyof Reporter)[] = ["command", "heartbeat", "profile"];

export interface ThreadHost extends Pick<SupervisorService, "log" | "freePorts"> {
  readonly hub: Hub;
}

/** One worker thread, as the main thread sees it. A replacement is a new object. */
export class WorkerThread {
  readonly calls: Calls<WorkerService>;
  readonly reporter: Reporter;
  /** Resolves with the cause, once the worker's leases and accounts are free. */
  readonly ended: Promise<string>;
  private readonly worker: Worker;
  private readonly exited: PromiseWithResolvers<void> = Promise.withResolvers();
  private cause: string | undefined;
  /** The checks that it failed in an earlier wait, if it has not answered since. */
  private stuckChecks: number = 0;

  constructor({ hub, log, freePorts }: ThreadHost, store: Store) {
    // Every build puts the worker's entry point beside this file's code.
    const worker = new Worker(new URL("./node-worker.js", import.meta.url));
    const calls = new Calls<WorkerService>((message: CallMessage) => worker.postMessage(message));
    const hubConnection = hub.join((messages: Delivery[]) => calls.notify("deliver", messages));
    calls.service = {
      log,
      freePorts,
      send: hubConnection.send,
      read: (keyValue, key) => hubConnection[keyValue].read(key),
      write: (keyValue, ...args) => hubConnection[keyValue].write(...args),
      store: (method, args) => callStore(store, method, args),
    } satisfies SupervisorService;
    worker.onmessage = ({ data }: MessageEvent<CallMessage>): Promise<void> => calls.receive(data);
    worker.onerror = ({ message }: ErrorEvent): void => this.kill(`it crashed: ${message}`);
    worker.addEventListener("close", (event: Event): void => {
      this.cause ??= `it exited with code ${Reflect.get(event, "code")}`;
      this.exited.resolve();
    });
    this.ended = this.exited.promise.then(async (): Promise<string> => {
      worker.onmessage = null;
      calls.end(`a worker ended: ${this.cause}`);
      hubConnection.leave();
      await store.close();
      return String(this.cause);
    });
    const ask =
      <Method extends keyof Reporter>(method: Method) =>
      (...args: unknown[]): never => {
        const answer = calls.call("report", method, args);
        return (UNTIMED_REPORTS.includes(method) ? answer : within(REPORT_TIMEOUT_MS, systemClock(), answer)) as never;
      };
    this.reporter = {
      heartbeat: ask("heartbeat"),
      findPlayers: ask("findPlayers"),
      status: ask("status"),
      zone: ask("zone"),
      level: ask("level"),
      player: ask("player"),
      command: ask("command"),
      metrics: ask("metrics"),
      profile: ask("profile"),
    };
    this.worker = worker;
    this.calls = calls;
  }

  kill(cause: string): void {
    this.cause ??= cause;
    this.worker.terminate();
    setTimeout(this.exited.resolve, TERMINATE_MS).unref();
  }

  /** Waits while the worker hands over, unless it ends or its thread is blocked for `stuckMs`. */
  async handOver(stuckMs: number): Promise<void> {
    await this.endsUnlessStuck(this.calls.call("handOver"), stuckMs);
  }

  /** Waits while the worker saves. Kills it and rejects if its thread is blocked for `stuckMs`. */
  async stop(stuckMs: number): Promise<StopReport | undefined> {
    const stopped = this.calls.call("stop");
    if (await this.endsUnlessStuck(stopped, stuckMs)) return stopped;
    const cause = `it was stuck for ${stuckMs} ms`;
    this.kill(cause);
    throw new Error(cause);
  }

  /** Kills the worker if a ping takes longer than the limit, since the kernel would keep giving it connections. */
  async watch(limit: () => number): Promise<void> {
    while (this.cause === undefined) {
      const limitMs = limit();
      await within(limitMs, systemClock(), this.calls.call("ping")).catch(() =>
        this.kill(`it was stuck for ${limitMs} ms`),
      );
      await Bun.sleep(PING_INTERVAL_MS);
    }
  }

  private async endsUnlessStuck(call: Promise<unknown>, stuckMs: number): Promise<boolean> {
    const settled = Promise.allSettled([call]);
    // Counted in checks and not in time, so that a stall of the main thread is not blamed on the worker.
    let silentChecks = this.stuckChecks;
    const onPong = (): void => {
      silentChecks = 0;
      this.stuckChecks = 0;
    };
    do {
      this.calls.call("ping").then(onPong, (): void => {});
      if (await endsWithin(STOP_CHECK_MS, systemClock(), settled)) return true;
    } while (++silentChecks * STOP_CHECK_MS < stuckMs);
    this.stuckChecks = silentChecks;
    return false;
  }
}
