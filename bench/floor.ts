// The floor: a server that only sends, receives and seals a walking player's packets. No server on Bun can cost less.
// With the argument `udp-floor` it has ninegrid's own socket and cipher. With `tcp-floor` it has no cipher. It prints its port.

import type { Socket } from "bun";
import { DATAGRAM_OVERHEAD_BYTES, type DatagramSeal, sessionOf } from "../src/protocol/compact/datagram";
import { SodiumCipher } from "../src/protocol/compact/sodium-cipher";
import type { UdpPeer } from "../src/transport/connection";
import { UdpPort } from "../src/transport/udp";
import { FLOOR, floorSeal } from "./floor-bot";

const HOST: string = "127.0.0.1";

const { port, sendToAll } = process.argv[2] === "udp-floor" ? await overUdp() : overTcp();
console.log(String(port));
for (let dueMs = performance.now(); ; dueMs += 1000 / FLOOR.outPerSecond) {
  await Bun.sleep(Math.max(1, dueMs - performance.now()));
  sendToAll();
}

interface Floor {
  readonly port: number;
  sendToAll(): void;
}

async function overUdp(): Promise<Floor> {
  const cipher = await SodiumCipher.load();
  const frames = new Uint8Array(FLOOR.outBytes - DATAGRAM_OVERHEAD_BYTES);
  const players = new Map<number, { readonly seal: DatagramSeal; readonly peer: UdpPeer }>();
  const socket = await UdpPort.open(
    { host: HOST, port: 0, log: console.error },
    (datagram: Uint8Array, peer: UdpPeer): void => {
      const session = sessionOf(datagram);
      const known = players.get(session);
      const player = known ?? { seal: floorSeal(session, "server", cipher), peer };
      if (player.seal.accept(datagram) && !known) players.set(session, player);
    },
  );
  return {
    port: socket.port,
    sendToAll(): void {
      for (const { seal, peer } of players.values()) {
        const datagram = seal.seal(frames);
        if (datagram) socket.send(datagram, peer);
      }
    },
  };
}

function overTcp(): Floor {
  const packet = new Uint8Array(FLOOR.outBytes);
  const players = new Set<Socket>();
  const socket = {
    open: (player: Socket): void => void players.add(player),
    close: (player: Socket): void => void players.delete(player),
    data(): void {},
  };
  return {
    port: Bun.listen({ hostname: HOST, port: 0, socket }).port,
    sendToAll(): void {
      for (const player of players) player.write(packet);
    },
  };
}
