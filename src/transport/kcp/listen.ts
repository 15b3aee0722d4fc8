import type { Listener, ListenOptions } from "../connection";
import { KcpEndpoint } from "./endpoint";
import type { KcpTuning } from "./tuning";
import { RECEIVE_BUFFER_BYTES, type UdpPeer, UdpPort } from "./udp";

export interface KcpOptions extends ListenOptions, KcpTuning {
  readonly kcpTimeoutMs: number;
}

export async function listenKcp(options: KcpOptions): Promise<Listener> {
  const { host, port, log } = options;
  const endpoint = new KcpEndpoint({
    ...options,
    secret: crypto.getRandomValues(new Uint8Array(32)),
    transmit: (datagram: Uint8Array, to: UdpPeer): void => udp.send(datagram, to),
  });
  const udp: UdpPort = await UdpPort.open(host, port, (datagram: Uint8Array, from: UdpPeer): void => {
    try {
      endpoint.receive(datagram, from);
    } catch (error) {
      log("error", "dropped a datagram after an internal error", { error });
    }
  });

  const bytes = udp.socket.getRecvBufferSize();
  if (bytes < RECEIVE_BUFFER_BYTES) {
    const fix = `sysctl -w net.core.rmem_max=${RECEIVE_BUFFER_BYTES}`;
    log("info", "KCP's receive buffer is small, so a crowd will lose datagrams", { bytes, fix });
  }
  return { port: udp.socket.address().port, stop: (): Promise<void> => endpoint.stop().then(() => udp.close()) };
}
