import { describe, expect, test } from "bun:test";
import { mazeMap, roomsMap } from "../../bench/maps";
import { prepareNavigation } from "../../src/level/paths/prepare";
import { Navigation } from "../../src/level/paths/tile-paths";
import { lengthOf } from "../../src/level/walls";
import { eightWayDistances, finish, pathLength, zoneOn } from "../support/paths";
import { pickWith, seeded, seeds } from "../support/random";
import { randomRows, wallMapOf } from "../support/walls";

const at = (x, z) => ({ x, y: 0, z });
const box = (minX, minZ, maxX, maxZ) => ({ minX, minZ, maxX, maxZ });
const openRows = (side) => Array(side).fill(".".repeat(side));

function zoneOf(rows, place = {}) {
  const map = wallMapOf(rows, place);
  const navigation = new Navigation(map, structuredClone(prepareNavigation(map)));
  const zone = zoneOn(map, navigation);
  /** Also holds the path to what every path promises. */
  function find(from, to, radius = zone.paths.defaultRadius) {
    const path = finish(zone.paths.search(from, to, radius));
    expect(zone.paths.hasPath(from, to, radius)).toBe(path !== undefined);
    if (path) expect(faultsOf(zone.walls, path, from, to, radius)).toEqual([]);
    return path;
  }
  return { ...zone, map, navigation, find };
}

function faultsOf(walls, path, from, to, radius) {
  const faults = lengthOf(path[0], from) + lengthOf(path.at(-1), to) > 0 ? ["other ends"] : [];
  const leeway = 2.5 * radius + 1.25 * walls.map.tileSize;
  /** Leaves out the bit next to an end at which the walker does not fit. */
  function trimmed(end, other) {
    if ((end !== path[0] && end !== path.at(-1)) || walls.isWalkable(end, radius)) return end;
    const share = leeway / lengthOf(end, other);
    return share < 1 && at(end.x + (other.x - end.x) * share, end.z + (other.z - end.z) * share);
  }
  for (let index = 1; index < path.length; index++) {
    const [before, point, next] = [path[index - 1], path[index], path[index + 1]];
    const [start, end] = [trimmed(before, point), trimmed(point, before)];
    if (walls.firstHit(before, point) !== undefined) faults.push(`leg ${index} crosses a wall`);
    if (start && end && walls.firstHit(start, end, radius) !== undefined) faults.push(`leg ${index} is too near one`);
    if (next && walls.firstHit(before, next, radius) === undefined) faults.push(`point ${index} is needless`);
  }
  return faults;
}

function placeFor(seed) {
  return { tileSize: [1, 0.3, 16][seed % 3], minX: [0, -17.7][seed % 2], minZ: [0, 1000.1, -3, 0][seed % 4] };
}

