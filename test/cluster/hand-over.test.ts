import { expect, test } from "bun:test";
import { Chair, names, place, take } from "../storage/support";
import { cluster } from "../support/cluster";
import { failure, Orc } from "../support/game";
import { levelFiles, ROOMS } from "../support/levels";
import { Path } from "../support/network";
import { transferring } from "../support/transfers";

const at = { x: 170, z: 150 };
const levelOf = levelFiles();

/** Each inn has an orc, and one chair, which its set-up spawns if none was loaded. The main zone has an orc in each region. */
async function town(count: number, more = (game, _index) => game.allowTransfers(), options = {}) {
  const runs: string[] = [];
  const world = await cluster(
    count,
    (game, index) => {
      more(game, index);
      game.onSpawn(Chair, () => {});
      game.onRegionSetup("main", (zone, { area }) => zone.spawn(Orc, { x: area.minX, z: area.minZ }));
      game.onZoneSetup("inn", (zone) => {
        runs.push(`${zone.name} on ${index}`);
        zone.spawn(Orc, at);
        if (!names(game).includes(zone.name)) zone.spawn(Chair, at, { state: { name: zone.name } });
      });
    },
    options,
  );
  await world.wait(4000);
  const living = () => world.nodes.filter(({ isDead }) => !isDead);
  const openInns = (node, inns: number, more = {}) =>
    world.settled(
      Promise.all(Array.from({ length: inns }, (_, n) => node.game.createZone(`inn ${n}`, { type: "inn", ...more }))),
    );
  return {
    ...world,
    runs,
    living,
    openInns,
    orcs: () => living().map(({ game }) => game.localNpcs(Orc).length),
    chairs: () =>
      living()
        .flatMap(({ game }) => names(game))
        .sort(),
  };
}

const sum = (counts: number[]) => counts.reduce((a, b) => a + b);

test("a node hands its zones to their heirs at once, and keeps its players and its lease", async () => {
  const { nodes, openInns, wait, runs, orcs, chairs, warnings } = await town(3);
  const [old, ...others] = nodes;
  const inns = await openInns(old, 20);
  const { client } = await old.playerAt(100, 100, "ada");
  const before = chairs();
  runs.length = 0;
  void old.engine.handOver();
  for (let ms = 0; ms < 50; ms++) {
    await wait(1);
    expect([sum(orcs()) <= 52, new Set(chairs()).size === chairs().length]).toEqual([true, true]);
    expect(old.engine.parts.cluster.isInTouch).toBe(true);
  }
  expect([orcs()[0], sum(orcs()), chairs(), names(old.game)]).toEqual([0, 52, before, []]);
  const heirOf = (zone) => old.engine.parts.cluster.placement.heirOf(zone);
  const indexOf = (zone) => nodes.findIndex(({ engine }) => engine.parts.cluster.node === heirOf(zone));
  expect(runs.sort()).toEqual(inns.map((inn) => `${inn.name} on ${indexOf(inn)}`).sort());
  expect(new Set(inns.map(indexOf)).size).toBe(2);
  await wait(10_000);
  expect([runs.length, inns.every(({ exists }) => exists), client.state, warnings()]).toEqual([20, true, "open", []]);
  expect(others.map(({ game }) => game.zone("inn 0")?.exists)).toEqual([true, true]);
});

test("its persistent entities in others' zones go too, with their last changes, and so do those spawned later", async () => {
  const { nodes, openInns, wait, settled, chairs } = await town(2);
  const [old, other] = nodes;
  await openInns(other, 1);
  await wait(50);
  const spawn = (name) => old.game.zone("inn 0").spawn(Chair, at, { state: { name } });
  const first = spawn("unchanged");
  await wait(50);
  first.setState({ name: "first" });
  await settled(old.engine.handOver());
  spawn("second");
  await wait(20);
  expect([names(old.game), names(other.game)]).toEqual([["second"], ["first", "inn 0"]]);
  await wait(35_000);
  expect(chairs()).toEqual(["first", "inn 0", "second"]);
  await settled(old.engine.stop());
  await wait(20);
  expect(names(other.game)).toEqual(["first", "inn 0", "second"]);
});

