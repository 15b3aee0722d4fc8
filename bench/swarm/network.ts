import type { Socket, udp } from "bun";
import type { ClientSocket, ClientSocketEvents } from "../../src/client/socket";
import { overWebSocket } from "../../src/client/websocket";
import { sessionOf } from "../../src/protocol/compact/datagram";
import { SodiumCipher } from "../../src/protocol/compact/sodium-cipher";

const HOST: string = "127.0.0.1";
const TCP_HEADER_BYTES: number = 52;
const TCP_SEGMENT_BYTES: number = 1448;
const UDP_HEADER_BYTES: number = 28;
/** Sharing lets one system call read for many, which keeps the load lighter than the server. */
const CLIENTS_PER_UDP_SOCKET: number = 32;
const cipher: SodiumCipher = await SodiumCipher.load();

export interface Conditions {
  readonly port: number;
  readonly isWebSocket?: boolean;
  readonly players: number;
  readonly roundTripMs: number;
  /** Of datagrams, each way. */
  readonly loss: number;
}

/** What one client received. Headers are those of IPv4 over Ethernet. */
export interface Traffic {
  payloadBytes: number;
  headerBytes: number;
}

/** Loopback, with delay and loss added in this process. */
export class Network {
  private readonly udpSockets: udp.Socket<"uint8array">[] = [];
  private readonly bySession: Map<number, (datagram: Uint8Array) => void> = new Map();
  private readonly inFlight: {
    readonly dueAtMs: number;
    readonly bytes: Uint8Array;
    arrive(bytes: Uint8Array): void;
  }[] = [];

  constructor(private readonly conditions: Conditions) {}

  async open(): Promise<void> {
    const data = (_: unknown, datagram: Uint8Array): void => this.bySession.get(sessionOf(datagram))?.(datagram);
    while (this.udpSockets.length * CLIENTS_PER_UDP_SOCKET < this.conditions.players) {
      const socket = { data, error: (): void => {} };
      this.udpSockets.push(await Bun.udpSocket({ hostname: HOST, binaryType: "uint8array", socket }));
    }
  }

  /** Call it every millisecond or so. */
  deliver(nowMs: number): void {
    const firstLater = this.inFlight.findIndex(({ dueAtMs }) => dueAtMs > nowMs);
    for (const { arrive, bytes } of this.inFlight.splice(0, firstLater < 0 ? this.inFlight.length : firstLater))
      arrive(bytes);
  }

  dial(events: ClientSocketEvents, traffic: Traffic): ClientSocket {
    if (this.conditions.isWebSocket) {
      const receive = (bytes: Uint8Array): void => {
        traffic.payloadBytes += bytes.length;
        traffic.headerBytes += TCP_HEADER_BYTES + 4;
        events.receive(bytes);
      };
      const url = `ws://${HOST}:${this.conditions.port}`;
      return overWebSocket((name: string) => new WebSocket(url, name), { receive, closed: events.closed });
    }
    const held: Uint8Array[] = [];
    let socket: Socket | undefined;
    const write = (bytes: Uint8Array): void => void (socket ? socket.write(bytes) : held.push(bytes.slice()));
    const handlers = {
      open(opened: Socket): void {
        socket = opened;
        held.forEach(write);
      },
      data: (_: Socket, bytes: Uint8Array): void => {
        traffic.payloadBytes += bytes.length;
        traffic.headerBytes += Math.ceil(bytes.length / TCP_SEGMENT_BYTES) * TCP_HEADER_BYTES;
        this.afterDelay(bytes, events.receive);
      },
      close: (): void => events.closed("closed"),
    };
    Bun.connect({ hostname: HOST, port: this.conditions.port, socket: handlers }).catch(events.closed);
    return {
      send: (bytes: Uint8Array): void => this.afterDelay(bytes, write),
      close: (): void => void socket?.end(),
      udp: {
        cipher,
        open: (_, port, receive): ClientSocket => this.openUdp(port, receive, traffic),
      },
    };
  }

  private openUdp(port: number, receive: (datagram: Uint8Array) => void, traffic: Traffic): ClientSocket {
    const socket = this.udpSockets[Math.floor(Math.random() * this.udpSockets.length)];
    const isLost = (): boolean => Math.random() < this.conditions.loss;
    const write = (datagram: Uint8Array): void => void socket?.send(datagram, port, HOST);
    const arrive = (datagram: Uint8Array): void => {
      traffic.payloadBytes += datagram.length;
      traffic.headerBytes += UDP_HEADER_BYTES;
      if (!isLost()) this.afterDelay(datagram, receive);
    };
    let isKnown = false;
    return {
      send: (datagram: Uint8Array): void => {
        if (!isKnown) this.bySession.set(sessionOf(datagram), arrive);
        isKnown = true;
        if (!isLost()) this.afterDelay(datagram, write);
      },
      close: (): void => {},
    };
  }

  private afterDelay(bytes: Uint8Array, arrive: (bytes: Uint8Array) => void): void {
    const { roundTripMs } = this.conditions;
    if (roundTripMs === 0) arrive(bytes);
    else this.inFlight.push({ dueAtMs: performance.now() + roundTripMs / 2, arrive, bytes: new Uint8Array(bytes) });
  }
}
