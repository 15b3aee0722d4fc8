import type { ClientSocket, ClientSocketEvents, Dial } from "../../src/client/socket";

export interface Impairment {
  readonly roundTripMs: number;
  /** Each packet's delay varies evenly over this much. */
  readonly jitterMs: number;
  /** Each way. A lost write on the stream comes a little over a round trip late, and holds up those behind it. */
  readonly loss: number;
}

type Pass = (bytes: Uint8Array) => void;

const RETRANSMIT_ROUND_TRIPS: number = 1.25;

/** Makes loopback a bad link, in this process. */
export function overBadLink(dial: Dial, { roundTripMs, jitterMs, loss }: Impairment): Dial {
  const travelMs = (): number => (roundTripMs - jitterMs) / 2 + Math.random() * jitterMs;
  function asDatagrams(pass: Pass): Pass {
    return (bytes: Uint8Array): void => void (Math.random() >= loss && setTimeout(pass, travelMs(), bytes.slice()));
  }
  function asStream(pass: Pass): Pass {
    const queue: Uint8Array[] = [];
    let freeAtMs = 0;
    return (bytes: Uint8Array): void => {
      const lostMs = Math.random() < loss ? RETRANSMIT_ROUND_TRIPS * roundTripMs : 0;
      freeAtMs = Math.max(freeAtMs, performance.now() + travelMs() + lostMs);
      queue.push(bytes.slice());
      setTimeout(() => pass(queue.shift() ?? bytes), freeAtMs - performance.now());
    };
  }
  return ({ receive, closed }: ClientSocketEvents): ClientSocket => {
    const { send, close, udp } = dial({ receive: asStream(receive), closed });
    return {
      send: asStream(send),
      close,
      udp: udp && {
        ...udp,
        open(host: string, port: number, take: Pass): ClientSocket {
          const socket = udp.open(host, port, asDatagrams(take));
          return { send: asDatagrams(socket.send), close: socket.close };
        },
      },
    };
  };
}
