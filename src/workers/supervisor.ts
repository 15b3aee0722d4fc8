import { availableParallelism } from "node:os";
import type { Reporter } from "../admin/reporter";
import { backOffMs } from "../base/back-off";
import { systemClock } from "../base/clock";
import { messageOf } from "../base/errors";
import type { Log } from "../base/log";
import { secretUint32 } from "../base/random";
import { StartupError } from "../base/startup-error";
import { MAX_WORKERS } from "../base/worker-tag";
import { Hub } from "../bus/hub";
import type { Settings } from "../config/settings";
import type { LogStream } from "../server/log-output";
import type { Ports } from "../server/ports";
import type { Nodes, StopReport } from "../server/process";
import { SharedStore } from "../store/shared";
import type { Store } from "../store/store";
import type { TlsPair } from "../transport/tls-files";
import { HUB_LEASE_MS, type WorkerOptions } from "./protocol";
import { PortReservations } from "./reservations";
import { createTallyMemory, type TallyMemory, wipeTally } from "./shared-tally";
import { createSteeringMemory, type SteeringMemory } from "./steering";
import { WorkerThread } from "./worker-thread";

const FIRST_RETRY_MS: number = 100;
const LAST_RETRY_MS: number = 10_000;
/** While stopping, a worker may block for `shutdownTimeoutMs` or this, whichever is longer. */
const MIN_STUCK_MS: number = 3000;
/** Each worker gets an equal share of these limits. Other limits are counted across all workers. */
const DIVIDED_LIMITS = ["maxTotalQueuedBytes", "maxHandshakes"] as const;
/** Room for the tally keys that are not a client's address. */
const FIXED_TALLY_KEYS: number = 8;

interface SupervisorOptions extends Pick<WorkerOptions, "settings" | "gameFile" | "privateFiles" | "tls"> {
  readonly log: Log;
  readonly output: LogStream;
}

/** Throws a StartupError if the platform cannot run that many workers. */
export function workerCount({ workers }: Pick<Settings, "workers">, platform: string = process.platform): number {
  if (platform === "linux") return workers === "auto" ? Math.min(availableParallelism(), MAX_WORKERS) : workers;
  if (workers === "auto" || workers === 1) return 1;
  throw new StartupError(
    `--workers needs Linux, since ${platform} does not spread one port's connections over threads. Use one worker, or several servers with --nats.`,
  );
}

/** Runs the workers, carries their bus, and replaces any that dies. */
export class Supervisor implements Nodes {
  private readonly id: number = secretUint32();
  private readonly hub: Hub = new Hub(systemClock(), HUB_LEASE_MS);
  private readonly reservations: PortReservations = new PortReservations();
  private readonly threads: Set<WorkerThread> = new Set();
  private readonly running: Set<WorkerThread> = new Set();
  private readonly tallyMemory: TallyMemory;
  private readonly steeringMemory: SteeringMemory;
  private renewedTls: TlsPair | undefined;
  private isHandingOver: boolean = false;
  private isStopping: boolean = false;

  private constructor(
    private readonly options: SupervisorOptions,
    private readonly count: number,
    private readonly store: SharedStore,
  ) {
    const { maxConnections, maxConnectionsPerAddress } = options.settings;
    const addressKeys = maxConnectionsPerAddress === "off" ? 0 : maxConnections;
    this.tallyMemory = createTallyMemory(count, FIXED_TALLY_KEYS + addressKeys);
    this.steeringMemory = createSteeringMemory(count);
  }

  /** Rejects with a StartupError. */
  static async start(options: SupervisorOptions, count: number, store: Store): Promise<Supervisor> {
    const supervisor = new Supervisor(options, count, new SharedStore(store));
    try {
      await supervisor.reservations.reserve(options.settings);
      const threads = await Promise.all(Array.from({ length: count }, (_, index: number) => supervisor.launch(index)));
      for (const [index, thread] of threads.entries()) void supervisor.keepAlive(index, thread);
    } catch (error) {
      await supervisor.stop().catch((): void => {});
      throw new StartupError(String(messageOf(error)));
    }
    options.log("info", "workers started", { workers: count });
    return supervisor;
  }

  get ports(): Ports {
    return this.reservations.ports;
  }

  readonly reporters = (): Reporter[] => Array.from(this.running, ({ reporter }: WorkerThread) => reporter);

  useTls(tls: TlsPair): void {
    this.renewedTls = tls;
    for (const { calls } of this.running) calls.notify("useTls", tls);
  }

