// Nodes whose games differ, as they do during an update.

import { expect, test } from "bun:test";
import { Orc } from "../../support/game";
import { transferring } from "../../support/transfers";

const addFields = (game) =>
  game.onRegionSetup("field", (zone, { area }) => zone.spawn(Orc, { x: area.minX, z: area.minZ }));

test("a zone that only the new game cuts into regions passes no player to and fro", async () => {
  const { nodes, joinAt, settled, wait, events, ownersOf } = await transferring(2, (game, index) =>
    index === 0 ? game.onZoneSetup("field", () => {}) : addFields(game),
  );
  const [old, updated] = nodes;
  await settled(updated.game.createZone("field"));
  const visitors = [await joinAt(old), await joinAt(old)];
  for (const [index, { player }] of visitors.entries()) {
    player.enter(old.game.zone("field"), { x: 90 + 310 * index, z: 100 });
    player.isPinned = false;
  }
  await wait(10_000);
  expect([visitors.flatMap(({ client }) => ownersOf(client)), events.length]).toEqual([[1, 1], 4]);
});

test("the nodes that have a region's hook run all its regions, with no wait for those that lack it", async () => {
  const { nodes, settled, clock } = await transferring(3, (game, index) => index === 0 || addFields(game));
  const startMs = clock.now();
  await settled(nodes[1].game.createZone("field"));
  const [none, some, rest] = nodes.map(({ game }) => game.localNpcs(Orc).length);
  expect([none, some + rest, Math.min(some, rest) > 0, clock.now() - startMs < 1500]).toEqual([0, 32, true, true]);
});

test("a stopping node's instances and their players go to a machine that knows their type", async () => {
  const { nodes, joinAt, settled, wait, events, ownersOf } = await transferring(4, (game, index) => {
    if (index < 2) game.onZoneSetup("cave", (zone) => zone.spawn(Orc, { x: 100, z: 100 }));
  });
  const [stopping, able] = nodes;
  const visitors = [];
  for (let n = 0; n < 4; n++) visitors.push(await joinAt(stopping));
  for (const [n, { player }] of visitors.entries()) {
    player.enter(await settled(stopping.game.createZone(`cave ${n}`, { type: "cave" })));
    player.isPinned = false;
  }
  await settled(stopping.engine.stop());
  await wait(3000);
  expect([able.game.localNpcs(Orc).length, visitors.flatMap(({ client }) => ownersOf(client))]).toEqual([
    4,
    [1, 1, 1, 1],
  ]);
  expect(events).toHaveLength(8);
});
