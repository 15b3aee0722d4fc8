import { describe, expect, test } from "bun:test";
import { defineKind } from "ninegrid";
import { ByteReader } from "../../../src/protocol/byte-reader";
import { FrameType } from "../../../src/protocol/compact/frames";
import { TRACK_COLUMNS } from "../../../src/protocol/compact/motion-rows";
import { readTable } from "../../../src/protocol/compact/table";
import { StatsSchema } from "../../fixtures/gen/spells_pb";
import { cluster } from "../../support/cluster";
import { BAD_LINK } from "../../support/fights";
import { Orc } from "../../support/game";
import { record, world } from "../../support/network";

const Bolt = defineKind("bolt", { state: StatsSchema });
const FRAME_MS = 16;
const SEED = Number(process.env.SEED ?? 1);

/** Bolts fly along x on the first node, and a client watches from the last. A walker keeps its rounds going. */
async function arena({ nodes: count = 1, link = BAD_LINK, settings = {}, ...options } = {}) {
  const { nodes, wait, settled, random, clock } = await cluster(count, undefined, { seed: SEED, ...settings });
  const [{ game }, watcher] = [nodes[0], nodes.at(-1)];
  const { path, joining } = watcher.dialCompact(options);
  Object.assign(path, link);
  const client = await settled(joining);
  client.move({ x: 195, z: 146 });
  const shooter = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  const walker = game.mainZone.spawn(Orc, { x: 190, z: 140 });
  walker.walkTo({ x: 220, z: 140 }, 0.3);
  await wait(1500);

  /** Holds back the first node's timers, and then runs them in a random order. */
  const held = [];
  let isStalled = false;
  const after = nodes[0].clock.after.bind(nodes[0].clock);
  nodes[0].clock.after = (ms, task) => after(ms, () => (isStalled ? held.push(task) : task()));
  function stall(inMs, forMs) {
    clock.after(inMs, () => (isStalled = true));
    clock.after(inMs + forMs, () => {
      isStalled = false;
      while (held.length > 0) held.splice(Math.floor(random() * held.length), 1)[0]();
    });
  }

  /** Returns how far short of its end the bolt was drawn in each frame. */
  async function watch(distance, speed, onHit = () => {}) {
    await wait(random() * 100);
    const target = game.mainZone.spawn(Orc, { x: 190.5 + distance, z: 150 });
    const { id } = shooter.shoot(Bolt, { toward: target.position, speed, range: 40, onHit });
    const drawn = [];
    for (let ms = 0; ms < 1500 + (1000 * distance) / speed; ms += FRAME_MS) {
      await wait(FRAME_MS);
      if (client.entities.has(id)) drawn.push(190 + distance - client.entities.get(id).position.x);
    }
    target.despawn();
    expect(client.entities.has(id)).toBe(false);
    return drawn;
  }
  return { client, game, shooter, wait, random, stall, watch };
}

function expectToEndThere(drawn) {
  expect(Math.min(...drawn)).toBeGreaterThan(-0.1);
  expect(drawn.at(-1)).toBeCloseTo(0, 1);
  expect(Math.max(0, ...drawn.slice(1).map((short, index) => short - drawn[index]))).toBeLessThan(0.1);
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

describe.each([1, 2])("on %d nodes, at 150 ms with jitter and loss,", (nodes) => {
  describe.each([true, false])("with UDP %p,", (udp) => {
    test.each(["spline", "linear", "interpolate"])(
      "a bolt is drawn to its hit and no further, by %s",
      async (follow) => {
        const { watch } = await arena({ nodes, udp, follow });
        for (const [distance, speed] of [
          [0.5, 30],
          [3, 5000],
          [20, 400],
          [3, 1],
          [20, 13.1],
        ])
          expectToEndThere(await watch(distance, speed));
        const flights = [];
        while (flights.length < 7) flights.push(await watch(3, 30));
        flights.forEach(expectToEndThere);
        const framesWhere = (test) => median(flights.map((drawn) => drawn.filter(test).length));
        expect(framesWhere((short) => short > 0.1 && short < 2.9)).toBeGreaterThanOrEqual(4);
        expect(framesWhere((short) => short < 0.1)).toBeLessThanOrEqual(5);
      },
    );

    test("it waits for a tick that is late", async () => {
      const { watch, stall, random } = await arena({ nodes, udp });
      for (let count = 0; count < 12; count++) {
        stall(100 + random() * 200, 30 + random() * 400);
        expectToEndThere(await watch(8, 30));
      }
    });
  });

  test.each([5, 60])("a tick rate of %d changes nothing", async (tickRate) => {
    const { watch } = await arena({ nodes, settings: { tickRate } });
    for (const distance of [1, 3, 20]) expectToEndThere(await watch(distance, 30));
  });

  test("with events, what onHit sends and sets shows as the bolt lands", async () => {
    const { watch, client } = await arena({ nodes, follow: "interpolate", interpolate: { events: true } });
    const heard = [];
    const boltX = () => [...client.entities.values()].find(({ kind }) => kind === "bolt")?.position.x;
    client.on(5000, () => heard.push(boltX()));
    for (const distance of [1, 3, 3, 10, 10]) {
      const drawn = await watch(distance, 30, (bolt) => {
        bolt.setState({ health: 1 });
        bolt.sendNearby(5000, new Uint8Array());
        bolt.despawn();
      });
      expectToEndThere(drawn);
      expect(heard.splice(0)).toEqual([expect.closeTo(190 + distance, 1)]);
    }
  });
});

test("a bolt that leaves the view or is despawned is not drawn past its end, and leaves once", async () => {
  const { client, game, shooter, wait } = await arena();
  const heard = record(client, "leave");
  const edgeZ = 171;
  game.mainZone.spawn(Orc, { x: 190, z: edgeZ + 3 });
  for (const lifeMs of [300, 5000]) {
    const bolt = shooter.shoot(Bolt, { toward: { x: 190, z: 200 }, speed: 30, range: 40 });
    bolt.after(lifeMs, () => bolt.despawn());
    const drawn = [];
    for (let ms = 0; ms < 2000; ms += FRAME_MS) {
      await wait(FRAME_MS);
      if (client.entities.has(bolt.id)) drawn.push(client.entities.get(bolt.id).position.z);
    }
    expect(bolt.position.z - drawn.at(-1)).toBeWithin(-0.1, 10);
    expect(drawn.filter((z) => z === drawn.at(-1)).length).toBeLessThanOrEqual(5);
    expect(heard.splice(0)).toEqual([["leave", bolt.id]]);
  }
});

test.each([
  [500, 1],
  [1150, 1],
  [3000, 3],
])(
  "a flight of %d ms takes %d rows after the one that it enters with, and makes nobody else keep a history",
  async (flightMs, rowCount) => {
    const { game, joinAt, wait } = await world();
    const { path, player } = await joinAt(200, 150, { udp: false });
    const { id } = player.shoot(Bolt, { toward: { x: 300, z: 150 }, speed: 5, range: flightMs / 200 });
    await wait(flightMs + 1000);
    const rows = path.take("down", FrameType.track).flatMap(({ payload }) => {
      const source = new ByteReader(payload);
      source.varint();
      return readTable(source, TRACK_COLUMNS, true);
    });
    expect(rows.map(([each]) => each)).toEqual(Array(rowCount).fill(id));
    expect([await game.find(id), player.entity.observer.recorded]).toEqual([undefined, undefined]);
  },
);
