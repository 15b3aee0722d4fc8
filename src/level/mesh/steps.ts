// A player is checked as one point inside its body, which must never cross a surface. Its engine keeps the rest clear.

import type { Vector } from "../../api/position";
import { difference, dot } from "../../motion/predict";
import type { Budget } from "../geometry";
import { spanWithin } from "../span-within";
import { hasDetour } from "./detour";
import type { Obstacles } from "./obstacles";
import { CRACK, type Hit } from "./rays";
import { between, moved, raised, sizeOf } from "./vectors";

/** The point is this far above the reported position, which may be the player's feet or its centre. */
const LIFT: number = 0.25;
/** A player that the server stops keeps this far from the surface. */
const MARGIN: number = 1 / 32;
const MAX_DEFLECTIONS: number = 3;
/** A surface whose normal rises more than this is one to stand on. */
const FLOOR_NORMAL: number = 0.5;

export function checkStep(
  obstacles: Obstacles,
  from: Vector,
  to: Vector,
  slack: number,
  budget?: Budget,
): Vector | undefined {
  const hit = hitOf(obstacles, from, to);
  if (!hit || hasDetour(obstacles, raised(from, LIFT), raised(to, LIFT), hit, budget)) return to;
  const end = slide(obstacles, from, to);
  return sizeOf(difference(end, to)) <= slack + 2 * MARGIN ? end : undefined;
}

/** A straight line from `from` to the result is clear. */
export function slide(obstacles: Obstacles, from: Vector, to: Vector): Vector {
  let [at, goal] = [from, to];
  let firstStop: Vector | undefined;
  for (let count = 0; count <= MAX_DEFLECTIONS; count++) {
    const hit = hitOf(obstacles, at, goal);
    if (!hit) {
      if (count === 0) return to;
      at = goal;
      break;
    }
    const depth = -dot(difference(goal, at), hit.normal) * (1 - hit.share);
    at = between(at, goal, shareBefore(hit, at, goal));
    firstStop ??= at;
    goal = moved(goal, hit.normal, depth + clearanceFrom(hit));
  }
  return [at, firstStop].find((end?: Vector) => end && !hitOf(obstacles, from, end)) ?? from;
}

/** It ends at the map's edge too. Beyond that a course would be drawn along the edge, through any wall that reaches it. */
export function reach(obstacles: Obstacles, from: Vector, to: Vector): number {
  const hit = hitOf(obstacles, from, to);
  const [, leavesMap] = spanWithin(obstacles.bounds, from, to);
  return Math.min(hit ? shareBefore(hit, from, to) : 1, Math.max(0, leavesMap));
}

function hitOf(obstacles: Obstacles, from: Vector, to: Vector): Hit | undefined {
  return obstacles.firstHit(raised(from, LIFT), raised(to, LIFT), CRACK);
}

function shareBefore(hit: Hit, from: Vector, to: Vector): number {
  const approach = -dot(difference(to, from), hit.normal);
  return approach > 0 ? Math.max(0, hit.share - clearanceFrom(hit) / approach) : 0;
}

/** On a floor it is the feet that must stay out. */
function clearanceFrom({ normal }: Hit): number {
  return normal.y > FLOOR_NORMAL ? LIFT * normal.y : MARGIN;
}
