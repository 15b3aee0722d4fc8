import { describe, expect, spyOn, test } from "bun:test";
import { join } from "node:path";
import { mazeMap, roomsMap } from "../../bench/maps";
import { restFrom } from "../../src/game/navigation/polyline";
import { addWanderers } from "../../src/game/wanderers";
import { FrameType } from "../../src/protocol/compact/frames";
import { temporaryFolders } from "../support/folder";
import { games, Orc } from "../support/game";
import { DOORWAY, levelFiles, ROOMS, SPAWN } from "../support/levels";
import { apart, world } from "../support/network";
import { seeded } from "../support/random";
import { box, floor, glb } from "../support/scenes";

const start = games();
const levelOf = levelFiles();
const folderWith = temporaryFolders();
const rooms = levelOf(ROOMS, SPAWN);
const twoWays = levelOf(ROOMS.with(10, ".".repeat(24)), SPAWN);
const [WEST, EAST] = [
  { x: 2.5, z: 1.5 },
  { x: 18.5, z: 1.5 },
];
const lengthOf = (path) => path.reduce((sum, to, index) => sum + apart(path[index - 1] ?? to, to), 0);
const leastGap = (pack) =>
  Math.min(...pack.flatMap((a, index) => pack.slice(0, index).map((b) => apart(a.position, b.position))));

async function setUp(level = rooms, options = {}) {
  const { game, clock, warnings, ...rest } = await start(undefined, { ...(level && { level }), ...options });
  const zone = game.mainZone;
  const spawn = (point) => zone.spawn(Orc, point);
  const close = (area) => Object.assign(spawn({ x: 1, z: 1 }), { blocks: area });
  /** Runs ticks, and checks after each that none of the walkers is in a wall. */
  async function run(ticks, walkers = [], each = (_tick) => {}) {
    for (let tick = 1; tick <= ticks; tick++) {
      await clock.advance(50);
      expect(walkers.map(({ position }) => position).filter((at) => !zone.level.isWalkable(at))).toEqual([]);
      each(tick);
    }
    expect(warnings()).toEqual([]);
  }
  return { game, clock, zone, spawn, close, run, ...rest };
}

