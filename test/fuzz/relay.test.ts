// Workers trust each other's letters, but what is in them comes from clients, and a worker may end at any moment.

import { expect } from "bun:test";
import { FakeClock } from "ninegrid";
import { LocalTally } from "../../src/base/tally";
import { Hub, HubChannel } from "../../src/bus/hub";
import { tagOf } from "../../src/frontend/compact/resumes";
import { Relay, WORKER_ENDED } from "../../src/workers/relay";
import { recordLog } from "../support/logs";
import { fuzz } from "./fuzz";

const PROCESS = 0x7f00;

function workers(count: number) {
  const clock = new FakeClock();
  const hub = new Hub(clock, 1000);
  const tally = new LocalTally();
  const { log, lines } = recordLog();
  const all = Array.from({ length: count }, (_, index) => {
    const seat = hub.join((letters) => channel.deliver(structuredClone(letters)));
    const channel = new HubChannel<unknown>((orders) => seat.send(orders), queueMicrotask);
    const relay = new Relay(PROCESS + index, tally, channel, { correct() {} }, clock, log);
    const datagrams: string[] = [];
    const farEnds = [];
    relay.acceptTunnels((connection) => {
      const end = { connection, input: "", closes: 0 };
      farEnds.push(end);
      return {
        receive(bytes) {
          end.input += bytes.toHex();
          connection.write(bytes, 0, bytes.length);
        },
        charge() {},
        closed: () => end.closes++,
      };
    });
    const receive = relay.datagramsTo((datagram, { port }) => datagrams.push(`${port} ${datagram.toHex()}`));
    return { relay, channel, seat, receive, datagrams, farEnds };
  });
  return { all, clock, hub, lines };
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

fuzz("a secret opens a tunnel only to a sibling, and however that ends, each end closes", async (dice) => {
  const { pick, below, chance, damage, noise } = dice;
  const { all, clock, hub, lines } = workers(2);
  const [near, far] = all;
  const mouths = [];
  await clock.advance();
  for (let turn = 0; turn < 600; turn++) {
    const sound = Uint8Array.of(1, 0x7f, 0, 0, 9);
    const secret = chance(0.2) ? sound : damage(sound);
    const mouth = { sent: "", echoed: "", isOpen: true, address: String(turn), queuedBytes: 0 };
    const close = () => {
      mouth.isOpen = false;
      receiver.closed("closed");
    };
    const write = (bytes) => Object.assign(mouth, { echoed: mouth.echoed + bytes.toHex(), queuedBytes: below(2) });
    const receiver = near.relay.tunnel(tagOf(secret), Object.assign(mouth, { write, close, abort: close }));
    expect(receiver !== undefined).toBe(secret.toHex().padEnd(8, "0").startsWith("017f0000"));
    if (receiver) mouths.push(Object.assign(mouth, { receiver }));

    const open = pick(mouths.filter(({ isOpen }) => isOpen));
    const bytes = noise();
    if (open) open.sent += bytes.toHex();
    open?.receiver.receive(bytes);
    if (chance(0.1)) pick([() => open?.close(), () => pick(far.farEnds)?.connection[pick(["close", "abort"])]()])();
    if (chance(0.3)) await clock.advance(below(100));
  }
  await clock.advance();
  for (const [index, { sent, echoed, isOpen, address }] of mouths.entries()) {
    const { input, closes, connection } = far.farEnds[index];
    expect([connection.address, closes]).toEqual([address, isOpen ? 0 : 1]);
    expect([input, echoed]).toEqual(
      isOpen ? [sent, sent] : [sent.slice(0, input.length), input.slice(0, echoed.length)],
    );
  }

  const [ended, survivor] = chance(0.5) ? [near, far] : [far, near];
  ended.seat.leave();
  hub.join(() => {}).send([["publish", WORKER_ENDED, ended.relay.index]]);
  await clock.advance(1000);
  const left =
    survivor === near ? mouths.filter(({ isOpen }) => isOpen) : far.farEnds.filter(({ closes }) => closes !== 1);
  expect([left, survivor.relay.tunnels.ends.size, lines]).toEqual([[], 0, []]);
});
