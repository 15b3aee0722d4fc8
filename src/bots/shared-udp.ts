import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import type { ClientSocket } from "../client/socket";
import { sessionOf } from "../protocol/compact/datagram";
import { SendBatch } from "../transport/send-batch";

/** A socket's default receive buffer holds about 90 full datagrams, and in a crowd each bot is sent three at once. */
const BOTS_PER_SOCKET: number = 24;

type Receive = (datagram: Uint8Array) => void;

/** UDP for many bots. They share sockets, so that one system call sends or receives for many. */
export class SharedUdp {
  private readonly socketsByHost: Map<string, SharedSocket[]> = new Map();

  /** As `Udp.open`. Each datagram goes to the bot that sent datagrams with the same session number. */
  open(host: string, port: number, receive: Receive): ClientSocket {
    const socket = this.socketTo(host);
    let session: number | undefined;
    socket.users++;
    return {
      send(datagram: Uint8Array): void {
        if (session === undefined) {
          session = keyOf(datagram);
          socket.bySession.set(session, receive);
        }
        socket.send(datagram, port);
      },
      close(): void {
        socket.users--;
        if (session !== undefined) socket.bySession.delete(session);
      },
    };
  }

  private socketTo(host: string): SharedSocket {
    const sockets = this.socketsByHost.get(host) ?? [];
    this.socketsByHost.set(host, sockets);
    const socket = sockets.find(({ users }: SharedSocket) => users < BOTS_PER_SOCKET) ?? new SharedSocket(host);
    if (socket.users === 0 && !sockets.includes(socket)) sockets.push(socket);
    return socket;
  }
}

/** Datagrams are lost until it is open, and for good if it cannot open. The bots then play on their streams. */
class SharedSocket {
  users: number = 0;
  readonly bySession: Map<number, Receive> = new Map();
  private opened: { readonly batch: SendBatch; readonly address: string } | undefined;

  constructor(host: string) {
    this.open(host).catch((): void => {});
  }

  send(datagram: Uint8Array, port: number): void {
    this.opened?.batch.add(datagram, { host: this.opened.address, port });
  }

  private async open(host: string): Promise<void> {
    // IPv4 first, as the client does.
    const address = isIP(host) ? host : (await lookup(host, { order: "ipv4first" })).address;
    const socket = await Bun.udpSocket({
      hostname: isIP(address) === 6 ? "::" : "0.0.0.0",
      binaryType: "uint8array",
      socket: {
        data: (_, datagram: Uint8Array): void => this.bySession.get(keyOf(datagram))?.(datagram),
        error: (): void => {},
      },
    });
    socket.unref();
    this.opened = { batch: new SendBatch((packets) => socket.sendMany(packets)), address };
  }
}

/** A Map finds a signed 32-bit number fastest. */
function keyOf(datagram: Uint8Array): number {
  return sessionOf(datagram) | 0;
}
