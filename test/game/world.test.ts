import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { defineKind } from "ninegrid";
import { CastSchema, HitSchema, StatsSchema } from "../fixtures/gen/spells_pb";
import { failure, games, Hero, Orc, texts } from "../support/game";

const start = games();

describe("server entities", () => {
  test("are seen and heard as players are", async () => {
    const { playerAt, game, clock } = await start();
    const client = await playerAt(100, 100);
    const orc = game.mainZone.spawn(Orc, { x: 101, z: 102, y: 3 });
    orc.say("grr");
    orc.act(4);
    await clock.advance();
    expect([...client.view]).toEqual([[orc.id, { x: 101, y: 3, z: 102, facing: 0 }]]);
    expect([client.chat, client.actions]).toEqual([[{ from: orc.id, text: "grr" }], [{ from: orc.id, action: 4 }]]);
    orc.moveTo({ x: -5, z: 103 });
    await clock.advance();
    expect(client.view.get(orc.id)).toEqual({ x: 85, y: 3, z: 103, facing: 0 });
    expect(game.localNpcs(Orc)).toEqual([orc]);
    orc.despawn();
    orc.despawn();
    await clock.advance();
    expect([client.view.size, game.localNpcs(Orc), orc.exists]).toEqual([0, [], false]);
  });

  test("are bounded, spawn only once the game runs, and a failed spawn leaves nothing", async () => {
    expect(await failure(start((game) => game.mainZone.spawn(Orc, { x: 0, z: 0 })))).toMatchObject({
      message: expect.stringContaining("onWorldSetup"),
    });
    const { game } = await start(undefined, { maxNpcs: 1 });
    const spot = { x: 100, z: 100 };
    expect(() => game.mainZone.spawn(Orc, { x: Number.NaN, z: 0 })).toThrow("finite");
    expect(() => game.mainZone.spawn(Orc, spot, { visibility: "some" })).toThrow("visibility must be");
    expect(() => game.mainZone.spawn(defineKind("orc"), spot)).toThrow('two kinds are named "orc"');
    game.mainZone.spawn(Orc, spot);
    expect(() => game.mainZone.spawn(Orc, spot)).toThrow("maxNpcs");
  });
});

test.each([
  { x: Number.NaN, z: 1 },
  { x: 1, z: Number.POSITIVE_INFINITY },
  { x: 1, z: 1, y: 1e39 },
  { x: 1, z: 1, facing: Number.NaN },
  { x: 1 },
  { x: "1", z: 1 },
])("the position %o throws at the call, and changes nothing", async (point) => {
  const { game, playerAt } = await start();
  const { player } = await playerAt(100, 100);
  const orc = game.mainZone.spawn(Orc, { x: 100, z: 100 });
  const cave = await game.createZone("cave");
  for (const call of [
    () => player.moveTo(point),
    () => player.teleport(point),
    () => orc.enter(cave, point),
    () => orc.walkTo(point, 1),
  ]) {
    expect(call).toThrow("a position must be finite numbers");
  }
  expect([player.position, orc.position, orc.zone.name]).toEqual([
    player.position,
    { x: 100, y: 0, z: 100, facing: 0 },
    "main",
  ]);
});

describe("nearby", () => {
  test("is the brute-force answer by ground distance, past the nine cells too", async () => {
    const { game } = await start();
    const spot = fc.record({
      x: fc.integer({ min: 85, max: 410 }),
      z: fc.integer({ min: 75, max: 400 }),
      y: fc.nat(999),
    });
    const property = fc.property(
      spot,
      fc.array(spot, { maxLength: 150, size: "max" }),
      fc.nat(100),
      (centre, spots, radius) => {
        const self = game.mainZone.spawn(Orc, centre);
        const others = spots.map((at) => game.mainZone.spawn(Orc, at, { visibility: at.y % 2 ? "all" : "none" }));
        const due = others.filter(({ position: { x, z } }) => (x - centre.x) ** 2 + (z - centre.z) ** 2 <= radius ** 2);
        expect(
          self
            .nearby(radius)
            .map(({ id }) => id)
            .sort(),
        ).toEqual(due.map(({ id }) => id).sort());
        for (const orc of [self, ...others]) orc.despawn();
      },
    );
    fc.assert(property, { seed: 1 });
  });

  test.each([100.1, -1, Number.NaN])("throws for a radius of %d", async (radius) => {
    const { game } = await start();
    expect(() => game.mainZone.spawn(Orc, { x: 0, z: 0 }).nearby(radius)).toThrow("from 0 to 100");
  });
});

