import { describe, expect, test } from "bun:test";
import type { Area } from "ninegrid";
import { areasOf, centreOf, nearestTo, regionsOf } from "../../../src/cluster/placement/geometry";
import { type Claim, seatsFor } from "../../../src/cluster/placement/slots";
import { resolveMap } from "../../../src/config/resolve";
import { seeded } from "../../support/random";

const MAPS = Object.entries({
  "the default map": resolveMap(),
  "a small level": resolveMap({ minX: 0, maxX: 224, minZ: 0, maxZ: 192 }),
  "a large map": resolveMap({ minX: -5000.1, maxX: 7000.7, minZ: 0, maxZ: 9000 }),
  "a long thin map": resolveMap({ minX: 0, maxX: 100, minZ: 0, maxZ: 50_000 }),
  "one cell": resolveMap({ minX: 0, maxX: 10, minZ: 0, maxZ: 10 }),
  "the largest map": resolveMap({ minX: -1e9, maxX: 1e9, minZ: -1e9, maxZ: 1e9, cellX: 32, cellZ: 32 }),
});
const SQUARE = { minX: 0, maxX: 1, minZ: 0, maxZ: 1 };
const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const evenAreas = (map: Area, count: number) => areasOf(map, Array(count).fill(1));
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const overlap = (a: Area, b: Area) =>
  Math.max(0, Math.min(a.maxX, b.maxX) - Math.max(a.minX, b.minX)) *
  Math.max(0, Math.min(a.maxZ, b.maxZ) - Math.max(a.minZ, b.minZ));
const sizeOf = (area: Area) => overlap(area, area);
const aspectOf = ({ minX, maxX, minZ, maxZ }: Area) =>
  Math.max((maxX - minX) / (maxZ - minZ), (maxZ - minZ) / (maxX - minX));

function expectTiling(map: Area, areas: Area[]) {
  expect(areas.every((area) => overlap(area, map) === sizeOf(area))).toBe(true);
  expect(areas.some((a, index) => areas.slice(0, index).some((b) => overlap(a, b) > 0))).toBe(false);
  expect(sum(areas.map(sizeOf)) / sizeOf(map)).toBeCloseTo(1, 9);
}

describe.each(MAPS)("on %s", (_, map) => {
  test("any number of machines get nearly equal, compact areas that tile it", () => {
    for (const count of range(1, 70)) {
      const areas = evenAreas(map, count);
      expectTiling(map, areas);
      expect(Math.max(...areas.map(sizeOf)) / Math.min(...areas.map(sizeOf))).toBeLessThan(count <= 16 ? 1.001 : 1.126);
      expect(Math.max(...areas.map(aspectOf))).toBeLessThanOrEqual(Math.max(4.5, (aspectOf(map) / count) * 1.13));
    }
  });

  test("the regions tile it, and are neither too many nor smaller than two cells a side", () => {
    const regions = regionsOf(map);
    expect(regions.map(({ index }) => index)).toEqual(range(0, regions.length - 1));
    expect(regions.length).toBeLessThanOrEqual(512);
    const areas = regions.map(({ area }) => area);
    expectTiling(map, areas);
    for (const { minX, maxX, minZ, maxZ } of areas) {
      expect(maxX - minX).toBeGreaterThanOrEqual(Math.min(2 * map.cellX, map.maxX - map.minX));
      expect(maxZ - minZ).toBeGreaterThanOrEqual(Math.min(2 * map.cellZ, map.maxZ - map.minZ));
    }
  });
});

test("a square number of patches is cut into just those patches, and each holds whole regions", () => {
  for (const side of [4, 8]) {
    const map = resolveMap({ minX: 0, maxX: side * 384, minZ: 0, maxZ: side * 336 });
    const shares = evenAreas(map, side * side).map((area) => ({ area }));
    for (const { area } of shares) expect([area.maxX - area.minX, area.maxZ - area.minZ]).toEqual([384, 336]);
    for (const { area } of regionsOf(map))
      expect(overlap(area, nearestTo(centreOf(area), shares).area)).toBe(sizeOf(area));
  }
});

test("an area is in proportion to its weight", () => {
  expect(areasOf(SQUARE, [1, 4, 2, 1]).map((area) => Math.round(sizeOf(area) * 8000))).toEqual([
    1000, 4000, 2000, 1000,
  ]);
  expect(areasOf(SQUARE, [])).toEqual([]);
});

describe("as machines come and go", () => {
  type Fleet = Map<string, Claim>;
  const seated = (fleet: Fleet): Fleet => {
    const names = [...fleet.keys()].sort();
    return new Map(seatsFor(names.map((name) => fleet.get(name))).map((seat, index) => [names[index], seat]));
  };
  const plus = (fleet: Fleet, name: string) => seated(new Map([...fleet, [name, {}]]));
  const minus = (fleet: Fleet, name: string) => seated(new Map([...fleet].filter(([each]) => each !== name)));
  const fleetOf = (count: number) => seated(new Map(range(1, count).map((index) => [`m${index}`, {}])));

  /** The share of an evenly spread crowd that changes machine. */
  function moved(before: Fleet, after: Fleet) {
    const [from, to] = [evenAreas(SQUARE, before.size), evenAreas(SQUARE, after.size)];
    const stayers = [...before].filter(([name]) => after.has(name));
    return 1 - sum(stayers.map(([name, { place }]) => overlap(from[place], to[after.get(name).place])));
  }

  test("a join or any leave moves a few machines' worth of players", () => {
    for (const count of range(2, 64)) {
      const fleet = fleetOf(count);
      const limit = Math.min(0.7, 4.5 / count);
      expect(moved(fleetOf(count - 1), plus(fleetOf(count - 1), "new"))).toBeLessThanOrEqual(limit);
      for (const name of fleet.keys()) expect(moved(fleet, minus(fleet, name))).toBeLessThanOrEqual(limit);
    }
  });

  test("a replacement, in either order, ends with only the old machine's players moved", () => {
    for (const count of [2, 3, 5, 16, 17, 64]) {
      const fleet = fleetOf(count);
      for (const name of fleet.keys())
        for (const after of [plus(minus(fleet, name), "a"), minus(plus(fleet, "z"), name)])
          expect(moved(fleet, after)).toBeCloseTo(sizeOf(evenAreas(SQUARE, count)[fleet.get(name).place]), 9);
    }
  });

  test("a leave changes the place of one machine at most, however many have left before", () => {
    const random = seeded(1);
    for (let fleet = fleetOf(64); fleet.size > 1; ) {
      const before = fleet;
      fleet = minus(fleet, [...fleet.keys()][Math.floor(random() * fleet.size)]);
      expect([...fleet].filter(([name, { place }]) => before.get(name).place !== place).length).toBeLessThanOrEqual(1);
    }
  });

  test("any claims give each machine a place of its own, and claiming the result changes nothing", () => {
    const random = seeded(2);
    const wish = () => (random() < 0.2 ? undefined : Math.floor(random() * 12));
    for (let round = 0; round < 500; round++) {
      const seats = seatsFor(range(0, round % 10).map(() => ({ slot: wish(), place: wish() })));
      expect(seats.map(({ place }) => place).sort()).toEqual(range(0, round % 10));
      expect(new Set(seats.map(({ slot }) => slot)).size).toBe(seats.length);
      expect(seatsFor(seats)).toEqual(seats);
    }
  });
});
