import type { Vector } from "../../api/position";
import { difference, dot } from "../../motion/predict";

export function vectorAt(numbers: ArrayLike<number>, at: number): Vector {
  return { x: numbers[at] ?? 0, y: numbers[at + 1] ?? 0, z: numbers[at + 2] ?? 0 };
}

export function cross(a: Vector, b: Vector): Vector {
  return { x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x };
}

export function sizeOf(vector: Vector): number {
  return Math.sqrt(dot(vector, vector));
}

export function moved(point: Vector, by: Vector, times: number): Vector {
  return { x: point.x + by.x * times, y: point.y + by.y * times, z: point.z + by.z * times };
}

export function between(from: Vector, to: Vector, share: number): Vector {
  return moved(from, difference(to, from), share);
}

export function raised({ x, y, z }: Vector, by: number): Vector {
  return { x, y: y + by, z };
}

/** Points out of a triangle's front, and is twice as long as its area. */
export function normalOf(a: Vector, b: Vector, c: Vector): Vector {
  return cross(difference(b, a), difference(c, a));
}

export function radians(degrees: number): number {
  return (degrees * Math.PI) / 180;
}