test("a store that is slower than the lease loses no change", async () => {
  const { nodes, openInns, wait, flaky, clock, chairs, warnings } = await town(2);
  const [old, other] = nodes;
  await openInns(old, 1);
  await wait(50);
  const [chair] = old.game.localNpcs(Chair);
  flaky.beforeWrite = () => new Promise<void>((resolve) => clock.after(6000, resolve));
  const extra = chair.zone.spawn(Chair, at, { state: { name: "early" } });
  void old.engine.handOver();
  await wait(3000);
  extra.setState({ name: "late" });
  await wait(15_000);
  expect([names(other.game), chairs().length]).toEqual([["inn 0", "late"], 2]);
  expect(warnings()).toEqual([]);
});

test("an instance with a player in it outlives its owner, and still expires", async () => {
  const { nodes, openInns, wait, settled } = await town(3);
  const [old, host] = nodes;
  await openInns(old, 1, { destroyWhenEmptyMs: 500 });
  const { player } = await host.playerAt(100, 100);
  player.enter(host.game.zone("inn 0"));
  await settled(old.engine.stop());
  await wait(5000);
  expect(player.zone.name).toBe("inn 0");
  player.enter(host.game.mainZone);
  await wait(2000);
  expect(nodes.slice(1).map(({ game }) => game.zone("inn 0"))).toEqual([undefined, undefined]);
});

test("a zone that a stopping node creates is set up once, elsewhere, and its failure comes back", async () => {
  const { nodes, settled, wait, runs } = await town(2, (game) => {
    game.allowTransfers();
    game.onZoneSetup("ruin", () => game.nothing());
    game.onZoneSetup("inn", () => new Promise((resolve) => game.after(3000, resolve)));
  });
  const { game, engine } = nodes[0];
  await settled(engine.handOver());
  const inn = await settled(game.createZone("inn", { level: levelOf(ROOMS) }));
  await wait(3000);
  expect([inn.map.maxX, inn.exists, runs]).toEqual([24, true, ["inn on 1"]]);
  expect((await settled(failure(game.createZone("ruin")))).message).toBe('the zone "ruin" could not be set up');
});

test("a zone that is being created as the stop begins is finished, and then handed over", async () => {
  const { nodes, settled, wait, runs, chairs } = await town(2, (game) => {
    game.allowTransfers();
    game.onZoneSetup("inn", () => new Promise((resolve) => game.after(300, resolve)));
  });
  const creating = nodes[0].game.createZone("inn");
  await wait(100);
  await settled(nodes[0].engine.handOver());
  await wait(500);
  expect([(await creating).exists, runs, chairs()]).toEqual([true, ["inn on 0", "inn on 1"], ["inn"]]);
});

test("the last node keeps its zones without waiting, and hands them to one that starts during its drain", async () => {
  const { nodes, openInns, addNode, wait, orcs, chairs } = await town(1);
  await openInns(nodes[0], 2);
  await nodes[0].engine.handOver();
  await wait(5000);
  expect(orcs()).toEqual([34]);
  await addNode();
  await wait(1500);
  expect([orcs(), chairs()]).toEqual([
    [0, 34],
    ["inn 0", "inn 1"],
  ]);
});

test.each([0, 1, 3, 5, 8])(
  "nodes that all drain, %d ms apart, keep the world running, and stop at once",
  async (ms) => {
    const { nodes, openInns, wait, settled, clock, orcs, chairs } = await town(3);
    await openInns(nodes[0], 4);
    for (const { engine } of nodes) {
      void engine.handOver();
      await wait(ms);
    }
    await wait(1200);
    expect([sum(orcs()), chairs().length]).toEqual([36, 4]);
    const startMs = clock.now();
    await settled(Promise.all(nodes.map(({ engine }) => engine.stop())));
    expect(clock.now() - startMs).toBeLessThan(50);
  },
);

