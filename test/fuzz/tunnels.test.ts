import { expect } from "bun:test";
import { tunnelNodes } from "../support/tunnels";
import { fuzz } from "./fuzz";

fuzz(
  "whatever the bus loses, a tunnel passes a prefix of each stream, and both ends close or neither",
  async (dice) => {
    const { pick, below, chance, noise } = dice;
    const { clock, bus, nodes, lines } = tunnelNodes();
    const [entries, exits] = [[], new Map()];
    for (const node of nodes)
      node.accept = (connection) => {
        const exit = { connection, input: "", closes: 0 };
        exits.set(connection.address, exit);
        function receive(bytes) {
          exit.input += bytes.toHex();
          connection.write(bytes, 0, bytes.length);
        }
        return { receive, charge() {}, closed: () => exit.closes++ };
      };
    bus.loses = () => chance(0.02);
    for (let turn = 0; turn < 600; turn++) {
      const entry = { sent: "", echoed: "", isOpen: true, address: String(turn), queuedBytes: 0 };
      const close = () => {
        entry.isOpen = false;
        entry.receiver.closed("closed");
      };
      const write = (bytes) => Object.assign(entry, { echoed: entry.echoed + bytes.toHex(), queuedBytes: below(2) });
      const from = below(2);
      entry.receiver = nodes[from].open(1 - from, Object.assign(entry, { write, close, abort: close }));
      entries.push(entry);

      const open = pick(entries.filter(({ isOpen }) => isOpen));
      const bytes = noise();
      open.sent += bytes.toHex();
      open.receiver.receive(bytes);
      if (chance(0.05)) open.close();
      if (chance(0.05)) exits.get(open.address)?.connection[pick(["close", "abort"])]();
      if (chance(0.3)) await clock.advance(below(100));
    }
    bus.loses = () => false;
    await clock.advance(2000);
    for (const { sent, echoed, isOpen, address } of entries) {
      const { input, closes } = exits.get(address) ?? { input: "", closes: 1 };
      expect([closes, input, echoed]).toEqual(
        isOpen ? [0, sent, sent] : [1, sent.slice(0, input.length), input.slice(0, echoed.length)],
      );
    }

    bus.loses = () => true;
    await clock.advance(5000);
    const left = [...entries.filter(({ isOpen }) => isOpen), ...exits.values().filter(({ closes }) => closes !== 1)];
    expect([left, nodes.map(({ ends }) => ends.size), lines]).toEqual([[], [0, 0], []]);
  },
);
