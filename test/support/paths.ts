import type { Volume } from "../../src/api/level";
import type { Vector } from "../../src/api/position";
import { AreaIndex } from "../../src/level/area-index";
import type { PathSearch } from "../../src/level/geometry";
import type { Navigation } from "../../src/level/paths/tile-paths";
import type { WallMap } from "../../src/level/wall-map";
import { lengthOf, Walls } from "../../src/level/walls";

export function zoneOn(map: WallMap, navigation: Navigation) {
  const doors = new AreaIndex<Volume>(8 * map.tileSize);
  const walls = new Walls(map, doors);
  return { doors, walls, paths: navigation.pathfinderFor(walls, doors) };
}

export function finish(search: PathSearch) {
  for (;;) {
    const step = search.next();
    if (step.done) return step.value;
  }
}

export const pathLength = (path: readonly Vector[]) =>
  path.reduce((sum, point, index) => sum + lengthOf(path[index - 1] ?? point, point), 0);

/** Dijkstra's algorithm: the shortest eight-way path to each cell that cuts no corner, or Infinity. */
export function eightWayDistances(width: number, isFree: readonly boolean[], source: number, limit = Infinity) {
  const distances = new Float64Array(isFree.length).fill(Infinity);
  const isOpen = (x: number, z: number) => x >= 0 && x < width && isFree[z * width + x];
  distances[source] = 0;
  // No step is shorter than 1, so the order within a bucket of that width does not matter.
  const buckets = [new Set([source])];
  for (let bucket = 0; bucket < Math.min(buckets.length, limit); bucket++) {
    for (const cell of buckets[bucket] ?? []) {
      const [x, z] = [cell % width, Math.floor(cell / width)];
      for (let nextZ = z - 1; nextZ <= z + 1; nextZ++) {
        for (let nextX = x - 1; nextX <= x + 1; nextX++) {
          if (!(isOpen(nextX, nextZ) && isOpen(nextX, z) && isOpen(x, nextZ))) continue;
          const next = nextZ * width + nextX;
          const distance = (distances[cell] ?? 0) + (nextX !== x && nextZ !== z ? Math.SQRT2 : 1);
          if (distance >= (distances[next] ?? 0)) continue;
          distances[next] = distance;
          const later = Math.floor(distance + 1e-9);
          buckets[later] = (buckets[later] ?? new Set<number>()).add(next);
        }
      }
    }
  }
  return distances;
}
