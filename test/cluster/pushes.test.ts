import { expect, test } from "bun:test";
import { cluster } from "../support/cluster";
import { Orc } from "../support/game";

test.each([200, 3000])("another node follows a push of %d ms steadily to its end", async (ms) => {
  const { nodes, wait } = await cluster(2);
  const [a, b] = nodes;
  const [{ player }, { player: watcher }] = [await a.playerAt(200, 150), await b.playerAt(200, 150)];
  const orc = a.game.mainZone.spawn(Orc, { x: 200, z: 150 });
  await wait(500);
  const mirrors = watcher.nearby(5);
  for (const entity of [player, orc]) entity.push({ x: 8, z: 0 }, ms);
  for (let elapsedMs = 20; elapsedMs < ms + 300; elapsedMs += 20) {
    await wait(20);
    const xAt = (atMs) => 200 + 8 * Math.min(1, atMs / ms);
    for (const { position } of mirrors)
      expect(position.x).toBeWithin(xAt(elapsedMs - 100) - 0.01, xAt(elapsedMs) + 0.01);
  }
  expect(mirrors.map(({ position }) => position.x)).toEqual([208, 208]);
});