describe.each(seeds(6))("against a plain model, seed %d", (seed) => {
  const place = placeFor(seed);
  const { minX, minZ, tileSize } = place;
  const inWorld = (x, z) => at(minX + x * tileSize, minZ + z * tileSize);
  const doorAt = (x, z, width, depth) => {
    const [near, far] = [inWorld(x, z), inWorld(x + width, z + depth)];
    return box(near.x, near.z, far.x, far.z);
  };

  test.each([false, true])("among whole tiles, as short as the best eight-way path (fine lattice: %p)", (isFine) => {
    const random = seeded(seed);
    const pick = pickWith(random);
    const side = isFine ? 70 : 140;
    const rows = [
      () => randomRows(random, side, pick([0.02, 0.2, 0.38])),
      () => roomsMap(side, pick([5, 12]), seed),
      () => mazeMap(side, seed, { corridor: pick([1, 3]), loops: pick([0, 0.2]), isWinding: random() < 0.5 }),
    ][Math.floor(random() * 3)]();
    const { find, doors } = zoneOf(rows, place);
    const isFree = Array.from(rows.join(""), (sign) => sign === ".");
    const tile = () => Math.floor(random() * isFree.length);
    const centreOf = (index) => inWorld((index % side) + 0.5, Math.floor(index / side) + 0.5);
    if (isFine) doors.add(doorAt(-9.3, -9.3, 1, 1));
    for (let round = 0; round < 2; round++) {
      const source = isFree.indexOf(true, tile() >> 1);
      const distances = eightWayDistances(side, isFree, source);
      for (let count = 0; count < 25; count++) {
        const goal = tile();
        const path = find(centreOf(source), centreOf(goal), pick([0, 0.3, 0.5]) * tileSize);
        expect(path !== undefined).toBe(Number.isFinite(distances[goal]));
        if (path) expect(pathLength(path) / tileSize).toBeLessThanOrEqual(1.01 * distances[goal]);
      }
      for (const closed of Array.from({ length: 40 }, tile)) {
        doors.add(doorAt(closed % side, Math.floor(closed / side), 1, 1));
        isFree[closed] = false;
      }
    }
  });

  test("among shapes and doors, a path is found where a flood fill finds room to spare", () => {
    const random = seeded(seed);
    // The radius, and a clearance that is enough for it.
    const [radius, room] = [
      [0, 0.38],
      [0.3, 0.5],
      [0.45, 0.68],
      [0.9, 1.2],
      [1.4, 1.9],
      [4.5, 9],
    ][seed % 6];
    const [side, samples] = [radius > 2 ? 90 : 36, radius > 2 ? 1 : 4];
    const { find, doors, walls } = zoneOf(randomRows(random, side, 0.06 / room ** 2, "#/-o"), place);
    const size = () => (random() < 0.2 ? 0 : random() * 3);
    const width = side * samples;
    const spotOf = (cell) => inWorld(((cell % width) + 0.5) / samples, (Math.floor(cell / width) + 0.5) / samples);
    const anywhere = () => inWorld(random() * side, random() * side);
    for (let round = 0; round < 2; round++) {
      for (const door of [...doors.all]) if (random() < 0.5) doors.delete(door);
      for (let count = 0; count < 10 / room; count++)
        doors.add(doorAt(random() * side, random() * side, size(), size()));
      const clearance = Math.hypot(room, 0.5 / samples) * tileSize;
      const isFree = Array.from({ length: width ** 2 }, (_, cell) => walls.isWalkable(spotOf(cell), clearance));
      const cells = [...isFree.keys()].filter((cell) => isFree[cell]);
      const source = pickWith(random)(cells);
      const distances = eightWayDistances(width, isFree, source);
      for (let count = 0; count < 30; count++) {
        const goal = pickWith(random)(cells);
        const path = find(spotOf(source), spotOf(goal), radius * tileSize);
        const length = path ? pathLength(path) / tileSize : Infinity;
        expect(length).toBeLessThanOrEqual((1.05 * distances[goal]) / samples + 1);
        find(anywhere(), anywhere(), radius * tileSize);
      }
    }
  });

  test.each([
    [0.15, 0.75],
    [0.3, 1],
    [0.4, 1.2],
    [0.5, 1.4],
    [0.75, 1.9],
    [1, 2.4],
  ])("a radius of %d finds a passage %d wide between fences, at any place and angle", (radius, gap) => {
    const random = seeded(seed + radius * 1000);
    const [side, slope, offset] = [20, random(), 2 + random()];
    const rise = gap * Math.hypot(1, slope) + 2 / 1024;
    const shapes = Array.from({ length: side * side }, () => []);
    for (const start of [offset, offset + rise]) {
      for (let column = 4; column < 12; column++) {
        const [left, right] = [start + slope * column, start + slope * (column + 1)];
        const cut = Math.min(1, (Math.floor(left) + 1 - left) / slope);
        const add = (row, ...corners) => shapes[row * side + column].push(corners.map((at) => Math.round(at * 1024)));
        add(Math.floor(left), 0, left % 1, cut, (left % 1) + slope * cut);
        if (cut < 1) add(Math.floor(left) + 1, cut, 0, 1, right % 1);
      }
    }
    const tiles = Uint16Array.from(shapes, (_, index) => index + 2);
    const { find, doors } = zoneOf(openRows(side), { ...place, tiles, shapes: [[], [], ...shapes] });
    doors.add(doorAt(8, -1, 0, 1 + offset + slope * 8));
    doors.add(doorAt(8, offset + rise + slope * 8, 0, side));
    const fits = (size) => find(inWorld(1, 19), inWorld(19, 1), size * tileSize) !== undefined;
    expect([fits(radius), fits(gap / 2 + 0.01)]).toEqual([true, false]);
  });

  test("a search that doors interrupt ends clear of them, and agrees with hasPath", () => {
    const random = seeded(seed);
    const { paths, doors, walls } = zoneOf(roomsMap(96, 6, seed), place);
    for (let round = 0; round < 15; round++) {
      const [from, to] = [inWorld(2.5, 2.5 + 6 * round), inWorld(92.5, 92.5 - 6 * round)];
      // This draws the doors, so that the changes fall within the search itself.
      paths.hasPath(from, to, paths.defaultRadius);
      const search = paths.search(from, to, paths.defaultRadius);
      let step = search.next();
      for (let changes = 0; !step.done; step = search.next()) {
        if (changes++ > 3) continue;
        for (const door of [...doors.all]) if (random() < 0.3) doors.delete(door);
        for (let count = 0; count < 30; count++) doors.add(doorAt(random() * 96, random() * 96, 2, 2));
      }
      expect(step.value !== undefined).toBe(paths.hasPath(from, to, paths.defaultRadius));
      // A door that opened may have made a corner needless.
      const faults = step.value ? faultsOf(walls, step.value, from, to, paths.defaultRadius) : [];
      expect(faults.filter((fault) => !fault.endsWith("needless"))).toEqual([]);
    }
  });
});

