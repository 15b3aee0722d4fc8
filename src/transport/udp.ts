// On node:dgram, since Bun's own UDP socket cannot enlarge its receive buffer.

import { createSocket, type RemoteInfo, type Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { Log } from "../base/log";
import type { DatagramPort, ListenOptions, UdpPeer } from "./connection";

/** Every player shares this one buffer, and the usual 200 kB overflows during a single flush. */
const RECEIVE_BUFFER_BYTES: number = 4 * 1024 * 1024;
const MAX_ATTEMPTS: number = 16;

export class UdpPort implements DatagramPort {
  private isClosed: boolean = false;

  constructor(
    private readonly socket: Socket,
    readonly port: number,
  ) {}

  static async open(
    { host, port, log }: Pick<ListenOptions, "host" | "port" | "log">,
    receive: (datagram: Uint8Array, from: UdpPeer) => void,
  ): Promise<UdpPort> {
    const { address, family } = await lookup(host);
    // Every address here is numeric already. Skipping the look-up makes each send happen in its call.
    const socket = createSocket({
      type: family === 6 ? "udp6" : "udp4",
      lookup: (name, _options, found) => found(null, name, family),
    });
    socket.on("message", (datagram: Uint8Array, from: RemoteInfo): void => {
      // Port 0 cannot be answered, and trying would throw.
      if (from.port === 0) return;
      try {
        receive(datagram, { host: from.address, port: from.port });
      } catch (error) {
        log("error", "dropped a datagram after an internal error", { error });
      }
    });
    // Once bound, it only reports that some peer has gone, and not which. With no handler it would end the process.
    socket.on("error", () => {});
    const listening = once(socket, "listening");
    socket.bind(port, address);
    await listening.catch((error: unknown): never => {
      socket.close();
      throw error;
    });
    enlargeReceiveBuffer(socket, log);
    return new UdpPort(socket, socket.address().port);
  }

  /** A peer that has gone fails the *next* send, whoever that is for, so a failed one is tried again. */
  send(datagram: Uint8Array, to: UdpPeer, attempt: number = 1): void {
    if (this.isClosed) return;
    this.socket.send(datagram, to.port, to.host, (error: Error | null): void => {
      if (error && attempt < MAX_ATTEMPTS) this.send(datagram, to, attempt + 1);
    });
  }

  close(): void {
    if (!this.isClosed) this.socket.close();
    this.isClosed = true;
  }
}

function enlargeReceiveBuffer(socket: Socket, log: Log): void {
  socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES);
  const bytes = socket.getRecvBufferSize();
  if (bytes >= RECEIVE_BUFFER_BYTES) return;
  const fix = `sysctl -w net.core.rmem_max=${RECEIVE_BUFFER_BYTES}`;
  log("info", "the UDP receive buffer is small, so a crowd will lose datagrams", { bytes, fix });
}