test.each([0, 1, 2, 3, 4, 5, 6, 7, 8])(
  "two nodes that stop %d ms apart set nothing up after onShutdown",
  async (ms) => {
    const late = [];
    const { nodes, openInns, wait, settled, warnings } = await town(2, (game) => {
      let hasShutDown = false;
      game.allowTransfers();
      game.onShutdown(() => {
        hasShutDown = true;
        return new Promise((resolve) => game.after(50, resolve));
      });
      game.onZoneSetup("inn", ({ name }) => hasShutDown && late.push(name));
      game.onRegionSetup("main", (_, { index }) => hasShutDown && late.push(index));
    });
    await openInns(nodes[0], 4);
    const first = nodes[0].engine.stop();
    await wait(ms);
    await settled(Promise.all([first, nodes[1].engine.stop()]));
    expect([late, warnings()]).toEqual([[], []]);
  },
);

test("an heir that dies just then delays a zone only until its death is known", async () => {
  const { nodes, openInns, wait, orcs, chairs } = await town(3);
  await openInns(nodes[0], 10);
  nodes[1].kill();
  void nodes[0].engine.handOver();
  await wait(6000);
  expect([orcs(), chairs().length]).toEqual([[0, 42], 10]);
});

test("a game without transfers keeps its zones until the end", async () => {
  const { nodes, openInns, wait, settled, orcs } = await town(2, () => {});
  await openInns(nodes[0], 1);
  const before = orcs();
  await nodes[0].engine.handOver();
  await wait(5000);
  expect(orcs()).toEqual(before);
  await settled(nodes[0].engine.stop());
  await wait(1000);
  expect([orcs()[1], names(nodes[1].game)]).toEqual([33, ["inn 0"]]);
});

test("a hand-over ends though the clock stands still", async () => {
  const { nodes, openInns, orcs } = await town(2, undefined, { shutdownTimeoutMs: 50 });
  await openInns(nodes[0], 1);
  await nodes[0].engine.handOver();
  expect(sum(orcs())).toBe(33);
});

test.each([1, 2, 3])("chairs are conserved while every node is replaced, twice: seed %d", async (seed) => {
  const { living, addNode, openInns, wait, settled, random, flaky, clock, chairs } = await town(3, undefined, { seed });
  await openInns(living()[0], 3);
  const pick = (items) => items[Math.floor(random() * items.length)];
  flaky.beforeWrite = () => new Promise<void>((resolve) => clock.after(random() * 10, resolve));
  let done = 0;
  async function act({ game }) {
    const hero = game.character("ada");
    const all = living().flatMap((node) => node.game.localNpcs(Chair));
    const id = pick(all.filter(({ state }) => !state.name.startsWith("inn")))?.id;
    if (id && random() < 0.5) await take(game, hero, await game.find(id));
    else await place(game, hero, game.zone(`inn ${pick([0, 1, 2])}`), `chair ${random()}`);
    done++;
  }
  async function play(steps: number, nodes) {
    for (let step = 0; step < steps; step++) {
      void failure(act(pick(nodes)));
      await wait(random() * 15);
      expect(new Set(chairs()).size).toBe(chairs().length);
    }
  }
  for (let round = 0; round < 6; round++) {
    const [old] = living();
    await play(5, living());
    void old.engine.handOver();
    await play(20, living());
    void old.engine.stop().then(() => old.kill());
    while (!old.isDead) await play(1, living().slice(1));
    await addNode();
  }
  await wait(2000);
  const { game } = living()[0];
  const gold = await settled(game.transact({ hero: game.character("ada") }, ({ hero }) => hero.gold));
  expect([chairs().length + gold, done > 100]).toEqual([103, true]);
});

