// Writes ninegrid.schema.json: ranges and defaults from the settings' schema, words from the manual.

import { join } from "node:path";
import { settingValues, valueAt } from "../src/config/names";
import { resolveSettings } from "../src/config/resolve";
import { jsonSchemaOf } from "../src/config/values";

interface ObjectSchema {
  readonly type: "object";
  readonly additionalProperties: false;
  readonly properties: Record<string, unknown>;
}

const root: string = join(import.meta.dir, "..");
const manual: string = await Bun.file(join(root, "docs", "configuration.md")).text();
const defaults: unknown = resolveSettings([]);
const objects: Map<string, ObjectSchema> = new Map();

objectAt([]).properties.$schema = { type: "string" };
for (const [path, value] of settingValues()) {
  const keys = path.split(".");
  const meaning = manual
    .split("\n")
    .find((row: string) => row.startsWith(`| \`${path}\` |`))
    ?.split("|")[3]
    ?.trim();
  if (!meaning) throw new Error(`docs/configuration.md does not describe ${path}`);
  const description = meaning.replace(/\[(.*?)\]\(.*?\)/g, "$1").replaceAll("`", "");
  objectAt(keys.slice(0, -1)).properties[keys.at(-1) ?? ""] = {
    description,
    ...jsonSchemaOf(value),
    default: valueAt(defaults, keys),
  };
}
const schema: object = {
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "ninegrid.json",
  allowComments: true,
  allowTrailingCommas: true,
  ...objectAt([]),
};
await Bun.write(join(root, "ninegrid.schema.json"), `${JSON.stringify(schema, undefined, 2)}\n`);

function objectAt(keys: readonly string[]): ObjectSchema {
  const object = objects.get(keys.join(".")) ?? { type: "object", additionalProperties: false, properties: {} };
  objects.set(keys.join("."), object);
  if (keys.length > 0) objectAt(keys.slice(0, -1)).properties[keys.at(-1) ?? ""] = object;
  return object;
}
