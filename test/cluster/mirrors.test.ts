// Where a mirror is, while it follows a course by itself.

import { expect, test } from "bun:test";
import { Refusal } from "ninegrid";
import { HitSchema } from "../fixtures/gen/spells_pb";
import { move } from "../support/classic";
import { cluster } from "../support/cluster";
import { Orc } from "../support/game";
import { apart } from "../support/network";

test("a mirror that appears in the middle of a course is not put back to its start", async () => {
  const { nodes, wait } = await cluster(2);
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 150, z: 150 });
  orc.walkTo({ x: 300, z: 150 }, 20);
  await wait(450);
  const watcher = nodes[1].game.mainZone.spawn(Orc, { x: 160, z: 150 });
  await wait(10);
  expect(apart(watcher.nearby(50)[0].position, orc.position)).toBeLessThan(1);
});

test("a walk toward a player at the greatest height stops nothing else between the nodes", async () => {
  let told = 0;
  const { nodes, wait, warnings } = await cluster(2, (game) => game.onTold(HitSchema, () => told++));
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 178, z: 150 });
  const { client } = await nodes[1].playerAt(180, 150);
  client.send(move(180, 150, 3e38));
  await wait(50);
  const [prey] = orc.nearby(10);
  orc.walkTo(prey.position, 5);
  for (let count = 0; count < 100; count++) {
    prey.tell(HitSchema, {});
    await wait(10);
  }
  expect([told, warnings(), client.view.get(orc.id).x]).toEqual([100, [], 180]);
});

test("a message that follows a lost batch does not reveal where its sender hid", async () => {
  const { nodes, wait } = await cluster(2);
  const [spy, { client }] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  spy.player.visibility = "none";
  await wait(50);
  nodes[0].link.isCut = true;
  spy.player.teleport({ x: 260, z: 150 });
  spy.player.visibility = "all";
  await wait(10);
  nodes[0].link.isCut = false;
  for (const { link } of nodes) link.delayMs = 40;
  client.take();
  spy.player.act(7);
  await wait(500);
  expect(client.take()).toEqual([]);
});

test("a mirror goes only where the move rules let its player go", async () => {
  const { nodes, wait, settled } = await cluster(2, (game) => {
    game.onJoin((player) => player.teleport({ x: 150, z: 150 }));
    game.onMove((_, { x }) => {
      if (x > 177) throw new Refusal("Keep out.");
    });
  });
  const guard = nodes[1].game.mainZone.spawn(Orc, { x: 190, z: 150 });
  const runner = await settled(nodes[0].dialCompact().joining);
  await wait(500);
  const [player, mirror] = [nodes[0].playerOf(runner), guard.nearby(100)[0]];
  const [allowed, mirrored] = [new Set(), new Set()];
  for (let ms = 0; ms < 2000; ms += 5) {
    runner.move({ x: 150 + ms * 0.04, z: 150 });
    await wait(5);
    allowed.add(player.position.x);
    mirrored.add(mirror.position.x);
  }
  expect(Math.max(...mirrored)).toBeWithin(170, 177);
  expect(mirrored).toEqual(allowed);
});

test("a mirror that appears while the move rules hold its player up stays with it", async () => {
  const { promise: verdict } = Promise.withResolvers<void>();
  const { nodes, wait, settled } = await cluster(2, (game) => {
    game.onJoin((player) => player.teleport({ x: 150, z: 150 }));
    game.onMove((_, { x }) => (x > 160 ? verdict : undefined));
  });
  const runner = await settled(nodes[0].dialCompact().joining);
  for (let ms = 0; ms < 600; ms += 20) {
    runner.move({ x: 150 + ms * 0.02, z: 150 });
    await wait(20);
  }
  const guard = nodes[1].game.mainZone.spawn(Orc, { x: 190, z: 150 });
  await wait(300);
  expect(guard.nearby(100)[0].position).toEqual(nodes[0].playerOf(runner).position);
});

test.each([1200, 1600, 2000])("a walker that comes into range %d ms into its walk is drawn where it is", async (ms) => {
  const { nodes, wait, settled } = await cluster(2);
  const client = await settled(nodes[1].dialCompact({ udp: false }).joining);
  client.move({ x: 400, z: 380 });
  await wait(8000);
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 100, z: 100 });
  orc.walkTo({ x: 140, z: 100 }, 9);
  await wait(ms);
  client.move({ x: 110, z: 100 });
  while (!client.entities.has(orc.id)) await wait(20);
  for (let frame = 0; frame < 50; frame++) {
    expect(Math.abs(client.entities.get(orc.id).position.x - orc.position.x)).toBeLessThan(0.5);
    await wait(20);
  }
});