describe("ownership", () => {
  test("a query's reference is live, but can change nothing", async () => {
    const { game, playerAt } = await start();
    const orc = game.mainZone.spawn(Orc, { x: 100, z: 100 }, { state: { health: 5 } });
    const [ref] = (await playerAt(100, 100)).player.nearby(1);
    orc.setState({ name: "Grok" });
    expect([ref.id, ref.kind, ref.is(Orc), ref.is(Hero), ref.isPlayer]).toEqual([orc.id, "orc", true, false, false]);
    expect(ref.state).toMatchObject({ name: "Grok", health: 5 });
    expect([ref.setState, ref.moveTo, ref.despawn, ref.data, ref.privateState]).toEqual(Array(5).fill(undefined));
    expect(() => Object.assign(ref, { visibility: "none" })).toThrow();
    expect(() => ref.state.items.push("axe")).toThrow();
    expect(JSON.stringify(ref)).toBe(
      `{"id":1,"kind":"orc","zone":"main","position":{"x":100,"y":0,"z":100,"facing":0}}`,
    );
  });

  test("a tell runs later, in order, on a copy, and not at all if its target has gone", async () => {
    const told: unknown[] = [];
    const { game, clock } = await start((game) =>
      game.onTold(StatsSchema, (self, { items }) => told.push([self.id, ...items])),
    );
    const [orc, doomed] = [1, 2].map(() => game.mainZone.spawn(Orc, { x: 100, z: 100 }));
    const items = ["axe"];
    orc.tell(StatsSchema, { items });
    items.push("bow");
    doomed.tell(StatsSchema, { items });
    orc.tell(StatsSchema, { items });
    doomed.despawn();
    expect(told).toEqual([]);
    await clock.advance();
    expect(told).toEqual([
      [1, "axe"],
      [1, "axe", "bow"],
    ]);
    expect(() => orc.tell(CastSchema, {})).toThrow("nothing handles a told spells.Cast");
  });

  test("a storm of tells is bounded", async () => {
    const { game } = await start((game) => game.onTold(HitSchema, () => {}), { maxQueuedTells: 2 });
    const orc = game.mainZone.spawn(Orc, { x: 100, z: 100 });
    expect(() => [1, 2, 3].map(() => orc.tell(HitSchema, {}))).toThrow("maxQueuedTells");
  });
});

test("state takes only what its schema can carry, and the private part is apart", async () => {
  const { playerAt } = await start();
  const { player } = await playerAt(100, 100);
  player.setState({ health: 3, items: ["axe"] });
  player.setPrivateState({ health: 9 });
  expect(() => player.setState({ health: 1.5 })).toThrow("health");
  expect(() => player.setState({ helth: 1 })).toThrow('spells.Stats has no field "helth"');
  expect([player.state, player.privateState]).toMatchObject([
    { health: 3, items: ["axe"] },
    { health: 9, items: [] },
  ]);
});

describe("secrets", () => {
  test("nothing of a player hidden in its join reaches anyone but its group", async () => {
    const { playerAt, clock } = await start((game) => {
      game.onJoin((player) => {
        if (player.id === 2) player.joinGroup("mods");
        if (player.id === 3) player.visibility = { group: "mods" };
      });
    });
    const [outsider, moderator, ghost] = [await playerAt(184, 158), await playerAt(184, 158), await playerAt(185, 159)];
    ghost.say("psst");
    ghost.act(1);
    ghost.player.sendNearby(HitSchema, { by: 3 });
    ghost.player.say("to you", outsider.player);
    await clock.advance();
    const knows = (client) => [
      client.view.has(3),
      texts(client),
      client.actions.length,
      client.received(HitSchema).length,
    ];
    expect([outsider, moderator, ghost].map(knows)).toEqual([
      [false, [], 0, 0],
      [true, ["psst"], 1, 1],
      [false, ["psst"], 1, 1],
    ]);
    expect([ghost.position.x, moderator.view.get(3)?.x]).toEqual([185, 185]);
    expect([outsider, moderator].map(({ player }) => player.canSee(ghost.player))).toEqual([false, true]);
  });
});