describe("navigateTo", () => {
  test.each([3, 40, 200])(
    "at %d a second it starts in the next tick, and keeps its speed at corners",
    async (speed) => {
      const { zone, spawn, run } = await setUp(levelOf(mazeMap(21, 1)));
      const [from, to] = [0, 21].map((at) => zone.level.nearestWalkable({ x: at, z: at }, { radius: 0.45 }));
      const orc = spawn(from);
      const ticks = Math.ceil(lengthOf(zone.level.findPath(from, to)) / (speed / 20));
      let arrivals = 0;
      expect(orc.navigateTo({ ...to, facing: 7 }, speed, () => arrivals++)).toBe(true);
      expect(orc.destination).toEqual({ ...to, facing: 7 });
      await run(ticks - 1, [orc]);
      expect(arrivals).toBe(0);
      await run(1);
      expect([arrivals, orc.position, orc.destination]).toEqual([1, { ...to, facing: 7 }, undefined]);
    },
  );

  test("with no way it returns false, and the walk goes on", async () => {
    const { spawn, close, run } = await setUp();
    const orc = spawn(WEST);
    let arrivals = 0;
    orc.navigateTo({ x: 8, z: 8 }, 10, () => arrivals++);
    expect(orc.navigateTo({ x: 10.5, z: 1 }, 10)).toBe(false);
    expect(orc.navigateTo(EAST, 10, undefined, { radius: 0.75 })).toBe(false);
    close(DOORWAY);
    expect(orc.navigateTo(EAST, 10)).toBe(false);
    await run(20);
    expect([arrivals, orc.position.x]).toEqual([1, 8]);
  });

  test.each([
    ["stop", (orc) => orc.stop()],
    ["moveTo", (orc) => orc.moveTo({ x: 3, z: 3 })],
    ["teleport", (orc) => orc.teleport({ x: 3, z: 3 })],
    ["walkTo", (orc) => orc.walkTo({ x: 3, z: 3 }, 20)],
    ["despawn", (orc) => orc.despawn()],
  ])("%s ends it and following, planned or not", async (_, end) => {
    const { spawn, run } = await setUp();
    const target = spawn(EAST);
    let arrivals = 0;
    for (const go of [
      (orc) => orc.navigateTo(EAST, 20, () => arrivals++),
      (orc) => orc.follow(target, { speed: 20 }),
    ]) {
      for (const ticks of [0, 2]) {
        const orc = spawn(WEST);
        go(orc);
        await run(ticks);
        end(orc);
        await run(30);
        expect([arrivals, orc.position.x < 5, orc.destination]).toEqual([0, true, undefined]);
      }
    }
  });

  test("with no level both go straight", async () => {
    const { spawn, run } = await setUp(null);
    const [orc, wolf] = [spawn({ x: 100, z: 100 }), spawn({ x: 130, z: 100 })];
    expect(orc.navigateTo({ x: 110, z: 100 }, 10)).toBe(true);
    wolf.follow(orc, { speed: 10, distance: 2 });
    await run(60);
    expect([orc.position.x, wolf.position]).toEqual([110, { x: expect.closeTo(112, 1), y: 0, z: 100, facing: 270 }]);
  });

  test("bad arguments throw at the call", async () => {
    const { spawn } = await setUp();
    const [orc, other] = [spawn(WEST), spawn(EAST)];
    expect(() => orc.navigateTo({ x: 1 }, 1)).toThrow("finite");
    expect(() => orc.navigateTo(EAST, -1)).toThrow("speed");
    expect(() => orc.navigateTo(EAST, 1, { radius: 1 })).toThrow("onArrive");
    expect(() => orc.navigateTo(EAST, 1, undefined, 0.5)).toThrow("{ radius: 0.5 }");
    expect(() => orc.follow(EAST, { speed: 1 })).toThrow("navigateTo");
    expect(() => orc.follow(undefined, { speed: 1 })).toThrow("an entity");
    expect(() => orc.follow(orc, { speed: 1 })).toThrow("itself");
    expect(() => orc.follow(other, 6)).toThrow("{ speed: 6");
    expect(() => orc.follow(other, {})).toThrow("speed");
    expect(() => orc.follow(other, { speed: 1, range: 2 })).toThrow("range");
    expect(() => orc.follow(other, { speed: 1, distance: Number.NaN })).toThrow("distance");
    expect(() => orc.follow(other, { speed: 1, radius: -1 })).toThrow("radius");
    expect(orc.destination).toBeUndefined();
  });

  test("the demo's wanderers keep to the walls", async () => {
    const level = levelOf(roomsMap(40, 8, 1));
    const { game, clock } = await start((game) => addWanderers(game, 20, seeded(1)), { level });
    const crowd = game.mainZone.spawn(Orc, { x: 20, z: 20 }).nearby(40);
    const before = crowd.map(({ position }) => position);
    for (let tick = 0; tick < 100; tick++) {
      await clock.advance(50);
      expect(crowd.every(({ position }) => game.mainZone.level.isWalkable(position))).toBe(true);
    }
    expect(crowd.filter(({ position }, index) => apart(position, before[index]) > 1).length).toBeGreaterThan(15);
  });
});

describe("the budget", () => {
  const maze = levelOf(mazeMap(401, 2));
  const corners = (zone) => [0, 401].map((at) => zone.level.nearestWalkable({ x: at, z: at }, { radius: 0.45 }));

  test("many searches are spread over ticks, the same way each time, and all end", async () => {
    async function startedByTick() {
      const { zone, spawn, run } = await setUp(maze);
      const [from, to] = corners(zone);
      const orcs = Array.from({ length: 200 }, () => spawn(from));
      for (const orc of orcs) orc.navigateTo(to, 0.1);
      const counts = [];
      await run(90, [], () => counts.push(orcs.filter(({ position }) => apart(position, from) > 0).length));
      return counts;
    }
    const counts = await startedByTick();
    expect([counts[0] < 100, counts.at(-1)]).toEqual([true, 200]);
    expect(await startedByTick()).toEqual(counts);
  });

  test("a short search does not wait for long ones", async () => {
    const { zone, spawn, run } = await setUp(maze);
    const [from, to] = corners(zone);
    for (let count = 0; count < 100; count++) spawn(from).navigateTo(to, 1);
    await run(12);
    const orc = spawn(from);
    orc.navigateTo(zone.level.findPath(from, to)[3], 1);
    await run(1);
    expect(apart(orc.position, from)).toBeCloseTo(0.05);
  });

  test("walkers that are sent somewhere new in every tick keep their speed, and never step back", async () => {
    const { zone, spawn, run } = await setUp(maze);
    const [from, to] = corners(zone);
    const orcs = Array.from({ length: 20 }, () => spawn(from));
    const send = (tick) => orcs.map((orc) => orc.navigateTo({ x: to.x + (tick % 7) / 100, z: to.z }, 4));
    send(0);
    await run(20, orcs, send);
    const trails = orcs.map(({ position }) => [position]);
    await run(40, orcs, (tick) => {
      for (const [index, { position }] of orcs.entries()) trails[index].push(position);
      send(tick);
    });
    for (const trail of trails) {
      expect(lengthOf(trail)).toBeWithin(7.8, 8.001);
      // A right angle is the sharpest turn that the maze needs.
      expect(trail.slice(2).filter((at, index) => apart(at, trail[index]) < 0.27)).toEqual([]);
    }
  });

  test("only the last call's onArrive runs", async () => {
    const { spawn, run } = await setUp();
    const orc = spawn(WEST);
    const heard = [];
    await run(50, [orc], (tick) => tick <= 5 && orc.navigateTo(EAST, 10, () => heard.push(tick)));
    expect(heard).toEqual([5]);
  });
});

