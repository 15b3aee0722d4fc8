import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { temporaryFolders } from "../support/folder";
import { box, floor, glb, ramp, stairs } from "../support/scenes";
import { along, at, finish, lengthOf, openScene } from "./mesh-support";

const folder = temporaryFolders();

// A wall at x 10 has a doorway from z 4 to 6. Beyond it, a ramp and stairs lead up to a deck, which has ground beneath it.
const HOUSE = [
  floor(32),
  box([10, 0, 0], [10.2, 3, 4]),
  box([10, 0, 6], [10.2, 3, 32]),
  box([22, 2.8, 0], [32, 3, 16]),
  ramp([16, 0, 0], [22, 3, 3]),
  stairs([17, 0, 12], [22, 3, 15], 15),
  box([2, 0, 20], [8, 4, 26]),
  box([14, 0, 20], [14.3, 0.8, 32]),
];
const DOOR = { minX: 10, maxX: 10.2, minZ: 4, maxZ: 6 };
const { geometry, findPath, zone } = await openScene(join(folder({ "a.glb": glb(HOUSE) }), "a.glb"), {
  walkerRadii: [0.4, 1.2],
});

describe("paths", () => {
  test("go straight over open ground", () => {
    expect(findPath({ x: 1, z: 1 }, { x: 8, z: 18 })).toEqual([at(1, 0, 1), at(8, 0, 18)]);
    expect(findPath({ x: 1, z: 1 }, { x: 1, z: 1 })).toEqual([at(1, 0, 1), at(1, 0, 1)]);
  });

  test("follow a ramp's height, with a point at each end of it", () => {
    const path = findPath(at(12, 0, 1.5), at(30, 3, 1.5)) ?? [];
    expect(path).toHaveLength(4);
    for (const { x, y } of along(path, 0.1)) expect(y).toBeCloseTo(Math.min(3, Math.max(0, (x - 16) / 2)), 0.5);
  });

  test("climb stairs with few points", () => {
    const path = findPath(at(12, 0, 13.5), at(30, 3, 13.5)) ?? [];
    expect(path.length).toBeLessThan(8);
    for (const { x, y } of along(path, 0.1))
      expect(Math.abs(y - Math.min(3, Math.max(0, Math.ceil((x - 17) * 3) / 5)))).toBeLessThan(0.35);
  });

  test("tell floors above each other apart", () => {
    expect(lengthOf(findPath(at(28, 0, 8), at(28, 3, 8)) ?? [])).toBeGreaterThan(20);
    expect(findPath({ x: 28, z: 8 }, { x: 30, z: 8 })).toEqual([at(28, 0, 8), at(30, 0, 8)]);
    expect(findPath(at(28, 3.9, 8), { x: 30, z: 8 })).toEqual([at(28, 3, 8), at(30, 3, 8)]);
    expect(findPath({ x: 28, z: 8 }, at(30, 3, 8))).toEqual([at(28, 3, 8), at(30, 3, 8)]);
  });

  test("start and end right against a wall, on its proper side", () => {
    const path = findPath(at(9.99, 0, 12), at(10.21, 0, 12)) ?? [];
    expect([path[0], path.at(-1)]).toEqual([at(9.99, 0, 12), at(10.21, 0, 12)]);
    expect(lengthOf(path)).toBeGreaterThan(12);
    expect(geometry.paths.hasPath(at(9.99, 0, 0.01), at(1, 0, 1), 0.4)).toBe(true);
  });

  test("do not lead into a solid, onto a roof or off the floor", () => {
    for (const goal of [at(5, 0, 23), at(5, 4, 23), at(10.1, 0, 12), at(-3, 0, 3), at(3, -5, 3)]) {
      expect(geometry.paths.hasPath(at(1, 0, 1), goal, 0.4)).toBe(false);
      expect(findPath(at(1, 0, 1), goal)).toBeUndefined();
    }
  });

  test("use the smallest mesh that fits", () => {
    const fits = (radius: number) => geometry.paths.hasPath(at(5, 0, 5), at(13, 0, 8), radius);
    expect([0, 0.4, 0.41, 1.2].map(fits)).toEqual([true, true, false, false]);
    expect(() => fits(1.3)).toThrow(RangeError);
    expect(() => fits(1.3)).toThrow("walkerRadii (0.4, 1.2)");
  });

  test("count the same work each time", () => {
    const work = () => [...geometry.paths.search(at(1, 0, 30), at(30, 3, 8), 0.4)];
    expect(work().length).toBeGreaterThan(2);
    expect(work()).toEqual(work());
  });
});

