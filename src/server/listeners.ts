import { addressRanges } from "../base/addresses";
import { systemClock } from "../base/clock";
import type { Incidents } from "../base/incidents";
import type { Log } from "../base/log";
import type { Settings } from "../config/settings";
import type { SidePort } from "../frontend/compact/link/side-channel";
import type { Site } from "../http/embedded-page";
import type { Siblings } from "../players/siblings";
import { COMPACT_SUBPROTOCOL } from "../protocol/compact/frames";
import { SodiumCipher } from "../protocol/compact/sodium-cipher";
import type {
  Accept,
  Connection,
  DatagramPort,
  Listener,
  ListenOptions,
  Receiver,
  UdpPeer,
} from "../transport/connection";
import type { HttpRoutes } from "../transport/http/routes";
import type { Forwarding } from "../transport/kcp/endpoint";
import { listenKcp } from "../transport/kcp/listen";
import { listenTcp } from "../transport/tcp/listen";
import { listenWithUdp } from "../transport/tcp/listen-with-udp";
import type { TlsPair } from "../transport/tls-files";
import { listenWebSocket } from "../transport/websocket/listen";
import { listenProxiedWebSocket } from "../transport/websocket/listen-proxied";
import type { Engine } from "./engine";
import { openPort, PLAYER_PORTS, type PlayerPort } from "./ports";

export type Listeners = Map<PlayerPort, Listener>;

export type Receive = (datagram: Uint8Array, from: UdpPeer) => void;

/** Workers share ports, so one may receive a packet for another's session. This forwards it. */
export interface PortRelay extends Siblings {
  readonly kcp: Forwarding;
  /** Returns what the socket should call in place of `receive`. */
  datagramsTo(receive: Receive): Receive;
}

/** What is behind the players' ports. */
interface Service
  extends Pick<Engine, "acceptCompact" | "receiveDatagram">,
    Partial<Pick<Engine, "offerUdpToTunnels">> {
  readonly settings: Settings;
  readonly log: Log;
  readonly incidents: Incidents;
  readonly acceptClassic: Accept;
  readonly routes: HttpRoutes | undefined;
}

/** What else the listeners need. It is all checked before the game starts. */
interface Extras {
  readonly tls: TlsPair | undefined;
  readonly site: Site | undefined;
  /** Set if other workers share the ports. */
  readonly relay: PortRelay | undefined;
}

/** Opens each of the players' ports that is on, adding it to `listeners`. */
export async function openListeners(
  listeners: Listeners,
  service: Service,
  { tls, site, relay }: Extras,
): Promise<void> {
  const { settings, log, incidents, routes, acceptClassic, acceptCompact } = service;
  // Sockets live in real time, whatever clock the game is on.
  const shared = {
    accept: acceptClassic,
    clock: systemClock(),
    log,
    report: incidents.report.bind(incidents),
    reusePort: relay !== undefined,
  };
  const isProxy = addressRanges(settings.trustedProxies);
  const tcp = { ...settings, tls, isProxy: settings.proxyProtocol ? isProxy : undefined };
  const subprotocols = new Map([[COMPACT_SUBPROTOCOL, acceptCompact]]);
  const receiveDatagram = settings.udp
    ? (relay?.datagramsTo(service.receiveDatagram) ?? service.receiveDatagram)
    : undefined;
  const listenWeb = settings.proxyProtocol ? listenProxiedWebSocket : listenWebSocket;
  const openers: Record<PlayerPort, (options: ListenOptions) => Listener | Promise<Listener>> = {
    port: (options) => listenTcp({ ...tcp, ...options }),
    wsPort: (options) => listenWeb({ ...settings, ...options, tls, isProxy, subprotocols, site, routes }),
    kcpPort: (options) => listenKcp({ ...settings, ...options, forwarding: relay?.kcp }),
    async compactPort(options): Promise<Listener> {
      const cipher = receiveDatagram && (await SodiumCipher.load());
      const sidePort = (socket: DatagramPort | undefined): SidePort | undefined =>
        socket && cipher && { socket, cipher };
      const accept = (connection: Connection, socket: DatagramPort | undefined): Receiver =>
        acceptCompact(connection, sidePort(socket));
      const listener = await listenWithUdp({ ...tcp, ...options, accept, receiveDatagram });
      service.offerUdpToTunnels?.(sidePort(listener.udp));
      return listener;
    },
  };
  for (const setting of PLAYER_PORTS) {
    const listener = await openPort(setting, settings, (address) => openers[setting]({ ...shared, ...address }));
    if (listener) listeners.set(setting, listener);
  }
}