describe("doors", () => {
  test("a walker goes around one that closes across its path", async () => {
    const { spawn, close, run } = await setUp(twoWays);
    const orc = spawn(WEST);
    let [arrivals, furthest] = [0, 0];
    orc.navigateTo(EAST, 10, () => arrivals++);
    await run(14);
    close(DOORWAY);
    await run(60, [orc], () => {
      furthest = Math.max(furthest, orc.position.z);
    });
    expect([arrivals, furthest > 10]).toEqual([1, true]);
  });

  test.each([10, 1000])("with no way left, a walker at %d stops, and a follower waits", async (speed) => {
    const { spawn, close, run } = await setUp();
    const [orc, wolf] = [spawn(WEST), spawn(WEST)];
    let arrivals = 0;
    orc.navigateTo(EAST, speed, () => arrivals++);
    wolf.follow(spawn(EAST), { speed });
    await run(speed === 10 ? 10 : 0);
    const door = close(DOORWAY);
    await run(40, [orc, wolf]);
    expect([orc.position.x < 10, wolf.position.x < 10, orc.destination, wolf.destination]).toEqual([
      true,
      true,
      undefined,
      undefined,
    ]);
    door.blocks = undefined;
    await run(60, [orc, wolf]);
    expect([arrivals, orc.position.x < 10, apart(wolf.position, EAST) <= 1.5]).toEqual([0, true, true]);
  });

  test("a walker gets out of a door that closes on it, and out of a wall", async () => {
    const { spawn, close, run } = await setUp(twoWays);
    const [orc, buried] = [spawn({ x: 10, z: 5.5 }), spawn(WEST)];
    orc.navigateTo(EAST, 5);
    await run(1);
    close(DOORWAY);
    buried.teleport({ x: 10.3, z: 1.5 });
    expect(buried.navigateTo(EAST, 10)).toBe(true);
    await run(2);
    await run(90, [orc, buried]);
    expect([orc.position, buried.position]).toMatchObject([EAST, EAST]);
  });

  test("one that closes elsewhere causes no search", async () => {
    const { zone, spawn, close, run } = await setUp();
    spawn(WEST).navigateTo(EAST, 1);
    spawn(WEST).follow(spawn(EAST), { speed: 1 });
    await run(2);
    const searches = spyOn(zone.walls.paths, "search");
    close({ minX: 1, maxX: 3, minZ: 9, maxZ: 11 });
    await run(10);
    expect(searches).not.toHaveBeenCalled();
  });

  test("no walker ever passes a door, however doors come and go", async () => {
    const { zone, spawn, close, run } = await setUp(levelOf(roomsMap(48, 6, 3)), { tickRate: 20 });
    const random = seeded(5);
    const anywhere = () => zone.level.nearestWalkable({ x: 48 * random(), z: 48 * random() });
    const orcs = Array.from({ length: 60 }, () => spawn(anywhere()));
    for (const [index, orc] of orcs.entries()) if (index >= 30) orc.follow(orcs[index % 3], { speed: 9 });
    const doors = Array.from({ length: 20 }, () => close(undefined));
    let free = [];
    await run(300, [], (tick) => {
      expect(free.map(({ position }) => position).filter((at) => !zone.level.isWalkable(at))).toEqual([]);
      for (const orc of orcs.slice(0, 30)) if (!orc.destination) orc.navigateTo(anywhere(), 8);
      const [x, z] = [46 * random(), 46 * random()].map(Math.floor);
      doors[tick % 20].blocks = { minX: x, maxX: x + 2, minZ: z, maxZ: z + 2 };
      free = orcs.filter(({ position }) => zone.level.isWalkable(position, { radius: 0.01 }));
    });
  });
});

