// A game file runs with no type check, so a bad argument must throw at the call that passed it.

import type { Point, Position, Visibility } from "../api/values";

/** Finite as the wire's float32, which overflows long before a double does. */
export function isFinitePosition({ x, y, z, facing }: Position): boolean {
  // Four float32 values cannot overflow a double, so the sum is finite only if each one is.
  return Number.isFinite(Math.fround(x) + Math.fround(y) + Math.fround(z) + Math.fround(facing));
}

/** Fills in what the point leaves out from `base`. */
export function checkPoint(point: Point, base: Pick<Position, "y" | "facing">): Position {
  const { x, z, y = base.y, facing = base.facing } = point;
  const position = { x, y, z, facing };
  const isNumeric =
    typeof x === "number" && typeof y === "number" && typeof z === "number" && typeof facing === "number";
  if (isNumeric && isFinitePosition(position)) return position;
  throw new RangeError(`a position must be finite numbers, not ${Bun.inspect(position, { compact: true })}`);
}

export function checkNumber(name: string, value: number, min: number, max: number = Number.MAX_VALUE): number {
  if (typeof value === "number" && value >= min && value <= max) return value;
  const range = max < Number.MAX_VALUE ? `from ${min} to ${max}` : `of at least ${min}`;
  throw new RangeError(`${name} must be a number ${range}, not ${value}`);
}

export function checkText(name: string, text: unknown): string {
  if (typeof text !== "string") throw new TypeError(`${name} must be a string, not ${typeof text}`);
  return text;
}

export function checkAction(action: unknown): number {
  if (typeof action === "number" && action === (action | 0)) return action;
  throw new RangeError(`an action must be an int32, not ${action}`);
}

export function checkVisibility(visibility: Visibility): Visibility {
  if (visibility === "all" || visibility === "none") return visibility;
  if (typeof visibility?.group === "string") return Object.freeze({ group: visibility.group });
  throw new TypeError('visibility must be "all", "none" or { group: "name" }');
}

/** A misspelled option would otherwise be ignored, and `visible: "none"` is a costly one to ignore. */
export function checkKeys(name: string, given: object, known: readonly string[]): void {
  const unknown = Object.keys(given).find((key: string) => !known.includes(key));
  if (unknown !== undefined) throw new TypeError(`"${unknown}" is not one of ${name}: ${known.join(", ")}`);
}
