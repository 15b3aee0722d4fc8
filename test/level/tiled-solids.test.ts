import { describe, expect, test } from "bun:test";
import { Walls } from "../../src/level/walls";
import {
  collides,
  FLIP_X,
  FLIP_Y,
  group,
  jsonMap,
  mapReader,
  objectLayer,
  points,
  rowsOf,
  shaped,
  TRANSPOSE,
  tileLayer,
  tileset,
  wallBox,
} from "./tiled-maps";

const read = mapReader();
const box = (x, y, width, height, more = {}) => ({ x, y, width, height, ...more });

describe("what is solid", () => {
  const post = box(4, 4, 8, 8);
  // Plain, true, with a shape, true with a shape, false with a shape, with a shape that is false, "true", another property.
  const tiles = [
    { id: 1, ...collides(true) },
    shaped(2, post),
    { ...shaped(3, post), ...collides(true) },
    { ...shaped(4, post), ...collides(false) },
    shaped(5, { ...post, ...collides(false) }, { point: true }),
    { id: 6, ...collides("True") },
    { id: 7, ...collides(true, "blocks") },
  ];
  const GIDS = [1, 2, 3, 4, 5, 6, 7, 8];
  const levelOf = (layer, options) =>
    read({ "a.tmj": jsonMap([layer], { width: 8, height: 1, tilesets: [tileset(tiles)] }) }, options);

  describe.each([
    ["tiles", (name, more) => tileLayer(name, GIDS, more)],
    [
      "tile objects",
      (name, more) =>
        objectLayer(
          name,
          GIDS.map((gid, at) => ({ gid, x: 16 * at, y: 16 })),
          more,
        ),
    ],
  ])("among %s", (_, layer) => {
    test.each([
      ["an ordinary layer", layer("ground"), {}, ".#+#..#."],
      ["a hidden layer named Collision", layer("Collision", { visible: false }), {}, "########"],
      ["a layer named COLLISIONS", layer("COLLISIONS"), {}, "########"],
      ["a layer that collides", layer("rocks", collides(true)), {}, "########"],
      ["a layer that does not", layer("walls", collides(false)), {}, "........"],
      ["a solid group", group("Walls", [group("inner", [layer("a")])]), {}, "########"],
      ["a layer that opts out of its group", group("walls", [layer("a", collides(false))]), {}, "........"],
      ["a layer in solidLayers", layer("Water", collides(false)), { solidLayers: ["water"] }, "########"],
      ["a default name that was replaced", layer("walls"), { solidLayers: [] }, ".#+#..#."],
      ["solidTiles", layer("a", collides(false)), { solidTiles: [1, 3] }, "#.#....."],
      ["solidProperty", layer("a"), { solidProperty: "blocks" }, "..++++.#"],
    ])("%s", (_, layer, options, row) => {
      expect(rowsOf(levelOf(layer, options))).toEqual([row]);
    });
  });

  test("points, text, spawn areas and objects that opt out are no walls", () => {
    const others = [
      {},
      { point: true },
      { text: { text: "a" } },
      { name: "Spawn" },
      { class: "spawn" },
      collides(false),
    ];
    const objects = [...others.map((more, at) => box(16 * at, 0, 16, 16, more)), box(104, 8, 0, 0)];
    const level = levelOf(objectLayer("walls", objects));
    expect(rowsOf(level)).toEqual(["#......."]);
    expect(level.objects).toHaveLength(7);
    expect(level.solids).toEqual(['layer "walls" (1 object)']);
  });

  test("an object may collide on any layer", () => {
    const objects = [box(0, 0, 16, 16), box(16, 0, 16, 16, collides(true))];
    expect(rowsOf(levelOf(objectLayer("things", objects, collides(false))))).toEqual([".#......"]);
  });

  test("solids gives each reason, and nothing if there is none", () => {
    expect(levelOf(tileLayer("a", GIDS), { solidTiles: [1] }).solids).toEqual([
      'solidTiles in layer "a" (1 tile)',
      'property "collides" in layer "a" (3 tiles)',
      'collision shapes in layer "a" (1 tile)',
    ]);
    expect(levelOf(tileLayer("walls", Array(8).fill(0))).solids).toEqual([]);
  });

  test("an option that names nothing is refused", () => {
    const layer = group("land", [tileLayer("sea", GIDS)]);
    expect(() => levelOf(layer, { solidLayers: ["see"] })).toThrow(
      'a.tmj: solidLayers names "see", which is no layer. The map has "land", "sea"',
    );
    expect(() => levelOf(layer, { solidTiles: [9] })).toThrow("a.tmj: solidTiles: tile id 9 is in no tileset");
  });
});