describe("a path's ends", () => {
  const rows = ["......", ".####.", ".#..#.", ".#..#.", ".#./..", "......"];

  test("are as given, and only the last point has the height of `to`", () => {
    const { find } = zoneOf(rows);
    const path = find({ x: 0.4, y: 2, z: 0.6 }, { x: 2.7, y: 5, z: 2.6 });
    expect(path.map(({ y }) => y)).toEqual([...Array(path.length - 1).fill(2), 5]);
    expect(find({ x: 0.5, z: 0.5 }, { x: 5.5, z: 0.5 })).toEqual([at(0.5, 0.5), at(5.5, 0.5)]);
    expect(find({ x: 0.5, y: 3, z: 0.5 }, { x: 0.5, z: 0.5 }).map(({ y }) => y)).toEqual([3, 3]);
  });

  test.each([at(1.5, 1.5), at(3.1, 4.1), at(-0.1, 0.5), at(0.5, 6.1), at(1e300, 0)])("may not be at %j", (end) => {
    const { find } = zoneOf(rows);
    expect([find(end, at(0.5, 0.5)), find(at(0.5, 0.5), end), find(end, end)]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test.each([0, 0.3, 0.5])("may be pressed against any wall, or lie on the map's edge, with radius %d", (radius) => {
    for (const variant of [rows, rows.map((row) => row.replace("/", "."))]) {
      const { find, walls } = zoneOf(variant);
      const places = [0, 1, 2, 3, 4, 5].flatMap((tile) => [0, 0.001, 0.52, 0.999].map((part) => tile + part)).concat(6);
      for (const end of places.flatMap((x) => places.map((z) => at(x, z))).filter((end) => walls.isWalkable(end)))
        expect([end, !!find(end, at(0.5, 0.5), radius), !!find(at(2.5, 2.5), end, radius)]).toEqual([end, true, true]);
    }
  });

  test("beside a fence stay on their own side of it", () => {
    const { find } = zoneOf(["...", "---", "..."]);
    expect(find(at(1.5, 1.49), at(0.5, 0.5))).toBeDefined();
    expect(find(at(1.5, 1.49), at(1.5, 1.51))).toBeUndefined();
    expect(find(at(1.5, 1.49), at(1.5, 2.5), 0)).toBeUndefined();
  });
});

describe("a walker", () => {
  test("does not squeeze between diagonal tiles, even as a point", () => {
    expect(zoneOf([".#", "#."]).find(at(0.5, 0.5), at(1.5, 1.5), 0)).toBeUndefined();
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8])("fits a corridor %d tiles wide up to half that radius", (width) => {
    const wall = `${".".repeat(14)}${"#".repeat(12)}${".".repeat(14)}`;
    const { find } = zoneOf([...Array(15).fill(wall), ...Array(width).fill(".".repeat(40)), ...Array(15).fill(wall)]);
    const fits = (radius) => find(at(2, 2), at(38, 3), radius) !== undefined;
    expect([width / 2 - 0.1, width / 2, width / 2 + 0.01].map(fits)).toEqual([true, true, false]);
  });

  test("of any size gets an answer", () => {
    const { find } = zoneOf(roomsMap(40, 8, 1));
    for (let radius = 0.51; radius < 1e300; radius *= radius < 100 ? 1.05 : 1e20)
      expect(find(at(4.5, 4.5), at(36.5, 36.5), radius)).toBeUndefined();
    expect(zoneOf(openRows(4)).find(at(1, 1), at(3, 2), 1e9)).toHaveLength(2);
  });

  test("reaches the far end of a very long map", () => {
    const { find } = zoneOf([`${".".repeat(19_990)}#o........`, ".".repeat(20_000)]);
    expect(find(at(19_980.5, 0.5), at(19_999.5, 0.5))?.length).toBeGreaterThan(2);
  });

  test("crosses open ground that is wider than a scan", () => {
    const { find, doors } = zoneOf(openRows(300));
    doors.add(box(150.2, 0, 150.4, 280));
    expect(pathLength(find(at(10, 10), at(290, 10)))).toBeCloseTo(2 * Math.hypot(140, 270.5), -1);
  });
});

describe("doors", () => {
  const [from, to] = [at(0.5, 0.5), at(4.5, 0.5)];

  test.each([box(2, 1, 3, 2), box(2.4, 1, 2.4, 2), box(2.2, -1e9, 2.3, 1e9)])("%j blocks only its own zone", (door) => {
    const { find, doors, map, navigation } = zoneOf(["..#..", ".....", "..#.."]);
    const other = zoneOn(map, navigation);
    const open = find(from, to);
    doors.add(door);
    expect(find(from, to)).toBeUndefined();
    expect(finish(other.paths.search(from, to, 0.3))).toEqual(open);
    doors.delete(door);
    expect(find(from, to)).toEqual(open);
  });

  test("that leave a gap of one tile, anywhere, let a default walker through", () => {
    const { find, doors } = zoneOf(openRows(5));
    for (let gap = 2; gap < 3; gap += 0.03) {
      for (const door of [...doors.all]) doors.delete(door);
      doors.add(box(1.3, -1, 3.1, gap));
      doors.add(box(1.3, gap + 1, 3.1, 6));
      expect(find(from, to)).toBeDefined();
      expect(find(from, to, 0.51)).toBeUndefined();
    }
  });
});

describe("a long search", () => {
  const rows = mazeMap(200, 1, { isWinding: true });
  const [from, to] = [at(1.5, 1.5), at(199.5, 199.5)];

  test("yields small slices, and at least one", () => {
    const { paths } = zoneOf(rows);
    const slices = [...paths.search(from, to, 0.3)];
    expect(slices.length).toBeGreaterThan(2);
    expect(Math.max(...slices)).toBeLessThan(200);
    expect([...paths.search(from, from, 0.3)]).toHaveLength(1);
    expect([...paths.search(from, at(0, 0), 0.3)]).toHaveLength(1);
  });

  test("gives the same path while others start, finish and are dropped", () => {
    const { paths, find } = zoneOf(rows);
    const alone = find(from, to);
    const search = paths.search(from, to, 0.3);
    let step = search.next();
    for (; !step.done; step = search.next()) {
      paths.search(to, from, 0.3).next();
      finish(paths.search(at(99.5, 99.5), from, 0));
    }
    expect(step.value).toEqual(alone);
  });

  test("does not start again for a door that keeps changing elsewhere", () => {
    const { paths, doors } = zoneOf(rows);
    const door = box(0, 50, 1, 51);
    doors.add(door);
    const slices = [...paths.search(from, to, 0.3)].length;
    let count = 0;
    for (const _ of paths.search(from, to, 0.3)) {
      if (count++ % 2) doors.add(door);
      else doors.delete(door);
      if (count > slices) break;
    }
    expect(count).toBeLessThanOrEqual(slices);
  });

  test("spreads out the drawing of a new radius and of many doors, and loses none of it when dropped", () => {
    const { paths, doors, find } = zoneOf(rows);
    for (let x = 0; x < 200; x += 10) doors.add(box(x + 0.1, 0.1, x + 0.2, 0.2));
    const search = paths.search(from, from, 0.4);
    for (let count = 0; count < 20; count++) expect(search.next().done).toBe(false);
    // The rest of the chunks, those under the doors, and the search itself.
    expect([...paths.search(from, from, 0.4)].length).toBe(7 * 7 - 20 + 6 + 1);
    expect(find(from, to, 0.4)).toBeDefined();
  });

  test("does not cut through a door that is open for any one slice", () => {
    const { paths, doors, walls } = zoneOf(openRows(200));
    const [start, goal, door] = [at(5.5, 5.5), at(190.5, 5.5), box(100, 0, 101, 190)];
    for (let row = 3; row < 200; row += 7)
      for (let x = row % 5; x < 200; x += 9) doors.add(box(x, row, x + 1, row + 1));
    doors.add(door);
    paths.hasPath(start, goal, 0.3);
    const slices = [...paths.search(start, goal, 0.3)].length;
    expect(slices).toBeGreaterThan(2);
    for (let open = 1; open < slices; open++) {
      const search = paths.search(start, goal, 0.3);
      for (let count = 0; count < open; count++) search.next();
      doors.delete(door);
      search.next();
      doors.add(door);
      expect(faultsOf(walls, finish(search), start, goal, 0.3)).toEqual([]);
    }
  });
});
