// Where a projectile's step or a ray meets a target's step. Both are straight and steady, so as seen from the target it is one line.

import type { Point, Vector } from "../api/position";
import { clamp } from "../base/clamp";
import { between, difference } from "../motion/predict";
import type { Geometry } from "./geometry";

export type Step = readonly [from: Vector, to: Vector];
/** Shares of a step. It is empty if the first is the greater. */
type Span = readonly [enters: number, leaves: number];

const ALWAYS: Span = [0, 1];
const NEVER: Span = [1, 0];
/** Keeps rounding from making a miss of a dead-centre shot with no radius. */
const MIN_RADIUS: number = 1e-4;

/**
 * The share of its step at which a projectile touches a target, if it does. A target is an upright line: as tall as a
 * walker in a 3D level, and otherwise endless.
 */
export function contactShare(own: Step, other: Step, radius: number, walls: Geometry | undefined): number | undefined {
  const start = difference(own[0], other[0]);
  const change = difference(difference(own[1], other[1]), start);
  const [enters, leaves] = spanNear(start, change, Math.max(radius, MIN_RADIUS));
  if (enters > leaves) return undefined;
  const space = walls?.space;
  const toMiddle = space ? space.middleOf(other[1]).y - other[1].y : 0;
  const [rises, falls] = space ? spanLevel(start.y - toMiddle, change.y, space.bodyHeight / 2 + radius) : ALWAYS;
  const [first, last] = [Math.max(enters, rises, 0), Math.min(leaves, falls, 1)];
  if (first > last) return undefined;
  // The radius must not reach through a wall. One that is hidden at first may be in the open as the projectile passes.
  return [first, clamp((enters + leaves) / 2, first, last), last].find((share: number): boolean => {
    const body = between(...other, share);
    return !firstWall(walls, between(...own, share), { ...body, y: body.y + toMiddle });
  });
}

/** The ends of a shot's line. A 3D level raises them off the floor. */
export function lineOfFire(walls: Geometry | undefined, from: Vector, toward: Point): Step {
  return walls?.space?.lineOfSight(from, toward) ?? [from, { ...toward, y: toward.y ?? from.y }];
}

export function firstWall(walls: Geometry | undefined, from: Vector, to: Vector): Vector | undefined {
  return walls?.space ? walls.space.firstHit(from, to) : walls?.raycast(from, to, 0);
}

/** While the ground distance is within a radius. One that starts within it and draws away, as from the shooter's back, has none. */
function spanNear(start: Vector, change: Vector, radius: number): Span {
  const span = change.x ** 2 + change.z ** 2;
  const ahead = -(start.x * change.x + start.z * change.z);
  if (span === 0) return start.x ** 2 + start.z ** 2 <= radius ** 2 ? ALWAYS : NEVER;
  const halfChord = Math.sqrt(radius ** 2 * span - (start.x * change.z - start.z * change.x) ** 2);
  return ahead >= 0 && halfChord >= 0 ? [(ahead - halfChord) / span, (ahead + halfChord) / span] : NEVER;
}

function spanLevel(start: number, change: number, reach: number): Span {
  if (change === 0) return Math.abs(start) <= reach ? ALWAYS : NEVER;
  const [low, high] = [(-reach - start) / change, (reach - start) / change];
  return change > 0 ? [low, high] : [high, low];
}
