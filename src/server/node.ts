import type { Losses } from "../accounts/accounts";
import { openVerifier } from "../accounts/tokens";
import { NodeReporter } from "../admin/reporter";
import { StoppableClock, systemClock } from "../base/clock";
import type { Log } from "../base/log";
import { ThrottledLog } from "../base/throttled-log";
import type { Bus } from "../bus/bus";
import { openNats } from "../bus/nats";
import type { Settings } from "../config/settings";
import type { GameModule } from "../game/define";
import { strayErrorReporter } from "../game/hooks/faults";
import { StallWatch } from "../game/hooks/stall-watch";
import { type ReadLevel, readLevel } from "../level/load/read-level";
import { ReaderThread } from "../level/load/reader-thread";
import type { Store } from "../store/store";
import { TaskPool } from "../tasks/pool";
import { inlineTasks } from "../tasks/task";
import type { FakeClock } from "../testing/fake-clock";
import type { Listener } from "../transport/connection";
import { loadTlsPair, type TlsPair } from "../transport/tls-files";
import { type DevHooks, type Engine, startEngine } from "./engine";
import { type Listeners, openListeners, type PortRelay } from "./listeners";
import type { Nodes } from "./process";
import { siteOf } from "./site";

interface NodeOptions {
  /** It must not throw. */
  readonly log: Log;
  readonly clock?: FakeClock;
  readonly random?: () => number;
  /** Files that `webRoot` must never serve. */
  readonly privateFiles?: readonly (string | undefined)[];
  /** Without it, the files in the settings are read. */
  readonly tls?: TlsPair;
  readonly dev?: DevHooks;
  /** For one of several workers. */
  readonly worker?: {
    /** Used unless there is a NATS. */
    readonly bus: Bus;
    readonly relay: PortRelay;
    freePorts(): Promise<void>;
  };
}

/** One engine with its sockets. Rejects with a StartupError. */
export async function startNode(
  module: GameModule,
  settings: Settings,
  store: Store,
  options: NodeOptions,
): Promise<Nodes & { readonly engine: Engine }> {
  const { log, clock = systemClock(), random = Math.random, privateFiles = [], worker } = options;
  const threadClock = new StoppableClock(clock);
  const realClock = new StoppableClock(systemClock());
  const threads = {
    // Every build puts the worker's entry point beside this file's code.
    entryPoint: new URL("./task-worker.js", import.meta.url),
    clock: threadClock,
    onStrayError: strayErrorReporter(log, threadClock),
  };
  const tasks = options.clock ? inlineTasks(clock) : new TaskPool(settings, threads, worker?.relay.tally);
  const reader = new ReaderThread(new URL("./level-worker.js", import.meta.url), realClock, settings.setupTimeoutMs);
  // A thread cannot follow a fake clock. Nor is one worth starting for a reload, while this thread has nobody to serve.
  const read: ReadLevel = (...args) =>
    options.clock || (options.dev && !engine) ? readLevel(...args) : reader.read(...args);
  const listeners: Listeners = new Map();
  let bus: Bus | undefined;
  let engine: Engine | undefined;
  let tls: TlsPair | undefined;
  let isStopping = false;

  function useTls(pair: TlsPair): void {
    if (isStopping || Bun.deepEquals(pair, tls)) return;
    tls = pair;
    for (const [setting, listener] of listeners) {
      try {
        listener.useTls?.(pair);
      } catch (error) {
        tls = undefined;
        log("error", "a port could not take the new TLS certificate", { setting, error });
      }
    }
  }

  async function stop(): Promise<Losses | undefined> {
    isStopping = true;
    const allClosed = Promise.all(Array.from(listeners.values(), (listener: Listener) => listener.stop()));
    try {
      return await engine?.close();
    } finally {
      engine?.parts.http.close();
      reader.stop();
      threadClock.stop();
      realClock.stop();
      await Promise.all([allClosed, bus?.close()]);
    }
  }

  try {
    const quietLog = new ThrottledLog(realClock, log).log;
    const verify = await openVerifier(settings, quietLog, threadClock, options.clock && (() => clock.now()));
    const site = siteOf(settings, { privateFiles, isDemoGame: module.isDemo });
    tls = options.tls ?? loadTlsPair(settings, log);
    const extras = { tls, site, relay: worker?.relay };
    bus = settings.nats ? await openNats(settings, quietLog) : worker?.bus;
    const siblings = worker?.relay;
    const { promise: listening, resolve: onListening } = Promise.withResolvers<void>();
    const environment = { clock, random, log, tasks, store, readLevel: read, verify, bus, siblings, listening };
    engine = await startEngine(module, settings, environment, options.dev);
    // A lazy store opens on first use. Use it now, so that a fault shows at start-up.
    if (module.hasRecords) await store.read([]);
    await worker?.freePorts();
    const { http, log: throttledLog, incidents } = engine.parts;
    const routes = http.isEmpty ? undefined : http;
    await openListeners(listeners, { ...engine, settings, log: throttledLog, incidents, routes }, extras);
    onListening();
  } catch (error) {
    await stop();
    throw error;
  }
  // Nothing is held up on a fake clock, which stands still while code runs.
  if (!options.clock && !options.dev?.isInspected) new StallWatch(engine.parts, realClock);
  const reporters = settings.adminPort === "off" ? [] : [new NodeReporter(engine.parts, realClock)];
  const { counts } = engine.parts.incidents;
  return {
    engine,
    ports: Object.fromEntries(Array.from(listeners, ([setting, { port }]) => [setting, port])),
    reporters: () => reporters,
    useTls,
    handOver: engine.handOver,
    stop: () => stop().then((losses) => ({ incidents: counts, losses: { ...losses } })),
  };
}
