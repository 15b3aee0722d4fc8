import type { Losses } from "../accounts/accounts";
import { Health } from "../admin/health";
import { listenAdmin } from "../admin/listen";
import type { Reporter } from "../admin/reporter";
import { type Clock, StoppableClock, systemClock } from "../base/clock";
import { endsWithin, within } from "../base/eventually";
import type { Log } from "../base/log";
import { StartupError } from "../base/startup-error";
import type { Settings } from "../config/settings";
import { StoreMonitor } from "../store/monitor";
import type { Store } from "../store/store";
import type { Listener } from "../transport/connection";
import type { TlsPair } from "../transport/tls-files";
import { warnOfDescriptorLimit } from "./descriptor-limit";
import { announcePorts, openPort, type Ports } from "./ports";

const STORE_CLOSE_MS: number = 3000;

export interface StopReport {
  readonly incidents: Readonly<Record<string, number>>;
  readonly losses: Partial<Losses>;
}

/** The one node of a process, or all its workers. */
export interface Nodes {
  readonly ports: Ports;
  /** One for each node that is running. */
  reporters(): readonly Reporter[];
  /** Gives new connections this certificate. */
  useTls(tls: TlsPair): void;
  /** Moves their zones and players to other machines, where the game allows that. They go on serving. It never rejects. */
  handOver(): Promise<void>;
  stop(): Promise<StopReport>;
}

interface ProcessOptions {
  /** It must not throw. */
  readonly log: Log;
  readonly clock?: Clock;
  /** Ends a drain early. */
  readonly endDrain?: Promise<unknown>;
}

export interface Running<Started extends Nodes = Nodes> {
  readonly nodes: Started;
  readonly ports: Ports;
  readonly isStopping: boolean;
  /** Rejects with a StartupError if anything could not be stored. */
  stop(): Promise<void>;
}

/** Runs the parts that all of a process's nodes share: the store, the admin port and the drain. Rejects with a StartupError. */
export async function runProcess<Started extends Nodes>(
  settings: Settings,
  opened: Store,
  { log, clock = systemClock(), endDrain = new Promise(() => {}) }: ProcessOptions,
  startNodes: (store: Store) => Promise<Started>,
): Promise<Running<Started>> {
  const realClock = new StoppableClock(systemClock());
  const monitor = new StoreMonitor(opened, settings.storeTimeoutMs, realClock, log);
  const { store } = monitor;
  let nodes: Started | undefined;
  let admin: Listener | undefined;
  let stopped: Promise<void> | undefined;

  async function closeAll(): Promise<StopReport | undefined> {
    try {
      return await nodes?.stop();
    } finally {
      realClock.stop();
      await within(STORE_CLOSE_MS, systemClock(), store.close()).catch((error: unknown) =>
        log("error", "the store did not close", { error }),
      );
      // The admin port closes last, so that it can report on the shutdown.
      await admin?.stop();
    }
  }

  /** Play goes on during the drain, while load balancers notice that the server is not ready. */
  async function drainAndClose(): Promise<void> {
    const { drainMs } = settings;
    if (drainMs > 0) {
      log("info", "draining", { drainMs });
      void nodes?.handOver();
      await endsWithin(drainMs, clock, endDrain);
    }
    // After a drain, this is for the players who came during it. Like the saves, it is not cut short by a second signal.
    await nodes?.handOver();
    const report = await closeAll();
    const lost = describeLosses(report?.losses ?? {});
    log("info", "stopped", report?.incidents);
    if (lost) throw new StartupError(lost);
  }

  try {
    nodes = await startNodes(store);
    const { reporters } = nodes;
    const sources = { reporters, isStopping: () => stopped !== undefined, isStoreWritable: () => monitor.isWritable() };
    admin = await openPort("adminPort", settings, (address) =>
      listenAdmin(address, { settings, log, reporters, health: new Health(sources, realClock) }),
    );
  } catch (error) {
    await closeAll();
    throw error;
  }
  const ports = { ...nodes.ports, adminPort: admin?.port };
  announcePorts(ports, settings, log);
  if (ports.port ?? ports.wsPort ?? ports.compactPort) warnOfDescriptorLimit(settings.maxConnections, log);
  return {
    nodes,
    ports,
    get isStopping(): boolean {
      return stopped !== undefined;
    },
    stop: (): Promise<void> => (stopped ??= drainAndClose()),
  };
}

function describeLosses({ players = 0, transactions = 0, entities = 0, hooks = 0 }: Partial<Losses>): string {
  const sentence = (count: number, text: string): string[] =>
    count > 0 ? [text.replace("#", String(count)).replaceAll("(s)", count === 1 ? "" : "s")] : [];
  return [
    ...sentence(players, "gave up saving # player(s): all since the last save is lost."),
    ...sentence(transactions, "# transaction(s) could not be stored."),
    ...sentence(entities, "# change(s) to persistent entities could not be stored."),
    ...sentence(hooks, "# hook(s) or command(s) did not finish in time, and may have had more to store."),
  ].join(" ");
}
