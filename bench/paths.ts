// What finding a path costs. An argument runs only the rows whose names contain it. See docs/benchmarks.md.

import type { Vector } from "../src/api/position";
import { prepareNavigation } from "../src/level/paths/prepare";
import { Navigation } from "../src/level/paths/tile-paths";
import { eightWayDistances, finish, pathLength, zoneOn } from "../test/support/paths";
import { seeded } from "../test/support/random";
import { wallMapOf } from "../test/support/walls";
import { median } from "./harness";
import { mazeMap, roomsMap } from "./maps";

const SIDE: number = 512;
const RUNS: number = 5;
const MAX_MEAN_US: number = 1000;
const MAX_CHASE_US: number = 100;
const MAX_STRETCH: number = 1.01;
const FURNITURE: number = 2000;
const MAPS: Readonly<Record<string, (side: number) => string[]>> = {
  "rooms 8": (side: number) => roomsMap(side, 8, 1),
  "rooms 16": (side: number) => roomsMap(side, 16, 1),
  "rooms 32": (side: number) => roomsMap(side, 32, 1),
  "maze 1": (side: number) => mazeMap(side, 1),
  "maze 1, loops": (side: number) => mazeMap(side, 1, { loops: 0.1 }),
  "maze 1, winding": (side: number) => mazeMap(side, 1, { isWinding: true }),
  "maze 4": (side: number) => mazeMap(side, 1, { corridor: 4 }),
  "maze 4, loops": (side: number) => mazeMap(side, 1, { corridor: 4, loops: 0.1 }),
  "maze 4, winding": (side: number) => mazeMap(side, 1, { corridor: 4, isWinding: true }),
};

type Zone = ReturnType<typeof zoneOn>;
type Row = Record<string, number | boolean>;

interface Trip {
  readonly from: Vector;
  readonly to: Vector;
  readonly shortest: number;
}

const only: string = process.argv[2] ?? "";
const [searches, preparing]: [Record<string, Row>, Record<string, Row>] = [{}, {}];
for (const [name, generate] of Object.entries(MAPS)) if (name.includes(only)) measureMap(name, generate(SIDE));
for (const name of ["rooms 16", "maze 1"])
  if (`preparing ${name}`.includes(only))
    preparing[`${name}, 1,024 × 1,024`] = measurePreparing(MAPS[name]?.(1024) ?? []);
console.table(searches);
console.table(preparing);
process.exit(Object.values({ ...searches, ...preparing }).some(({ met }: Row) => met === false) ? 1 : 0);

function measureMap(name: string, rows: readonly string[]): void {
  const map = wallMapOf(rows);
  const zone = zoneOn(map, new Navigation(map, prepareNavigation(map)));
  const far = tripsOn(rows, 10, Number.POSITIVE_INFINITY);
  searches[name] = measure(zone, far, MAX_MEAN_US);
  if (!name.startsWith("rooms")) return;
  const chases = tripsOn(rows, 100, 40);
  searches[`${name}, 20 to 40 tiles`] = measure(zone, chases, MAX_CHASE_US);
  furnish(zone, rows, [...far, ...chases]);
  // The furniture lengthens the shortest ways, and the targets are for a bare map.
  searches[`${name}, furnished`] = measure(zone, far);
  searches[`${name}, furnished, 20 to 40 tiles`] = measure(zone, chases);
}

/** Twenty from each source. With no limit their ends are half the map apart, and otherwise half the limit or more by foot. */
function tripsOn(rows: readonly string[], sources: number, limit: number): Trip[] {
  const random = seeded(2);
  const isFree = Array.from(rows.join(""), (sign: string) => sign === ".");
  const centreOf = (tile: number): Vector => ({ x: (tile % SIDE) + 0.5, y: 0, z: Math.floor(tile / SIDE) + 0.5 });
  function draw(accepts: (tile: number) => boolean): number {
    for (;;) {
      const tile = Math.floor(random() * isFree.length);
      if (isFree[tile] && accepts(tile)) return tile;
    }
  }
  return Array.from({ length: sources }, (): Trip[] => {
    const source = draw(() => true);
    const [from, distances] = [centreOf(source), eightWayDistances(SIDE, isFree, source, limit)];
    const isApart = ({ x, z }: Vector): boolean => Math.hypot(x - from.x, z - from.z) >= SIDE / 2;
    const isInRange = (distance: number = 0): boolean => distance >= limit / 2 && distance <= limit;
    return Array.from({ length: 20 }, (): Trip => {
      const goal = draw((tile: number) =>
        Number.isFinite(limit) ? isInRange(distances[tile]) : isApart(centreOf(tile)),
      );
      return { from, to: centreOf(goal), shortest: distances[goal] ?? 0 };
    });
  })
    .flat()
    .map((trip: Trip) => ({ trip, order: random() }))
    .sort((a, b) => a.order - b.order)
    .map(({ trip }) => trip);
}

