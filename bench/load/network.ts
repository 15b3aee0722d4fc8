import { SharedClock } from "../../src/bots/shared-clock";
import { AddedLag } from "../../src/client/added-lag";
import type { ClientSocket, ClientSocketEvents, Dial } from "../../src/client/socket";
import type { LoadPlan } from "./plan";

/** Adds a plan's delay and loss to loopback, in this process. Undefined if it has neither. */
export function impaired({ roundTripMs = 0, loss = 0 }: LoadPlan): ((dial: Dial) => Dial) | undefined {
  if (roundTripMs === 0 && loss === 0) return undefined;
  const clock = new SharedClock();
  return (dial: Dial): Dial => Object.assign(new AddedLag(clock), { roundTripMs }).around(lossy(dial, loss));
}

function lossy(dial: Dial, loss: number): Dial {
  const losing =
    (pass: (datagram: Uint8Array) => void) =>
    (datagram: Uint8Array): void => {
      if (Math.random() >= loss) pass(datagram);
    };
  return (events: ClientSocketEvents): ClientSocket => {
    const { udp, ...stream } = dial(events);
    return {
      ...stream,
      udp: udp && {
        ...udp,
        open(host: string, port: number, receive: (datagram: Uint8Array) => void): ClientSocket {
          const { send, close } = udp.open(host, port, losing(receive));
          return { send: losing(send), close };
        },
      },
    };
  };
}
