import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { defineKind } from "ninegrid";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { temporaryFolders } from "../support/folder";
import { Orc } from "../support/game";
import { DOORWAY, levelFiles, ROOMS, SPAWN } from "../support/levels";
import { apart, world } from "../support/network";
import { box, floor, glb } from "../support/scenes";

const Bolt = defineKind("bolt", { state: StatsSchema });
const rooms = levelFiles()(ROOMS, SPAWN);
const SPEEDS = [1, 30, 400, 5000];

async function range(settings = {}) {
  const all = await world(undefined, settings);
  const hits = [];
  const onHit = (bolt, target) => hits.push({ at: bolt.position, id: target?.id, target });
  const orcAt = (x, z, y?, options?) => all.game.mainZone.spawn(Orc, { x, y, z }, options);
  const shoot = (from, toward, options = {}) => from.shoot(Bolt, { toward, speed: 30, range: 40, onHit, ...options });
  return { ...all, hits, orcAt, shoot };
}

describe.each(SPEEDS)("at %d units a second, a bolt", (speed) => {
  test("hits the first small target on its way, once, and ends there", async () => {
    const { orcAt, shoot, hits, wait } = await range();
    const [shooter, , , near] = [orcAt(190, 150), orcAt(198.2, 150), orcAt(194, 150.06), orcAt(198, 150.04)];
    const bolt = shoot(shooter, { x: 191, z: 150 }, { speed, radius: 0.05 });
    expect([bolt.position.x, bolt.position.facing, bolt.exists]).toEqual([190, 90, true]);
    await wait(9000 / speed + 500);
    expect(hits).toMatchObject([{ id: near.id, at: { x: expect.closeTo(197.97, 3), z: 150 } }]);
    expect([bolt.exists, hits[0].target.despawn]).toEqual([false, undefined]);
  });

  test.each(["walkTo", "moveTo"])("hits a target that crosses by %s, and misses one that is late", async (how) => {
    const { orcAt, shoot, hits, wait } = await range();
    const flightMs = speed === 1 ? 1025 : 125;
    const x = 100 + Math.min((speed * flightMs) / 1000, 250);
    const crossesAtMs = (1000 * (x - 100)) / speed;
    const targets = [orcAt(x - 0.001, 149 - 0.02 * crossesAtMs), orcAt(x, 150 - 0.02 * crossesAtMs)];
    if (how === "walkTo") for (const each of targets) each.walkTo({ x: each.position.x, z: 300 }, 20);
    else for (const each of targets) each.every(50, () => each.moveTo({ ...each.position, z: each.position.z + 1 }));
    shoot(orcAt(100, 150), { x: 101, z: 150 }, { speed, radius: 0.05, range: 300 });
    await wait(flightMs + 200);
    expect(hits.map(({ id }) => id)).toEqual([targets[1].id]);
  });

  test("stops at a wall, and does not reach through it", async () => {
    const { orcAt, shoot, hits, wait } = await range({ level: rooms });
    orcAt(11.1, 2.5);
    shoot(orcAt(7, 2.5), { x: 20, z: 2.5 }, { speed, radius: 2 });
    await wait(3000 / speed + 100);
    expect(hits).toMatchObject([{ id: undefined, at: { x: expect.closeTo(10, 2) } }]);
  });
});

test("a wide bolt flies along a wall and through a doorway, and a door stops it only while closed", async () => {
  const { orcAt, shoot, hits, wait } = await range({ level: rooms });
  const [shooter, door, far] = [orcAt(2, 5.1), orcAt(10.5, 11), orcAt(20, 5.1)];
  const along = shoot(orcAt(9.95, 0.5), { x: 9.95, z: 4 }, { radius: 0.8, range: 4 });
  await wait(200);
  expect([along.position.z, hits]).toEqual([4.5, []]);
  for (const [before, after] of [[], [DOORWAY, DOORWAY], [undefined, DOORWAY], [DOORWAY, undefined]]) {
    door.blocks = before;
    shoot(shooter, far.position, { radius: 0.8 });
    await wait(120);
    door.blocks = after;
    await wait(1000);
  }
  expect(hits.map(({ id, at }) => id ?? Math.round(at.x))).toEqual([far.id, 10, 10, far.id]);
});

test("it goes with no hit at the end of its range or of the map, and with no aim it flies ahead", async () => {
  const { orcAt, shoot, hits, wait, game } = await range();
  const { maxX } = game.mainZone.map;
  const shooter = orcAt(maxX - 3, 150);
  const bolts = [shoot(shooter, { x: 1e6, z: 150 }), shoot(shooter, shooter.position, { range: 5 })];
  bolts.push(shoot(shooter, { x: 0, z: 0 }, { range: 0 }));
  await wait(250);
  expect(bolts.map(({ position: { x, z } }) => [x - maxX, z].map(Math.round))).toEqual([
    [0, 150],
    [-3, 155],
    [-3, 150],
  ]);
  expect([hits, bolts.some(({ exists }) => exists), shooter.nearby(20)]).toEqual([[], false, []]);
});

