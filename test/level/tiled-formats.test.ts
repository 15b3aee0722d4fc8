import { describe, expect, test } from "bun:test";
import { base64, FLIP_X, jsonMap, mapReader, objectLayer, rowsOf, tileLayer, tileset, xmlMap } from "./tiled-maps";

const read = mapReader();
const GIDS = [1, 0, 0, FLIP_X + 2, 0, 8, 2 ** 28 + 3, 0];
const ROWS = ["#..#", ".##."];
const COMPRESSIONS = ["", "zlib", "gzip", "zstd"];

const XML_ENCODINGS = [
  ["", (gids) => gids.map((gid) => (gid ? `<tile gid="${gid}"/>` : "<tile/>")).join("\n")],
  ['encoding="csv"', (gids) => `\n${gids.join(",\n")}\n`],
  ...COMPRESSIONS.map((name) => [`encoding="base64" compression="${name}"`, (gids) => `\n  ${base64(gids, name)}\n `]),
];
const JSON_ENCODINGS = [
  [{}, (gids) => gids],
  ...COMPRESSIONS.map((compression) => [{ encoding: "base64", compression }, (gids) => base64(gids, compression)]),
];

describe.each(XML_ENCODINGS)("XML <data %s>", (attributes, encode) => {
  const layer = (data) => `<layer name="walls" width="4" height="2"><data ${attributes}>${data}</data></layer>`;

  test("a finite map", () => {
    const level = read({ "a.tmx": xmlMap(layer(encode(GIDS))) });
    expect(rowsOf(level)).toEqual(ROWS);
    expect(level.bounds).toEqual({ minX: 0, maxX: 4, minZ: 0, maxZ: 2 });
    expect(level.solids).toEqual(['layer "walls" (4 tiles)']);
    expect(structuredClone(level)).toEqual(level);
  });

  test("an infinite map, with an empty layer", () => {
    const chunk = `<chunk x="-4" y="-2" width="4" height="2">${encode(GIDS)}</chunk>`;
    const level = read({ "a.tmx": xmlMap(layer(chunk) + layer(""), { infinite: 1 }) });
    expect(rowsOf(level)).toEqual(ROWS);
    expect(level.bounds).toEqual({ minX: -4, maxX: 0, minZ: -2, maxZ: 0 });
  });
});

test.each(JSON_ENCODINGS)("JSON with %j", (encoding, encode) => {
  expect(rowsOf(read({ "a.tmj": jsonMap([tileLayer("walls", encode(GIDS), encoding)]) }))).toEqual(ROWS);
  const chunks = [{ x: 16, y: -16, width: 4, height: 2, data: encode(GIDS) }];
  const map = jsonMap([tileLayer("walls", undefined, { ...encoding, chunks })], { infinite: true });
  expect(rowsOf(read({ "a.json": map }))).toEqual(ROWS);
});

test("XML tiles may be written in any way that XML allows, and a tag in CDATA stays text", () => {
  const tiles = `<tile gid='1'/><tile /><tile gid="0"></tile><!-- <tile gid="5"/> --><tile gid="2" />
    <tile/> <tile  gid="8"/><tile gid="3"/><tile></tile>`;
  const layer = `<layer name="walls"><data>${tiles}</data></layer>`;
  expect(rowsOf(read({ "a.tmx": xmlMap(layer) }))).toEqual(ROWS);
  const note = '<properties><property name="a"><![CDATA[<tile gid="1"/>]]></property></properties>';
  const level = read({ "a.tmx": xmlMap(`${layer}<objectgroup><object>${note}</object></objectgroup>`) });
  expect([rowsOf(level), level.objects[0].properties]).toEqual([ROWS, { a: '<tile gid="1"/>' }]);
});

test("a long JSON array is read as a short one is, and text that looks like one stays text", () => {
  const gids = Array(100).fill(GIDS).flat();
  const note = JSON.stringify({ data: gids });
  const things = objectLayer("things", [{ properties: { note, short: { data: [1, 2] } } }]);
  const saved = (data) => ({
    "a.tmj": JSON.stringify(jsonMap([tileLayer("walls", data), things], { height: 200 }), null, "\t"),
  });
  const level = read(saved(gids));
  expect(rowsOf(level)).toEqual(Array(100).fill(ROWS).flat());
  expect(level.objects[0].properties).toEqual({ note, short: { data: [1, 2] } });
  expect(() => read(saved(gids.with(700, -1)))).toThrow("entry 701 of the tile data is -1");
});

