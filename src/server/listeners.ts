import { listenAdmin } from "../admin/listen";
import { systemClock } from "../base/clock";
import type { Log } from "../base/log";
import { flagName } from "../config/names";
import type { Settings } from "../config/settings";
import { embeddedPage, type Site } from "../http/embedded-page";
import { staticFolder } from "../http/static-folder";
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

export type PortSetting = "port" | "wsPort" | "kcpPort" | "compactPort" | "adminPort";
export type Listeners = Map<PortSetting, Listener>;

interface Plan {
  readonly setting: PortSetting;
  readonly scheme: string;
  readonly protocol: string;
  readonly path?: string;
  readonly hostSetting?: "host" | "adminHost";
  listen(options: ListenOptions): Listener | Promise<Listener>;
}

/** What the listeners serve besides the engine. It is all checked before the game starts. */
export interface Extras {
  readonly tls: TlsPair | undefined;
  readonly site: Site | undefined;
  isReady(): boolean;
}

export function siteOf({ webRoot, wsPort, wsPath }: Settings, privatePaths: readonly string[]): Site | undefined {
  if (wsPort === "off" || webRoot === "off") return undefined;
  return webRoot === "" ? embeddedPage("play", { wsPath }) : staticFolder(webRoot, privatePaths);
}

/** Opens each port that is on, adding it to `listeners`. Says where it listens only once all are open. */
export async function openListeners(listeners: Listeners, engine: Engine, extras: Extras, log: Log): Promise<void> {
  const { runtime, accept } = engine;
  const { settings } = runtime;
  // Sockets live in real time, whatever clock the game is on.
  const shared = {
    accept,
    clock: systemClock(),
    log: runtime.log,
    report: runtime.incidents.report.bind(runtime.incidents),
  };
  const announcements: (() => void)[] = [];
  for (const { setting, scheme, protocol, path = "", hostSetting = "host", listen } of plans(engine, extras)) {
    const host = settings[hostSetting];
    const asked = settings[setting];
    if (asked === "off") continue;
    try {
      const listener = await listen({ ...shared, host, port: asked });
      const { port } = listener;
      listeners.set(setting, listener);
      announcements.push(() =>
        log("info", `listening on ${scheme}://${joinHostPort(host, port)}${path}`, { protocol, port }),
      );
    } catch (error) {
      throw explainListenError(error, { host, port: asked, flag: flagName(setting), hostFlag: flagName(hostSetting) });
    }
  }
  for (const announce of announcements) announce();
  const wsPort = listeners.get("wsPort")?.port;
  if (wsPort === undefined || extras.site === undefined) return;
  const host = ["0.0.0.0", "::"].includes(settings.host) ? "localhost" : settings.host;
  log("info", `play at ${extras.tls ? "https" : "http"}://${joinHostPort(host, wsPort)}/`);
}

function plans({ acceptCompact, receiveDatagram, runtime }: Engine, { tls, site, isReady }: Extras): Plan[] {
  const { settings } = runtime;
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
      listen: (options: ListenOptions) =>
        listenWebSocket({ ...settings, ...options, tls, isProxy, subprotocols, site }),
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
    {
      setting: "adminPort",
      hostSetting: "adminHost",
      scheme: "http",
      protocol: "admin",
      path: "/",
      listen: (options: ListenOptions) => listenAdmin(options, runtime, isReady),
    },
  ];
}
