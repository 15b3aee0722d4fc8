// Workers trust each other's letters, but what is in them comes from clients.

import { expect } from "bun:test";
import { FakeClock } from "ninegrid";
import { LocalTally } from "../../src/base/tally";
import { Hub, HubChannel } from "../../src/bus/hub";
import { Relay } from "../../src/workers/relay";
import { recordLog } from "../support/logs";
import { fuzz } from "./fuzz";

function workers(count: number) {
  const clock = new FakeClock();
  const hub = new Hub(clock, 1000);
  const tally = new LocalTally();
  const { log, lines } = recordLog();
  const all = Array.from({ length: count }, (_, index) => {
    const seat = hub.join((letters) => channel.deliver(structuredClone(letters)));
    const channel = new HubChannel<unknown>((orders) => seat.send(orders), queueMicrotask);
    const relay = new Relay(index, tally, channel, { correct() {} }, log);
    const datagrams: string[] = [];
    const receive = relay.datagramsTo((datagram, { port }) => datagrams.push(`${port} ${datagram.toHex()}`));
    return { receive, datagrams };
  });
  return { all, clock, lines };
}

fuzz("any datagram reaches one worker, once and unchanged: its own, if that exists", async ({ below, noise }) => {
  const { all, clock, lines } = workers(3);
  await clock.advance();
  const expected = all.map(() => []);
  for (let port = 0; port < 1000; port++) {
    const [datagram, first] = [noise(12), below(3)];
    (expected[datagram[0] ?? 0] ?? expected[first]).push(`${port} ${datagram.toHex()}`);
    all[first].receive(datagram, { host: "192.0.2.1", port });
    // A socket reuses its buffer.
    datagram.fill(0xaa);
  }
  await clock.advance();
  expect([all.map(({ datagrams }) => datagrams.sort()), lines]).toEqual([expected.map((each) => each.sort()), []]);
});
