// Saved data between its two forms: JSON in the store, and a frozen object in the game.

import type { SavedShape } from "../api/saved";
import { isPending } from "../base/eventually";
import { deepFreeze } from "../base/freeze";
import type { Stored } from "../store/store";

/** Brings stored data up to date, or makes the first. With no shape it is kept as it is. Throws rather than lose any. */
export function loaded(shape: SavedShape | undefined, stored: Stored | undefined): Stored {
  if (shape === undefined) return { version: stored?.version ?? 0, json: stored?.json ?? "{}" };
  const { version = 1 } = shape;
  // Version 0 is what a game with no saved data wrote.
  if (stored === undefined || stored.version === 0) return { version, json: toJson(shape.initial()) };
  if (stored.version > version)
    throw new Error(`the data has version ${stored.version}, and this game knows only up to ${version}`);
  const old = JSON.parse(stored.json);
  const current = stored.version === version ? old : JSON.parse(toJson(shape.migrate?.(old, stored.version)));
  return { version, json: toJson({ ...shape.initial(), ...current }) };
}

export function frozenValue({ json }: Stored): object {
  return deepFreeze(JSON.parse(json));
}

/** What a draft comes to. */
export function changed(
  { version }: Stored,
  draft: Record<string, unknown>,
  shape: SavedShape | undefined,
  maxBytes: number,
): Stored {
  const json = toJson(draft);
  const removed = Object.keys(JSON.parse(toJson(shape?.initial() ?? {}))).find(
    (key: string) => draft[key] === undefined,
  );
  if (removed !== undefined)
    throw new TypeError(
      `"${removed}" cannot be removed, since the next load would give it its initial value again: set it to null`,
    );
  if (Buffer.byteLength(json) > maxBytes)
    throw new RangeError(`saved data may not be over maxSavedBytes (${maxBytes})`);
  return { version, json };
}

/** A function that awaited would go on changing its drafts after they had been taken. */
export function checkNotAsync<Result>(result: Result): Result {
  if (!isPending(result)) return result;
  void Promise.resolve(result).catch((): void => {});
  throw new TypeError("a function that changes saved data must not be async: await what it needs first");
}

/** JSON would quietly turn NaN into null, and a Map into {}. */
function toJson(value: unknown): string {
  if (!isPlainObject(value)) throw new TypeError("saved data must be a plain object");
  return JSON.stringify(value, function (this: Record<string, unknown>, key: string, given: unknown): unknown {
    const item = this[key];
    const isPlain =
      item === null ||
      typeof item === "string" ||
      typeof item === "boolean" ||
      Number.isFinite(item) ||
      Array.isArray(item) ||
      isPlainObject(item) ||
      (item === undefined && !Array.isArray(this));
    if (isPlain) return given;
    throw new TypeError(
      `saved data holds only plain JSON values, and "${key}" is ${Bun.inspect(item, { compact: true, depth: 0 })}`,
    );
  });
}

function isPlainObject(value: unknown): boolean {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}
