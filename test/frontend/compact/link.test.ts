import { expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { WelcomeSchema } from "../../../src/gen/ninegrid/compact_pb";
import { ByteReader } from "../../../src/protocol/byte-reader";
import { FrameType } from "../../../src/protocol/compact/frames";
import { readTable } from "../../../src/protocol/compact/table";
import { Orc } from "../../support/game";
import { apart, type Member, world } from "../../support/network";

type World = Awaited<ReturnType<typeof world>>;
const UNRELIABLE = { reliable: false };

/** Entities that circle in the cell around (197, 147), each needing several updates a second. */
function circlers({ game, random, clock }: World, count: number) {
  const orcs = Array.from({ length: count }, () => {
    const home = { x: 165 + 64 * random(), z: 131 + 32 * random() };
    return { home, phase: 7 * random(), orc: game.mainZone.spawn(Orc, home) };
  });
  const stop = game.every(50, () => {
    for (const { home, phase, orc } of orcs) {
      const angle = phase + clock.now() / 600;
      orc.moveTo({ x: home.x + 3 * Math.cos(angle), z: home.z + 3 * Math.sin(angle) });
    }
  });
  const meanError = ({ client }: Member, some = orcs) =>
    some.reduce((sum, { orc }) => sum + apart(client.entities.get(orc.id).position, orc.position), 0) / some.length;
  return { orcs, stop, meanError };
}

const wireBytes = ({ path }: Member) =>
  path.packets.reduce(
    (sum, { way, bytes, isDatagram }) => sum + (way === "down" ? bytes.length + (isDatagram ? 28 : 52) : 0),
    0,
  );

test("round trip, jitter, loss and the server's clock are known on both sides", async () => {
  const simulated = await world();
  const { client, player, path } = await simulated.joinAt(197, 147, { path: { delayMs: 40 } });
  expect(client.link).toMatchObject({ roundTripMs: 80, jitterMs: 0, loss: 0, udp: true });
  expect(client.serverTime()).toBeCloseTo(simulated.game.now(), 3);
  circlers(simulated, 10);
  Object.assign(path, { loss: 0.1, jitterMs: 30 });
  await simulated.wait(60_000);
  for (const link of [client.link, player.link]) {
    expect(link.roundTripMs).toBeWithin(90, 125);
    expect(link.jitterMs).toBeWithin(5, 40);
    expect(link.loss).toBeWithin(0.04, 0.17);
  }
  expect(Math.abs(client.serverTime() - simulated.game.now())).toBeLessThan(10);
});

test.each([["up"], ["down"], ["up", "down"]])(
  "when UDP dies (%s %s), traffic falls back to the stream, and returns with it",
  async (...blocked) => {
    const simulated = await world();
    const member = await simulated.joinAt(197, 147);
    const { meanError } = circlers(simulated, 10);
    const channels = async () => {
      member.path.packets = [];
      await simulated.wait(1000);
      const snapshots = member.path.take("down", FrameType.snapshot);
      return [
        member.client.link.udp,
        member.player.link.udp,
        ...new Set(snapshots.map(({ isDatagram }) => isDatagram)),
      ];
    };
    member.path.blocked = blocked;
    await simulated.wait(3600);
    expect([await channels(), meanError(member) < 0.7]).toEqual([[false, false, false], true]);
    member.path.blocked = [];
    await simulated.wait(2200);
    expect(await channels()).toEqual([true, true, true]);
  },
);

test.each([true, false])(
  "a new address is followed (moving: %p), and gets no more than it sent until it is proven",
  async (isMoving) => {
    const simulated = await world();
    const { client, path } = await simulated.joinAt(197, 147);
    circlers(simulated, 50);
    path.port = 6000;
    await simulated.play(5000, (seconds) => isMoving && client.move({ x: 197 + seconds, z: 147 }));
    const atNew = path.packets.filter(({ port }) => port === 6000);
    expect(atNew.slice(0, 3).map(({ way }) => way)).toEqual(["up", "down", "up"]);
    expect(atNew[1].bytes.length).toBeLessThanOrEqual(atNew[0].bytes.length);
    expect([client.link.udp, path.take("down", FrameType.snapshot).at(-1).port]).toEqual([true, 6000]);
  },
);

test("an address that never echoes is sent less than it sends, and no snapshot", async () => {
  const simulated = await world();
  const { client, path } = await simulated.joinAt(197, 147, { path: { blocked: ["down"] } });
  circlers(simulated, 50);
  await simulated.wait(10_000);
  const total = (wanted: string) =>
    path.packets.reduce(
      (sum, { way, isDatagram, bytes }) => sum + (isDatagram && way === wanted ? bytes.length : 0),
      0,
    );
  expect(total("down")).toBeWithin(1, total("up"));
  expect([client.link.udp, path.take("down", FrameType.snapshot).some(({ isDatagram }) => isDatagram)]).toEqual([
    false,
    false,
  ]);
});

test("no datagram shows its frames, and a resumed session has new keys", async () => {
  const { joinAt, wait } = await world();
  const { client, path, player } = await joinAt(197, 147);
  const secret = Buffer.from("the treasure is under the oak");
  client.send(11, secret, UNRELIABLE);
  player.send(11, secret, UNRELIABLE);
  await wait(1);
  const carriers = path.packets.filter(({ frames, isDatagram }) => isDatagram && Buffer.from(frames).includes(secret));
  expect(carriers.map(({ bytes }) => Buffer.from(bytes).includes(secret))).toEqual([false, false]);

  const keys = [];
  for (let resumes = 0; resumes < 2; resumes++) {
    path.cut("client", "server");
    await wait(3000);
    const { isResumed, udp } = fromBinary(WelcomeSchema, path.take("down", FrameType.welcome)[0].payload);
    expect([isResumed, client.link.udp]).toEqual([true, true]);
    keys.push(udp.clientKey.toHex(), udp.serverKey.toHex());
  }
  expect(new Set(keys).size).toBe(4);
});

test("a replayed, altered or reflected datagram does nothing, and is not answered", async () => {
  let handled = 0;
  const { joinAt, wait, engine } = await world((game) => game.on(11, () => handled++));
  const { client, path, player } = await joinAt(197, 147);
  client.send(11, Uint8Array.of(1), UNRELIABLE);
  player.send(11, Uint8Array.of(1), UNRELIABLE);
  await wait(1);
  const [sent, reflected] = ["up", "down"].map((way) => path.packets.findLast((packet) => packet.way === way).bytes);
  const elsewhere = { host: "192.0.2.9", port: 7 };
  // These come ahead of the real one, so only the tag can stop them.
  for (let bit = 0; bit < sent.length * 8; bit++)
    engine.receiveDatagram(sent.with(bit >> 3, sent[bit >> 3] ^ (1 << (bit & 7))), elsewhere);
  for (let length = 0; length < sent.length; length++) engine.receiveDatagram(sent.subarray(0, length), elsewhere);
  engine.receiveDatagram(reflected, elsewhere);
  expect(handled).toBe(0);
  await wait(100);
  engine.receiveDatagram(sent, elsewhere);
  expect([handled, path.packets.some(({ port }) => port === 7), client.status === "connected"]).toEqual([
    1,
    false,
    true,
  ]);
});

test.each([true, false])(
  "with UDP %p, a budget holds, the nearest come first, none starves, and all arrive",
  async (hasUdp) => {
    const simulated = await world(() => {}, { viewBytesPerSecond: 6000 });
    const member = await simulated.joinAt(197, 147, { path: { hasUdp } });
    const { orcs, meanError, stop } = circlers(simulated, 600);
    await simulated.wait(4000);
    member.path.packets = [];
    const byDistance = orcs.toSorted(
      (a, b) => apart(a.home, member.player.position) - apart(b.home, member.player.position),
    );
    const errors = { near: 0, far: 0 };
    for (let look = 0; look < 50; look++) {
      await simulated.wait(120);
      errors.near += meanError(member, byDistance.slice(0, 20)) / 50;
      errors.far += meanError(member, byDistance.slice(-100)) / 50;
    }
    expect(wireBytes(member) / 6).toBeWithin(5500, 6200);
    expect(errors.near).toBeLessThan(Math.min(0.7, errors.far / 3));

    const lastAtMs = new Map<number, number>();
    for (const { payload, atMs, bytes, isDatagram } of member.path.take("down", FrameType.snapshot)) {
      expect(isDatagram ? bytes.length : 0).toBeLessThanOrEqual(1200);
      for (const [id] of readTable(new ByteReader(payload), 11)) {
        expect(atMs - (lastAtMs.get(id) ?? atMs)).toBeLessThan(2000);
        lastAtMs.set(id, atMs);
      }
    }
    expect(lastAtMs.size).toBe(600);
    stop();
    await simulated.wait(2000);
    expect(meanError(member)).toBeLessThan(0.02);
  },
);

test("a large snapshot is cut into datagrams that each fit, and one encoding serves a cell", async () => {
  const simulated = await world(() => {}, { viewBytesPerSecond: 1e6 });
  const members = [await simulated.joinAt(197, 147), await simulated.joinAt(198, 148)];
  circlers(simulated, 1500);
  await simulated.wait(3000);
  const [first, second] = members.map(({ path }) => path.take("down", FrameType.snapshot).slice(-40));
  expect(Math.max(...first.map(({ bytes }) => bytes.length))).toBeWithin(800, 1201);
  expect(first.map(({ payload }) => payload)).toEqual(second.map(({ payload }) => payload));
});

test.each([true, false])(
  "with UDP %p, a slow link gets fewer updates and no growing delay, and then its budget back",
  async (hasUdp) => {
    const simulated = await world();
    const member = await simulated.joinAt(197, 147, { path: { hasUdp } });
    circlers(simulated, 400);
    await simulated.wait(2000);
    member.path.packets = [];
    await simulated.wait(4000);
    const wanted = wireBytes(member) / 4;
    expect(wanted).toBeGreaterThan(5000);
    member.path.bytesPerSecond = 3000;
    await simulated.wait(20_000);
    const delays: number[] = [];
    member.client.on("chat", (text) => delays.push(simulated.clock.now() - Number(text)));
    member.path.packets = [];
    for (let count = 0; count < 60; count++) {
      member.player.announce(String(simulated.clock.now()));
      await simulated.wait(500);
    }
    expect(delays.length).toBeGreaterThanOrEqual(56);
    expect(Math.max(...delays)).toBeLessThan(2500);
    expect(wireBytes(member) / 30).toBeGreaterThan(2000);

    member.path.bytesPerSecond = Number.POSITIVE_INFINITY;
    await simulated.wait(18_000);
    member.path.packets = [];
    await simulated.wait(4000);
    expect(wireBytes(member) / 4).toBeGreaterThan(0.9 * wanted);
  },
);

test("a stalled stream is sent almost nothing, and then the sum of what it missed", async () => {
  const { joinAt, wait, game, clock, play } = await world();
  const member = await joinAt(197, 147, { path: { hasUdp: false } });
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 147 });
  member.path.stalledUntilMs = clock.now() + 12_000;
  const churn = (seconds: number) => {
    orc.setState({ health: Math.round(seconds * 50) });
    orc.teleport({ x: 190 + seconds, z: 147 });
  };
  await play(2000, churn);
  member.path.packets = [];
  await play(8000, churn);
  expect(member.path.take("down", FrameType.view)).toEqual([]);
  await wait(3000);
  expect(member.client.entities.get(orc.id).position.x).toBe(198);
});

