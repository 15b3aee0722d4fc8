import { createSocket, type RemoteInfo } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { Listener, ListenOptions } from "../connection";
import type { UdpPeer } from "./connection";
import { KcpEndpoint } from "./endpoint";
import { Outbox } from "./outbox";
import type { KcpTuning } from "./tuning";

/** Every player shares this one buffer, and the usual 200 kB overflows during a single flush. */
const RECEIVE_BUFFER_BYTES: number = 4 * 1024 * 1024;

export interface KcpOptions extends ListenOptions, KcpTuning {
  readonly kcpTimeoutMs: number;
}

/** On node:dgram, since Bun's own UDP socket cannot enlarge its receive buffer. */
export async function listenKcp(options: KcpOptions): Promise<Listener> {
  const { log } = options;
  const { address, family } = await lookup(options.host);
  const socket = createSocket(family === 6 ? "udp6" : "udp4");
  const outbox = new Outbox(socket, options.clock);
  const endpoint = new KcpEndpoint({
    ...options,
    secret: crypto.getRandomValues(new Uint8Array(32)),
    transmit: (datagram: Uint8Array, to: UdpPeer): void => outbox.push(datagram, to),
  });
  socket.on("message", (datagram: Uint8Array, { address: host, port }: RemoteInfo): void => {
    try {
      // Port 0 cannot be answered, and trying would throw.
      if (port !== 0) endpoint.receive(datagram, { host, port });
    } catch (error) {
      log("error", "dropped a datagram after an internal error", { error });
    }
  });
  // After binding, it only reports that some peer has gone, and not which. With no handler it would end the process.
  socket.on("error", () => {});
  await once(socket.bind(options.port, address), "listening").catch((error: unknown): never => {
    socket.close();
    throw error;
  });

  socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES);
  if (socket.getRecvBufferSize() < RECEIVE_BUFFER_BYTES) {
    const fix = `sysctl -w net.core.rmem_max=${RECEIVE_BUFFER_BYTES}`;
    log("info", "KCP's receive buffer is small, so a crowd will lose datagrams", {
      bytes: socket.getRecvBufferSize(),
      fix,
    });
  }

  let stopped: Promise<void> | undefined;
  async function stop(): Promise<void> {
    await endpoint.stop();
    outbox.finish();
    await new Promise<void>((resolve: () => void) => socket.close(resolve));
  }
  return { port: socket.address().port, stop: (): Promise<void> => (stopped ??= stop()) };
}
