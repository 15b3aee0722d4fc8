import type { Point, Position, Vector } from "../../api/position";
import type { Geometry } from "../../level/geometry";

/** How a way out from under a door is looked for, if the nearest free place is behind a wall. In the level's units. */
const DIRECTIONS: number = 16;
const DISTANCES: readonly number[] = [0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16];

/**
 * The position, or the nearest free one if it is in a wall. `point` is what the game gave: with no height, a 3D
 * level chooses the floor.
 */
export function freePlace(position: Position, point: Point, walls: Geometry | undefined): Position {
  const { x, z, facing } = position;
  const free = walls?.nearestWalkable({ x, z, y: point.y }, 0);
  // A tile level has no heights, and gives 0 for none.
  return free ? { x: free.x, y: walls?.isFlat ? position.y : free.y, z: free.z, facing } : position;
}

/** Where a player starts who was saved at `saved`. A door that has closed on that place is no way through a wall. */
export function returningPlace(saved: Position, walls: Geometry | undefined, fixed: Geometry | undefined): Position {
  const place = freePlace(saved, saved, fixed);
  return walls && fixed && !walls.isWalkable(place, 0) ? { ...place, ...wayOut(place, walls, fixed) } : place;
}

/** Where a player goes when a door closes on it. `fixed` has only the level's own walls, which must not be passed. */
export function wayOut(from: Vector, walls: Geometry, fixed: Geometry): Vector | undefined {
  const isReachable = (to: Vector): boolean => fixed.raycast(from, to, 0) === undefined;
  const nearest = walls.nearestWalkable(from, 0);
  if (nearest === undefined || isReachable(nearest)) return nearest;
  for (const units of DISTANCES) {
    const distance = units * walls.unit;
    for (let turn = 0; turn < DIRECTIONS; turn++) {
      const angle = (2 * Math.PI * turn) / DIRECTIONS;
      const to = { x: from.x + distance * Math.sin(angle), y: from.y, z: from.z + distance * Math.cos(angle) };
      if (walls.isWalkable(to, 0) && isReachable(to)) return to;
    }
  }
  return undefined;
}