test("a tile is looked up in its own tileset, in whatever order they are listed", () => {
  const sets = [17, 1, 9, 40].map((firstgid, id) => tileset([{ id, properties: { collides: true } }], { firstgid }));
  const map = (gids) => ({ "a.tmj": jsonMap([tileLayer("a", gids)], { tilesets: sets }) });
  expect(rowsOf(read(map([1, 2, 9, 11, 17, 24, 40, 43])))).toEqual([".#.#", "#..#"]);
  expect(() => read(map(Array(8).fill(25)))).toThrow("tile id 25 is in no tileset");
});

test("an infinite map's bounds are those of its tiles and objects, and not of its chunks", () => {
  const chunk = (x, y, data) => ({ x, y, width: 2, height: 2, data });
  const layers = [
    tileLayer("ground", undefined, { chunks: [chunk(-2, -2, [0, 0, 0, 1]), chunk(9000, 9000, [0, 0, 0, 0])] }),
    tileLayer("walls", undefined, { chunks: [chunk(0, 0, [0, 1, 0, 0])] }),
    objectLayer("things", [{ x: 0, y: 16, width: 8, height: 8 }]),
  ];
  const level = read({ "a.tmj": jsonMap(layers, { infinite: true }) }, { tileSize: 2 });
  expect(level.bounds).toEqual({ minX: -2, maxX: 4, minZ: -2, maxZ: 4 });
  expect(rowsOf(level)).toEqual(["...", "..#", "..."]);
});

describe("files as they are saved", () => {
  const tsx = `<tileset name="é" tilewidth="16" tileheight="16" tilecount="2"><image source="absent.png"/>
    <tile id="1"><properties><property name="collides" type="bool" value="true"/></properties></tile></tileset>`;
  const tsj = {
    type: "tileset",
    ...tileset([{ id: 1, properties: [{ name: "collides", type: "bool", value: true }] }]),
  };
  const tmx = (source) =>
    xmlMap('<layer name="é"><data encoding="csv">\n1,2,1,1,\n2,1,1,1\n</data></layer>', {
      tilesets: `<tileset firstgid="1" source="${source}"/>`,
    });
  const tmj = (source) =>
    JSON.stringify(
      jsonMap([tileLayer("é", [1, 2, 1, 1, 2, 1, 1, 1])], { tilesets: [{ firstgid: 1, source }] }),
      null,
      1,
    );
  const check = (level) => {
    expect(rowsOf(level)).toEqual([".#..", "#..."]);
    expect(level.solids).toEqual(['property "collides" in layer "é" (2 tiles)']);
  };

  test.each([
    ["as they are", (text) => text],
    ["with a byte-order mark", (text) => `\ufeff${text}`],
    ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["in UTF-16", (text) => Buffer.from(`\ufeff${text.replace("UTF-8", "UTF-16")}`, "utf16le")],
  ])("%s, either format of map takes either format of tileset", (_, save) => {
    for (const [name, set] of Object.entries({
      "s.tsx": tsx,
      "s.tsj": JSON.stringify(tsj),
      "s.JSON": JSON.stringify(tsj),
    })) {
      check(read({ "a.tmx": save(tmx(name)), [name]: save(set) }));
      check(read({ "a.tmj": save(tmj(name)), [name]: save(set) }));
    }
  });

  test("a reference is relative to its file, and may have backslashes", () => {
    check(read({ "maps/a.tmx": tmx("..\\my sets\\s.tsx"), "my sets/s.tsx": tsx }));
  });

  test("an old map's DOCTYPE is passed over", () => {
    check(read({ "a.tmx": tmx("s.tsx").replace("<map", '<!DOCTYPE map SYSTEM "map.dtd"><map'), "s.tsx": tsx }));
  });

  test("JSON from before Tiled 1.2", () => {
    const old = tileset(
      { 2: { objectgroup: { objects: [{ x: 0, y: 0, width: 8, height: 8 }] } } },
      { tilecount: undefined, imagewidth: 32, imageheight: 32, tileproperties: { 1: { collides: "true" } } },
    );
    const object = { properties: { hp: "12", note: "12", boss: true }, propertytypes: { hp: "int", boss: "bool" } };
    const layers = [tileLayer("a", [1, 2, 3, 4, 0, 0, 0, 0]), objectLayer("b", [object])];
    const level = read({ "a.json": jsonMap(layers, { type: undefined, version: 1, tilesets: [old] }) });
    expect(rowsOf(level)).toEqual([".#+.", "...."]);
    expect(level.objects[0].properties).toEqual({ hp: 12, note: "12", boss: true });
  });
});

