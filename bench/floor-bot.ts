// The load for bench/floor.ts. It has the bots' own sockets and pace, so that both servers are woken alike.

import type { Bot } from "../src/bots/bot";
import { bulkDialer } from "../src/bots/bulk-dial";
import { SharedUdp } from "../src/bots/shared-udp";
import type { Target } from "../src/bots/target";
import type { TrafficMeter } from "../src/bots/traffic";
import { STEP_MS } from "../src/bots/walk";
import type { ClientSocket } from "../src/client/socket";
import { type DatagramCipher, DatagramSeal, KEY_BYTES } from "../src/protocol/compact/datagram";
import { SodiumCipher } from "../src/protocol/compact/sodium-cipher";
import { storeUint32 } from "../src/protocol/uint32";

/** For each player. */
export const FLOOR = { outPerSecond: 10, outBytes: 260, inPerSecond: 3 } as const;
/** The size of a move frame. */
const MOVE: Uint8Array = new Uint8Array(22);

/** The floor has no handshake, so each session's keys are made from its number. */
export function floorSeal(session: number, end: "client" | "server", cipher: DatagramCipher): DatagramSeal {
  const keyOf = (isServers: boolean): Uint8Array => {
    const key = new Uint8Array(KEY_BYTES).fill(Number(isServers));
    storeUint32(key, 0, session);
    return key;
  };
  return new DatagramSeal(session, keyOf(end === "server"), keyOf(end === "client"), cipher);
}

export async function floorTarget(port: number, isUdp: boolean): Promise<Target> {
  const url = new URL(`tcp://127.0.0.1:${port}`);
  const [udp, dial, cipher] = [new SharedUdp(), await bulkDialer(url, undefined, true), await SodiumCipher.load()];
  let count = 0;

  function overUdp(id: number, meter: TrafficMeter): ClientSocket {
    const seal = floorSeal(id, "client", cipher);
    const { send, close } = udp.open(url.hostname, port, (datagram: Uint8Array): void => {
      if (seal.accept(datagram)) meter.received(datagram.length, true);
    });
    return { send: (frames: Uint8Array): void => send(seal.seal(frames) ?? frames), close };
  }

  return {
    url,
    protocol: "compact",
    async join({ dropped }, meter: TrafficMeter): Promise<Bot> {
      const id = ++count;
      const receive = ({ length }: Uint8Array): void => meter.received(length, false);
      const socket = isUdp ? overUdp(id, meter) : dial({ receive, closed: dropped });
      // Nothing answers a join, so this keeps the listener's backlog from filling.
      await Bun.sleep(5);
      let owed = Math.random();
      return {
        id,
        position: { x: 0, y: 0, z: 0, facing: 0 },
        zone: undefined,
        maxError: 0,
        view: (): undefined => undefined,
        move(): void {
          for (owed += (FLOOR.inPerSecond * STEP_MS) / 1000; owed >= 1; owed--) socket.send(MOVE);
        },
        say(): void {},
        send(): void {},
        close: socket.close,
      };
    },
  };
}
