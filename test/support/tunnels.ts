import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { FakeClock } from "ninegrid";
import { TunnelMailSchema } from "../../src/gen/ninegrid/tunnel_pb";
import { Tunnels } from "../../src/transport/tunnel/tunnels";
import { recordLog, settingsWith } from "./logs";

/** The tunnels of nodes 0 and 1, on a bus that takes 1 ms. */
export function tunnelNodes(values = {}) {
  const clock = new FakeClock();
  const { log, lines } = recordLog();
  const bus = { sentCount: 0, sentBytes: 0, loses: () => false, areSiblings: false };
  const handlers = [];
  const nodes = [0, 1].map((node) => {
    const carrier = {
      node,
      send(to, body) {
        const bytes = toBinary(TunnelMailSchema, create(TunnelMailSchema, { body }));
        bus.sentCount++;
        bus.sentBytes += bytes.length;
        if (!bus.loses()) clock.after(1, () => handlers[to](fromBinary(TunnelMailSchema, bytes).body.value, node));
      },
      on: (_, handler) => handlers.push(handler),
      isAlive: () => true,
      isSibling: () => bus.areSiblings,
    };
    return new Tunnels(carrier, { settings: settingsWith(values), clock, log });
  });
  return { clock, bus, nodes, lines };
}
