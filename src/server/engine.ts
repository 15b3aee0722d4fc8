import type { Losses } from "../accounts/accounts";
import { LoginService } from "../accounts/login/service";
import { addWorkbenchRoutes } from "../admin/workbench-routes";
import type { Game } from "../api/game";
import { StoppableClock } from "../base/clock";
import { messageOf } from "../base/errors";
import { StartupError } from "../base/startup-error";
import { steadyClock } from "../base/steady-clock";
import { ThrottledLog } from "../base/throttled-log";
import type { Settings } from "../config/settings";
import { ClassicFrontend } from "../frontend/classic/frontend";
import { CompactFrontend } from "../frontend/compact/frontend";
import type { Links } from "../frontend/compact/link/links";
import type { Frontend } from "../frontend/frontend";
import { define, type GameModule } from "../game/define";
import { LeaseScope } from "../game/hooks/lease-scope";
import { LevelCache } from "../level/load/level-cache";
import type { LevelSource, LoadedLevel } from "../level/load/loaded-level";
import { readLevel } from "../level/load/read-level";
import type { ReturningPlayers } from "../players/returning";
import { SessionManager } from "../players/session-manager";
import type { Changes } from "../world/changes";
import { World } from "../world/world";
import { FlushScheduler } from "./flush-scheduler";
import { type Environment, Parts } from "./parts";
import { handOver, shutDown } from "./shutdown";

/** The whole server but its sockets. Connections come in through its frontends. */
export interface Engine {
  readonly game: Game;
  readonly parts: Parts;
  readonly links: Links;
  readonly acceptClassic: ClassicFrontend["accept"];
  readonly acceptCompact: CompactFrontend["accept"];
  readonly acceptInMemory: CompactFrontend["acceptInMemory"];
  readonly offerUdpToTunnels: CompactFrontend["offerUdpToTunnels"];
  readonly receiveDatagram: Links["receive"];
  /** If the game allows transfers, gives this node's zones and players to the nodes that will stay. It may be called again. */
  handOver(): Promise<void>;
  /** Runs the shutdown hooks, sends what is pending, tells every client why, starts to close their connections, and saves. */
  close(): Promise<Losses>;
  /** Hands over, and closes. */
  stop(): Promise<Losses>;
}

/** Where `ninegrid dev` takes part in an engine's life. */
export interface DevHooks {
  readonly returning: ReturningPlayers;
  /** A debugger may pause the thread. */
  readonly isInspected: boolean;
  readonly onLevelFile: (path: string, source: LevelSource) => void;
  /** The game is defined. Its set-up waits for this. */
  beforeSetUp(parts: Parts): Promise<void>;
}

/** Resolves when the world is set up. Rejects with a StartupError if the game cannot be defined or set up. */
export async function startEngine(
  module: GameModule,
  settings: Settings,
  environment: Environment,
  dev?: DevHooks,
): Promise<Engine> {
  const { log, bus, store, readLevel: read = readLevel } = environment;
  const folders = [module.folder ?? ".", "."];
  const levels = new LevelCache({
    read,
    folders,
    maxQueuedBytes: settings.maxQueuedBytes,
    log,
    onFile: dev?.onLevelFile,
  });
  const mainLevel = settings.level === "" ? undefined : await loadMainLevel(levels, settings);
  const leaseScope = new LeaseScope();
  const clock = new StoppableClock(steadyClock(leaseScope.outside(environment.clock)));
  const throttle = new ThrottledLog(clock, log);
  const pace = { tickMs: 1000 / settings.tickRate, minIntervalMs: settings.minFlushIntervalMs };
  const scheduler = new FlushScheduler(clock, pace, () => parts.telemetry.time("flush", flush));
  // A game may send messages while it is being defined, when there are no frontends to flush them yet.
  let isDefined = false;
  const requestFlush = (): void => void (isDefined && scheduler.request());
  const flushNow = (): void => void (isDefined && scheduler.flushNow());
  const world = new World(requestFlush, { maxBytes: settings.maxTotalQueuedBytes, flushNow });
  const foundation = {
    settings,
    world,
    leaseScope,
    throttledLog: throttle.log,
    levels,
    mainLevel,
    storeIdentity: bus ? await store.identify() : "",
    loginService: settings.login.length > 0 ? await LoginService.open({ store, clock, settings }) : undefined,
  };
  const parts: Parts = new Parts(foundation, { ...environment, clock });
  const { cluster, viewHooks } = parts;

  const fail = (error: unknown): Promise<never> => release().then(() => Promise.reject(error));
  const game = await define(module, parts).catch(fail);
  if (dev || settings.demo) addWorkbenchRoutes(parts, module.definition.playerKind);
  const sessions = new SessionManager(parts, module.definition.playerKind, requestFlush, dev?.returning);
  const classic = new ClassicFrontend(parts, sessions);
  const compact = new CompactFrontend(parts, sessions, classic.router, cluster);
  const frontends: readonly Frontend[] = [classic, compact];
  isDefined = true;
  requestFlush();
  if (dev) await dev.beforeSetUp(parts).catch(fail);
  await parts.loop.start(() => cluster.join()).catch(fail);

  function publish(changes: Changes): void {
    for (const frontend of frontends) frontend.publish(changes);
    viewHooks.collect(changes);
  }

  function flush(): void {
    sessions.aroundFlush(() => world.flush(publish));
    viewHooks.run();
  }

  function close(): Promise<Losses> {
    cluster.retire();
    return shutDown(parts, sessions, frontends, scheduler, module).finally(release);
  }

  async function release(): Promise<void> {
    await cluster.leave();
    throttle.endWindow();
    clock.stop();
    environment.tasks.stop();
  }

  return {
    game,
    parts,
    links: compact.links,
    acceptClassic: classic.accept.bind(classic),
    acceptCompact: compact.accept.bind(compact),
    acceptInMemory: compact.acceptInMemory.bind(compact),
    offerUdpToTunnels: compact.offerUdpToTunnels.bind(compact),
    receiveDatagram: compact.links.receive.bind(compact.links),
    handOver: () => handOver(parts),
    close,
    stop: () => (parts.hooks.transfers ? handOver(parts).then(close) : close()),
  };
}

function loadMainLevel(levels: LevelCache, { level: file, levelOptions: options }: Settings): Promise<LoadedLevel> {
  return levels.load({ file, options }).catch((cause: unknown): never => {
    throw new StartupError(`cannot load the level: ${messageOf(cause)}`, { cause });
  });
}
