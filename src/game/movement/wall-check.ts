import type { Position } from "../../api/position";
import type { Mover } from "./mover";

/** A client with colliders of its own may report a place on a wall's very face, or just inside it. */
const SLACK: number = 0.05;

/** Where a move that a client reports ends: at `to`, or beside a wall that rounding put it in. Undefined if it passes one. */
export function checkWalls({ walls }: Mover, from: Position, to: Position, rounding: number = 0): Position | undefined {
  const end = walls ? walls.checkStep(from, to, SLACK + rounding) : to;
  return end === to ? to : end && { x: end.x, y: end.y, z: end.z, facing: to.facing };
}