test("beside UDP, crossing the edge of view and vanishing each wait for one round at most", async () => {
  const { joinAt, wait, game } = await world();
  const { client } = await joinAt(197, 147, { path: { delayMs: 1 } });
  const pacer = game.mainZone.spawn(Orc, { x: 244, z: 147 });
  const others = Array.from({ length: 6 }, () => game.mainZone.spawn(Orc, { x: 200, z: 147 }));
  await wait(500);
  for (let step = 0; step < 30; step++) {
    pacer.moveTo({ x: step % 2 ? 244.9 : 245.1, z: 147 });
    await wait(110);
    expect(client.entities.has(pacer.id)).toBe(step % 2 === 1);
  }
  for (const [index, orc] of others.entries()) {
    pacer.moveTo({ x: index % 2 ? 244.9 : 245.1, z: 147 });
    if (index < 2) orc.despawn();
    else if (index < 4) orc.visibility = "none";
    else orc.teleport({ x: 400, z: 400 });
    await wait(110);
    expect(client.entities.has(orc.id)).toBe(false);
  }
});

test("neither state nor messages on every tick starve positions", async () => {
  const simulated = await world(() => {}, { viewBytesPerSecond: 4000 });
  const member = await simulated.joinAt(197, 147);
  const { orcs, meanError } = circlers(simulated, 40);
  simulated.game.every(50, () => {
    for (const { orc } of orcs) orc.setState({ health: simulated.clock.now() | 0 });
    member.player.send(11, Uint8Array.of(1));
  });
  await simulated.wait(3000);
  for (let look = 0; look < 20; look++) {
    await simulated.wait(330);
    expect(meanError(member)).toBeLessThan(1.2);
  }
});

test.each([true, false])("with UDP %p, a path that only got longer keeps its budget", async (hasUdp) => {
  const simulated = await world();
  const member = await simulated.joinAt(197, 147, { path: { hasUdp } });
  circlers(simulated, 200);
  await simulated.wait(3000);
  member.client.addedLagMs = 400;
  await simulated.wait(6000);
  member.path.packets = [];
  await simulated.wait(3000);
  expect(wireBytes(member) / 3).toBeGreaterThan(3200);
  expect(member.client.link.roundTripMs).toBeWithin(440, 460);
});
