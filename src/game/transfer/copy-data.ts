// Copies a player's `data` to another node, whole or not at all.

import { DevalueError, parse, stringify } from "devalue";

const MAX_LENGTH: number = 1024 * 1024;
const INDEX: RegExp = /^(0|[1-9]\d*)$/;

/** Throws an error that says which part cannot be copied. */
export function encodeData(data: unknown): string {
  try {
    const text = stringify(data, { lossy: refuseLossy });
    if (text.length > MAX_LENGTH) throw new RangeError(`data is over ${MAX_LENGTH} characters as text`);
    return text;
  } catch (error) {
    if (!(error instanceof DevalueError)) throw error;
    throw new TypeError(`data${error.path} ${faultOf(error.value)}`);
  }
}

/** A newer game's own fields get their initial values. */
export function decodeData(text: string, initial: unknown): unknown {
  const data: unknown = parse(text);
  if (!isPlainObject(data) || !isPlainObject(initial)) return data;
  for (const [key, value] of Object.entries(initial)) if (!Object.hasOwn(data, key)) Reflect.set(data, key, value);
  return data;
}

/** The library would copy these only in part: a subclass as its built-in base, a getter as its present value, and so on. */
function refuseLossy(value: unknown): undefined {
  if (typeof value !== "object" || value === null) return;
  const base = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (base !== "Object" && value.constructor?.name !== base) throw new TypeError(`something in data ${faultOf(value)}`);
  if (ArrayBuffer.isView(value)) return;
  for (const [key, { get, set, enumerable }] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
    if (get || set) throw new TypeError(`the property "${key}" in data has a getter or a setter`);
    const isCopied = base === "Object" ? enumerable : !enumerable || (base === "Array" && INDEX.test(key));
    if (!isCopied) throw new TypeError(`the property "${key}" of some ${base} in data would be lost`);
  }
}

function faultOf(value: unknown): string {
  if (typeof value !== "object" || value === null) return `is a ${typeof value}`;
  if (Object.getPrototypeOf(value) === Object.prototype) return "has a symbol or __proto__ as a key";
  return "isPlayer" in value
    ? "is an entity: keep only its id there, or keep it elsewhere"
    : `is an instance of ${value.constructor?.name}`;
}

function isPlainObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
