import { expect, test } from "bun:test";
import { join } from "node:path";
import { move } from "../support/classic";
import { temporaryFolders } from "../support/folder";
import { Orc } from "../support/game";
import { record, world } from "../support/network";
import { box, floor, glb, ramp } from "../support/scenes";

/** A wall with a doorway at z 10 to 12, and a ramp up to a balcony that has the spawn. */
const scene = glb([
  floor(32),
  box([16, 0, 0], [17, 3, 10]),
  box([16, 0, 12], [17, 3, 32]),
  ramp([2, 0, 20], [10, 4, 24]),
  box([10, 3.8, 20], [15, 4, 28]),
  { name: "Spawn", translation: [12, 4, 26] },
]);
const level = join(temporaryFolders()({ "hall.glb": scene }), "hall.glb");

async function joined() {
  const all = await world(undefined, { level });
  const { path, joining } = all.start({ path: { delayMs: 100 } });
  const client = await all.settled(joining);
  await all.wait(1500);
  return { ...all, path, client, player: all.game.localPlayers()[0], places: record(client, "place") };
}

test("a player spawns on the spawn's own floor, and what is spawned with no height stands on the ground", async () => {
  const { game, client } = await joined();
  expect(client.position).toMatchObject({ x: 12, y: expect.closeTo(4, 0), z: 26 });
  expect([client.zone.level, client.zone.map.maxX]).toEqual([undefined, 32]);
  expect(game.mainZone.spawn(Orc, { x: 8, z: 22 }).position.y).toBeCloseTo(3, 0);
});

test("the server checks a 3D level's walls, floors and doors", async () => {
  const { game, client, player, wait, places } = await joined();
  async function passes(point) {
    const before = places.length;
    client.move(point);
    await wait(700);
    return places.length === before && Math.abs(player.position.x - point.x) < 0.1;
  }
  expect(await passes({ x: 12.5, y: 0, z: 26 })).toBe(false);
  player.teleport({ x: 14, y: 0, z: 5 });
  await wait(300);
  expect([await passes({ x: 19, z: 5 }), await passes({ x: 14.5, z: 11 })]).toEqual([false, true]);
  const door = game.mainZone.spawn(Orc, { x: 16.5, z: 11 });
  door.blocks = { minX: 16, maxX: 17, minZ: 10, maxZ: 12 };
  expect(await passes({ x: 19, z: 11 })).toBe(false);
  door.despawn();
  expect(await passes({ x: 19, z: 11 })).toBe(true);
});

test("an honest player who hugs a wall through the doorway, climbs the ramp and jumps off is never corrected", async () => {
  const { client, player, path, wait, play, places } = await joined();
  player.teleport({ x: 17.3, y: 0, z: 2 });
  await wait(300);
  places.length = 0;
  path.loss = 0.05;
  const route = [
    [17.3, 0, 10.3],
    [15.7, 0, 10.3],
    [15.7, 0, 3],
    [1, 0, 22],
    [2, 0, 22],
    [10, 4, 22],
    [12, 4, 21],
    [12, 5, 19],
    [12, 0, 16],
  ];
  for (const [x, y, z] of route) {
    const from = client.position;
    const frames = Math.ceil(Math.hypot(x - from.x, z - from.z) / 0.18);
    await play(20 * frames, (seconds) => {
      const share = (seconds * 50) / frames;
      client.move({
        x: from.x + (x - from.x) * share,
        y: from.y + (y - from.y) * share,
        z: from.z + (z - from.z) * share,
      });
    });
  }
  await wait(700);
  expect([places, player.position]).toMatchObject([[], { x: 12, y: 0, z: 16 }]);
});

test("a wall that reaches the map's edge cannot be passed there, by a step or a course", async () => {
  const { walls } = (await joined()).game.mainZone;
  expect(walls.checkStep({ x: 15.5, y: 0, z: 0.3 }, { x: 17.5, y: 0, z: 0.3 }, 0.05)).toBeUndefined();
  expect(walls.reach({ x: 13, y: 0, z: 1 }, { x: 21, y: 0, z: -7 })).toBe(1 / 8);
});

test("blocked steps use up a client's budget, so that it cannot keep the server searching", async () => {
  const { game, playerAt, wait } = await world(undefined, { level });
  const client = await playerAt(12, 26);
  const [player] = game.localPlayers();
  player.teleport({ x: 15, y: 0, z: 5 });
  await wait(1100);
  for (let count = 0; count < 300; count++) client.send(move(18, 5));
  client.send(move(14, 5));
  await wait(100);
  expect(player.position.x).toBe(15);
  client.send(move(14, 5));
  await wait(100);
  expect(player.position.x).toBe(14);
});

test("a ray passes over a head, and meets a body at its own height", async () => {
  const { game, player, wait } = await joined();
  player.teleport({ x: 5, y: 0, z: 5 });
  const orc = game.mainZone.spawn(Orc, { x: 10, z: 5 });
  await wait(500);
  expect(player.raycastSeen({ x: 12, y: 20, z: 5 })).toBeUndefined();
  const { point, entity } = player.raycastSeen({ x: 12, z: 5 });
  expect([entity.id, point.x, point.y]).toEqual([orc.id, expect.closeTo(9.5), expect.closeTo(0.9)]);
});
