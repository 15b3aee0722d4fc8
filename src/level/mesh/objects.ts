import type { LevelObject, LevelProperties, LevelValue } from "../../api/level";
import { isJsonObject } from "../../base/json";
import { boxOf } from "./box-tree";
import { rounded } from "./ground";
import type { SceneNode } from "./scene";

const MAX_NESTING: number = 32;

/** Each node that has a name. One with no mesh in or beneath it is a point. */
export function objectsOf(nodes: readonly SceneNode[]): LevelObject[] {
  return nodes.filter(({ name }: SceneNode): boolean => name !== "").map(objectOf);
}

function objectOf({ name, extras, origin, box = boxOf([origin.x, origin.y, origin.z]) }: SceneNode): LevelObject {
  const properties = isJsonObject(extras) ? propertiesOf(extras, name, 1) : {};
  const type = [properties.class, properties.type].find((value?: LevelValue) => typeof value === "string") ?? "";
  const [minX, minY, minZ] = [rounded(box.minX), rounded(box.minY), rounded(box.minZ)];
  const [maxX, maxY, maxZ] = [rounded(box.maxX), rounded(box.maxY), rounded(box.maxZ)];
  const position = { x: rounded((minX + maxX) / 2), y: rounded((minY + maxY) / 2), z: rounded((minZ + maxZ) / 2) };
  return { name, type, position, area: { minX, maxX, minY, maxY, minZ, maxZ }, properties };
}

/** A null is left out. */
function propertiesOf(source: object, name: string, depth: number): LevelProperties {
  const entries = Object.entries(source).filter(([, value]: [string, unknown]): boolean => value !== null);
  return Object.fromEntries(entries.map(([key, value]: [string, unknown]) => [key, toValue(value, name, depth + 1)]));
}

function toValue(value: unknown, name: string, depth: number): LevelValue {
  if (typeof value !== "object" || value === null) return value as LevelValue;
  if (depth > MAX_NESTING) throw new Error(`the extras of node "${name}" are nested more than ${MAX_NESTING} deep`);
  if (!Array.isArray(value)) return propertiesOf(value, name, depth);
  return value.filter((item: unknown): boolean => item !== null).map((item: unknown) => toValue(item, name, depth + 1));
}