test("it passes its shooter, bolts, the hidden, friends, those at its back and those who teleport across", async () => {
  const { orcAt, shoot, hits, wait, joinAt, warnings } = await range();
  const { player } = await joinAt(190, 150);
  player.joinGroup("red");
  const [friend, faulty, jumper] = [orcAt(192, 150), orcAt(193, 150), orcAt(197, 148)];
  orcAt(189.8, 150);
  orcAt(194, 150, 0, { visibility: "none" });
  orcAt(195, 150, 0, { visibility: { group: "blue" } });
  const foe = orcAt(200, 150, 50, { visibility: { group: "red" } });
  shoot(orcAt(196, 140), { x: 196, z: 150 }, { speed: 50, onHit: undefined });
  jumper.every(50, () => jumper.teleport({ x: 197, z: 300 - jumper.position.z }));
  const asked = [];
  function canHit({ id }) {
    asked.push(id);
    if (id === faulty.id) throw new Error("oops");
    return id !== friend.id;
  }
  shoot(player, foe.position, { canHit, toward: { x: 200, z: 150 } });
  player.kick();
  await wait(1000);
  expect([hits.map(({ id }) => id), asked]).toEqual([[foe.id], [friend.id, faulty.id, foe.id]]);
  expect(JSON.stringify(warnings())).toContain("canHit callback failed");
  expect(shoot(player, foe.position).exists).toBe(false);
});

test("a target that one bolt removes is not hit by the next in the same tick", async () => {
  const { orcAt, shoot, wait } = await range();
  const [shooter, target] = [orcAt(190, 150), orcAt(195, 150)];
  let count = 0;
  for (const _ of [1, 2]) shoot(shooter, target.position, { onHit: () => target.despawn(count++) });
  await wait(500);
  expect(count).toBe(1);
});

test("a compact player's bolt starts where its client was", async () => {
  let bolt: { x: number };
  const { joinAt, play, wait } = await world((game) =>
    game.on(5000, (player) => {
      bolt = player.shoot(Bolt, { toward: { x: 0, z: 0 }, speed: 30, range: 5 }).position;
    }),
  );
  const { client } = await joinAt(190, 150, { path: { delayMs: 75 } });
  await play(700, (seconds) => client.move({ x: 190 + 9 * seconds, z: 150 }));
  client.send(5000, new Uint8Array());
  await wait(200);
  expect(apart(bolt, client.position)).toBeLessThan(0.05);
});

test("it counts toward maxNpcs, can be despawned but not moved, and ends with its zone", async () => {
  const { orcAt, shoot, hits, wait, game, warnings } = await range({ maxNpcs: 3 });
  const [shooter, target] = [orcAt(190, 150), orcAt(200, 150)];
  const bolt = shoot(shooter, target.position, { state: { health: 7 }, visibility: "none" });
  expect([bolt.state.health, bolt.visibility]).toEqual([7, "none"]);
  expect(() => shoot(shooter, target.position)).toThrow("maxNpcs");
  for (const move of ["moveTo", "teleport", "walkTo", "navigateTo", "push"])
    expect(() => bolt[move](target.position, 1)).toThrow("cannot be moved");
  bolt.despawn();
  const cave = await game.createZone("cave");
  for (const each of [shooter, target]) each.enter(cave, each.position);
  const second = shoot(shooter, target.position);
  await wait(100);
  cave.destroy();
  await wait(1000);
  expect([bolt.exists, second.exists, hits, warnings()]).toEqual([false, false, [], []]);
});

test("bad options are refused, and leave nothing behind", async () => {
  const { orcAt, shoot } = await range();
  const shooter = orcAt(190, 150);
  const bad = {
    speed: [0, 1e6, "3", undefined],
    range: [-1, 1e5, Number.NaN],
    radius: [-1, 17],
    onHit: [1],
    canHit: [1],
  };
  for (const [name, values] of Object.entries({ ...bad, toward: [undefined], visibility: ["few"], sped: [1] }))
    for (const value of values) expect(() => shoot(shooter, { x: 0, z: 0 }, { [name]: value })).toThrow(name);
  expect(() => shoot(shooter, { x: 1 })).toThrow("position");
  expect(() => shooter.shoot(Bolt)).toThrow("options");
  expect(() => shooter.shoot("bolt", {})).toThrow("defineKind");
  expect(shooter.nearby(5)).toEqual([]);
});

describe("in a 3D level", () => {
  const scene = glb([
    floor(32),
    box([8, 0, 0], [9, 0.5, 8]),
    box([20, 0, 0], [20.01, 3, 32]),
    box([10, 3.8, 20], [15, 4, 28]),
  ]);
  const level = join(temporaryFolders()({ "hall.glb": scene }), "hall.glb");

  test("it flies from a body's middle, over what is low and under a balcony, to a thin wall or the floor", async () => {
    const { orcAt, shoot, hits, wait } = await range({ level });
    const [behindKerb, above] = [orcAt(12, 4), orcAt(10.5, 24, 4)];
    for (const [from, toward] of [
      [orcAt(2, 4), behindKerb.position],
      [orcAt(2, 24), { x: 12, y: 0, z: 24 }],
      [orcAt(2, 25), above.position],
      [orcAt(2, 12), { x: 4, y: -0.9, z: 12 }],
    ]) {
      shoot(from, toward, { speed: 5000 });
      await wait(100);
    }
    expect(hits.map(({ id }) => id)).toEqual([behindKerb.id, undefined, above.id, undefined]);
    expect(hits[1].at).toMatchObject({ x: expect.closeTo(20, 2), y: expect.closeTo(0.9, 2) });
    expect(hits[3].at).toMatchObject({ x: expect.closeTo(3, 2), y: expect.closeTo(0, 2) });
  });
});
