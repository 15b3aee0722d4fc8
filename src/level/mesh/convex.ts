// Convex polygons as seen from above. Each is the x and z of its corners in turn.

import type { Area } from "../../api/map";
import { Gap } from "../contacts";
import type { Spot } from "../walls";
import { normalOf, vectorAt } from "./vectors";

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
export function clipPolygon(corners: ArrayLike<number>, area: Area): number[] {
  let kept = Array.from(corners);
  for (const [axis, limit, sign] of sidesOf(area)) {
    kept = edgesOf(kept).flatMap(({ right: a, left: b }: Portal): number[] => {
      const [inA, inB] = [sign * (a[axis] - limit), sign * (b[axis] - limit)];
      const spots = inA >= 0 ? [a] : [];
      if (inA * inB < 0) spots.push({ ...spotBetween(a, b, inA / (inA - inB)), [axis]: limit });
      return spots.flatMap(({ x, z }: Spot): number[] => [x, z]);
    });
  }
  return kept;
}

/** The part of an edge in an area or on its sides, unless that is next to nothing. */
export function clipPortal(portal: Portal, area: Area): Portal | undefined {
  let { right, left } = portal;
  for (const [axis, limit, sign] of sidesOf(area)) {
    const [inRight, inLeft] = [sign * (right[axis] - limit), sign * (left[axis] - limit)];
    if (inRight < 0 && inLeft < 0) return undefined;
    if (inRight < 0) right = spotBetween(right, left, inRight / (inRight - inLeft));
    else if (inLeft < 0) left = spotBetween(right, left, inRight / (inRight - inLeft));
  }
  return Math.abs(right.x - left.x) + Math.abs(right.z - left.z) > 1e-6 ? { right, left } : undefined;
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

function sidesOf({ minX, maxX, minZ, maxZ }: Area): [axis: "x" | "z", limit: number, sign: number][] {
  return [
    ["x", minX, 1],
    ["x", maxX, -1],
    ["z", minZ, 1],
    ["z", maxZ, -1],
  ];
}
