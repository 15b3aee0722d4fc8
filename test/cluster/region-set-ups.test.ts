import { expect, test } from "bun:test";
import { cluster } from "../support/cluster";
import { failure, Orc } from "../support/game";
import { DOORWAY, levelFiles, ROOMS } from "../support/levels";

const REGIONS = 32;
const levelOf = levelFiles();
const centreOf = ({ area }) => ({ x: (area.minX + area.maxX) / 2, z: (area.minZ + area.maxZ) / 2 });

/** An orc in each region of the main zone and of each "field", named after its region. */
async function wilds(count: number, more = (_game, _index) => {}, options = {}) {
  const runs: number[] = [];
  const world = await cluster(
    count,
    (game, index) => {
      for (const type of ["main", "field"])
        game.onRegionSetup(type, (zone, region) => {
          runs.push(index);
          zone.spawn(Orc, centreOf(region), { state: { name: `${zone.name} ${region.index}` } });
        });
      more(game, index);
    },
    options,
  );
  const living = () => world.nodes.filter(({ isDead }) => !isDead);
  const orcsOf = ({ game }) => game.localNpcs(Orc).map(({ state }) => state.name);
  const orcs = () => living().flatMap(orcsOf);
  /** Waits, and fails if a region is ever set up twice. Returns the fewest orcs that there were. */
  async function watch(ms: number, stepMs = 20) {
    let fewest = orcs().length;
    for (let waited = 0; waited < ms; waited += stepMs) {
      await world.wait(stepMs);
      expect(new Set(orcs()).size).toBe(orcs().length);
      fewest = Math.min(fewest, orcs().length);
    }
    return fewest;
  }
  const misplaced = () =>
    living().flatMap(({ game, engine }) => {
      const { placement, node } = engine.parts.cluster;
      const nodeOf = ({ zone, state }) => placement.nodeOf(zone, Number(state.name.split(" ")[1]));
      return game.localNpcs(Orc).filter((orc) => nodeOf(orc) !== node);
    }).length;
  return { ...world, runs, living, orcs, orcsOf, watch, misplaced };
}

test("all regions are set up before any node has started, and then each moves once at most", async () => {
  const { nodes, orcs, orcsOf, watch, runs, misplaced, warnings } = await wilds(3);
  expect(orcs()).toHaveLength(REGIONS);
  await watch(3500);
  expect([orcs().length, misplaced(), warnings()]).toEqual([REGIONS, 0, []]);
  expect(Math.min(...nodes.map((node) => orcsOf(node).length))).toBeGreaterThanOrEqual(8);
  expect(runs.length).toBe(2 * REGIONS - orcsOf(nodes[runs[0]]).length);
});

test("nodes that start half a second apart move no region twice, and a move takes milliseconds", async () => {
  const { nodes, addNode, wait, watch, runs, orcs, orcsOf, misplaced } = await wilds(1);
  await addNode();
  await wait(200);
  await addNode();
  let goneMs = 0;
  for (let step = 0; step < 2000; step++) goneMs += (await watch(2, 2)) < REGIONS ? 2 : 0;
  expect([orcs().length, misplaced(), runs.length]).toEqual([REGIONS, 0, 2 * REGIONS - orcsOf(nodes[0]).length]);
  expect(goneMs).toBeWithin(1, 50);
});

test("settled regions cost no claim and no message", async () => {
  const cost = async (world) => {
    await world.wait(10_000);
    let [messages, claims] = [0, 0];
    for (const { link } of world.nodes) {
      link.alter = (payload) => ++messages && payload;
      // The link asks this before each use of a bucket.
      link.awayBuckets.includes = (name) => {
        claims += Number(name === "claims");
      };
    }
    await world.wait(10_000);
    return { messages, claims };
  };
  const world = { maxX: 5000, maxZ: 5000 };
  const lastRuns = new Map();
  const note = (game, node) => game.onRegionSetup("main", (_, { index }) => lastRuns.set(index, node));
  expect(await cost(await cluster(3, note, { world }))).toEqual(await cost(await cluster(3, undefined, { world })));
  expect([lastRuns.size, new Set(lastRuns.values()).size]).toEqual([512, 3]);
});

