import type { Position, Vector } from "../../api/position";
import type { Geometry } from "../../level/geometry";
import { lengthOf } from "../../level/walls";

/** A floor is looked for from this far above a place, since the place may be on it. */
const CLEARANCE: number = 0.25;
/** How far above its floor a position may be: a body's centre, in a jump. */
const MAX_HEIGHT: number = 4;
/** The end's floor is looked for from each of these slopes in turn, so that a low ceiling hides no gentle one. */
const SLOPES: readonly number[] = [0, 0.25, 0.5, 1];

/** `to`, raised or lowered as a 3D level's ground is, if a straight line then gets there, or further than a level one. */
export function onGround(from: Vector, to: Position, walls: Geometry | undefined): Position {
  const start = walls && !walls.isFlat ? floorBetween(from, from.y, from.y - MAX_HEIGHT, walls) : undefined;
  if (walls === undefined || start === undefined) return to;
  const length = lengthOf(from, to);
  let [best, bestShare] = [to, walls.reach(from, to)];
  for (const slope of SLOPES) {
    const floor = floorBetween(to, start + slope * length, start - length, walls);
    if (floor === undefined) continue;
    const sloped = { ...to, y: from.y + floor - start };
    const share = walls.reach(from, sloped);
    if (share === 1) return sloped;
    if ((share - bestShare) * length > CLEARANCE) [best, bestShare] = [sloped, share];
  }
  return best;
}

function floorBetween({ x, z }: Vector, topY: number, bottomY: number, walls: Geometry): number | undefined {
  return walls.raycast({ x, y: topY + CLEARANCE, z }, { x, y: bottomY, z }, 0)?.y;
}
