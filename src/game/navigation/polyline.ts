// A path is its points, from where the walker is to where it ends.

import type { Vector } from "../../api/position";
import { clamp } from "../../base/clamp";
import type { Doors } from "../../level/geometry";
import { spanWithin } from "../../level/span-within";
import { boxAround, lengthOf } from "../../level/walls";
import { between, distance } from "../../motion/predict";

export type Path = readonly Vector[];

export function lengthAlong(path: Path): number {
  return path.reduce((sum: number, to: Vector, index: number) => sum + lengthOf(path[index - 1] ?? to, to), 0);
}

/** Takes up to `length` off the last straight piece. */
export function shortened(path: Path, length: number): Path {
  const [from, to] = path.slice(-2);
  if (!from || !to || length === 0) return path;
  return [...path.slice(0, -1), between(to, from, Math.min(1, length / lengthOf(from, to)))];
}

/** The points that follow the place where a path comes nearest to a point, and how near that is. */
export function restFrom(path: Path, point: Vector): { readonly rest: Path; readonly gap: number } {
  let [next, gap] = [0, Number.POSITIVE_INFINITY];
  for (const [index, to] of path.entries()) {
    const from = path[index - 1] ?? to;
    const along = (point.x - from.x) * (to.x - from.x) + (point.z - from.z) * (to.z - from.z);
    const apart = distance(point, between(from, to, clamp(along / lengthOf(from, to) ** 2 || 0, 0, 1)));
    if (apart <= gap) [next, gap] = [index, apart];
  }
  return { rest: path.slice(next), gap };
}

/** The part of a path before a body touches one of the doors, or undefined if it touches none. */
export function cutAtDoors(path: Path, doors: Doors, radius: number): Path | undefined {
  for (const [index, to] of path.entries()) {
    const from = path[index - 1] ?? to;
    let first = Number.POSITIVE_INFINITY;
    for (const { minX, maxX, minZ, maxZ, maxY } of doors.near(boxAround(from, to, radius))) {
      // A door may hang above the floor and still be in the way, so only its top counts.
      const grown = { ...boxAround({ x: minX, z: minZ }, { x: maxX, z: maxZ }, radius), maxY };
      const [enters, leaves] = spanWithin(grown, from, to);
      if (enters <= leaves) first = Math.min(first, enters);
    }
    if (first <= 1) return [...path.slice(0, index), between(from, to, first)];
  }
  return undefined;
}
