import { FakeClock } from "ninegrid";
import type { Connection } from "../../src/transport/connection";
import { Conversation } from "../../src/transport/kcp/conversation";
import { KcpEndpoint } from "../../src/transport/kcp/endpoint";
import { parseDatagram } from "../../src/transport/kcp/segment";
import { settingsWith } from "./logs";

const settings = settingsWith();
export const HOME = { host: "192.0.2.7", port: 5000 };

/** An endpoint on a fake clock, whose every player is greeted. Datagrams reach whichever client last took a port. */
export function kcpNetwork() {
  const clock = new FakeClock();
  const players: { connection: Connection; heard: string; charged: number; closed?: string }[] = [];
  const sent: Uint8Array[] = [];
  const clients = new Map<number, (datagram: Uint8Array) => void>();
  const endpoint = new KcpEndpoint({
    ...settings,
    clock,
    secret: Uint8Array.of(1),
    transmit: (datagram, { port }) => sent.push(datagram) && clock.after(5, () => clients.get(port)?.(datagram)),
    accept(connection) {
      const player = { connection, heard: "", charged: 0 };
      players.push(player);
      connection.write(Buffer.from("welcome"), 0, 7);
      return {
        charge: (bytes) => (player.charged += bytes),
        receive: (chunk) => (player.heard += Buffer.from(chunk)),
        closed: (cause) => Object.assign(player, { closed: cause }),
      };
    },
  });

  function client(conv: number, opening: string | undefined = "hello", from = HOME) {
    const kcp = new Conversation(conv, settings);
    const self = { kcp, heard: "", sent: [] as Uint8Array[], vanish: () => clients.delete(from.port) };
    function pump() {
      for (const datagram of kcp.poll(clock.now())) self.sent.push(datagram) && endpoint.receive(datagram, from);
    }
    function hear(datagram: Uint8Array) {
      const segments = parseDatagram(datagram);
      if (segments?.[0].conv === conv) self.heard += Buffer.concat(kcp.handle(segments, clock.now()));
      pump();
    }
    const tick = () => clients.get(from.port) === hear && [pump(), clock.after(100, tick)];
    clients.set(from.port, hear);
    if (opening) kcp.send(Buffer.from(opening));
    else kcp.probe();
    tick();
    return self;
  }
  return { clock, endpoint, players, sent, client };
}
