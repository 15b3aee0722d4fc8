import { expect, test } from "bun:test";
import { defineRecords } from "ninegrid";
import { Chair } from "../storage/support";
import { failure, games, Orc } from "../support/game";
import { levelFiles } from "../support/levels";

const start = games();
const levelOf = levelFiles();
const centreOf = ({ area }) => ({ x: (area.minX + area.maxX) / 2, z: (area.minZ + area.maxZ) / 2 });

test("each object of a level is in one region, on borders, on the far edges and off the map", async () => {
  const places = [-3, 0, 4, 8, 15.5, 16, 20];
  const objects = places.flatMap((x) => places.map((z) => ({ name: `${x} ${z}`, x, z })));
  const level = levelOf(Array(16).fill(".".repeat(16)), objects);
  const regions = [];
  const { game } = await start((game) => game.onRegionSetup("field", (_, region) => regions.push(region)));
  const zone = await game.createZone("field", { level, map: { cellX: 2, cellZ: 2 } });
  expect(regions.map(({ index }) => index)).toEqual([...Array(16).keys()]);
  const names = (list) => list.map(({ name }) => name).sort();
  expect(names(regions.flatMap((region) => region.objects))).toEqual(names(objects));
  for (const object of zone.level.objects)
    expect(regions.filter((region) => region.contains(object.position))).toEqual(
      regions.filter((region) => region.objects.includes(object)),
    );
  expect(regions.every((region) => region.contains(centreOf(region)))).toBe(true);
  expect(() => regions[0].contains({ x: Number.NaN, z: 0 })).toThrow();
});

test("regions are set up after their zone, and before start-up ends or createZone resolves", async () => {
  const order = [];
  const note = (what) => order.at(-1) === what || order.push(what);
  const { game } = await start((game) => {
    for (const type of ["main", "cave"]) {
      game.onRegionSetup(type, () => Bun.sleep(0).then(() => note(`${type}'s regions`)));
      game.onZoneSetup(type, () => Bun.sleep(0).then(() => note(type)));
    }
    game.onWorldSetup(() => note("world"));
  });
  expect(order.splice(0)).toEqual(["main", "world", "main's regions"]);
  await game.createZone("cave:1", { type: "cave" });
  expect(order).toEqual(["cave", "cave's regions"]);
});

test("a hook that fails stops start-up, or its zone's creation", async () => {
  const failIn = (type) => (game) =>
    game.onRegionSetup(type, (zone, region) => {
      zone.spawn(Orc, centreOf(region));
      if (region.index === 3) throw new Error("no lair");
    });
  expect((await failure(start(failIn("main")))).message).toStartWith(
    'the game\'s onRegionSetup hook for "main" failed: no lair',
  );
  const { game } = await start(failIn("cave"));
  expect((await failure(game.createZone("cave"))).message).toBe('the zone "cave" could not be set up');
  expect([game.zone("cave"), game.localNpcs(Orc)]).toEqual([undefined, []]);
});

test("what a region started ends with its zone, wherever it is", async () => {
  let events = 0;
  const { game, clock, playerAt } = await start((game) =>
    game.onRegionSetup("cave", (_, region) => {
      game.every(100, () => events++);
      game.mainZone.spawn(Orc, centreOf(region));
      game.mainZone.trigger(region.area, { onEnter: () => events++ });
    }),
  );
  const cave = await game.createZone("cave");
  await clock.advance(150);
  const before = events;
  cave.destroy();
  await playerAt(100, 100);
  await clock.advance(500);
  expect([before > 0, events, game.localNpcs(Orc), game.mainZone.hasTriggers]).toEqual([true, before, [], false]);
});

test("a hook may not spawn a persistent entity, but its timers, its transactions and its new zones may", async () => {
  const Furnished = defineRecords("furnished", { initial: () => ({ isDone: false }) });
  const { game, clock } = await start((game) => {
    game.onSpawn(Chair, () => {});
    game.onZoneSetup("attic", (zone) => zone.spawn(Chair, { x: 100, z: 100 }));
    game.onRegionSetup("bad", (zone, region) => Bun.sleep(0).then(() => zone.spawn(Chair, centreOf(region))));
    game.onRegionSetup("good", async (zone, region) => {
      if (region.index > 0) return;
      await game.createZone("attic");
      await game.transact({ zone, flag: Furnished(`${zone.name} ${region.index}`) }, ({ zone, flag }) => {
        if (!flag.isDone) zone.spawn(Chair, centreOf(region));
        flag.isDone = true;
      });
      zone.after(100, () => zone.spawn(Chair, centreOf(region)));
    });
  });
  expect((await failure(game.createZone("bad"))).cause.message).toContain('onRegionSetup cannot spawn a "chair"');
  await game.createZone("good");
  await clock.advance(200);
  expect(game.localNpcs(Chair).map(({ zone }) => zone.name)).toEqual(["attic", "good", "good"]);
});
