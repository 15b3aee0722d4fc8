// Bundles are handed straight to a real client's link, so that each test decides what a round holds.

import { expect, setDefaultTimeout, test } from "bun:test";
import { Bundle } from "../../../src/frontend/compact/link/bundle";
import { DATAGRAM_ROOM_BYTES } from "../../../src/frontend/compact/link/side-channel";
import { CompactWriter, FrameType } from "../../../src/protocol/compact/frames";
import { record, world } from "../../support/network";

setDefaultTimeout(30_000);
const [RELIABLE, UNRELIABLE] = [11, 12];

function unreliable(bodyBytes: number) {
  const out = new CompactWriter();
  out.appendMessage(FrameType.unreliable, 0, UNRELIABLE, new Uint8Array(bodyBytes));
  return out.take();
}

async function linked(settings = {}, joining = {}) {
  const simulated = await world(() => {}, settings);
  const member = await simulated.joinAt(197, 147, joining);
  const { viewer } = member.player.entity;
  const [sent, got] = [[], []];
  member.client.on(RELIABLE, (body) => got.push(Buffer.from(body).readUInt32LE()));

  /** Messages that count up from 0. */
  function reliable(count: number, bodyBytes = 4) {
    const out = new CompactWriter();
    for (let made = 0; made < count; made++) {
      const body = Buffer.alloc(bodyBytes);
      body.writeUInt32LE(sent.push(sent.length) - 1);
      out.appendMessage(FrameType.message, 0, RELIABLE, body);
    }
    return out;
  }

  function round(count = 1, bodyBytes = 4, parts = [100]) {
    const bundle = new Bundle(reliable(count, bodyBytes).contents(), count, parts.map(unreliable));
    viewer.link.sendBundle(bundle, simulated.clock.now());
    return bundle;
  }

  async function rounds(count: number) {
    for (let made = 0; made < count; made++) {
      round();
      await simulated.wait(100);
    }
  }

  /** The channel of each packet to the client since the last call. */
  const packets = () =>
    member.path.packets.splice(0).flatMap(({ way, isDatagram }) => (way === "up" ? [] : isDatagram ? "udp" : "stream"));
  return { ...simulated, ...member, viewer, sent, got, reliable, round, rounds, packets };
}

test.each([
  ["both parts", 2, 4, [100], ["udp"]],
  ["unreliable parts that fit together", 1, 4, [500, 500], ["udp"]],
  ["parts that do not", 1, 700, [700, 300, 700], ["udp", "udp", "udp"]],
  ["parts of the largest size", 1, DATAGRAM_ROOM_BYTES - 4, [DATAGRAM_ROOM_BYTES - 5], ["udp", "udp"]],
  ["a reliable part too large for a datagram", 3, 500, [100], ["stream", "udp"]],
  ["only a reliable part", 1, 4, [], ["stream"]],
  ["only an unreliable part", 0, 4, [100], ["udp"]],
  ["nothing", 0, 4, [], []],
])("a bundle with %s takes the fewest packets", async (_, count, bodyBytes, parts, channels) => {
  for (const hasUdp of [true, false]) {
    const { round, packets, wait, client, sent, got } = await linked({}, { path: { hasUdp } });
    const heard = record(client, UNRELIABLE);
    round(count, bodyBytes, parts);
    const expected = hasUdp ? channels : channels.slice(0, 1).fill("stream");
    expect(packets()).toEqual(expected);
    await wait(30);
    expect([got, heard.length]).toEqual([sent, parts.length]);
  }
});

test("steady rounds take one datagram each, and the stream makes sure of the last", async () => {
  const { rounds, packets, path, wait, sent, got } = await linked();
  await rounds(30);
  expect([packets(), got]).toEqual([Array(30).fill("udp"), sent]);
  path.blocked = ["down"];
  await rounds(1);
  path.blocked = [];
  await wait(400);
  expect(got).toEqual(sent);
});

test("slow rounds, as on an overloaded server, take no stream write for their numbered frames either", async () => {
  const { round, path, wait } = await linked();
  for (let count = 0; count < 20; count++) {
    if (count === 2) path.packets = [];
    round();
    await wait(430);
  }
  expect(path.take("down", FrameType.message).map(({ isDatagram }) => isDatagram)).toEqual(Array(18).fill(true));
});

test("the next datagram shows a gap, which is reported once and filled in one round trip", async () => {
  const { rounds, round, path, wait, sent, got } = await linked();
  path.blocked = ["down"];
  await rounds(1);
  path.blocked = [];
  for (const count of [0, 1, 1]) round(count);
  await wait(74);
  expect(got).toEqual([]);
  await wait(2);
  expect([got, path.take("up", FrameType.sequence).length]).toEqual([sent, 1]);
});

test("in a blackout, reliable frames move to the stream before UDP is given up", async () => {
  const { rounds, path, player, sent, got } = await linked();
  path.blocked = ["down"];
  await rounds(14);
  expect([got, player.link.udp]).toEqual([sent, true]);
});