/** Small doors that are not aligned with the tiles, away from walls and from the trips' ends. */
function furnish({ doors, walls }: Zone, rows: readonly string[], trips: readonly Trip[]): void {
  const random = seeded(3);
  const ends = new Set(trips.flatMap(({ from, to }: Trip) => [from, to]).map(({ x, z }: Vector) => `${x},${z}`));
  while (doors.size < FURNITURE) {
    const [x, z] = [Math.floor(random() * SIDE) + 0.5, Math.floor(random() * rows.length) + 0.5];
    if (!ends.has(`${x},${z}`) && walls.isWalkable({ x, z }, 1.5))
      doors.add({ minX: x - 0.4, maxX: x + 0.3, minZ: z - 0.3, maxZ: z + 0.4 });
  }
}

function measure({ paths }: Zone, trips: readonly Trip[], targetUs?: number): Row {
  const find = ({ from, to }: Trip): Vector[] | undefined => finish(paths.search(from, to, paths.defaultRadius));
  let [found, stretch, points, work] = [0, 0, 0, 0];
  for (const trip of trips) {
    const path = find(trip) ?? [];
    found += Number(path.length > 0);
    points += path.length;
    stretch = Math.max(stretch, pathLength(path) / trip.shortest);
    for (const slice of paths.search(trip.from, trip.to, paths.defaultRadius)) work += slice;
  }
  const meanUs = (medianMs(() => trips.forEach(find)) * 1000) / trips.length;
  const hasPathMs = medianMs(() => trips.filter(({ from, to }: Trip) => paths.hasPath(from, to, paths.defaultRadius)));
  return {
    "found, %": (100 * found) / trips.length,
    points: Math.round(points / trips.length),
    "worst length": Number(stretch.toFixed(3)),
    "mean, µs": Math.round(meanUs),
    "counted work": Math.round(work / trips.length),
    "hasPath, µs": Number(((hasPathMs * 1000) / trips.length).toFixed(1)),
    ...(targetUs && { met: found === trips.length && stretch <= MAX_STRETCH && meanUs <= targetUs }),
  };
}

function measurePreparing(rows: readonly string[]): Row {
  const map = wallMapOf(rows);
  const ms = medianMs(() => prepareNavigation(map));
  const data = prepareNavigation(map);
  const arrays = data.grids.flatMap(({ chunks }) => chunks.flatMap(Object.values)).filter(ArrayBuffer.isView);
  const bytes = arrays.reduce((sum: number, { byteLength }) => sum + byteLength, data.landmarks.distances.byteLength);
  const zone = zoneOn(map, new Navigation(map, data));
  const [from, to, door] = [
    { x: 1.5, z: 1.5 },
    { x: 999.5, z: 999.5 },
    { minX: 500.2, maxX: 501, minZ: 500, maxZ: 501 },
  ];
  zone.doors.add({ ...door, minZ: 100, maxZ: 101 });
  const togglingMs = medianMs((): void => {
    for (let count = 0; count < 100; count++) {
      if (count % 2 === 0) zone.doors.add(door);
      else zone.doors.delete(door);
      zone.paths.hasPath(from, to, zone.paths.defaultRadius);
    }
  });
  const start = performance.now();
  zone.paths.hasPath(from, to, 0.5);
  return {
    ms: Math.round(ms),
    MB: Number((bytes / 1e6).toFixed(1)),
    "a door's change, µs": Math.round(togglingMs * 10),
    "a new radius, ms": Math.round(performance.now() - start),
    met: ms <= 400 && bytes <= 20e6,
  };
}

/** In CPU time, with that of the garbage collector's threads. */
function medianMs(work: () => unknown): number {
  const times = Array.from({ length: RUNS }, (): number => {
    const start = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  });
  return median(times);
}