describe("follow", () => {
  test("it goes around a thin wall, stops at its distance, and goes on when the target leaves", async () => {
    const { spawn, run, playerAt } = await setUp();
    const { player } = await playerAt(9.5, 1.5);
    const wolf = spawn({ x: 11.4, z: 1.5 });
    wolf.follow(wolf.nearby(5)[0], { speed: 8, distance: 2 });
    expect(wolf.destination).toMatchObject({ x: 9.5 });
    await run(40, [wolf]);
    expect([wolf.position.x < 10, wolf.destination]).toEqual([true, undefined]);
    expect(apart(wolf.position, player.position)).toBeWithin(1.9, 2);
    player.teleport({ x: 22, z: 10 });
    await run(60, [wolf]);
    expect(apart(wolf.position, player.position)).toBeWithin(1.9, 2);
  });

  test("it keeps up with a slower target without stopping, even if told to in every tick", async () => {
    const { spawn, run } = await setUp(null);
    const [deer, wolf] = [spawn({ x: 110, z: 100 }), spawn({ x: 100, z: 100 })];
    deer.walkTo({ x: 200, z: 100 }, 4);
    await run(80, [], () => wolf.follow(deer, { speed: 8 }));
    await run(60, [], () => {
      expect([apart(wolf.position, deer.position), !!wolf.destination]).toEqual([expect.closeTo(1.5, 1), true]);
    });
    deer.stop();
    await run(20);
    expect(apart(wolf.position, deer.position)).toBeWithin(0.59, 1.5);
  });

  test("it waits while the target is in another zone, and ends when the target is gone", async () => {
    const { game, zone, spawn, run } = await setUp();
    const [deer, wolf] = [spawn(EAST), spawn(WEST)];
    wolf.follow(deer, { speed: 10 });
    await run(2);
    deer.enter(await game.createZone("cave", { level: rooms }), EAST);
    await run(40);
    expect([wolf.position.x < 6, wolf.destination]).toEqual([true, undefined]);
    deer.enter(zone, EAST);
    await run(12);
    expect(wolf.destination).toBeDefined();
    deer.despawn();
    await run(1);
    const { position } = wolf;
    await run(20);
    expect([wolf.position, wolf.destination]).toEqual([position, undefined]);
  });

  test("it waits while the target's client loads the zone", async () => {
    const { game, start, settled, wait } = await world(undefined, { level: rooms });
    const loading = Promise.withResolvers();
    const { joining } = start({ loadZone: () => loading.promise });
    await wait(500);
    const [player] = game.localPlayers();
    const wolf = game.mainZone.spawn(Orc, EAST);
    wolf.follow(player, { speed: 20 });
    await wait(1000);
    expect([player.isLoading, wolf.position.x, wolf.destination]).toEqual([true, EAST.x, undefined]);
    loading.resolve();
    await settled(joining);
    await wait(2000);
    expect(apart(wolf.position, player.position)).toBeWithin(1.4, 1.5);
  });

  test.each([0, 0.3, 10])("a lone follower ends at a distance of %d", async (distance) => {
    const { spawn, run } = await setUp();
    const [deer, wolf] = [spawn({ x: 9.95, z: 11 }), spawn(EAST)];
    wolf.follow(deer, { speed: 6, distance });
    await run(100, [wolf]);
    expect(apart(wolf.position, deer.position)).toBeWithin(distance / 2, distance + 1e-9);
    expect(wolf.destination).toBeUndefined();
  });

  test("bodies of different sizes keep clear of each other", async () => {
    const { spawn, run } = await setUp(null);
    const deer = spawn({ x: 120, z: 120 });
    const radii = [0.2, 0.2, 1, 0.5, 2, 0.2, 0.5, 1];
    const pack = radii.map(() => spawn({ x: 100, z: 100 }));
    for (const [index, wolf] of pack.entries()) wolf.follow(deer, { speed: 10, distance: 3, radius: radii[index] });
    await run(100);
    for (const [a, { position }] of pack.entries())
      for (let b = 0; b < a; b++) expect(apart(position, pack[b].position)).toBeGreaterThan(radii[a] + radii[b] - 1e-3);
  });

  const corridor = levelOf(["#".repeat(40), ".".repeat(40), "#".repeat(40)]);
  const bend = levelOf([".".repeat(20), `${"#".repeat(19)}.`, `${"#".repeat(19)}.`]);
  test.each([
    ["in the open", rooms, { x: 17, z: 6 }, 20, 20],
    ["in a great crowd", rooms, { x: 17, z: 6 }, 120, 20],
    ["against a wall", rooms, { x: 11.05, z: 9 }, 8, 8],
    ["in a corner", rooms, { x: 11.05, z: 0.05 }, 8, 4],
    ["in a corridor", corridor, { x: 25, z: 1.5 }, 12, 4],
    ["in a dead end", bend, { x: 19.5, z: 2.5 }, 12, 2],
  ])("a pack spreads %s", async (_, level, place, count, within) => {
    const { zone, spawn, run } = await setUp(level);
    const deer = spawn(place);
    const pack = Array.from({ length: count }, () => spawn(WEST));
    for (const wolf of pack) wolf.follow(deer, { speed: 10, distance: 1.5 });
    await run(100, pack);
    const inner = () => pack.filter(({ position }) => apart(position, place) <= 1.5);
    expect(leastGap(pack)).toBeGreaterThan(0.599);
    expect(inner().length).toBeGreaterThanOrEqual(within);
    expect(inner().filter(({ position }) => zone.level.raycast(position, place))).toEqual([]);
    await run(30, [], () => expect(pack.filter((wolf) => wolf.destination)).toEqual([]));

    for (const wolf of inner()) pack.splice(pack.indexOf(wolf), 1)[0].despawn();
    await run(60, pack);
    expect(inner().length).toBeGreaterThanOrEqual(Math.min(within, pack.length));
  });

  test("a pack that has chased its target through rooms ends around it", async () => {
    const { zone, spawn, run } = await setUp(levelOf(roomsMap(48, 12, 3, 2)));
    const deer = spawn({ x: 6, z: 6 });
    const pack = Array.from({ length: 10 }, () => spawn({ x: 4, z: 4 }));
    for (const wolf of pack) wolf.follow(deer, { speed: 6 });
    deer.navigateTo({ x: 42, z: 42 }, 5);
    await run(500, pack);
    expect([deer.position.x, leastGap(pack) > 0.599]).toEqual([42, true]);
    expect(pack.filter(({ position }) => apart(position, deer.position) > 1.5)).toEqual([]);
    expect(pack.filter(({ position }) => zone.level.raycast(position, deer.position))).toEqual([]);
  });
});