test.each(["dies", "stops", "is cut off"])("when a node %s, the others take its regions", async (fate) => {
  const { nodes, wait, watch, settled, orcs, misplaced } = await wilds(3);
  await wait(4000);
  if (fate === "dies") nodes[1].kill();
  if (fate === "is cut off") nodes[1].link.isCut = true;
  if (fate === "stops") await settled(nodes[1].engine.stop()).then(() => nodes[1].kill());
  await watch(fate === "stops" ? 600 : 5000);
  expect(orcs()).toHaveLength(REGIONS);
  nodes[1].link.isCut = nodes[1].isDead;
  await watch(20_000, 100);
  expect([orcs().length, misplaced()]).toEqual([REGIONS, 0]);
});

test("a node whose messages are lost, but which keeps its lease, keeps its regions", async () => {
  const { nodes, wait, watch, runs, orcs, misplaced } = await wilds(3);
  await wait(4000);
  runs.length = 0;
  nodes[1].link.loss = 1;
  expect(await watch(7000, 100)).toBe(REGIONS);
  nodes[1].link.loss = 0;
  await watch(15_000, 100);
  expect([orcs().length, misplaced()]).toEqual([REGIONS, 0]);
  expect(runs).toEqual([]);
});

test("a node that keeps crashing is soon given nothing, and gets its share once it stays", async () => {
  const { addNode, wait, runs, orcs, orcsOf, misplaced } = await wilds(2);
  const moves = [];
  for (let crash = 0; crash < 5; crash++) {
    runs.length = 0;
    const node = await addNode();
    await wait(10_000);
    node.kill();
    await wait(6000);
    moves.push(runs.length);
  }
  expect([moves[0] > 0, moves.slice(3), orcs().length]).toEqual([true, [0, 0], REGIONS]);
  const steady = await addNode();
  await wait(62_000);
  expect([orcsOf(steady).length > 0, misplaced()]).toEqual([true, 0]);
});

test("nodes that are replaced in turn get their regions at once, so none is left with them all", async () => {
  const { living, addNode, wait, settled, orcs, misplaced } = await wilds(3, (game) => game.allowTransfers());
  await wait(4000);
  for (const old of living()) {
    await settled(old.engine.stop());
    old.kill();
    await addNode();
    await wait(3500);
    expect([orcs().length, misplaced()]).toEqual([REGIONS, 0]);
  }
});

test("a region's timers, doors and triggers go with it", async () => {
  const ticks = new Set();
  const entered = [];
  const level = levelOf(ROOMS);
  const { nodes, addNode, wait } = await cluster(
    1,
    (game, index) =>
      game.onRegionSetup("main", (zone, region) => {
        game.every(100, () => ticks.add(`${region.index} on ${index}`));
        zone.trigger(region.area, { kind: Orc, onEnter: () => {} });
        if (region.contains({ x: 20, z: 9 })) {
          zone.trigger({ minX: 19, maxX: 21, minZ: 8, maxZ: 10 }, { onEnter: () => entered.push(index) });
          if (index === 0) zone.spawn(Orc, { x: 12, z: 5 }).blocks = DOORWAY;
        }
      }),
    { level, world: { cellX: 3, cellZ: 3 } },
  );
  const isOpen = () => nodes.map(({ game }) => game.mainZone.level.isWalkable({ x: 10.5, z: 5.5 }));
  await addNode();
  expect(isOpen()).toEqual([false, false]);
  await wait(4000);
  ticks.clear();
  await nodes[0].playerAt(20, 9);
  await wait(500);
  expect([ticks.size, entered, isOpen()]).toEqual([8, [1], [true, true]]);
  expect(nodes.map(({ game }) => game.mainZone.triggers.size)).toEqual([4, 5]);
});