describe("a door", () => {
  const [west, east] = [at(8, 0, 5), at(12, 0, 5)];

  test("blocks paths, rays and steps in its own zone, while it is closed", () => {
    const { doors, geometry: own, findPath } = zone();
    const passes = () => [
      own.paths.hasPath(west, east, 0.4),
      findPath(west, east) !== undefined,
      own.raycast(west, east, 0) === undefined,
      own.checkStep(west, east, 0) !== undefined,
      own.isWalkable(at(10.1, 0, 5), 0),
    ];
    doors.add(DOOR);
    expect(passes()).toEqual([false, false, false, false, false]);
    expect(own.raycast(west, east, 0.5)?.x).toBeCloseTo(9.5);
    expect(own.paths.hasPath(west, at(9.99, 0, 5), 0.4)).toBe(true);
    expect(geometry.paths.hasPath(west, east, 0.4)).toBe(true);
    doors.delete(DOOR);
    expect(passes()).toEqual([true, true, true, true, true]);
  });

  test("in the middle of a room is walked around", () => {
    const { doors, findPath } = zone();
    doors.add({ minX: 4, maxX: 5, minZ: 9, maxZ: 11 });
    expect(lengthOf(findPath(at(2, 0, 10), at(7, 0, 10)) ?? [])).toBeCloseTo(1.8 + 2 * Math.hypot(1.6, 1.4), 2);
  });

  test("with a height blocks one floor", () => {
    const passes = (heights: object) => {
      const { doors, geometry } = zone();
      doors.add({ minX: 27, maxX: 27.2, minZ: 0, maxZ: 32, ...heights });
      return [0, 3].map((y) => {
        const isOpen = geometry.paths.hasPath(at(25, y, 8), at(29, y, 8), 0.4);
        expect(geometry.checkStep(at(26, y, 8), at(28, y, 8), 0) !== undefined).toBe(isOpen);
        return isOpen;
      });
    };
    expect(passes({ minY: 0, maxY: 3 })).toEqual([false, true]);
    expect(passes({ minY: 3, maxY: 6 })).toEqual([true, false]);
    expect(passes({})).toEqual([false, false]);
  });

  test("that changes during a search changes its answer", () => {
    const { doors, geometry } = zone();
    const during = (change: () => void) => {
      const search = geometry.paths.search(west, east, 0.4);
      search.next();
      change();
      return finish(search);
    };
    expect(during(() => doors.add(DOOR))).toBeUndefined();
    expect(during(() => doors.delete(DOOR))).toEqual([west, east]);
    expect(during(() => doors.add({ minX: 8.8, maxX: 9, minZ: 4.9, maxZ: 5.1 }))?.length).toBeGreaterThan(2);
  });
});

describe("places", () => {
  test("are walkable on a floor, with room for the body", () => {
    expect([at(9.9, 0, 12), at(5, 0.9, 5), at(28, 3, 8)].filter((point) => !geometry.isWalkable(point, 0))).toEqual([]);
    expect(
      [at(5, 0, 23), at(10.1, 0, 12), at(5, 9, 5), at(5, -2, 5), at(21, 0, 1.5)].filter((point) =>
        geometry.isWalkable(point, 0),
      ),
    ).toEqual([]);
    expect([9.5, 9.7].map((x) => geometry.isWalkable(at(x, 0, 12), 0.4))).toEqual([true, false]);
  });

  test("are on top of a rug whose faces are flipped", async () => {
    const scene = [floor(8), box([1, 0.2, 1], [7, 0.1, 7])];
    const { geometry } = await openScene(join(folder({ "a.glb": glb(scene) }), "a.glb"));
    expect(geometry.nearestWalkable({ x: 4, z: 4 }, 0)).toEqual(at(4, 0.2, 4));
    expect(geometry.isWalkable(at(4, 0.2, 4), 0.4)).toBe(true);
  });

  test("are dropped onto a floor, or moved out of a wall", () => {
    expect(geometry.nearestWalkable({ x: 19, z: 1.5 }, 0)).toEqual(at(19, 1.5, 1.5));
    expect(geometry.nearestWalkable(at(28, 20, 8), 0)).toEqual(at(28, 3, 8));
    expect(geometry.nearestWalkable(at(5, -20, 5), 0)).toEqual(at(5, 0, 5));
    expect(geometry.nearestWalkable(at(5, 0.9, 5), 0)).toEqual(at(5, 0.9, 5));
    expect(geometry.nearestWalkable(at(5, 0, 21), 0)).toMatchObject({ y: 0, z: expect.closeTo(19.5, 0) });
    expect(geometry.nearestWalkable(at(-1e9, 0, 5), 0)).toMatchObject({ x: expect.closeTo(0.5, 0), y: 0 });
  });
});

