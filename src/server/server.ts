import type { Server } from "../api/server";
import { StoppableClock, systemClock } from "../base/clock";
import { type Log, neverThrowing } from "../base/log";
import type { Settings } from "../config/settings";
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
import { type Listeners, openListeners } from "./listeners";

export interface Surroundings {
  readonly log: Log;
  readonly clock?: FakeClock;
  readonly random?: () => number;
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
  const tls = loadTlsPair(settings, log);
  const engine = await startEngine(module, settings, { clock, random, log, tasks });
  const listeners: Listeners = new Map();
  async function closeAll(): Promise<void> {
    const allClosed = Promise.all(Array.from(listeners.values(), (listener: Listener) => listener.stop()));
    await engine.stop();
    threadClock.stop();
    await allClosed;
  }

  await openListeners(listeners, engine, settings, tls, log).catch(async (error: unknown): Promise<never> => {
    await closeAll();
    throw error;
  });
  if (listeners.keys().some((setting: string) => setting !== "kcpPort"))
    warnOfDescriptorLimit(settings.maxConnections, log);

  let stopped: Promise<void> | undefined;
  return {
    game: engine.game,
    port: listeners.get("port")?.port,
    wsPort: listeners.get("wsPort")?.port,
    kcpPort: listeners.get("kcpPort")?.port,
    compactPort: listeners.get("compactPort")?.port,
    connect: ({ params } = {}) =>
      stopped
        ? Promise.reject(new Error("the server has stopped"))
        : connectInMemory({
            runtime: engine.runtime,
            accept: (connection: Connection) => engine.accept(connection, params),
          }),
    stop: (): Promise<void> =>
      (stopped ??= closeAll().then(() => log("info", "stopped", engine.runtime.incidents.counts))),
  };
}