describe("where walls lie", () => {
  const levelOf = (layer, set = tileset(), more = {}) =>
    read({ "a.tmj": jsonMap([layer], { width: 8, height: 8, tilesets: [set], ...more }) });
  const at44 = (gid, name = "a", more = {}) => tileLayer(name, Array(64).fill(0).with(36, gid), more);
  const corner = [shaped(0, box(0, 0, 8, 4))];

  test.each([
    [0, [4, 4, 4.5, 4.25]],
    [FLIP_X, [4.5, 4, 5, 4.25]],
    [FLIP_Y, [4, 4.75, 4.5, 5]],
    [FLIP_X + FLIP_Y, [4.5, 4.75, 5, 5]],
    [TRANSPOSE, [4, 4, 4.25, 4.5]],
    [TRANSPOSE + FLIP_X, [4.75, 4, 5, 4.5]],
    [TRANSPOSE + FLIP_Y, [4, 4.5, 4.25, 5]],
    [TRANSPOSE + FLIP_X + FLIP_Y, [4.75, 4.5, 5, 5]],
  ])("a tile's shapes flip with it (%d)", (flags, expected) => {
    expect(wallBox(levelOf(at44(1 + flags), tileset(corner)))).toEqual(expected);
  });

  test.each([
    ["a large tile reaches up", 1, {}, [4, 2, 4.5, 2.25]],
    ["a large tile keeps its foot when turned", 1 + TRANSPOSE + FLIP_X, {}, [6.75, 3, 7, 3.5]],
    ["an offset is not flipped", 1 + FLIP_X, { tileoffset: { x: -8, y: 16 } }, [5, 3, 5.5, 3.25]],
    ["a tile drawn at the grid's size", 1, { tilerendersize: "grid", tileheight: 32 }, [4, 4, 4.25, 4.125]],
    [
      "and with its aspect kept",
      1,
      { tilerendersize: "grid", tileheight: 64, fillmode: "preserve-aspect-fit" },
      [4.25, 4, 4.375, 4.0625],
    ],
  ])("%s", (_, gid, more, expected) => {
    expect(wallBox(levelOf(at44(gid), tileset(corner, { tilewidth: 32, tileheight: 48, ...more })))).toEqual(expected);
  });

  test("a tile of an image collection has its own size", () => {
    const set = tileset([{ ...corner[0], id: 40, image: "a.png", imagewidth: 16, imageheight: 32 }], {
      image: undefined,
    });
    expect(wallBox(levelOf(at44(41), set))).toEqual([4, 3, 4.5, 3.25]);
    expect(() => levelOf(at44(1), set)).toThrow("tile id 1 is in no tileset");
  });

  test("a solid tile blocks its cell, however large its image", () => {
    const set = tileset([], { tileheight: 64, tileoffset: { x: 5, y: 5 } });
    expect(wallBox(levelOf(at44(1, "walls"), set))).toEqual([4, 4, 5, 5]);
  });

  test("offsets of groups add up, and tiles that are covered in parts are solid", () => {
    const layer = tileLayer("walls", [1, 1, 0, 0, 1, 1, 0, 0], { offsetx: 4 });
    const level = read({ "a.tmj": jsonMap([group("g", [layer], { offsetx: 16, offsety: -8 })]) });
    expect(rowsOf(level)).toEqual([".+#+", ".+++"]);
    expect(wallBox(level)).toEqual([1.25, 0, 3.25, 1.5]);
  });

  test.each([
    ["a turned rectangle", box(64, 64, 32, 16, { rotation: 90 }), {}, [3, 4, 4, 6]],
    ["an ellipse", box(16, 32, 64, 32, { ellipse: true }), {}, [1, 2, 5, 4]],
    ["a polyline", { x: 16, y: 16, polyline: points([0, 0], [8, 24], [40, -8]) }, {}, [1, 0.5, 3.5, 2.5]],
    ["a tile object", box(64, 64, 32, 48, { gid: 2 }), {}, [4, 1, 6, 4]],
    ["a turned tile object", box(64, 64, 32, 48, { gid: 2, rotation: 90 }), {}, [4, 4, 7, 6]],
    ["a centred one", box(64, 64, 32, 48, { gid: 2 }), { objectalignment: "center" }, [3, 2.5, 5, 5.5]],
    [
      "one with an offset",
      box(64, 64, 32, 48, { gid: 2 }),
      { objectalignment: "topright", tileoffset: { x: 8, y: 0 } },
      [3, 4, 5, 7],
    ],
  ])("%s", (_, object, more, [minX, minZ, maxX, maxZ]) => {
    const level = levelOf(objectLayer("walls", [object]), tileset([], more));
    expect(wallBox(level)).toEqual([minX, minZ, maxX, maxZ]);
    expect(level.objects[0].area).toEqual({ minX, minZ, maxX, maxZ });
  });

  test("a tile object's shapes are scaled, flipped and turned with it", () => {
    const object = box(64, 64, 32, 64, { gid: 1 + FLIP_X, rotation: 180 });
    expect(wallBox(levelOf(objectLayer("a", [object]), tileset(corner)))).toEqual([2, 7, 3, 8]);
  });

  test.each([
    ["ellipse", (x, z) => Math.hypot((x - 4) / 3, z - 4) - 1],
    ["capsule", (x, z) => Math.hypot(Math.max(0, Math.abs(x - 4) - 2), z - 4) - 1],
  ])("the curve of the form %s", (form, distance) => {
    const walls = new Walls(levelOf(objectLayer("walls", [box(16, 48, 96, 32, { [form]: true })])).walls);
    for (let x = 0.5; x < 7.5; x += 0.13)
      for (let z = 2.5; z < 5.5; z += 0.07)
        if (Math.abs(distance(x, z)) > 0.012) expect(walls.isWalkable({ x, z })).toBe(distance(x, z) > 0);
  });

  test("equal shapes are shared, whichever way they were drawn", () => {
    const triangles = [points([0, 0], [16, 0], [0, 16]), points([16, 0], [8, 0], [0, 0], [0, 16])];
    const { walls } = levelOf(
      objectLayer(
        "walls",
        triangles.map((polygon, at) => ({ x: 32 * at, y: 0, polygon })),
      ),
    );
    expect(walls.shapes.slice(2)).toEqual([[[0, 0, 1024, 0, 0, 1024]]]);
  });

  describe("on an isometric map", () => {
    const isometric = { orientation: "isometric", tilewidth: 32, tileheight: 16 };
    const tall = { tilewidth: 32, tileheight: 48 };
    const diamond = { x: 0, y: 32, polygon: points([16, 0], [32, 8], [16, 16], [0, 8]) };
    const grid = { orientation: "isometric", width: 32, height: 16 };

    test.each([
      ["objects are measured in tile heights", objectLayer("walls", [box(16, 32, 48, 16)]), tileset(), [1, 2, 4, 3]],
      [
        "objects turn on the screen",
        objectLayer("walls", [box(64, 64, 16, 16, { rotation: 90 })]),
        tileset(),
        [2.75, 3.25, 4.75, 5.25],
      ],
      ["offsets are on the screen", at44(1, "walls", { offsetx: 16, offsety: 8 }), tileset(), [5, 4, 6, 5]],
      ["a diamond drawn on a tile's foot is its cell", at44(1), tileset([shaped(0, diamond)], tall), [4, 4, 5, 5]],
      [
        "shapes drawn on an isometric grid",
        at44(1),
        tileset([shaped(0, box(0, 0, 8, 16))], { ...tall, grid }),
        [4, 4, 4.5, 5],
      ],
      [
        "a tile object stands on its foot",
        objectLayer("walls", [{ gid: 1, x: 80, y: 80 }]),
        tileset([], tall),
        [4, 4, 5, 5],
      ],
      [
        "and so do its shapes",
        objectLayer("a", [{ gid: 1, x: 80, y: 80 }]),
        tileset([shaped(0, diamond)], tall),
        [4, 4, 5, 5],
      ],
    ])("%s", (_, layer, set, expected) => {
      expect(wallBox(levelOf(layer, set, isometric))).toEqual(expected);
    });
  });
});
