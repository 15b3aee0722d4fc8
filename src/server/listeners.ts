import { systemClock } from "../base/clock";
import type { Log } from "../base/log";
import { flagName } from "../config/names";
import type { Settings } from "../config/settings";
import { addressRanges } from "../transport/addresses";
import type { Listener, ListenOptions } from "../transport/connection";
import { listenKcp } from "../transport/kcp/listen";
import { explainListenError, joinHostPort } from "../transport/listen-error";
import { listenTcp } from "../transport/tcp/listen";
import type { TlsPair } from "../transport/tls-files";
import { listenWebSocket } from "../transport/websocket/listen";
import type { Engine } from "./engine";

export type PortSetting = "port" | "wsPort" | "kcpPort";
export type Listeners = Map<PortSetting, Listener>;

interface Plan {
  readonly setting: PortSetting;
  readonly scheme: string;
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
  for (const { setting, scheme, path = "", listen } of plans(settings, tls)) {
    const asked = settings[setting];
    if (asked === "off") continue;
    try {
      const listener = await listen({ ...shared, port: asked });
      const { port } = listener;
      listeners.set(setting, listener);
      announcements.push(() =>
        log("info", `listening on ${scheme}://${joinHostPort(host, port)}${path}`, { protocol: "classic", port }),
      );
    } catch (error) {
      throw explainListenError(error, { host, port: asked, flag: flagName(setting) });
    }
  }
  for (const announce of announcements) announce();
}

function plans(settings: Settings, tls: TlsPair | undefined): Plan[] {
  const isProxy = addressRanges(settings.trustedProxies);
  return [
    {
      setting: "port",
      scheme: tls ? "tls" : "tcp",
      listen: (options: ListenOptions) =>
        listenTcp({ ...settings, ...options, tls, isProxy: settings.proxyProtocol ? isProxy : undefined }),
    },
    {
      setting: "wsPort",
      scheme: tls ? "wss" : "ws",
      path: settings.wsPath,
      listen: (options: ListenOptions) => listenWebSocket({ ...settings, ...options, tls, isProxy }),
    },
    { setting: "kcpPort", scheme: "kcp", listen: (options: ListenOptions) => listenKcp({ ...settings, ...options }) },
  ];
}
