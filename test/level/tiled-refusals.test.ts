import { describe, expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { readTiled } from "../../src/level/tiled/read";
import { temporaryFolders } from "../support/folder";
import {
  base64,
  group,
  jsonMap,
  mapReader,
  objectLayer,
  points,
  shaped,
  tileLayer,
  tileset,
  xmlMap,
} from "./tiled-maps";

const read = mapReader();
const folderWith = temporaryFolders();
const refuses = (_, files, message) => expect(() => read(files)).toThrow(message);
const json = (layers, more) => ({ "a.tmj": jsonMap(layers, more) });
const xml = (body, more) => ({ "a.tmx": xmlMap(body, more) });
const EIGHT = Array(8).fill(1);

describe("another kind of file", () => {
  test.each([
    ...["staggered", "hexagonal", "oblique"].map((name) => [
      name,
      json([], { orientation: name }),
      `a.tmj: the map's orientation is "${name}"`,
    ]),
    ["a tileset", { "a.json": { type: "tileset" } }, "a.json: this is a Tiled tileset, not a Tiled map"],
    ["an old tileset", { "a.json": tileset() }, "this is a Tiled tileset, not a Tiled map"],
    ["an XML tileset", { "a.tmx": "<tileset/>" }, "this is a Tiled tileset, not a Tiled map"],
    ["a world", { "a.json": { maps: [] } }, "this is a Tiled world, not a Tiled map"],
    ["LDtk", { "a.json": { __header__: {}, levels: [] } }, "this is an LDtk project, not a Tiled map"],
    ["a list", { "a.json": [] }, "a.json: this is not a Tiled map"],
    ["nothing", { "a.tmx": "" }, "a.tmx: the file is empty"],
  ])("%s", refuses);
});

describe("damage", () => {
  const csv = (text) => xml(`<layer name="sea"><data encoding="csv">${text}</data></layer>`);
  const packed = (data, compression) => json([tileLayer("sea", data, { encoding: "base64", compression })]);
  test.each([
    ["too few tiles", csv("1,2,3"), 'a.tmx: layer "sea": the data holds 3 tiles, where its size calls for 8'],
    ["too many", json([tileLayer("sea", [...EIGHT, 1])]), 'layer "sea": the data holds 9 tiles'],
    ["too few bytes", packed(base64([1])), 'layer "sea": the data holds 1 tiles'],
    ["no data", json([tileLayer("sea")]), 'layer "sea": the tile data is missing'],
    ...["NaN", "-1", "1.5", "", "1 1", "4294967296"].map((entry) => [
      `the entry "${entry}"`,
      csv(`1,${entry},1`),
      `layer "sea": entry 2 of the tile data is "${entry}"`,
    ]),
    ["null", json([tileLayer("sea", EIGHT.with(2, null))]), "entry 3 of the tile data is null"],
    ["an unknown tile", csv("1,1,1,1,1,9,1,1"), 'layer "sea": column 1, row 1: tile id 9 is in no tileset'],
    [
      "an object's unknown tile",
      json([objectLayer("o", [{ id: 3, gid: 9 }])]),
      'layer "o": object 3: tile id 9 is in no',
    ],
    ["bad base64", packed("AA!A"), 'layer "sea": the tile data is not valid base64'],
    ["an unknown compression", packed("AAAA", "lz4"), 'the compression is "lz4", not zlib, gzip or zstd'],
    ...["zlib", "gzip", "zstd"].flatMap((name) => [
      [
        `cut-off ${name}`,
        packed(base64(EIGHT, name).slice(0, 16), name),
        `layer "sea": the ${name} data is damaged or cut off`,
      ],
      [
        `${name} that inflates too far`,
        packed(base64(new Uint32Array(1e5), name), name),
        `the ${name} data holds more than the 8 tiles`,
      ],
    ]),
    ["cut-off XML", { "a.tmx": xmlMap("").slice(0, -9) }, "a.tmx: the XML is damaged or cut off"],
    ["cut-off JSON", { "a.tmj": '{"type":"map","lay' }, "a.tmj: the JSON is damaged or cut off"],
    [
      "NaN",
      xml('<objectgroup name="o"><object id="2" x="nan"/></objectgroup>'),
      'layer "o": object 2: x is "nan", not a number',
    ],
    [
      "half a corner",
      xml('<objectgroup><object><polygon points="0,0 1"/></object></objectgroup>'),
      'y is "", not a number',
    ],
    [
      "a bad property",
      json([group("g", [], { properties: [{ name: "n", type: "int", value: "x" }] })]),
      'layer "g": property "n": its value is "x"',
    ],
    ["no tile size", json([], { tilewidth: 0 }), "tilewidth is 0, not 1 or more"],
    ["an empty infinite map", json([], { infinite: true }), "has nothing on it"],
  ])("%s", refuses);
});

describe("references", () => {
  const uses = (template) => xml(`<objectgroup name="o"><object id="1" template="${template}"/></objectgroup>`);
  const template = '<template><tileset firstgid="1" source="s.tsx"/><object gid="1"/></template>';
  const backwards =
    '<tileset tilewidth="1" tileheight="1"><tile id="0"><objectgroup><object template="t.tx"/></objectgroup></tile></tileset>';
  test.each([
    [
      "a missing tileset",
      json([], { tilesets: [{ firstgid: 1, source: "s.tsx" }] }),
      "a.tmj: tileset s.tsx: there is no such file",
    ],
    [
      "a template's",
      { ...uses("t.tx"), "t.tx": template },
      'a.tmx: layer "o": object 1: template t.tx: tileset s.tsx: there is no such file',
    ],
    ["a folder", { ...uses("d"), "d/file": "" }, "template d: this is not a regular file"],
    ["a map as a template", uses("a.tmx"), "template a.tmx: this is a Tiled map, not a Tiled template"],
    [
      "a template of itself",
      { ...uses("t.tx"), "t.tx": '<template><object template="t.tx"/></template>' },
      "in a circle",
    ],
    ["a circle through a tileset", { ...uses("t.tx"), "t.tx": template, "s.tsx": backwards }, "in a circle"],
  ])("%s", refuses);
});

describe("limits", () => {
  const nested = (wrap, inner) => Array.from({ length: 40 }).reduce(wrap, inner);
  const entity = '<!DOCTYPE map [<!ENTITY a "b">]><map/>';
  const chunk = (x, y, side = 1) => ({ x, y, width: side, height: side, data: [1] });
  const infinite = (...chunks) => json([tileLayer("a", undefined, { chunks })], { infinite: true });
  const large = { width: 1024, height: 1024 };
  const zigzag = Array.from({ length: 5000 }, (_, at) => [(at % 2) * 8 + 1, 1 + at / 400]);

  test.each([
    ["an entity", { "a.tmx": entity }, "<!ENTITY> declaration is not read"],
    ["an entity in UTF-16", { "a.tmx": Buffer.from(`\ufeff${entity}`, "utf16le").swap16() }, "<!ENTITY>"],
    ["a large map", json([], { width: 4097, height: 4096 }), "4,097 × 4,096 tiles, over the limit of 16,777,216"],
    ["far-apart chunks", infinite(chunk(-5000, -5000), chunk(5000, 5000)), "10,001 × 10,001 tiles"],
    ["a far-off chunk", infinite(chunk(2e6, 0)), "tiles from its origin"],
    ["a large chunk", infinite(chunk(0, 0, 9000)), "67,108,864 tiles in all its layers"],
    ["groups", json([nested((inner) => group("g", [inner]), group("g", []))]), "groups are nested more than 32 deep"],
    ["XML groups", xml(nested((inner) => `<group>${inner}</group>`, "")), "groups are nested more than 32 deep"],
    [
      "properties",
      json([group("g", [], { properties: nested((a) => ({ a }), 1) })]),
      "properties are nested more than 32 deep",
    ],
    ["tags in tags", xml("<a>".repeat(3e5) + "</a>".repeat(3e5)), "the XML is nested too deeply"],
    ["layers", json(Array(4097).fill({})), "4,096 layers"],
    ["objects", json([objectLayer("o", Array(200_001).fill({}))]), "200,000 objects"],
    ["tags", { "a.tmx": "<".repeat(1_000_001) }, "1,000,000 XML tags"],
    [
      "corners in a tile",
      json([objectLayer("walls", [{ polygon: points(...zigzag) }])]),
      "the tile at 0, 0 have more than 4,096 corners",
    ],
    [
      "work",
      json([objectLayer("walls", Array(3000).fill({ width: 16384, height: 16384 }))], large),
      "25,000,000 steps",
    ],
  ])("%s", refuses);

  test("distinct shapes", () => {
    const tiles = Array.from({ length: 512 }, (_, id) => shaped(id, { x: id / 64, y: 1, width: 1, height: 1 }));
    const layer = (gidAt) =>
      tileLayer(
        "a",
        Array.from({ length: 256 * 256 }, (_, at) => gidAt(at)),
      );
    const layers = [layer((at) => 1 + (at & 255)), layer((at) => 257 + (at >> 8))];
    const files = json(layers, { width: 256, height: 256, tilesets: [tileset(tiles, { tilecount: 512 })] });
    expect(() => read(files)).toThrow("more than 65,535 distinct shapes");
  });

  test("a large file is not read", () => {
    const path = join(folderWith({ "a.tmx": "" }), "a.tmx");
    truncateSync(path, 2 ** 27 + 1);
    expect(() => readTiled(path, {})).toThrow(`${path}: the level is over the limit of 134,217,728 bytes`);
  });
});