describe("in 3D", () => {
  const steps = [1, 2, 3, 4].map((step) => box([19 + step, 0, 0], [32, 0.25 * step, 32]));
  const level = join(folderWith({ "a.glb": glb([floor(32), box([10, 0, 0], [11, 3, 20]), ...steps]) }), "a.glb");

  test("walkers go around walls and up steps, and a pack spreads there", async () => {
    const { spawn, run } = await setUp(level);
    const deer = spawn({ x: 4, z: 4 });
    const pack = Array.from({ length: 6 }, () => spawn({ x: 2, z: 2 }));
    expect(deer.navigateTo({ x: 27, z: 4 }, 8)).toBe(true);
    for (const wolf of pack) wolf.follow(deer, { speed: 9 });
    await run(160, [], () => {
      expect([deer, ...pack].filter(({ position: { x, z } }) => x > 10 && x < 11 && z < 20)).toEqual([]);
    });
    expect(deer.position).toMatchObject({ x: 27, y: expect.closeTo(1), z: 4 });
    expect(leastGap(pack)).toBeGreaterThan(0.799);
    for (const { position } of pack)
      expect([apart(position, deer.position) <= 1.5, position.y]).toEqual([true, expect.closeTo(1)]);
  });

  test("a follower climbs to a target on the floor above it", async () => {
    const stairs = Array.from({ length: 12 }, (_, step) => box([4 + step, 0, 0], [5 + step, 0.25 * (step + 1), 4]));
    const scene = glb([floor(32), ...stairs, box([16, 2.8, 0], [24, 3, 16])]);
    const { spawn, run } = await setUp(join(folderWith({ "b.glb": scene }), "b.glb"));
    const [deer, wolf] = [spawn({ x: 20, y: 3, z: 10 }), spawn({ x: 20, y: 0, z: 11 })];
    wolf.follow(deer, { speed: 10 });
    await run(140);
    expect([apart(wolf.position, deer.position) <= 1.5, wolf.position.y]).toEqual([true, expect.closeTo(3)]);
  });

  test("a door stops a walker, and a radius with no mesh throws at the call", async () => {
    const { spawn, close, run } = await setUp(level);
    const orc = spawn({ x: 4, z: 4 });
    expect(() => orc.navigateTo({ x: 15, z: 4 }, 8, undefined, { radius: 2 })).toThrow("walkerRadii");
    expect(() => orc.follow(spawn({ x: 5, z: 5 }), { speed: 8, radius: 2 })).toThrow("walkerRadii");
    orc.navigateTo({ x: 15, z: 4 }, 8);
    await run(5);
    close({ minX: 10, maxX: 11, minZ: 20, maxZ: 32, minY: 0.5, maxY: 3 });
    await run(100);
    expect([orc.position.x < 10, orc.destination]).toEqual([true, undefined]);
  });
});

