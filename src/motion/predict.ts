import type { Position, Vector } from "../api/position";
import { clamp } from "../base/clamp";
import type { Motion } from "../protocol/motion";
import { wrapDegrees } from "../protocol/quantizer";

export const STILL: Vector = Object.freeze({ x: 0, y: 0, z: 0 });

/** The shortest time between two updates from one sender. */
export const SEND_INTERVAL_MS: number = 100;

export function restingAt({ x, y, z, facing }: Position, timeMs: number): Motion {
  return { position: { x, y, z, facing }, velocity: STILL, timeMs, durationMs: 0 };
}

/** P = P0 + V × T, where T stops at the motion's duration. */
export function predict({ position, velocity, timeMs, durationMs }: Motion, nowMs: number): Position {
  const seconds = clamp(nowMs - timeMs, 0, durationMs) / 1000;
  return {
    x: position.x + velocity.x * seconds,
    y: position.y + velocity.y * seconds,
    z: position.z + velocity.z * seconds,
    facing: position.facing,
  };
}

/** How far into a motion it comes nearest to a point. */
export function progressMs({ position, velocity: { x, y, z }, durationMs }: Motion, at: Vector): number {
  const along = (at.x - position.x) * x + (at.y - position.y) * y + (at.z - position.z) * z;
  return clamp((1000 * along) / (x * x + y * y + z * z) || 0, 0, durationMs);
}

/** The same course, from a later time on. */
export function remainderOf(motion: Motion, timeMs: number): Motion {
  const durationMs = motion.timeMs + motion.durationMs - timeMs;
  const position = predict(motion, timeMs);
  return durationMs > 0 ? { position, velocity: motion.velocity, timeMs, durationMs } : restingAt(position, timeMs);
}

/** (to − from) × scale. */
export function difference(to: Vector, from: Vector, scale: number = 1): Vector {
  return { x: (to.x - from.x) * scale, y: (to.y - from.y) * scale, z: (to.z - from.z) * scale };
}

export function shifted<Place extends Vector>(place: Place, by: Vector, scale: number = 1): Place {
  return { ...place, x: place.x + by.x * scale, y: place.y + by.y * scale, z: place.z + by.z * scale };
}

/** The place at that share of the way. It keeps the other fields of `from`. */
export function between<Place extends Vector>(from: Place, to: Vector, share: number): Place {
  return shifted(from, difference(to, from), share);
}

export function dot(a: Vector, b: Vector): number {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

export function distance(a: Vector, b: Vector): number {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2);
}

export function isSamePosition(a: Position, b: Position): boolean {
  return a.x === b.x && a.y === b.y && a.z === b.z && a.facing === b.facing;
}

/** The short way round, from -180 up to 180 degrees. */
export function turnBetween(from: number, to: number): number {
  return wrapDegrees(to - from + 180) - 180;
}
