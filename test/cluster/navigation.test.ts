import { expect, test } from "bun:test";
import { FrameType } from "../../src/protocol/compact/frames";
import { cluster } from "../support/cluster";
import { Orc } from "../support/game";
import { DOORWAY, levelFiles, ROOMS, SPAWN } from "../support/levels";
import { apart } from "../support/network";

const levelOf = levelFiles();
const level = levelOf(ROOMS, SPAWN);
const long = levelOf(
  ROOMS.map((row) => row.padEnd(700, ".")),
  SPAWN,
);

test("a follower chases another node's player, waits while it is in another zone, and ends when it leaves", async () => {
  const { nodes, wait, settled, warnings } = await cluster(2, undefined, { level });
  const [a, b] = nodes;
  const { client, player } = await b.playerAt(20, 2);
  const wolf = a.game.mainZone.spawn(Orc, { x: 2, z: 2 });
  await wait(300);
  wolf.follow(wolf.nearby(30)[0], { speed: 10 });
  await wait(2500);
  expect(apart(wolf.position, player.position)).toBeWithin(1.4, 1.5);

  player.enter(await settled(b.game.createZone("cave", { level })), { x: 2, z: 2 });
  await wait(2000);
  expect(wolf.position.x).toBeGreaterThan(18);
  player.enter(b.game.mainZone, { x: 2, z: 10 });
  await wait(3500);
  expect(apart(wolf.position, player.position)).toBeWithin(1.4, 1.5);

  player.teleport({ x: 20, z: 2 });
  await wait(400);
  expect(wolf.destination).toBeDefined();
  client.close();
  await wait(700);
  expect([wolf.destination, wolf.position.x < 14, warnings()]).toEqual([undefined, true, []]);
});

test("a target that is known only by game.find is followed from far out of view, until its node dies", async () => {
  const { nodes, wait, settled } = await cluster(2, undefined, { level: long });
  const [a, b] = nodes;
  const deer = b.game.mainZone.spawn(Orc, { x: 600, z: 2 });
  const wolf = a.game.mainZone.spawn(Orc, { x: 2, z: 2 });
  wolf.follow(await settled(a.game.find(deer.id)), { speed: 50 });
  await wait(500);
  deer.teleport({ x: 300, z: 10 });
  let furthest = 0;
  wolf.every(50, () => {
    furthest = Math.max(furthest, wolf.position.x);
  });
  await wait(7000);
  expect([apart(wolf.position, deer.position) <= 1.5, furthest < 300]).toEqual([true, true]);

  deer.teleport({ x: 690, z: 10 });
  await wait(1000);
  b.kill();
  await wait(6000);
  expect([wolf.destination, wolf.position.x < 680]).toEqual([undefined, true]);
});

test("another node's door stops a walker", async () => {
  const { nodes, wait } = await cluster(2, undefined, { level });
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 2, z: 2 });
  orc.navigateTo({ x: 20, z: 2 }, 5);
  await wait(500);
  nodes[1].game.mainZone.spawn(Orc, { x: 10.5, z: 5.5 }).blocks = DOORWAY;
  await wait(4000);
  expect([orc.position.x < 10, orc.destination]).toEqual([true, undefined]);
});

test("each node spreads its own part of a pack", async () => {
  const { nodes, wait, settled } = await cluster(3, undefined, { level });
  const deer = nodes[0].game.mainZone.spawn(Orc, { x: 17, z: 6 });
  const pack = [];
  for (const { game } of nodes) {
    const target = await settled(game.find(deer.id));
    for (let count = 0; count < 4; count++) pack.push([game.mainZone.spawn(Orc, { x: 2, z: 2 }), target]);
  }
  for (const [wolf, target] of pack) wolf.follow(target, { speed: 10 });
  await wait(6000);
  for (let first = 0; first < 12; first += 4) {
    const places = pack.slice(first, first + 4).map(([wolf]) => wolf.position);
    expect(places.filter((place) => apart(place, deer.position) > 1.5)).toEqual([]);
    expect(places.filter((a) => places.some((b) => a !== b && apart(a, b) < 0.599))).toEqual([]);
  }
});

test("a client of another node is sent no stop at a walker's corners", async () => {
  const { nodes, wait, settled } = await cluster(2, undefined, { level });
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 8, z: 1 });
  const { path, joining } = nodes[1].dialCompact();
  const client = await settled(joining);
  await wait(1000);
  path.packets = [];
  for (const [index, x] of [13, 8, 13, 8].entries()) {
    orc.navigateTo({ x, z: 1 }, 3 + index / 3);
    await wait(5000);
  }
  expect(path.take("down", FrameType.view)).toHaveLength(4);
  expect(client.entities.get(orc.id).position).toMatchObject({ x: 8, z: 1 });
});
