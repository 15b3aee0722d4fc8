import type { LevelProperties, LevelValue } from "../../api/level";
import { isJsonObject, type JsonObject } from "../../base/json";
import { nodeIn, nodesIn, shown, textIn, toNumber, within, wrong } from "./fields";
import { checkDepth, type Quota } from "./limits";

/** Names become keys by `fromEntries` and spreading alone, which take even `__proto__` as any other. */
export function readProperties(owner: JsonObject, depth: number = 0): LevelProperties {
  // Before Tiled 1.2, JSON had one object of values and another of their types.
  if (isJsonObject(owner.properties)) return readMembers(owner.properties, nodeIn(owner, "propertytypes"), depth);
  const entries = nodesIn(owner, "properties").map((property: JsonObject) => {
    const name = textIn(property, "name");
    return [name, within(`property ${shown(name)}`, () => readValue(property, depth))];
  });
  return Object.fromEntries(entries);
}

export function inherit(base: LevelProperties, own: LevelProperties, quota: Quota): LevelProperties {
  quota.take(Object.keys(base).length + Object.keys(own).length);
  return { ...base, ...own };
}

/** Text counts too, since Tiled before 0.16 had no other type, and a new property is text until it is changed. */
export function flagOf(value: unknown): boolean | undefined {
  if (typeof value === "object") return undefined;
  if (/^\s*(true|1)\s*$/i.test(String(value))) return true;
  return /^\s*(false|0)\s*$/i.test(String(value)) ? false : undefined;
}

function readMembers(values: JsonObject, types: JsonObject, depth: number): LevelProperties {
  const entries = Object.entries(values).map(([name, value]: [string, unknown]) => [
    name,
    within(`property ${shown(name)}`, () => readValue({ type: types[name], value }, depth)),
  ]);
  return Object.fromEntries(entries);
}

function readValue(property: JsonObject, depth: number): LevelValue {
  checkDepth(depth, "properties");
  const { type, value } = property;
  if (type === "int" || type === "float" || type === "object") return toNumber(value ?? 0, "its value");
  if (type === "bool") {
    const flag = flagOf(value ?? false);
    if (flag === undefined) throw wrong("its value", value, "true or false");
    return flag;
  }
  if (Array.isArray(value))
    return value.map((item: unknown) => readValue(isJsonObject(item) ? item : { value: item }, depth + 1));
  if (isJsonObject(value)) return readMembers(value, {}, depth + 1);
  if (type === "class") return readProperties(property, depth + 1);
  if (typeof value === "number") return toNumber(value, "its value");
  return typeof value === "string" || typeof value === "boolean" ? value : "";
}
