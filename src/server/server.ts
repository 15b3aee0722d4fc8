import { createVerifier } from "../accounts/tokens";
import type { Server } from "../api/server";
import { StoppableClock, systemClock } from "../base/clock";
import { within } from "../base/eventually";
import { type Log, neverThrowing } from "../base/log";
import type { Settings } from "../config/settings";
import { ThrottledLog } from "../core/throttled-log";
import type { GameModule } from "../game/define";
import { strayErrorReporter } from "../game/faults";
import { TaskPool } from "../tasks/pool";
import { inlineTasks } from "../tasks/task";
import type { FakeClock } from "../testing/fake-clock";
import { connectInMemory } from "../testing/memory-client";
import type { Connection, Listener } from "../transport/connection";
import { loadTlsPair } from "../transport/tls-files";
import { warnOfDescriptorLimit } from "./descriptor-limit";
import { startEngine } from "./engine";
import { type Listeners, openListeners, siteOf } from "./listeners";
import { openStore, storeFolder } from "./open-store";

const STORE_CLOSE_MS: number = 3000;

export interface Surroundings {
  readonly log: Log;
  readonly clock?: FakeClock;
  readonly random?: () => number;
  /** Never to be served. */
  readonly privateFiles?: readonly (string | undefined)[];
  /** Ends a drain early. */
  readonly hurried?: Promise<unknown>;
}

/** Sets up a game's world, and then puts it on the network. Rejects with a StartupError if either fails. */
export async function startServer(module: GameModule, settings: Settings, surroundings: Surroundings): Promise<Server> {
  const { clock = systemClock(), random = Math.random } = surroundings;
  const log = neverThrowing(surroundings.log);
  const threadClock = new StoppableClock(clock);
  const threads = {
    // Every build puts the worker's entry point beside this file's code.
    entryPoint: new URL("./task-worker.js", import.meta.url),
    clock: threadClock,
    onStrayError: strayErrorReporter(log, threadClock),
  };
  const tasks = surroundings.clock ? inlineTasks(clock) : new TaskPool(settings, threads);
  const verify = createVerifier(settings, new ThrottledLog(threadClock, log).log);
  const privatePaths = [...(surroundings.privateFiles ?? []), settings.tlsKey, storeFolder(settings)].filter(
    (path): path is string => Boolean(path),
  );
  let isReady = true;
  const extras = {
    tls: loadTlsPair(settings, log),
    site: siteOf(settings, privatePaths),
    isReady: (): boolean => isReady,
  };
  const store = await openStore(settings);
  const closeStore = (): Promise<void> =>
    within(STORE_CLOSE_MS, systemClock(), store.close()).catch((error: unknown) =>
      log("error", "the store did not close", { error }),
    );
  const engine = await startEngine(module, settings, { clock, random, log, tasks, store, verify }).catch(
    async (error: unknown): Promise<never> => {
      await closeStore();
      throw error;
    },
  );
  const listeners: Listeners = new Map();
  async function closeAll(): Promise<void> {
    // The admin port goes last, so that it can report on the rest.
    const admin = listeners.get("adminPort");
    const allClosed = Promise.all(
      [...listeners.values()].map((listener: Listener) => listener !== admin && listener.stop()),
    );
    try {
      await engine.stop();
    } finally {
      threadClock.stop();
      await Promise.all([allClosed, closeStore()]);
      await admin?.stop();
    }
  }

  /** Play goes on during the drain, while load balancers notice that the server is not ready. */
  async function drainAndClose(): Promise<void> {
    const { drainMs } = settings;
    isReady = false;
    if (drainMs > 0) {
      log("info", "draining", { drainMs });
      const drained = Promise.withResolvers<void>();
      const cancel = clock.after(drainMs, drained.resolve);
      await Promise.race([drained.promise, surroundings.hurried ?? drained.promise]);
      cancel();
    }
    await closeAll();
    log("info", "stopped", engine.runtime.incidents.counts);
  }

  await openListeners(listeners, engine, extras, log).catch(async (error: unknown): Promise<never> => {
    await closeAll();
    throw error;
  });
  if (listeners.has("port") || listeners.has("wsPort") || listeners.has("compactPort"))
    warnOfDescriptorLimit(settings.maxConnections, log);

  let stopped: Promise<void> | undefined;
  return {
    game: engine.game,
    port: listeners.get("port")?.port,
    wsPort: listeners.get("wsPort")?.port,
    kcpPort: listeners.get("kcpPort")?.port,
    compactPort: listeners.get("compactPort")?.port,
    adminPort: listeners.get("adminPort")?.port,
    connect: ({ params, account, claims = {} } = {}) =>
      stopped
        ? Promise.reject(new Error("the server has stopped"))
        : connectInMemory({
            runtime: engine.runtime,
            accept: (connection: Connection) =>
              engine.accept(connection, { params, identity: account === undefined ? undefined : { account, claims } }),
          }),
    stop: (): Promise<void> => (stopped ??= drainAndClose()),
  };
}