describe("zones", () => {
  const map = { minX: 0, maxX: 64, minZ: 0, maxZ: 64, spawn: { minX: 4, maxX: 4, minZ: 6, maxZ: 6 } };

  test("set-up runs once, and everyone who asks for the name waits for it", async () => {
    const order: string[] = [];
    const { game, clock, wait } = await start((game) => {
      game.onZoneSetup("main", (zone) => order.push(zone.name));
      game.onWorldSetup(async () => order.push("world"));
      game.onZoneSetup("dungeon", (zone) => wait(100).then(() => order.push(zone.name)));
    });
    const creations = Promise.all([1, 2].map(() => game.createZone("dungeon:1", { type: "dungeon", map })));
    await clock.advance(50);
    expect(game.zone("dungeon:1")).toBeUndefined();
    await clock.advance(50);
    const [first, second] = await creations;
    expect([order, first === second, game.zone("dungeon:1") === first]).toEqual([
      ["main", "world", "dungeon:1"],
      true,
      true,
    ]);
  });

  test("a player changes zone on the same connection, and destroying it sends the player home", async () => {
    const { game, playerAt, clock } = await start();
    const [traveller, stayer] = [await playerAt(184, 158), await playerAt(184, 158)];
    const cave = await game.createZone("cave", { map });
    const orc = cave.spawn(Orc, { x: 999, z: 6 });
    let ticks = 0;
    cave.every(50, () => ticks++);
    traveller.player.enter(cave);
    await clock.advance(100);
    expect([traveller.position, [...traveller.view.keys()], stayer.view.size]).toMatchObject([
      { x: 4, z: 6 },
      [orc.id],
      0,
    ]);
    expect([orc.position.x, (await cave.players()).map(({ id }) => id)]).toEqual([64, [traveller.id]]);

    cave.destroy();
    await clock.advance(100);
    expect([[...traveller.view.keys()], orc.exists, ticks, game.zone("cave")]).toEqual([
      [stayer.id],
      false,
      2,
      undefined,
    ]);
    expect(() => traveller.player.enter(cave)).toThrow('"cave" has been destroyed');
    expect(() => cave.spawn(Orc, { x: 1, z: 1 })).toThrow('"cave" has been destroyed');
    expect(() => game.mainZone.destroy()).toThrow("main zone");
    expect(await game.createZone("cave")).not.toBe(cave);
  });

  test("one that may expire does so only after being empty for the whole time", async () => {
    const { game, playerAt, clock } = await start();
    const { player } = await playerAt(100, 100);
    const cave = await game.createZone("cave", { destroyWhenEmptyMs: 1000 });
    for (const zone of [cave, game.mainZone, cave, game.mainZone]) {
      await clock.advance(900);
      player.enter(zone);
    }
    await clock.advance(950);
    expect(cave.exists).toBe(true);
    await clock.advance(50);
    expect(cave.exists).toBe(false);
  });

  test("a failed set-up leaves no zone, and bad options are named", async () => {
    const { game, warnings } = await start(
      (game) => game.onZoneSetup("cursed", (zone) => zone.spawn(Orc, { x: 1, z: 1 }).nope()),
      { maxZones: 2 },
    );
    const why = async (...args) => (await failure(game.createZone(...args))).message;
    expect(await why("cursed")).toBe('the zone "cursed" could not be set up');
    expect([game.zone("cursed"), game.localNpcs(Orc), warnings().length]).toEqual([undefined, [], 1]);
    expect(await why("a", { type: "cursd" })).toBe('no onZoneSetup or onRegionSetup hook has the type "cursd"');
    expect(await why("a", { map: { maxX: 0 } })).toBe("map.maxX must be above minX (85), not 0");
    await game.createZone("a");
    expect(await why("b")).toContain("maxZones");
  });
});
