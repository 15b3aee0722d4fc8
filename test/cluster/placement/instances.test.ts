import { expect, test } from "bun:test";
import { Orc } from "../../support/game";
import { levelFiles, ROOMS } from "../../support/levels";
import { transferring } from "../../support/transfers";

const levelOf = levelFiles();

/** Each arena has an orc, on the node that runs it. */
async function arenas(count: number, settings = {}) {
  const addArenas = (game) => game.onZoneSetup("arena", (zone) => zone.spawn(Orc, { x: 5, z: 5 }));
  const world = await transferring(count, addArenas, settings);
  let opened = 0;
  const open = (options = {}) => world.nodes[0].game.createZone(`arena ${opened++}`, { type: "arena", ...options });
  return { ...world, open, counts: () => world.nodes.map(({ game }) => game.localNpcs(Orc).length) };
}

test.each(["in turn", "at once"])(
  "instances that one machine opens %s spread over all, but for the first few",
  async (how) => {
    const { open, settled, counts, warnings } = await arenas(3);
    for (let n = 0; n < 4; n++) await settled(open());
    expect(counts()).toEqual([4, 0, 0]);
    if (how === "at once") await settled(Promise.all(Array.from({ length: 86 }, () => open())));
    else for (let n = 0; n < 86; n++) await settled(open());
    expect([counts().reduce((a, b) => a + b), warnings()]).toEqual([90, []]);
    for (const count of counts()) expect(count).toBeWithin(18, 45);
  },
);

test("nodes that open the same instances at once set each up once, and do not wait for each other", async () => {
  const { nodes, settled, counts, clock } = await arenas(3);
  const startMs = clock.now();
  const openAll = ({ game }) => Array.from({ length: 40 }, (_, n) => game.createZone(`arena ${n}`, { type: "arena" }));
  await settled(Promise.all(nodes.flatMap(openAll)));
  expect([counts().reduce((a, b) => a + b), clock.now() - startMs < 500]).toEqual([40, true]);
});

test("an instance that was meant for a machine that has just died is opened here", async () => {
  const { nodes, open, settled, counts, clock } = await arenas(2);
  const startMs = clock.now();
  nodes[1].kill();
  await settled(Promise.all(Array.from({ length: 20 }, () => open())));
  expect([counts(), clock.now() - startMs < 2500]).toEqual([[20, 0], true]);
});

test("with no publicUrl, an instance stays with the players who opened it", async () => {
  const { open, settled, counts } = await arenas(2, { hasUrls: false });
  for (let n = 0; n < 20; n++) await settled(open());
  expect(counts()).toEqual([20, 0]);
});

test("an instance is opened here if the other machine cannot read its level", async () => {
  const { open, settled, counts, addNode, wait } = await arenas(1);
  await addNode({}, { readLevel: () => Promise.reject(new Error("no such file")) });
  await wait(1000);
  const level = levelOf(ROOMS);
  for (let n = 0; n < 20; n++) await settled(open({ level }));
  expect(counts()).toEqual([20, 0]);
});

test("an instance that ends when empty waits for the node that asked for it", async () => {
  const { nodes, open, settled, wait, joinAt } = await arenas(2);
  const { player } = await joinAt(nodes[0]);
  void nodes[0].engine.parts.cluster.handOver();
  await wait(100);
  const arena = await settled(open({ destroyWhenEmptyMs: 0 }));
  await wait(100);
  player.enter(arena);
  await wait(3000);
  expect(player.zone.name).toBe("arena 0");
  player.enter(nodes[0].game.mainZone);
  await wait(3000);
  expect(nodes.map(({ game }) => game.zone("arena 0"))).toEqual([undefined, undefined]);
});
