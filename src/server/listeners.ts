import { systemClock } from "../base/clock";
import type { Log } from "../base/log";
import { flagName } from "../config/names";
import type { Settings } from "../config/settings";
import { addressRanges } from "../transport/addresses";
import type { Listener, ListenOptions } from "../transport/connection";
import { listenKcp } from "../transport/kcp/listen";
import { explainListenError, joinHostPort } from "../transport/listen-error";
import { listenTcp } from "../transport/tcp/listen";
import { listenWithUdp } from "../transport/tcp/listen-with-udp";
import type { TlsPair } from "../transport/tls-files";
import { listenWebSocket } from "../transport/websocket/listen";
import { COMPACT_SUBPROTOCOL } from "../wire/compact-frames";
import type { Engine } from "./engine";

export type PortSetting = "port" | "wsPort" | "kcpPort" | "compactPort";
export type Listeners = Map<PortSetting, Listener>;

interface Plan {
  readonly setting: PortSetting;
  readonly scheme: string;
  readonly protocol: string;
  readonly path?: string;
  listen(options: ListenOptions): Listener | Promise<Listener>;
}

/** Opens each port that is on, adding it to `listeners`. Says where it listens only once all are open. */
export async function openListeners(
  listeners: Listeners,
  engine: Engine,
  settings: Settings,
  tls: TlsPair | undefined,
  log: Log,
): Promise<void> {
  const { host } = settings;
  const { runtime, accept } = engine;
  // Sockets live in real time, whatever clock the game is on.
  const shared = {
    host,
    accept,
    clock: systemClock(),
    log: runtime.log,
    report: runtime.incidents.report.bind(runtime.incidents),
  };
  const announcements: (() => void)[] = [];
  for (const { setting, scheme, protocol, path = "", listen } of plans(engine, settings, tls)) {
    const asked = settings[setting];
    if (asked === "off") continue;
    try {
      const listener = await listen({ ...shared, port: asked });
      const { port } = listener;
      listeners.set(setting, listener);
      announcements.push(() =>
        log("info", `listening on ${scheme}://${joinHostPort(host, port)}${path}`, { protocol, port }),
      );
    } catch (error) {
      throw explainListenError(error, { host, port: asked, flag: flagName(setting) });
    }
  }
  for (const announce of announcements) announce();
}

function plans({ acceptCompact, receiveDatagram }: Engine, settings: Settings, tls: TlsPair | undefined): Plan[] {
  const isProxy = addressRanges(settings.trustedProxies);
  const tcp = { ...settings, tls, isProxy: settings.proxyProtocol ? isProxy : undefined };
  const subprotocols = new Map([[COMPACT_SUBPROTOCOL, acceptCompact]]);
  return [
    {
      setting: "port",
      scheme: tls ? "tls" : "tcp",
      protocol: "classic",
      listen: (options: ListenOptions) => listenTcp({ ...tcp, ...options }),
    },
    {
      setting: "wsPort",
      scheme: tls ? "wss" : "ws",
      protocol: "classic and compact",
      path: settings.wsPath,
      listen: (options: ListenOptions) => listenWebSocket({ ...settings, ...options, tls, isProxy, subprotocols }),
    },
    {
      setting: "kcpPort",
      scheme: "kcp",
      protocol: "classic",
      listen: (options: ListenOptions) => listenKcp({ ...settings, ...options }),
    },
    {
      setting: "compactPort",
      scheme: tls ? "tls" : "tcp",
      protocol: "compact",
      listen: (options: ListenOptions) =>
        listenWithUdp({
          ...tcp,
          ...options,
          accept: acceptCompact,
          receiveDatagram: settings.udp ? receiveDatagram : undefined,
        }),
    },
  ];
}
