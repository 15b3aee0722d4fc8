import { listenAdmin } from "../admin/listen";
import type { Reporter } from "../admin/reporter";
import { type Clock, systemClock } from "../base/clock";
import { within } from "../base/eventually";
import type { Log } from "../base/log";
import type { Settings } from "../config/settings";
import type { Store } from "../store/store";
import type { Listener } from "../transport/connection";
import { warnOfDescriptorLimit } from "./descriptor-limit";
import { openStore } from "./open-store";
import { announcePorts, openPort, type Ports } from "./ports";

const STORE_CLOSE_MS: number = 3000;

/** The one node of a process, or all its workers. */
export interface Nodes {
  readonly ports: Ports;
  /** Of those that are running. */
  reporters(): readonly Reporter[];
  /** Resolves with the counts of incidents. */
  stop(): Promise<Readonly<Record<string, number>>>;
}

interface ProcessSurroundings {
  /** It must not throw. */
  readonly log: Log;
  readonly clock?: Clock;
  /** Ends a drain early. */
  readonly hurried?: Promise<unknown>;
}

export interface Running<Started extends Nodes = Nodes> {
  readonly nodes: Started;
  readonly ports: Ports;
  readonly isStopping: boolean;
  stop(): Promise<void>;
}

/** What a process has once, however many nodes it runs: the store, the admin port and the drain. Rejects with a StartupError. */
export async function runProcess<Started extends Nodes>(
  settings: Settings,
  { log, clock = systemClock(), hurried }: ProcessSurroundings,
  startNodes: (store: Store) => Promise<Started>,
): Promise<Running<Started>> {
  const store = await openStore(settings);
  let nodes: Started | undefined;
  let admin: Listener | undefined;
  let stopped: Promise<void> | undefined;

  async function closeAll(): ReturnType<Nodes["stop"]> {
    try {
      return (await nodes?.stop()) ?? {};
    } finally {
      await within(STORE_CLOSE_MS, systemClock(), store.close()).catch((error: unknown) =>
        log("error", "the store did not close", { error }),
      );
      // Last, so that it can report on the rest.
      await admin?.stop();
    }
  }

  /** Play goes on during the drain, while load balancers notice that the server is not ready. */
  async function drainAndClose(): Promise<void> {
    const { drainMs } = settings;
    if (drainMs > 0) {
      log("info", "draining", { drainMs });
      const drained = Promise.withResolvers<void>();
      const cancel = clock.after(drainMs, drained.resolve);
      await Promise.race([drained.promise, hurried ?? drained.promise]);
      cancel();
    }
    log("info", "stopped", await closeAll());
  }

  try {
    nodes = await startNodes(store);
    const { reporters } = nodes;
    const isReady = (): boolean => stopped === undefined && reporters().length > 0;
    admin = await openPort("adminPort", settings, (address) =>
      listenAdmin(address, { settings, log, reporters, isReady }),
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
