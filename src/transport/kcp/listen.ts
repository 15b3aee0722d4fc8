import type { Listener, ListenOptions } from "../connection";
import type { UdpPeer } from "./connection";
import { KcpEndpoint } from "./endpoint";
import { Outbox } from "./outbox";
import type { KcpTuning } from "./tuning";

export interface KcpOptions extends ListenOptions, KcpTuning {
  readonly kcpTimeoutMs: number;
}

export async function listenKcp(options: KcpOptions): Promise<Listener> {
  const outbox = new Outbox((packets) => socket.sendMany(packets), options.clock);
  const endpoint = new KcpEndpoint({
    ...options,
    secret: crypto.getRandomValues(new Uint8Array(32)),
    transmit: (datagram: Uint8Array, to: UdpPeer): void => outbox.push(datagram, to),
  });
  const socket: Bun.udp.Socket<"buffer"> = await Bun.udpSocket({
    hostname: options.host,
    port: options.port,
    socket: {
      data(_: unknown, datagram: Uint8Array, port: number, host: string): void {
        try {
          endpoint.receive(datagram, { host, port });
        } catch (error) {
          options.log("error", "dropped a datagram after an internal error", { error });
        }
      },
      // It reports that some peer has gone, but not which. With no handler it would end the process.
      error(): void {},
    },
  });
  return {
    port: socket.port,
    async stop(): Promise<void> {
      await endpoint.stop();
      outbox.finish();
      socket.close();
    },
  };
}