test("a new zone's regions are set up where they belong, before createZone resolves, and end with it", async () => {
  const slowly = (game) =>
    game.onRegionSetup("field", async (zone, region) => {
      await new Promise((resolve) => game.after(300, resolve));
      zone.spawn(Orc, centreOf(region), { state: { name: `late ${region.index}` } });
    });
  const { nodes, wait, settled, runs, orcs, misplaced } = await wilds(3, slowly);
  await wait(4000);
  runs.length = 0;
  const counts = nodes.slice(1).map(({ game }) => game.createZone("field").then(() => orcs().length));
  expect([await settled(Promise.all(counts)), misplaced()]).toEqual([[3 * REGIONS, 3 * REGIONS], 0]);
  await wait(4000);
  nodes[0].game.zone("field").destroy();
  await wait(50);
  expect([runs.length, orcs().length]).toEqual([REGIONS, REGIONS]);
});

test("a failure stops start-up, fails createZone from any node, and after a move is tried again", async () => {
  const failing = (game) => game.onRegionSetup("main", (_, { index }) => index === 31 && game.nothing());
  expect((await failure(wilds(2, failing))).message).toStartWith('the game\'s onRegionSetup hook for "main" failed');

  let failures = 2;
  const { nodes, wait, settled, orcs, misplaced } = await wilds(1, (game, index) => {
    game.onRegionSetup("field", () => index === 1 && game.nothing());
    game.onRegionSetup("main", () => index === 1 && failures-- > 0 && game.nothing());
  }).then((world) => world.addNode().then(() => world));
  await wait(5000);
  expect([failures < 0, orcs().length, misplaced()]).toEqual([true, REGIONS, 0]);
  const error = await settled(failure(nodes[0].game.createZone("field")));
  await wait(50);
  expect(error.cause.message).toStartWith('the game\'s onRegionSetup hook for "field" failed');
  expect([nodes.map(({ game }) => game.zone("field")), orcs().length]).toEqual([[undefined, undefined], REGIONS]);
});

test("the zone's owner runs the regions of a node that cannot, since it lacks the level", async () => {
  const { nodes, addNode, wait, settled, orcsOf, orcs } = await wilds(1);
  await addNode({}, { readLevel: () => Promise.reject(new Error("no such file")) });
  await addNode();
  await wait(4000);
  const inField = (node) => orcsOf(node).filter((name) => name.startsWith("field")).length;
  await settled(nodes[0].game.createZone("field", { level: levelOf(ROOMS), map: { cellX: 1, cellZ: 1 } }));
  expect([orcs().length, inField(nodes[1]), inField(nodes[2]) > 0]).toEqual([2 * REGIONS, 0, true]);
  nodes[2].kill();
  await wait(13_000);
  expect([orcs().length, inField(nodes[0])]).toEqual([2 * REGIONS, REGIONS]);
});

test.each([1, 2, 3, 4])("no region runs twice through joins, stops, deaths, cuts and losses: seed %d", async (seed) => {
  const world = await wilds(3, (game) => game.allowTransfers(), { seed });
  const { living, addNode, settled, watch, wait, random, orcs, misplaced } = world;
  await settled(living()[0].game.createZone("field"));
  for (let step = 0; step < 25; step++) {
    const node = living()[Math.floor(random() * living().length)];
    const choice = random();
    for (const { link } of living()) Object.assign(link, { isCut: false, loss: 0, awayBuckets: [] });
    if (living().length < 3 || choice < 0.2) await addNode();
    else if (choice < 0.35) node.kill();
    else if (choice < 0.5) await settled(node.engine.stop()).then(() => node.kill());
    else if (choice < 0.65) node.link.isCut = true;
    else if (choice < 0.75) node.link.awayBuckets = ["claims"];
    else Object.assign(node.link, { loss: 0.4, delayMs: 1 + random() * 30 });
    await watch(random() * 8000, 50);
  }
  for (const { link } of living()) Object.assign(link, { isCut: false, loss: 0, awayBuckets: [] });
  await watch(10_000, 100);
  expect(orcs()).toHaveLength(2 * REGIONS);
  await wait(62_000);
  expect([orcs().length, misplaced()]).toEqual([2 * REGIONS, 0]);
});