  /** No worker stops until all have handed over, since one may be relaying for another's players. */
  async handOver(): Promise<void> {
    // With no NATS there is no other machine.
    if (!this.options.settings.nats) return;
    this.isHandingOver = true;
    await Promise.all(Array.from(this.running, (thread: WorkerThread) => thread.handOver(this.stuckMs)));
  }

  async stop(): Promise<StopReport> {
    this.isStopping = true;
    for (const thread of this.threads.difference(this.running)) thread.kill("the server is stopping");
    const { stuckMs } = this;
    const outcomes = await Promise.allSettled(Array.from(this.running, (thread: WorkerThread) => thread.stop(stuckMs)));
    for (const thread of this.threads) thread.kill("the server has stopped");
    await this.reservations.end();
    const reports = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" && outcome.value) || []);
    const causes = outcomes.flatMap((outcome) =>
      outcome.status === "rejected" ? String(messageOf(outcome.reason)) : [],
    );
    const losses = sumByKey(reports.map(({ losses }: StopReport) => losses));
    if (causes.length > 0) throw new StartupError(describeFailedStop(causes, losses));
    return { incidents: sumByKey(reports.map(({ incidents }: StopReport) => incidents)), losses };
  }

  private get stuckMs(): number {
    return Math.max(this.options.settings.shutdownTimeoutMs, MIN_STUCK_MS);
  }

  private async launch(index: number): Promise<WorkerThread> {
    const { output, settings, gameFile, privateFiles } = this.options;
    const { hub, tallyMemory } = this;
    const host = { hub, log: (line: string) => output.write(line), freePorts: () => this.reservations.free() };
    const thread = new WorkerThread(host, this.store.share());
    this.threads.add(thread);
    void thread.watch(() => settings.workerTimeoutMs + (this.running.has(thread) ? 0 : settings.setupTimeoutMs));
    void thread.ended.then((): void => {
      this.threads.delete(thread);
      this.running.delete(thread);
      wipeTally(tallyMemory, index);
    });
    const shares = Object.fromEntries(DIVIDED_LIMITS.map((name) => [name, Math.ceil(settings[name] / this.count)]));
    const isTTY = output.isTTY ?? false;
    const node = await thread.calls
      .call("start", {
        index,
        process: { id: this.id, workers: this.count },
        settings: { ...settings, ...shares, ...this.ports },
        gameFile,
        privateFiles,
        tls: this.renewedTls ?? this.options.tls,
        terminal: { isTTY, hasColors: isTTY && (output.hasColors?.() ?? false) },
        tallyMemory,
        steeringMemory: this.steeringMemory,
      })
      .catch(async (error: unknown): Promise<never> => {
        thread.kill("it could not start");
        await thread.ended;
        throw error;
      });
    this.running.add(thread);
    if (this.isHandingOver) void thread.handOver(this.stuckMs);
    if (this.renewedTls) thread.calls.notify("useTls", this.renewedTls);
    void thread.ended.then((): void => {
      for (const { calls } of this.running) calls.notify("declareDead", node);
    });
    return thread;
  }

  private async keepAlive(index: number, first: WorkerThread): Promise<void> {
    let failures = 1;
    let ended = first.ended;
    for (;;) {
      const startedAtMs = performance.now();
      const detail = await ended;
      if (this.isStopping) return;
      failures = performance.now() - startedAtMs > LAST_RETRY_MS ? 1 : failures + 1;
      const retryMs = backOffMs(failures, FIRST_RETRY_MS, LAST_RETRY_MS);
      this.options.log("error", "a worker ended, and is being replaced", { worker: index, detail, retryMs });
      await Bun.sleep(retryMs);
      if (this.isStopping) return;
      ended = this.launch(index).then(
        (thread: WorkerThread) => thread.ended,
        (error: unknown) => String(messageOf(error)),
      );
    }
  }
}

function describeFailedStop(causes: readonly string[], losses: Readonly<Record<string, number>>): string {
  const others = Object.entries(losses).flatMap(([what, count]) => (count > 0 ? `${what}: ${count}` : []));
  const workers = causes.length === 1 ? "1 worker" : `${causes.length} workers`;
  return [
    `${workers} did not finish saving (${[...new Set(causes)].join("; ")}): all that players did there since their last save is lost.`,
    ...(others.length > 0 ? [`The other workers also gave up on ${others.join(", ")}.`] : []),
  ].join(" ");
}

function sumByKey(parts: readonly Readonly<Record<string, number>>[]): Record<string, number> {
  const totals: Record<string, number> = {};
  for (const [name, count] of parts.flatMap(Object.entries)) totals[name] = (totals[name] ?? 0) + count;
  return totals;
}