test("with high loss, reliable frames go straight on the stream", async () => {
  const { rounds, path } = await linked();
  path.loss = 0.25;
  await rounds(100);
  path.packets = [];
  await rounds(20);
  expect(path.take("down", FrameType.message).map(({ isDatagram }) => isDatagram)).toEqual(Array(20).fill(false));
});

test("without UDP there is no sequence frame, and a write is the bundle's own bytes", async () => {
  const { rounds, round, path, viewer } = await linked({}, { path: { hasUdp: false } });
  await rounds(30);
  expect(path.take("down", FrameType.sequence)).toEqual([]);
  const written = [];
  viewer.link.session.connection.write = (bytes) => written.push(bytes);
  const bundles = [round(), round()];
  expect(written.at(-1)).toBe(bundles[1].bytes);
});

test("bundles count toward maxTotalQueuedBytes, and are freed when confirmed", async () => {
  const { round, viewer, wait, client, sent, got } = await linked({ maxTotalQueuedBytes: 16_000 });
  const { heldBundles } = viewer.link.parts;
  for (let count = 0; count < 100; count++) {
    round(1, 500);
    expect(heldBundles.freeBytes).toBeGreaterThanOrEqual(0);
    expect(viewer.link.sent.queue.length).toBeLessThanOrEqual(18_000);
  }
  await wait(2000);
  expect([got, heldBundles.freeBytes, viewer.link.sent.queue.length]).toEqual([sent, 2000, 0]);
  round();
  client.close();
  await wait(100);
  expect(heldBundles.freeBytes).toBe(2000);
});

const SEEDS = Number(process.env.SEEDS ?? 8);

test.each([
  ["by default", {}, {}, true],
  ["for a client that cannot resume", {}, { reconnectMs: 0 }, false],
  ["with resumeMs: 0", { resumeMs: 0 }, {}, false],
  ["with a small resumeBytes", { resumeBytes: 4096 }, {}, false],
  ["with a small maxTotalQueuedBytes", { maxTotalQueuedBytes: 30_000 }, {}, false],
])("%s, no reliable frame is lost, doubled or reordered", async (_, settings, joining, alwaysResumes) => {
  const seen = { datagrams: 0, gaps: 0 };
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { random, path, viewer, clock, wait, client, player, round, reliable, sent, got } = await linked(
      { ...settings, seed },
      joining,
    );
    const pick = (...items) => items[Math.floor(random() * items.length)];
    const closes = record(client, "close");
    const mayCut = seed % 2 === 0;
    const stream = (out) => viewer.link.writeStream(out, clock.now());
    for (let step = 0; step < 200 && !player.session.hasEnded; step++) {
      if (random() < 0.06)
        Object.assign(path, {
          loss: pick(0, 0, 0.05, 0.3),
          duplication: pick(0, 0.3),
          jitterMs: pick(0, 30, 400),
          blocked: pick([], [], [], [], ["up"], ["down"], ["up", "down"]),
          stalledUntilMs: clock.now() + pick(0, 0, 700),
        });
      if (mayCut && random() < 0.01) path.cut(...pick(["client"], ["client", "server"]));
      if (!alwaysResumes && random() < 0.02) viewer.link.sent.giveUp();
      const action = random();
      if (action < 0.85) round(pick(0, 1, 1, 3), pick(4, 4, 60, 450), pick([], [50], [50], [50], [900, 900]));
      else if (action < 0.93) stream(reliable(pick(1, 2)));
      else {
        const [out, shared] = [reliable(pick(0, 1)), reliable(1, pick(4, 2000)).take()];
        viewer.link.appendShared(out, shared, 0, shared.length);
        stream(out);
      }
      await wait(pick(0, 10, 100, 100, 100, 500));
    }
    // The Close comes while the last frames are in doubt.
    Object.assign(path, { loss: 0, jitterMs: 0, blocked: [] });
    await wait(8000);
    const hasSurvived = !player.session.hasEnded && client.status === "connected" && client.id === player.id;
    path.blocked = ["down"];
    if (hasSurvived) round(2);
    player.kick("Bye.");
    await wait(1000);

    expect({ seed, got }).toEqual({ seed, got: hasSurvived ? sent : sent.slice(0, got.length) });
    if (alwaysResumes || !mayCut) expect([seed, hasSurvived, closes[0][1].reason]).toEqual([seed, true, "kicked"]);
    const { packets } = path;
    seen.gaps += packets.filter(({ way, frames }) => way === "up" && frames[0] === FrameType.sequence).length;
    seen.datagrams += path.take("down", FrameType.message).filter(({ isDatagram }) => isDatagram).length;
  }
  expect([seen.datagrams > 30 * SEEDS, seen.gaps > SEEDS]).toEqual([true, true]);
});
