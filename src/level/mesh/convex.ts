// Convex polygons as seen from above. Each is the x and z of its corners in turn.

import type { Area } from "../../api/map";
import { clamp } from "../../base/clamp";
import { Gap } from "../contacts";
import { lengthOf, type Spot } from "../walls";
import { normalOf, vectorAt } from "./vectors";

const MIN_WIDTH: number = 1e-6;

/** An edge as one who leaves a polygon by it sees it. */
export interface Portal {
  readonly right: Spot;
  readonly left: Spot;
}

/** Positive if `c` is to the left of the line from `a` to `b`. Left is the way from +x to +z. */
export function turn(a: Spot, b: Spot, c: Spot): number {
  return (b.x - a.x) * (c.z - a.z) - (b.z - a.z) * (c.x - a.x);
}

export function spotAt(numbers: ArrayLike<number>, at: number): Spot {
  return { x: numbers[at] ?? 0, z: numbers[at + 1] ?? 0 };
}

export function spotBetween(a: Spot, b: Spot, share: number): Spot {
  return { x: a.x + (b.x - a.x) * share, z: a.z + (b.z - a.z) * share };
}

export function edgesOf(corners: ArrayLike<number>): Portal[] {
  const edges: Portal[] = [];
  for (let at = 0; at < corners.length; at += 2)
    edges.push({ right: spotAt(corners, at), left: spotAt(corners, (at + 2) % corners.length) });
  return edges;
}

export function areaOf(corners: ArrayLike<number>): number {
  const first = spotAt(corners, 0);
  return edgesOf(corners).reduce((sum: number, { right, left }: Portal) => sum + turn(first, right, left) / 2, 0);
}

export function centreOf(corners: ArrayLike<number>): Spot {
  let [x, z] = [0, 0];
  for (let at = 0; at < corners.length; at += 2) [x, z] = [x + (corners[at] ?? 0), z + (corners[at + 1] ?? 0)];
  return { x: (2 * x) / corners.length, z: (2 * z) / corners.length };
}

/** The spot itself if it is inside. */
export function nearestIn(corners: ArrayLike<number>, spot: Spot): Spot {
  const gap = new Gap(spot.x, spot.z);
  for (let at = 0; at < corners.length; at += 2) {
    const a = spotAt(corners, at);
    const b = spotAt(corners, (at + 2) % corners.length);
    if (turn(a, b, spot) < 0) gap.visit(a.x, a.z, b.x, b.z);
  }
  return gap.distance === Infinity ? spot : { x: spot.x - gap.awayX, z: spot.z - gap.awayZ };
}

/** The part of a polygon in an area. Corners on the area's sides have exactly the sides' coordinates. */
export function clipPolygon(corners: ArrayLike<number>, { minX, maxX, minZ, maxZ }: Area): number[] {
  return clipSide(clipSide(clipSide(clipSide(corners, 0, minX, 1), 0, maxX, -1), 1, minZ, 1), 1, maxZ, -1);
}

/** Keeps what is above the limit, or below it if `sign` is -1. Axis 0 is x, and 1 is z. */
function clipSide(corners: ArrayLike<number>, axis: 0 | 1, limit: number, sign: number): number[] {
  const kept: number[] = [];
  for (let at = 0; at < corners.length; at += 2) {
    const next = (at + 2) % corners.length;
    const here = sign * ((corners[at + axis] ?? 0) - limit);
    const there = sign * ((corners[next + axis] ?? 0) - limit);
    if (here >= 0) kept.push(corners[at] ?? 0, corners[at + 1] ?? 0);
    if (!(here * there < 0)) continue;
    const { x, z } = spotBetween(spotAt(corners, at), spotAt(corners, next), here / (here - there));
    kept.push(axis === 0 ? limit : x, axis === 1 ? limit : z);
  }
  return kept;
}

/** The part of an edge in an area or on its sides, unless that is next to nothing. */
export function clipPortal({ right, left }: Portal, { minX, maxX, minZ, maxZ }: Area): Portal | undefined {
  const start = Math.max(entryOf(right.x, left.x, minX, maxX), entryOf(right.z, left.z, minZ, maxZ));
  const end = 1 - Math.max(entryOf(left.x, right.x, minX, maxX), entryOf(left.z, right.z, minZ, maxZ));
  if (!((end - start) * lengthOf(right, left) > MIN_WIDTH)) return undefined;
  return { right: spotBetween(right, left, start), left: spotBetween(left, right, 1 - end) };
}

/** The share of the way at which a coordinate comes into a range. It is above 1 if it never does. */
function entryOf(from: number, to: number, min: number, max: number): number {
  const gap = clamp(from, min, max) - from;
  return gap === 0 ? 0 : gap * (to - from) > 0 ? gap / (to - from) : Infinity;
}

/** The height at a spot of whichever triangle it is deepest inside. Each is nine numbers. */
export function heightOn(triangles: ArrayLike<number>, spot: Spot): number {
  let deepest = -Infinity;
  let height = triangles[1] ?? 0;
  for (let at = 0; at < triangles.length && deepest < 0; at += 9) {
    const a = vectorAt(triangles, at);
    const b = vectorAt(triangles, at + 3);
    const c = vectorAt(triangles, at + 6);
    const whole = -normalOf(a, b, c).y;
    const ofA = turn(b, c, spot) / whole;
    const ofB = turn(c, a, spot) / whole;
    const depth = Math.min(ofA, ofB, 1 - ofA - ofB);
    if (!(depth > deepest)) continue;
    deepest = depth;
    height = a.y * ofA + b.y * ofB + c.y * (1 - ofA - ofB);
  }
  return height;
}
