import { expect, test } from "bun:test";
import { defineKind } from "ninegrid";
import { cluster } from "../support/cluster";
import { Orc } from "../support/game";

const Bolt = defineKind("bolt");

test.each([1, 30, 5000])("at %d units a second, a bolt hits another node's player once", async (speed) => {
  const { nodes, wait } = await cluster(3);
  const { player: shooter } = await nodes[0].playerAt(190, 150);
  const [near, far] = [await nodes[1].playerAt(193, 150), await nodes[2].playerAt(193.2, 150)];
  const hits = [];
  shooter.shoot(Bolt, { toward: far.player.position, speed, range: 40, onHit: (_, { id }) => hits.push(id) });
  await wait(4000);
  expect(hits).toEqual([near.player.id]);
  expect([shooter, near.player, far.player].map((each) => each.nearby(50).length)).toEqual([2, 2, 2]);
});

test.each([0, 900])("a fast bolt hits one whom its node had not heard of, after a stall of %d ms", async (stallMs) => {
  const { nodes, wait, clock } = await cluster(2, undefined, { world: { maxX: 3000 } });
  const [home, away] = nodes;
  const target = away.game.mainZone.spawn(Orc, { x: 700, z: 150 });
  const shooter = home.game.mainZone.spawn(Orc, { x: 100, z: 150 });
  await wait(500);
  home.link.delayMs = away.link.delayMs = 10;
  const hits = [];
  const stalledUntilMs = clock.now() + stallMs;
  const after = home.clock.after.bind(home.clock);
  home.clock.after = (ms, task) => after(Math.max(ms, stalledUntilMs - clock.now()), task);
  shooter.shoot(Bolt, { toward: target.position, speed: 5000, range: 2000, onHit: (_, { id }) => hits.push(id) });
  await wait(3000);
  expect(hits).toEqual([target.id]);
});

test("a bolt and what its onHit spawns end with the set-up that shot it", async () => {
  const made = [];
  const { nodes, wait } = await cluster(1, (game) =>
    game.onWorldSetup(() => {
      if (made.length > 0) return;
      const [shooter, target] = [190, 193].map((x) => game.mainZone.spawn(Orc, { x, z: 150 }));
      const onHit = (bolt) => made.push(game.mainZone.spawn(Orc, bolt.position));
      shooter.shoot(Bolt, { toward: target.position, speed: 30, range: 40, onHit });
      made.push(shooter.shoot(Bolt, { toward: { x: 0, z: 150 }, speed: 1, range: 40 }));
    }),
  );
  await wait(500);
  expect(made.map(({ exists }) => exists)).toEqual([true, true]);
  nodes[0].link.isCut = true;
  await wait(6000);
  expect(made.map(({ exists }) => exists)).toEqual([false, false]);
});

test("classic clients on any node see a bolt step to where it hit, and leave", async () => {
  const { nodes, wait } = await cluster(2);
  const [home, away] = [await nodes[0].playerAt(190, 150), await nodes[1].playerAt(200.5, 150)];
  const { id } = home.player.shoot(Bolt, { toward: away.player.position, speed: 30, range: 40 });
  const seen = [new Set(), new Set()];
  for (let ms = 0; ms < 1000; ms += 10) {
    await wait(10);
    for (const [index, { client }] of [home, away].entries()) seen[index].add(client.view.get(id)?.x);
  }
  for (const places of seen) {
    const xs = [...places].slice(0, -1);
    expect([xs.length > 6, Math.max(...xs), ...[...places].slice(-2)]).toEqual([true, 200, 200, undefined]);
  }
});
