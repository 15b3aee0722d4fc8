import { expect, test } from "bun:test";
import fc from "fast-check";
import { Conversation } from "../../src/transport/kcp/conversation";
import { Command, parseDatagram } from "../../src/transport/kcp/segment";
import { hex } from "../support/classic";
import { settingsWith } from "../support/logs";

const zinx = settingsWith();
const segmentsOf = (datagrams: Uint8Array[]) => datagrams.flatMap((datagram) => parseDatagram(datagram) ?? []);
const ack = (fields: object) => ({
  conv: 7,
  command: Command.ack,
  window: 32,
  time: 0,
  sequence: 0,
  expected: 0,
  ...fields,
});

function seeded(seed: number) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

test("a segment's layout is KCP's", () => {
  const conversation = new Conversation(0x11223344, zinx);
  conversation.send(Buffer.from("hi"));
  expect(Buffer.concat(conversation.poll(0x0102))).toEqual(
    hex("44332211 51 00 2000 02010000 00000000 00000000 02000000 6869"),
  );
});

test("both streams arrive whole through loss, duplication and reordering up to 30%, across the 32-bit wraps", () => {
  const rate = fc.constantFrom(0, 0.05, 0.3, 0.3);
  const link = fc.record({
    seed: fc.nat(),
    loss: rate,
    duplication: rate,
    reordering: rate,
    delayMs: fc.nat(100),
    start: fc.constantFrom(0, 2 ** 31 - 9, 2 ** 32 - 9),
  });
  const tuning = fc.record({
    kcpNoDelay: fc.boolean(),
    kcpCongestionControl: fc.boolean(),
    kcpFastResend: fc.nat(3),
    kcpSendWindow: fc.constantFrom(1, 32, 128),
    kcpReceiveWindow: fc.constantFrom(2, 32),
  });
  const property = fc.property(link, tuning, ({ seed, loss, duplication, reordering, delayMs, start }, knobs) => {
    const random = seeded(seed);
    const ends = [0, 1].map(() => ({
      kcp: new Conversation(7, { ...zinx, ...knobs }, start),
      sent: [],
      received: [],
      arriving: [],
    }));
    for (let step = 0; step < 20 || ends.some(({ kcp }) => kcp.queuedBytes > 0); step++) {
      if (step > 100_000) throw new Error("the streams never finished");
      const nowMs = start + step * 10;
      for (const [index, end] of ends.entries()) {
        if (step < 20) end.sent.push(Buffer.alloc(Math.floor(random() * 4000), `${step}/${index}`));
        if (step < 20) end.kcp.send(end.sent[step]);
        const due = end.arriving.filter(({ atMs }) => atMs <= nowMs);
        end.arriving = end.arriving.filter(({ atMs }) => atMs > nowMs);
        for (const { datagram } of due) end.received.push(...end.kcp.handle(parseDatagram(datagram), nowMs));
        for (const datagram of end.kcp.dueAtMs <= nowMs ? end.kcp.poll(nowMs) : []) {
          if (datagram.length > 1232) throw new Error("a datagram is too large");
          for (let copies = random() < duplication ? 2 : 1; copies > 0; copies--) {
            if (random() >= loss)
              ends[1 - index].arriving.push({
                datagram,
                atMs: nowMs + delayMs + (random() < reordering ? random() * 200 : 0),
              });
          }
        }
      }
    }
    for (const [index, end] of ends.entries())
      expect(Buffer.concat(end.received).equals(Buffer.concat(ends[1 - index].sent))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  [{}, {}, 32],
  [{ kcpSendWindow: 4 }, {}, 4],
  [{}, { window: 3 }, 3],
  [{ kcpCongestionControl: true }, {}, 1],
])("with %j and a peer's %j, %d segments go out at first", (knobs, told, count) => {
  const conversation = new Conversation(7, { ...zinx, ...knobs });
  conversation.handle([ack({ command: Command.tellWindow, ...told })], 0);
  conversation.send(new Uint8Array(100_000));
  expect(segmentsOf(conversation.poll(0))).toHaveLength(count);
});

test("a closed window is probed until it opens", () => {
  const conversation = new Conversation(7, zinx);
  conversation.handle([ack({ command: Command.tellWindow, window: 0 })], 0);
  conversation.send(Uint8Array.of(1));
  const commands = (nowMs: number) => segmentsOf(conversation.poll(nowMs)).map(({ command }) => command);
  expect([commands(0), commands(499), commands(500)]).toEqual([[Command.askWindow], [], [Command.askWindow]]);
  conversation.handle([ack({ command: Command.tellWindow })], 510);
  expect(commands(510)).toEqual([Command.push]);
});

test("a segment is resent once two later ones are acknowledged, or else at a growing time-out", () => {
  const conversation = new Conversation(7, zinx);
  conversation.send(new Uint8Array(3000));
  conversation.poll(0);
  const resent = (nowMs: number) => segmentsOf(conversation.poll(nowMs)).map(({ sequence }) => sequence);
  conversation.handle([ack({ sequence: 1 })], 100);
  expect(resent(100)).toEqual([]);
  conversation.handle([ack({ sequence: 2 })], 100);
  expect([resent(100), resent(349), resent(350), resent(724), resent(725)]).toEqual([[0], [], [0], [], [0]]);
});

test("repeating an acknowledgement draws no resend, and no choice of them draws more than four of a segment", () => {
  const conversation = new Conversation(7, zinx);
  conversation.send(new Uint8Array(32 * 1208));
  conversation.poll(0);
  const resentBy = (sequence: number) => {
    conversation.handle([ack({ sequence })], 0);
    return segmentsOf(conversation.poll(0)).filter((segment) => segment.sequence === 0);
  };
  expect(Array(50).fill(31).flatMap(resentBy)).toEqual([]);
  expect(Array.from({ length: 30 }, (_, index) => 30 - index).flatMap(resentBy)).toHaveLength(4);
});

test("a segment past the receive window is not kept", () => {
  const conversation = new Conversation(7, { ...zinx, kcpReceiveWindow: 2 });
  const push = (sequence: number) =>
    conversation.handle([ack({ command: Command.push, sequence, data: Uint8Array.of(sequence) })], 0);
  expect([2, 1, 0].flatMap(push)).toEqual([Uint8Array.of(0), Uint8Array.of(1)]);
});

test("the echo of a challenge is not taken for a round trip", () => {
  const conversation = new Conversation(7, zinx);
  conversation.handle([ack({ sequence: 0xc0000001, time: 0x90000000 })], 0);
  conversation.send(Uint8Array.of(1));
  conversation.poll(0);
  expect(conversation.dueAtMs).toBe(200);
});
