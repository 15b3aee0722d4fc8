// Where a mirror is, while it follows a course by itself.

import { expect, test } from "bun:test";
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
