import type { LevelOptions, Volume } from "../../src/api/level";
import type { Point, Vector } from "../../src/api/position";
import { AreaIndex } from "../../src/level/area-index";
import type { PathSearch } from "../../src/level/geometry";
import { openMesh } from "../../src/level/mesh/open";
import { readMesh } from "../../src/level/mesh/read";

/** Reads and opens a level's file, and gives one zone's geometry and doors. */
export async function openScene(path: string, options: LevelOptions = {}) {
  const data = structuredClone(await readMesh(path, options));
  const level = await openMesh(data);
  const zone = () => {
    const doors = new AreaIndex<Volume>(8);
    const geometry = level.geometryFor(doors);
    const findPath = (from: Point, to: Point, radius = geometry.paths.defaultRadius) =>
      finish(geometry.paths.search(from, to, radius));
    return { doors, geometry, findPath };
  };
  return { data, zone, ...zone() };
}

export function finish(search: PathSearch) {
  for (;;) {
    const { done, value } = search.next();
    if (done) return value;
  }
}

export const at = (x: number, y: number, z: number) => ({ x, y, z });

export const lengthOf = (path: readonly Point[]) =>
  path.slice(1).reduce((sum, { x, z }, index) => sum + Math.hypot(x - path[index].x, z - path[index].z), 0);

/** Points at most `spacing` apart along a path. */
export function along(path: readonly Vector[], spacing: number) {
  return path.slice(1).flatMap((to, index) => {
    const from = path[index];
    const count = Math.max(1, Math.ceil(Math.hypot(to.x - from.x, to.y - from.y, to.z - from.z) / spacing));
    const mix = (axis: keyof Vector, step: number) => from[axis] + ((to[axis] - from[axis]) * step) / count;
    return Array.from({ length: count + 1 }, (_, step) => at(mix("x", step), mix("y", step), mix("z", step)));
  });
}