describe("objects", () => {
  const expected = JSON.parse(`{ "hp": 12, "speed": 1.5, "boss": false, "code": "007", "tint": "#ff102030",
    "script": "../a.lua", "target": 7, "speech": " one & \\n two ", "empty": "", "__proto__": "kept",
    "loot": { "gold": 3, "bag": { "open": true } }, "unset": {}, "route": [1, "two", [true], { "x": 2 }] }`);

  test("XML properties keep their types", () => {
    const body = `<objectgroup><object name="wolf" class="monster" x="16" y="8" width="32" height="16"><properties>
      <property name="hp" type="int" value="12"/><property name="speed" type="float" value="1.5"/>
      <property name="boss" type="bool" value="false"/><property name="code" value="007"/>
      <property name="tint" type="color" value="#ff102030"/><property name="script" type="file" value="../a.lua"/>
      <property name="target" type="object" value="7"/><property name="speech"> one &amp; \r\n two </property>
      <property name="empty" value=""/><property name="__proto__" value="kept"/>
      <property name="loot" type="class"><properties><property name="gold" type="int" value="3"/>
        <property name="bag" type="class"><properties><property name="open" type="bool" value="true"/></properties></property>
      </properties></property><property name="unset" type="class"/>
      <property name="route" type="list"><item type="int" value="1"/><item value="two"/>
        <item type="list"><item type="bool" value="true"/></item>
        <item type="class"><properties><property name="x" type="int" value="2"/></properties></item></property>
      </properties></object></objectgroup>`;
    const { objects } = structuredClone(read({ "a.tmx": xmlMap(body) }, { tileSize: 2 }));
    const [position, area] = [
      { x: 4, y: 0, z: 2 },
      { minX: 2, maxX: 6, minZ: 1, maxZ: 3 },
    ];
    expect(objects).toEqual([{ id: 0, name: "wolf", type: "monster", position, area, properties: expected }]);
    expect(Object.keys(objects[0].properties)).toContain("__proto__");
  });

  test("JSON properties keep their types", () => {
    const route = [
      { type: "int", value: 1 },
      { type: "string", value: "two" },
      { type: "list", value: [{ type: "bool", value: true }] },
      { type: "class", value: { x: 2 } },
    ];
    const types = { hp: "int", speed: "float", boss: "bool", target: "object", loot: "class", route: "list" };
    const properties = Object.entries({ ...expected, route }).map(([name, value]) => ({
      name,
      value,
      type: Object.hasOwn(types, name) ? types[name] : "string",
    }));
    const [object] = read({ "a.tmj": jsonMap([objectLayer("", [{ point: true, x: 8, y: 24, properties }])]) }).objects;
    expect(object.properties).toEqual(expected);
    expect(object.area).toEqual({ minX: 0.5, maxX: 0.5, minZ: 1.5, maxZ: 1.5 });
  });

  const property = (name, value) => `<property name="${name}" value="${value}"/>`;
  test.each([
    [
      "things/chest.tx",
      `<template><tileset firstgid="5" source="../sets/s.tsx"/><object name="chest" gid="6" width="32" height="16">
        <properties>${property("b", "template")}${property("c", "template")}</properties></object></template>`,
    ],
    [
      "things/chest.tj",
      {
        type: "template",
        tileset: { firstgid: 5, source: "../sets/s.tsx" },
        object: { name: "chest", gid: 6, width: 32, height: 16, properties: { b: "template", c: "template" } },
      },
    ],
  ])("an object overrides its template %s, which overrides its tile", (name, template) => {
    const body = `<objectgroup><object template="${name}" x="0" y="16"/>
      <object template="${name}" name="big" type="mimic" x="0" y="32" width="64" height="32">
      <properties>${property("c", "own")}</properties></object></objectgroup>`;
    const set = `<tileset tilewidth="16" tileheight="16"><tile id="1" type="loot"><image source="absent.png"/>
      <properties>${property("a", "tile")}${property("b", "tile")}</properties></tile></tileset>`;
    const { objects } = read({ "a.tmx": xmlMap(body), [name]: template, "sets/s.tsx": set });
    expect(objects).toMatchObject([
      {
        name: "chest",
        type: "loot",
        area: { maxX: 2, minZ: 0, maxZ: 1 },
        properties: { a: "tile", b: "template", c: "template" },
      },
      {
        name: "big",
        type: "mimic",
        area: { maxX: 4, minZ: 0, maxZ: 2 },
        properties: { a: "tile", b: "template", c: "own" },
      },
    ]);
  });

  test("a template gives its form and rotation, unless the object has its own", () => {
    const body = `<objectgroup name="walls"><object template="t.tx" x="16" y="0"/>
      <object template="t.tx" x="32" y="16" rotation="0"/></objectgroup>`;
    const template = '<template><object rotation="90"><polygon points="0,0 32,0 32,16 0,16"/></object></template>';
    expect(rowsOf(read({ "a.tmx": xmlMap(body), "t.tx": template }))).toEqual(["#...", "#.##"]);
  });
});
