// Which entities a node is sent, and when.

import { expect, test } from "bun:test";
import fc from "fast-check";
import { isBatch } from "../../src/cluster/batch";
import { Tiling } from "../../src/cluster/tiling";
import { Cell, Grid } from "../../src/world/grid";
import { HitSchema } from "../fixtures/gen/spells_pb";
import { readBatch } from "../support/batches";
import { cluster } from "../support/cluster";
import { Orc } from "../support/game";
import { apart } from "../support/network";

const world = { minX: 0, maxX: 1024, minZ: 0, maxZ: 512, spawn: { minX: 520, maxX: 521, minZ: 260, maxZ: 261 } };

/** One orc on the second node in the middle of each cell. */
async function orcInEachCell(settings = {}) {
  const started = await cluster(2, undefined, { world, ...settings });
  const orcs = [];
  for (let x = 16; x < world.maxX; x += 32)
    for (let z = 8; z < world.maxZ; z += 16) orcs.push(started.nodes[1].game.mainZone.spawn(Orc, { x, z }));
  await started.wait(100);
  return { ...started, orcs, mirrorCount: () => started.nodes[0].engine.parts.cluster.mirrorCount };
}

test("the tiles within reach hold all that can be seen or queried, on any map", () => {
  const part = fc.double({ min: 0, max: 1, noNaN: true });
  const size = fc.oneof(fc.integer({ min: 1, max: 64 }), fc.double({ min: 0.5, max: 500, noNaN: true }));
  const radii = fc.oneof(fc.constantFrom(0, 1e9), fc.nat(400));
  fc.assert(
    fc.property(size, size, radii, part, part, fc.nat(359), (cellX, cellZ, radius, across, along, degrees) => {
      const grid = new Grid({ minX: -1000, maxX: 1003, minZ: 7, maxZ: 1500, cellX, cellZ }, Cell);
      const tiling = new Tiling(grid, radius);
      const [x, z, angle] = [-1000 + across * 2003, 7 + along * 1493, (degrees * Math.PI) / 180];
      const reaches = (dx, dz) =>
        Math.abs(tiling.columnAt(x + dx) - tiling.columnAt(x)) <=
        tiling.reach[Math.abs(tiling.rowAt(z + dz) - tiling.rowAt(z))];
      expect([reaches(radius * Math.cos(angle), radius * Math.sin(angle)), reaches(cellX, -cellZ)]).toEqual([
        true,
        true,
      ]);
      expect(Math.max(tiling.reach.length - 1, ...tiling.reach)).toBeLessThanOrEqual(8);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  [100, 119],
  [20, 25],
])(
  "with a maxNearbyRadius of %d, one player makes its node mirror %d cells, until it leaves",
  async (radius, cells) => {
    const { nodes, wait, mirrorCount } = await orcInEachCell({ maxNearbyRadius: radius });
    const { client } = await nodes[0].playerAt(520, 260);
    expect(mirrorCount()).toBe(cells);
    client.close();
    await wait(10_000);
    expect([mirrorCount(), nodes[0].engine.parts.cluster.sectorCount]).toEqual([0, 0]);
  },
);

test("nearby misses nothing at any step of a walk, on a slow bus", async () => {
  const { nodes, wait, orcs, mirrorCount } = await orcInEachCell();
  const walker = nodes[0].game.mainZone.spawn(Orc, { x: 200, z: 120 });
  await wait(100);
  for (const { link } of nodes) link.delayMs = 40;
  walker.walkTo({ x: 700, z: 400 }, 25);
  for (let step = 0; step < 400; step++) {
    const expected = orcs.filter(({ position }) => apart(position, walker.position) <= 100);
    expect(walker.nearby(100).length).toBe(expected.length);
    expect(mirrorCount()).toBeLessThan(190);
    await wait(50);
  }
});

test("a quiet node sends at once, and a busy one gathers for 25 ms at most", async () => {
  const delays = [];
  const { nodes, wait, clock } = await cluster(2, (game) =>
    game.onTold(HitSchema, (_, { damage }) => delays.push(clock.now() - startMs - damage)),
  );
  const [ada] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  const [bob] = ada.player.nearby(5);
  const startMs = clock.now();
  let batches = 0;
  nodes[0].link.alter = (bytes) => {
    batches += Number(isBatch(bytes));
    return bytes;
  };
  async function tellFor(durationMs: number, everyMs: number) {
    delays.length = batches = 0;
    for (let ms = 0; ms < durationMs; ms += everyMs) {
      bob.tell(HitSchema, { damage: clock.now() - startMs });
      await wait(everyMs);
    }
    await wait(50);
    // The bus itself takes 2 ms.
    return { told: delays.length, longestMs: Math.max(...delays) - 2 };
  }
  expect(await tellFor(1000, 10)).toEqual({ told: 100, longestMs: 0 });
  expect(await tellFor(2000, 1)).toEqual({ told: 2000, longestMs: 25 });
  expect(batches).toBeLessThan(150);
  await wait(300);
  expect(await tellFor(100, 10)).toEqual({ told: 10, longestMs: 0 });
});

test("a fight's changes and messages share a batch, in the order of the calls, and no broadcast overtakes them", async () => {
  const { nodes, wait } = await cluster(2, (game) => game.onTold(HitSchema, () => {}));
  const [ada] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  const [bob] = ada.player.nearby(5);
  const sent = [];
  nodes[0].link.alter = (bytes) => {
    sent.push(isBatch(bytes) ? readBatch(bytes).records.map(([name]) => name) : "broadcast");
    return bytes;
  };
  ada.player.moveTo({ x: 180.5, z: 150 });
  bob.tell(HitSchema, { damage: 1 });
  ada.player.setState({ health: 5 });
  ada.player.sendNearby(HitSchema, { damage: 1 });
  bob.send(HitSchema, { damage: 1 });
  nodes[0].game.announce("ouch");
  await wait(5);
  expect(sent).toEqual([["move", "tell", "state", "nearby", "envelope"], "broadcast"]);
});

test("a walk is sent as courses, and its mirror keeps up with it", async () => {
  const { nodes, wait } = await cluster(2);
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 150, z: 150 });
  const [mirror] = (await nodes[1].playerAt(181, 150)).player.nearby(100);
  let records = 0;
  nodes[0].link.alter = (bytes) => {
    if (isBatch(bytes)) records += readBatch(bytes).records.length;
    return bytes;
  };
  orc.walkTo({ x: 200.1, z: 150 }, 10);
  for (let step = 0; step < 200; step++) {
    await wait(30);
    expect(apart(mirror.position, orc.position)).toBeLessThan(0.75);
  }
  expect(mirror.position).toEqual(orc.position);
  // Two a second, where the walk has a hundred steps.
  expect(records).toBeWithin(10, 15);
});

test("messages that follow a lost batch still arrive, and what it hid does not move", async () => {
  let told = 0;
  const { nodes, wait } = await cluster(2, (game) => game.onTold(HitSchema, () => told++));
  const [ada, bob] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  nodes[0].link.isCut = true;
  ada.player.visibility = "none";
  await wait(10);
  nodes[0].link.isCut = false;
  bob.client.take();
  ada.player.moveTo({ x: 185, z: 150 });
  ada.player.nearby(10)[0].tell(HitSchema, {});
  await wait(20);
  expect([told, bob.client.take().map(({ type }) => type)]).toEqual([1, ["left"]]);
});
