// A client that samples its walk cuts the corners that it turns, and the edges that it jumps or drops over.

import type { Vector } from "../../api/position";
import { lengthOf } from "../walls";
import { Heap } from "./heap";
import type { Obstacles } from "./obstacles";
import { CRACK } from "./rays";
import { minus, sizeOf } from "./vectors";

/** Between the lattice's points. It finds any gap 0.6 wide. */
const SPACING: number = 0.35;
const LAYER_SPACING: number = 0.4;
/** How far a detour may stray, in lattice points: to each side, beyond each end, and above or below both ends. */
const MAX_ASIDE: number = 4;
const MAX_BEYOND: number = 2;
const MAX_LAYERS: number = 2;
/** Bounds the work that one bad report can cause. */
const MAX_POINTS: number = 500;
const MOVES: readonly (readonly [ahead: number, aside: number, up: number])[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, -1, 0],
  [0, 0, 1],
  [0, 0, -1],
  [-1, 0, 0],
];

interface Candidate {
  readonly ahead: number;
  readonly aside: number;
  readonly up: number;
  readonly point: Vector;
  readonly previous: Vector;
  readonly rank: number;
}

/** Searches a lattice around a blocked line for a way from end to end. Every leg is tested, so none leads through anything. */
export function hasDetour(obstacles: Obstacles, from: Vector, to: Vector): boolean {
  const length = lengthOf(from, to);
  const [stepX, stepZ] =
    length > 0 ? [((to.x - from.x) * SPACING) / length, ((to.z - from.z) * SPACING) / length] : [SPACING, 0];
  const layers = (to.y - from.y) / LAYER_SPACING;
  const [lowest, highest] = [Math.min(0, layers) - MAX_LAYERS, Math.max(0, layers) + MAX_LAYERS];
  const furthest = length / SPACING + MAX_BEYOND;
  const keyOf = (ahead: number, aside: number, up: number): number =>
    (up * 2 * MAX_POINTS + ahead) * (2 * MAX_ASIDE + 1) + aside;
  const reached = new Set<number>();
  const open = new Heap<Candidate>();
  open.push({ ahead: 0, aside: 0, up: 0, point: from, previous: from, rank: 0 });
  for (let next = open.pop(); next && reached.size < MAX_POINTS; next = open.pop()) {
    const key = keyOf(next.ahead, next.aside, next.up);
    if (reached.has(key) || obstacles.firstHit(next.previous, next.point, CRACK)) continue;
    if (!obstacles.firstHit(next.point, to, CRACK)) return true;
    reached.add(key);
    for (const move of MOVES) {
      const ahead = next.ahead + move[0];
      const aside = next.aside + move[1];
      const up = next.up + move[2];
      if (ahead < -MAX_BEYOND || ahead > furthest || Math.abs(aside) > MAX_ASIDE || up < lowest || up > highest)
        continue;
      if (reached.has(keyOf(ahead, aside, up))) continue;
      const point = {
        x: from.x + ahead * stepX + aside * stepZ,
        y: from.y + up * LAYER_SPACING,
        z: from.z + ahead * stepZ - aside * stepX,
      };
      open.push({ ahead, aside, up, point, previous: next.point, rank: sizeOf(minus(to, point)) });
    }
  }
  return false;
}
