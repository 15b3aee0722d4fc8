import type { Vector } from "../api/position";
import type { Motion } from "../protocol/motion";
import { predict, STILL } from "./predict";

/** The wire cannot carry a shorter course without lengthening it. */
const MIN_DURATION_MS: number = 4;

export interface Obstacles {
  /** The share of a straight way that is free. */
  reach(from: Vector, to: Vector): number;
}

/** Ends a course short of the first wall. It still counts as moving, since its mover has not said that it stopped. */
export function stopAtWalls(motion: Motion, walls: Obstacles | undefined): Motion {
  if (walls === undefined || motion.durationMs === 0) return motion;
  const share = walls.reach(motion.position, predict(motion, Number.POSITIVE_INFINITY));
  if (share === 1) return motion;
  const durationMs = motion.durationMs * share;
  return durationMs < MIN_DURATION_MS ? { ...motion, velocity: STILL } : { ...motion, durationMs };
}
