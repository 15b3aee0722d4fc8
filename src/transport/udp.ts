// Uses node:dgram, since Bun's own UDP socket cannot enlarge its buffers.

import { createSocket, type RemoteInfo, type Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { Log } from "../base/log";
import type { DatagramPort, ListenOptions, UdpPeer, UdpRecipient } from "./connection";
import { SendBatch, type SendMany } from "./send-batch";

/** All players share one send and one receive buffer, and the default 200 kB overflows in a single flush. */
const BUFFER_BYTES: number = 4 * 1024 * 1024;

export class UdpPort implements DatagramPort {
  readonly port: number;
  private readonly batch: SendBatch;
  private isClosed: boolean = false;

  private constructor(private readonly socket: Socket) {
    this.port = socket.address().port;
    this.batch = new SendBatch(nativeSendMany(socket) ?? sendingOneByOne(socket));
  }

  static async open(
    { host, port, log, reusePort }: Pick<ListenOptions, "host" | "port" | "log" | "reusePort">,
    receive: (datagram: Uint8Array, from: UdpPeer) => void,
  ): Promise<UdpPort> {
    const { address, family } = await lookup(host);
    const socket = createSocket({ type: family === 6 ? "udp6" : "udp4", reusePort });
    socket.on("message", (datagram: Uint8Array, from: RemoteInfo): void => {
      // Port 0 cannot be answered, and trying would throw.
      if (from.port === 0) return;
      try {
        receive(datagram, { host: from.address, port: from.port });
      } catch (error) {
        log("error", "dropped a datagram after an internal error", { error });
      }
    });
    // After binding, an error only says that some peer is unreachable, not which. Unhandled, it would end the process.
    socket.on("error", () => {});
    const listening = once(socket, "listening");
    socket.bind(port, address);
    await listening.catch((error: unknown): never => {
      socket.close();
      throw error;
    });
    enlargeBuffers(socket, log);
    return new UdpPort(socket);
  }

  send(datagram: Uint8Array, to: UdpRecipient): void {
    if (!this.isClosed) this.batch.add(datagram, to);
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.batch.flush();
    this.socket.close();
  }
}

/** node:dgram wraps a Bun socket, which sends at half the cost. A test checks that it is still found. */
export function nativeSendMany(socket: Socket): SendMany | undefined {
  const state = Object.getOwnPropertySymbols(socket).find(({ description }) => description === "state symbol");
  const native: { sendMany?: SendMany } | undefined = state && Reflect.get(socket, state)?.handle?.socket;
  return native?.sendMany?.bind(native);
}

/** For a program that embeds the server on another version of Bun. */
export function sendingOneByOne(socket: Socket): SendMany {
  return ([datagram, port, host]): number => {
    if (datagram instanceof Uint8Array) socket.send(datagram.slice(), Number(port), String(host), (): void => {});
    return 1;
  };
}

function enlargeBuffers(socket: Socket, log: Log): void {
  socket.setSendBufferSize(BUFFER_BYTES);
  socket.setRecvBufferSize(BUFFER_BYTES);
  const bytes = socket.getRecvBufferSize();
  if (bytes >= BUFFER_BYTES) return;
  const fix = `sysctl -w net.core.rmem_max=${BUFFER_BYTES} net.core.wmem_max=${BUFFER_BYTES}`;
  log("info", "the UDP receive buffer is small, so a crowd will lose datagrams", { bytes, fix });
}