describe("triggers", () => {
  function watch(zone, area) {
    const heard = [];
    zone.trigger(area, { onEnter: () => heard.push("enter"), onLeave: () => heard.push("leave") });
    return heard;
  }

  test.each([2, 30, 1000])("a walker at %d fires those on its path once, and no others", async (speed) => {
    const { zone, spawn, run } = await setUp();
    const onPath = watch(zone, { minX: 9, maxX: 12, minZ: 4.9, maxZ: 6 });
    const onChord = watch(zone, { minX: 9, maxX: 12, minZ: 0, maxZ: 3 });
    spawn(WEST).navigateTo(EAST, speed);
    await run(Math.ceil(400 / speed) + 1);
    expect([onPath, onChord]).toEqual([["enter", "leave"], []]);
  });

  test("one that is made during a straight walk fires in the tick of the crossing", async () => {
    const { zone, spawn, run } = await setUp(null);
    spawn({ x: 100, z: 100 }).walkTo({ x: 200, z: 100 }, 20);
    await run(3);
    const [behind, ahead] = [101.2, 104.2].map((x) => watch(zone, { minX: x, maxX: x + 0.1, minZ: 99, maxZ: 101 }));
    await run(1);
    expect(ahead).toEqual([]);
    await run(1);
    expect([behind, ahead]).toEqual([[], ["enter", "leave"]]);
  });
});

describe("on the wire", () => {
  const zigzag = levelOf(
    Array.from(
      { length: 13 },
      (_, row) => [".".repeat(24), `${"#".repeat(23)}.`, ".".repeat(24), `.${"#".repeat(23)}`][row % 4],
    ),
    [{ name: "spawn", x: 2, z: 0, width: 1, depth: 1 }],
  );

  async function watchWalk(link) {
    const { game, joinAt, play } = await world(undefined, { level: zigzag });
    const orc = game.mainZone.spawn(Orc, { x: 0.5, z: 0.5 });
    const { client, path } = await joinAt(2.5, 0.5);
    const to = { x: 20, z: 6.5 };
    const route = game.mainZone.level.findPath(orc.position, to);
    const walkMs = (1000 * lengthOf(route)) / 6;
    let furthestOff = 0;
    Object.assign(path, link);
    orc.navigateTo(to, 6);
    await play(walkMs + 1000, () => {
      furthestOff = Math.max(furthestOff, restFrom(route, client.entities.get(orc.id).position).gap);
    });
    expect(apart(client.entities.get(orc.id).position, to)).toBeLessThan(0.05);
    const { packets } = path;
    const [snapshots, views] = [FrameType.snapshot, FrameType.view].map(
      (type) => Object.assign(path, { packets: [...packets] }).take("down", type).length,
    );
    return { furthestOff, snapshots, views, walkMs, corners: route.length - 2 };
  }

  test("a walk costs a row at each corner and one every 450 ms between, and only its end is reliable", async () => {
    const { furthestOff, snapshots, views, walkMs, corners } = await watchWalk({});
    expect(snapshots).toBeWithin(walkMs / 500, 1 + corners + walkMs / 450);
    expect(views).toBe(1);
    expect(furthestOff).toBeLessThan(0.1);
  });

  test("with a tenth of the datagrams lost, it still ends in its place", async () => {
    expect((await watchWalk({ loss: 0.1 })).furthestOff).toBeLessThan(1);
  });
});
