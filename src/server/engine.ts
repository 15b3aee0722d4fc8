import type { Game } from "../api/game";
import { within } from "../base/eventually";
import type { Settings } from "../config/settings";
import { FlushScheduler } from "../core/flush-scheduler";
import { ThrottledLog } from "../core/throttled-log";
import { define, type GameModule } from "../game/define";
import { startHeartbeat } from "../game/heartbeat";
import { Roster } from "../game/roster";
import { type Environment, Runtime } from "../game/runtime";
import { ViewHooks } from "../game/view-hooks";
import { ClassicSync } from "../sync/classic";
import type { Connection, Receiver } from "../transport/connection";
import type { Changes } from "../world/changes";
import { World } from "../world/world";

/** The whole server but its sockets: connections come in through `accept`. */
export interface Engine {
  readonly game: Game;
  readonly runtime: Runtime;
  accept(connection: Connection): Receiver;
  /** Runs the shutdown hooks, sends what is pending, tells every client why, and starts to close their connections. */
  stop(): Promise<void>;
}

/** Resolves when the world is set up. Rejects with a StartupError if the game cannot be defined. */
export async function startEngine(module: GameModule, settings: Settings, environment: Environment): Promise<Engine> {
  const { clock } = environment;
  const throttle = new ThrottledLog(clock, environment.log);
  const pace = { tickMs: 1000 / settings.tickRate, minIntervalMs: settings.minFlushIntervalMs };
  const scheduler = new FlushScheduler(clock, pace, () => flush());
  const requestFlush = (): void => scheduler.request();
  const world = new World(requestFlush);
  const runtime = new Runtime(settings, world, { ...environment, log: throttle.log });
  const sync = new ClassicSync(world.mail, settings.frameLayout);
  const viewHooks = new ViewHooks(runtime);

  const { game, router } = await define(module, runtime).catch((error: unknown): never => {
    release();
    throw error;
  });
  const roster = new Roster(runtime, module.definition.playerKind, router, requestFlush);
  await runtime.start();
  startHeartbeat(runtime);

  function publish(changes: Changes): void {
    sync.publish(changes);
    viewHooks.collect(changes);
  }

  function flush(): void {
    roster.aroundFlush(() => world.flush(publish));
    viewHooks.run();
  }

  async function waitFor(what: string, work: Promise<unknown>): Promise<void> {
    const { shutdownTimeoutMs } = settings;
    await within(shutdownTimeoutMs, clock, work).catch(() => {
      runtime.log("error", `gave up waiting for the game's ${what}`, { shutdownTimeoutMs });
    });
  }

  async function runShutdownHooks(): Promise<void> {
    for (const hook of runtime.hooks.shutdown) await runtime.faults.call(hook);
  }

  async function stop(): Promise<void> {
    await waitFor("onShutdown hooks", runShutdownHooks());
    runtime.chat.budget.stop();
    scheduler.flushNow();
    const allLeft = roster.shutDown();
    scheduler.flushNow();
    await waitFor("handlers and onLeave hooks", allLeft);
    roster.evictAll();
    scheduler.flushNow();
    release();
  }

  function release(): void {
    runtime.stop();
    scheduler.stop();
    environment.tasks.stop();
    throttle.stop();
  }

  return { game, runtime, accept: (connection: Connection): Receiver => roster.accept(connection), stop };
}