describe("a ray", () => {
  test("between walkers misses their floor, ramp and stairs", () => {
    for (const z of [1.5, 13.5]) expect(geometry.raycast(at(14, 0, z), at(23, 3, z), 0)).toBeUndefined();
    expect(geometry.raycast(at(15, 0, 1.5), at(23, 3, 1.5), 0.4)).toBeUndefined();
    expect(geometry.raycast({ x: 1, z: 1 }, { x: 9, z: 15 }, 0.4)).toBeUndefined();
  });

  test("hits walls and floors, and passes over", () => {
    expect(geometry.raycast({ x: 5, z: 12 }, { x: 12, z: 12 }, 0)).toEqual(at(10, 0.9, 12));
    expect(geometry.raycast(at(5, 2, 12), at(12, 2, 12), 0.5)?.x).toBeCloseTo(9.5);
    expect(geometry.raycast(at(5, 3.5, 12), at(12, 3.5, 12), 0)).toBeUndefined();
    expect(geometry.raycast(at(28, 0, 8), at(28, 3, 8), 0)).toEqual(at(28, 2.8, 8));
    expect(geometry.raycast({ x: 5, z: 18 }, { x: 5, z: 23 }, 0)).toEqual(at(5, 0.9, 20));
  });
});

describe.each([
  ["feet", 0],
  ["centre", 0.9],
])("a player who reports its %s", (_, height) => {
  type Triple = [number, number, number];
  const passes = ([x, y, z]: Triple, [toX, toY, toZ]: Triple) =>
    geometry.checkStep(at(x, y + height, z), at(toX, toY + height, toZ), 0.01) !== undefined;

  test.each<[string, Triple, Triple]>([
    ["cuts a corner", [8.2, 0, 21.8], [6.2, 0, 19.8]],
    ["turns back through a doorway", [9.8, 0, 7], [10.4, 0, 7]],
    ["runs up stairs and onto the deck", [20.5, 2.2, 13], [24, 3, 13]],
    ["drops off a ledge", [28, 3, 14], [28, 1, 17]],
    ["drops and steers back under", [28, 3, 15.8], [28, 0, 15.5]],
    ["jumps a fence", [12.5, 0, 26], [16, 0, 26]],
  ])("%s", (_, from, to) => expect(passes(from, to)).toBe(true));

  test.each<[string, Triple, Triple]>([
    ["a wall", [9, 0, 12], [11, 0, 12]],
    ["a wall, from afar", [1, 0, 18], [31, 0, 18]],
    ["a solid's side", [5, 0, 19], [5, 0, 21]],
    ["the ground", [5, 0, 5], [5, -3, 5]],
    ["a floor", [28, 3, 8], [28, 0, 8]],
    ["a ceiling", [28, 0, 8], [28, 3, 8]],
  ])("does not pass through %s", (_, from, to) => expect(passes(from, to)).toBe(false));
});

describe("a player", () => {
  test("whom rounding put in a wall is put back outside", () => {
    expect(geometry.checkStep(at(9, 0, 12), at(10.01, 0, 12), 0.02)?.x).toBeWithin(9.9, 10);
  });

  test("cannot creep through a wall by stopping on it", () => {
    let position = at(9, 0, 12);
    for (const x of [9.99, 10, 10.001, 10.1, 11])
      position = geometry.checkStep(position, at(x, 0, 12), 0.02) ?? position;
    expect(position.x).toBeLessThanOrEqual(10);
  });

  test("cannot pass through a crack between two walls", async () => {
    const scene = [floor(12), box([6, 0, 0], [6.2, 3, 5.98]), box([6, 0, 6.02], [6.2, 3, 12])];
    const { geometry } = await openScene(join(folder({ "a.glb": glb(scene) }), "a.glb"));
    expect(geometry.checkStep(at(5, 0, 6), at(7, 0, 6), 0)).toBeUndefined();
  });

  test("is carried along a wall and up a ramp, and predicted no further than a wall or a floor", () => {
    const free = at(6, 0, 6);
    expect(geometry.slide(at(5, 0, 5), free)).toBe(free);
    expect(geometry.slide(at(9, 0, 12), at(11, 0, 14))).toEqual(at(10 - 1 / 32, 0, 14));
    expect(geometry.slide(at(15, 0, 1.5), at(19, 0, 1.5)).y).toBeGreaterThan(1);
    expect(geometry.reach(at(5, 0, 5), free)).toBe(1);
    expect(geometry.reach(at(9, 0, 12), at(11, 0, 12))).toBeWithin(0.45, 0.5);
    expect(geometry.reach(at(5, 2, 5), at(5, -2, 5))).toBeCloseTo(0.5);
  });
});
