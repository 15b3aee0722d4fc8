import type { Server } from "../api/server";
import { systemClock } from "../base/clock";
import type { Log } from "../base/log";
import type { Settings } from "../config/settings";
import type { GameModule } from "../game/define";
import { TaskPool } from "../tasks/pool";
import { inlineTasks } from "../tasks/task";
import type { FakeClock } from "../testing/fake-clock";
import { connectInMemory } from "../testing/memory-client";
import type { Listener } from "../transport/connection";
import { explainListenError, joinHostPort } from "../transport/listen-error";
import { listenTcp } from "../transport/tcp";
import { warnOfDescriptorLimit } from "./descriptor-limit";
import { type Engine, startEngine } from "./engine";

export interface Surroundings {
  readonly log: Log;
  readonly clock?: FakeClock;
  readonly random?: () => number;
}

/** Sets up a game's world, and then puts it on the network. Rejects with a StartupError if either fails. */
export async function startServer(module: GameModule, settings: Settings, surroundings: Surroundings): Promise<Server> {
  const { log, clock = systemClock(), random = Math.random } = surroundings;
  // Every build puts the worker's entry point beside this file's code.
  const tasks = surroundings.clock
    ? inlineTasks(clock)
    : new TaskPool(settings, new URL("./task-worker.js", import.meta.url), clock);
  const engine = await startEngine(module, settings, { clock, random, log, tasks });
  let listener: Listener | undefined;
  try {
    listener = listenClassic(engine, settings, log);
  } catch (error) {
    await engine.stop();
    throw error;
  }

  let stopped: Promise<void> | undefined;
  async function stop(): Promise<void> {
    const allClosed = listener?.stop();
    await engine.stop();
    await allClosed;
    log("info", "stopped", engine.runtime.incidents.counts);
  }
  return {
    game: engine.game,
    port: listener?.port,
    connect: () => (stopped ? Promise.reject(new Error("the server has stopped")) : connectInMemory(engine)),
    stop: (): Promise<void> => (stopped ??= stop()),
  };
}

function listenClassic(engine: Engine, settings: Settings, log: Log): Listener | undefined {
  const { host, port, keepAliveMs } = settings;
  if (port === "off") return undefined;
  let listener: Listener;
  try {
    // Sockets live in real time, whatever clock the game is on.
    listener = listenTcp({ host, port, keepAliveMs, clock: systemClock(), log: engine.runtime.log }, engine.accept);
  } catch (error) {
    throw explainListenError(error, { host, port, flag: "--port" });
  }
  log("info", `listening on tcp://${joinHostPort(host, listener.port)}`, { protocol: "classic", port: listener.port });
  warnOfDescriptorLimit(settings.maxConnections, log);
  return listener;
}
