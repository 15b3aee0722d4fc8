// Checked access to a parsed file. XML has only text, so a number may come as text.

import { messageOf } from "../../base/errors";
import { isJsonObject, type JsonObject } from "../../base/json";

/** Far beyond any map, and small enough that sums and products of a few stay finite. */
const MAX_MAGNITUDE: number = 2 ** 32;

/** Puts the place in front of any error's message, so that a message reads from the map down to the fault. */
export function within<Result>(place: string, run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    throw new Error(`${place}: ${messageOf(error)}`);
  }
}

export function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  if (Array.isArray(value)) return "a list";
  return isJsonObject(value) ? "an object" : String(value);
}

export function wrong(name: string, value: unknown, expected: string): Error {
  return new Error(value === undefined ? `${name} is missing` : `${name} is ${shown(value)}, not ${expected}`);
}

export function toNumber(value: unknown, name: string): number {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  if (typeof number !== "number" || !Number.isFinite(number)) throw wrong(name, value, "a number");
  return number;
}

export function numberIn(node: JsonObject, key: string, fallback?: number): number {
  const number = toNumber(node[key] === undefined ? fallback : node[key], key);
  if (Math.abs(number) >= MAX_MAGNITUDE) throw wrong(key, number, `within ±${MAX_MAGNITUDE}`);
  return number;
}

export function integerIn(node: JsonObject, key: string, min: number, fallback?: number): number {
  const number = numberIn(node, key, fallback);
  if (!Number.isInteger(number)) throw wrong(key, number, "a whole number");
  if (number < min) throw wrong(key, number, `${min} or more`);
  return number;
}

export function textIn(node: JsonObject, key: string): string {
  const value = node[key] ?? "";
  if (typeof value !== "string") throw wrong(key, value, "text");
  return value;
}

export function nodeIn(node: JsonObject, key: string): JsonObject {
  const value = node[key] ?? {};
  if (!isJsonObject(value)) throw wrong(key, value, "an object");
  return value;
}

export function nodesIn(node: JsonObject, key: string): readonly JsonObject[] {
  const value = node[key] ?? [];
  if (!Array.isArray(value) || !value.every(isJsonObject)) throw wrong(key, value, "a list of objects");
  return value;
}

/** Tiled 1.9 alone saved an object's or a tile's class as `class`. */
export function classOf(node: JsonObject): string {
  return textIn(node, "class") || textIn(node, "type");
}
