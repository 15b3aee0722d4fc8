import type { ClientSocket, ClientSocketEvents, Dial } from "../client/socket";

/** Is told the size of all that one bot sends and receives. */
export interface TrafficMeter {
  sent(bytes: number): void;
  received(bytes: number, isDatagram: boolean): void;
}

export function metered(dial: Dial, meter: TrafficMeter): Dial {
  const sending = (socket: ClientSocket): ClientSocket => ({
    send(bytes: Uint8Array): void {
      meter.sent(bytes.length);
      socket.send(bytes);
    },
    close: (): void => socket.close(),
  });
  const receiving =
    (isDatagram: boolean, pass: (bytes: Uint8Array) => void) =>
    (bytes: Uint8Array): void => {
      meter.received(bytes.length, isDatagram);
      pass(bytes);
    };
  return ({ receive, closed }: ClientSocketEvents): ClientSocket => {
    const socket = dial({ receive: receiving(false, receive), closed });
    const { udp } = socket;
    return {
      ...sending(socket),
      udp: udp && { ...udp, open: (host, port, take) => sending(udp.open(host, port, receiving(true, take))) },
    };
  };
}
