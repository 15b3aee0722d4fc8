import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";

/** Lowest first. A folder of src/ imports, even types, only from earlier rows. index.ts counts as part of `server`. */
const LAYERS = [
  ["base", "gen", "own-folder"],
  ["wire", "aoi", "store", "bus", "http"],
  ["motion", "transport", "world"],
  ["core", "client"],
  ["link", "tasks"],
  ["sync", "config"],
  ["api"],
  ["accounts"],
  ["game"],
  ["cluster", "testing"],
  ["admin", "bots"],
  ["server", "web"],
  ["workers"],
  ["cli"],
];
/** These run in a browser, so most of what is below them is out of reach too. */
const ONLY = { client: ["base", "gen", "wire", "motion"], web: ["base", "aoi", "client", "admin"] };

const src = join(import.meta.dir, "../../src");
const files = [...new Bun.Glob("**/*.ts").scanSync(src)].map((path) => path.replaceAll("\\", "/"));
const folderOf = (path: string) => path.split(/[/.]/)[0].replace(/^index$/, "server");
const layerOf = (folder: string) => LAYERS.findIndex((row) => row.includes(folder));

function wrongImports(file: string, text: string) {
  const from = folderOf(file);
  return [...text.matchAll(/(?:from |import\(?\s*)"(\.[^"]*)"/g)].flatMap(([, specifier]) => {
    if (specifier.endsWith(".json")) return [];
    const to = folderOf(posix.join(file, "..", specifier));
    const isBelow = layerOf(to) >= 0 && layerOf(to) < layerOf(from);
    return to === from || (isBelow && (ONLY[from]?.includes(to) ?? true)) ? [] : [`${file} imports ${specifier}`];
  });
}

test("every folder of src/ has a layer", () => {
  expect([...new Set(files.map(folderOf))].sort()).toEqual(LAYERS.flat().sort());
});

test("imports point down", () => {
  expect(files.flatMap((file) => wrongImports(file, readFileSync(join(src, file), "utf8")))).toEqual([]);
});

test.each([
  ["api/a.ts", 'import type { Slot } from "../accounts/slot";'],
  ["sync/compact/a.ts", 'export * from "../../config/settings";'],
  ["server/a.ts", 'await import("../workers/relay");'],
  ["client/a.ts", 'import "../transport/udp";'],
  ["cli/a.ts", 'import "../../test/support/game";'],
])("%s may not say %s", (file, text) => {
  expect(wrongImports(file, text)).toHaveLength(1);
});
