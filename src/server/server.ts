import type { Settings } from "../config/schema";
import type { Connection, Listener } from "../transport/connection";
import { explainListenError, joinHostPort } from "../transport/listen-error";
import { listenTcp } from "../transport/tcp";
import { warnOfDescriptorLimit } from "./descriptor-limit";
import { Engine, type Environment } from "./engine";

export interface RunningServer {
  /** The classic TCP port, or undefined when it is off. */
  readonly port: number | undefined;
  /** Resolves when every connection has closed. */
  stop(): Promise<void>;
}

/** Puts an engine on the network. Throws a StartupError if a port cannot be had. */
export function startServer(settings: Settings, environment: Environment): RunningServer {
  const { log } = environment;
  const engine = new Engine(settings, environment);
  const listener = listenClassic(engine, settings, environment);
  if (listener) {
    const { port } = listener;
    log("info", `listening on tcp://${joinHostPort(settings.host, port)}`, { protocol: "classic", port });
    warnOfDescriptorLimit(settings.maxConnections, log);
  } else {
    log("warn", "not listening: every port is off");
  }
  return {
    port: listener?.port,
    async stop(): Promise<void> {
      const allClosed = listener?.stop();
      engine.stop();
      await allClosed;
      log("info", "stopped", engine.incidents.counts);
    },
  };
}

function listenClassic(engine: Engine, settings: Settings, { clock }: Environment): Listener | undefined {
  const { host, port, keepAliveMs } = settings;
  if (port === "off") return undefined;
  try {
    const options = { host, port, keepAliveMs, clock, log: engine.log };
    return listenTcp(options, (connection: Connection) => engine.accept(connection));
  } catch (error) {
    throw explainListenError(error, { host, port, flag: "--port" });
  }
}