test("an instance's players move once, to its new owner, and an instance that ends when empty goes on", async () => {
  const owners = new Map();
  const { nodes, joinAt, ownersOf, settled, wait, events, warnings } = await transferring(3, (game, index) =>
    game.onZoneSetup("inn", ({ name }) => owners.set(name, index)),
  );
  const [old] = nodes;
  const guests = [];
  for (let n = 0; n < 8; n++) guests.push(await joinAt(old));
  for (const [n, { player }] of guests.entries()) {
    const entering = old.game.createZone(`inn ${n}`, { type: "inn", destroyWhenEmptyMs: 0 });
    await settled(entering.then((inn) => player.enter(inn)));
    player.isPinned = false;
  }
  await wait(1000);
  for (const { heard } of guests) heard.length = 0;
  await settled(old.engine.stop());
  old.kill();
  await wait(5000);
  const places = guests.map(({ client }) =>
    ownersOf(client).map((index) => [index, nodes[index].playerOf(client).zone.name]),
  );
  expect(places).toEqual(guests.map((_, n) => [[owners.get(`inn ${n}`), `inn ${n}`]]));
  expect(events.map((event) => event.split(" ")[0]).sort()).toEqual([...Array(8).fill("in"), ...Array(8).fill("out")]);
  expect([guests.flatMap(({ heard }) => heard), warnings()]).toEqual([[], []]);
});

test("players who come during a drain move too, and a pinned one leaves with the node, after onShutdown", async () => {
  const order = [];
  const { nodes, joinAt, ownersOf, settled, wait } = await transferring(2, (game) => {
    game.onShutdown(() => order.push(`shutdown with ${game.localPlayers().length}`));
    game.onLeave((_, { reason }) => order.push(reason));
  });
  const [old, other] = nodes;
  const [early, pinned] = [await joinAt(old), await joinAt(old)];
  early.player.isPinned = false;
  await settled(old.engine.handOver());
  expect(ownersOf(early.client)).toEqual([1]);
  const late = await joinAt(old, { at: { x: 10, z: 10 } });
  late.player.isPinned = false;
  await settled(old.engine.stop());
  await wait(100);
  expect([early, late].map(({ client }) => [client.status, other.playerOf(client)?.exists])).toEqual([
    ["connected", true],
    ["connected", true],
  ]);
  expect([order, other.playerOf(pinned.client)]).toEqual([["shutdown with 1", "shutdown"], undefined]);
});

test("nodes with players that all stop at once do not wait for each other", async () => {
  const { nodes, joinAt, settled, clock } = await transferring(3);
  for (const node of nodes) (await joinAt(node)).player.isPinned = false;
  const startMs = clock.now();
  await settled(Promise.all(nodes.map(({ engine }) => engine.stop())));
  expect(clock.now() - startMs).toBeLessThan(300);
});

test.each(["refuses", "swallows"])(
  "a stopping node's players go to another machine if the nearest %s them",
  async (how) => {
    const { nodes, joinAt, homeOf, ownersOf, settled, wait, clock, random } = await transferring(3);
    const [old, unreachable] = nodes;
    const { client, path, player } = await joinAt(old, { at: homeOf(unreachable) });
    const { resolve } = path;
    const stalled = Object.assign(new Path(unreachable.engine, clock, random), {
      stalledUntilMs: clock.now() + 60_000,
    });
    const deadEnd = how === "swallows" ? stalled : undefined;
    path.resolve = (url) => (url === "ws://node1.test" ? deadEnd : resolve(url));
    player.isPinned = false;
    await settled(old.engine.stop());
    await wait(100);
    expect([client.status, ownersOf(client)]).toEqual(["connected", [2]]);
  },
);

/** Stops the first of three nodes after a mishap, and tells what became of its player's client. */
async function stopAfter(mishap) {
  const world = await transferring(3);
  const { client, player } = await world.joinAt(world.nodes[0]);
  player.isPinned = false;
  await mishap(world);
  await world.settled(world.nodes[0].engine.stop());
  await world.wait(100);
  return client.status;
}

test.each([1, 2])("a node that stops just as node %d dies still moves its players", async (index) => {
  expect(await stopAfter(({ nodes }) => nodes[index].kill())).toBe("connected");
});

test.each([0, 1])("a node that stops just after node %d was cut off still moves its players", async (index) => {
  const outage = async ({ nodes, wait }) => {
    nodes[index].link.isCut = true;
    await wait(6000);
    nodes[index].link.isCut = false;
    await wait(1200);
  };
  expect(await stopAfter(outage)).toBe("connected");
});
