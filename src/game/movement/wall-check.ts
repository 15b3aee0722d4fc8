// Checking a move costs more the longer it is, and far more if it is blocked. A client chooses both, so each has a budget.

import type { Position } from "../../api/position";
import { TokenBucket } from "../../base/token-bucket";
import { lengthOf } from "../../level/walls";
import { predict } from "../../motion/predict";
import type { Motion } from "../../protocol/motion";
import type { Mover } from "./mover";

/** A client with colliders of its own may report a place on a wall's very face, or just inside it. */
const SLACK: number = 0.05;
/** In the units of a `PathSearch`, so about 2% of a core. A player who walks uses a hundredth of it. */
const WORK_PER_SECOND: number = 20_000;
const BURST_MS: number = 3000;
/** The work of a straight line, for each of the level's units of length. */
const WORK_PER_UNIT: number = 0.5;

export function createWallBudget(): TokenBucket {
  return new TokenBucket(WORK_PER_SECOND, BURST_MS);
}

/**
 * Where a move that a client reports ends: at `to`, or beside a wall that rounding put it in. Undefined if it passes one,
 * or if the client has used up its budget.
 */
export function checkWalls(
  { walls, wallBudget }: Mover,
  from: Position,
  to: Position,
  arrivedAtMs: number,
  rounding: number = 0,
): Position | undefined {
  if (walls === undefined) return to;
  if (!wallBudget.take((WORK_PER_UNIT * lengthOf(from, to)) / walls.unit, arrivedAtMs)) return undefined;
  const end = walls.checkStep(from, to, SLACK + rounding, wallBudget);
  return end === to ? to : end && { x: end.x, y: end.y, z: end.z, facing: to.facing };
}

/** Charges for the search for the wall at which a reported course ends. */
export function chargeForCourse({ walls, wallBudget }: Mover, course: Motion): void {
  if (walls === undefined) return;
  const length = lengthOf(course.position, predict(course, Number.POSITIVE_INFINITY));
  wallBudget.spend((WORK_PER_UNIT * length) / walls.unit);
}
