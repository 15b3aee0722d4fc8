import { expect, test } from "bun:test";
import { Walls } from "../../src/level/walls";
import { seeded, seeds } from "../support/random";
import { jsonMap, mapReader, objectLayer, points, rowsOf, shaped, tileLayer, tileset } from "./tiled-maps";

const read = mapReader();
const SIDE = 8;
/** Rounding moves an edge by less than this. */
const TOLERANCE = 2 / 1024;

const objectOf = ({ form, corners }) => ({ x: 0, y: 0, [form]: points(...corners.map(([x, z]) => [x * 16, z * 16])) });
const levelOf = (layer, tiles) =>
  read({ "a.tmj": jsonMap([layer], { width: SIDE, height: SIDE, tilesets: [tileset(tiles)] }) });
const drawn = (...figures) => levelOf(objectLayer("walls", figures.map(objectOf)));
const spot = ([x, z]) => ({ x, z });

const edgesOf = ({ form, corners }) =>
  corners.map((corner, at) => [corners.at(at - 1), corner]).slice(form === "polygon" ? 0 : 1);
const turn = ([ax, az], [bx, bz], [cx, cz]) => (bx - ax) * (cz - az) - (bz - az) * (cx - ax);
const cross = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;
const holds = (figure, point) =>
  figure.form === "polygon" && edgesOf(figure).filter((edge) => cross(edge, [point, [1000, 337]])).length % 2 === 1;

function distance([x, z], [[ax, az], [bx, bz]]) {
  const share = Math.min(
    1,
    Math.max(0, ((x - ax) * (bx - ax) + (z - az) * (bz - az)) / ((bx - ax) ** 2 + (bz - az) ** 2) || 0),
  );
  return Math.hypot(ax + (bx - ax) * share - x, az + (bz - az) * share - z);
}

/** Concave, often crossing itself, partly off the map, and with corners that are free or snapped to the grid. */
function randomFigure(random) {
  const snap = [1, 1, 2, 1e6][Math.floor(random() * 4)];
  const coordinate = () => Math.round((random() * (SIDE + 2) - 1) * snap) / snap;
  const corners = [[coordinate(), coordinate()]];
  for (let left = 2 + random() * 7; left > 0; left--) {
    const [[x, z], choice] = [corners.at(-1), random()];
    corners.push([choice < 0.25 ? x : coordinate(), choice > 0.75 ? z : coordinate()]);
  }
  return { form: random() < 0.7 ? "polygon" : "polyline", corners };
}

test.each(seeds(150))("points and rays agree with the figures as drawn (seed %d)", (seed) => {
  const random = seeded(seed);
  const figures = Array.from({ length: 1 + (seed % 2) }, () => randomFigure(random));
  // As objects, or as the collision shapes of the first tile.
  const asShapes = () =>
    levelOf(
      tileLayer(
        "a",
        Array(SIDE * SIDE)
          .fill(0)
          .with(0, 1),
      ),
      [shaped(0, ...figures.map(objectOf))],
    );
  const walls = new Walls((seed % 3 ? drawn(...figures) : asShapes()).walls);
  const edges = figures.flatMap(edgesOf);
  const isClear = (point) => edges.every((edge) => distance(point, edge) > TOLERANCE);
  const wrong = [];
  for (let count = 0; count < 200; count++) {
    const from = [random() * SIDE, random() * SIDE];
    // Some rays run along a grid line, where the pieces meet.
    if (count % 4 === 0) from[0] = Math.round(from[0]);
    const to = [count % 4 === 0 ? from[0] : random() * SIDE, random() * SIDE];
    if (!isClear(from) || !isClear(to)) continue;
    const isInside = figures.some((figure) => holds(figure, from));
    // A hole that lies within one tile may be filled, so a free point is judged only if it can leave its tile.
    const isCrossed = edges.some((edge) => cross(edge, [from, to]));
    const staysInTile = from.every((at, axis) => Math.floor(at) === Math.floor(to[axis]));
    if (isInside && walls.isWalkable(spot(from))) wrong.push(["walkable", from]);
    if (edges.flat().some((corner) => distance(corner, [from, to]) < TOLERANCE) || (staysInTile && !isCrossed))
      continue;
    if ((walls.firstHit(spot(from), spot(to)) !== undefined) !== (isInside || isCrossed)) wrong.push(["ray", from, to]);
  }
  expect(wrong).toEqual([]);
});

test.each(seeds(20))("no ray slips between the pieces of a line (seed %d)", (seed) => {
  const random = seeded(seed);
  const [start, end] = [random() * SIDE, random() * SIDE];
  const walls = new Walls(
    drawn({
      form: "polyline",
      corners: [
        [0, start],
        [SIDE, end],
      ],
    }).walls,
  );
  for (let x = 0; x <= SIDE; x++)
    for (const aside of [-1e-3, -4e-7, 0, 1e-3].filter((aside) => x + aside >= 0 && x + aside <= SIDE))
      expect(walls.firstHit({ x: x + aside, z: -1 }, { x: x + aside, z: SIDE + 1 })).toBeDefined();
});

test("a concave polygon on the grid gives whole tiles, and leaves its mouth open", () => {
  const corners = [
    [1, 0],
    [7, 0],
    [7, 3],
    [5, 3],
    [5, 1],
    [2, 1],
    [2, 3],
    [1, 3],
  ];
  const level = drawn({ form: "polygon", corners });
  expect(rowsOf(level).slice(0, 4)).toEqual([".######.", ".#...##.", ".#...##.", "........"]);
  expect(level.walls.shapes).toHaveLength(2);
});

test.each([0, 3, SIDE])("a line at %d blocks from both sides, on either axis", (line) => {
  for (const order of [(pair) => pair, (pair) => pair.toReversed()]) {
    const walls = new Walls(drawn({ form: "polyline", corners: [order([line, 1]), order([line, 4])] }).walls);
    const [before, after] = [spot(order([line - 0.5, 2])), spot(order([line + 0.5, 2]))];
    expect(walls.firstHit(before, after)).toBeCloseTo(0.5);
    expect(walls.firstHit(after, before)).toBeCloseTo(0.5);
  }
});

test("a line on a tile's far side blocks at the map's edge too", () => {
  const fence = shaped(
    0,
    objectOf({
      form: "polyline",
      corners: [
        [1, 0],
        [1, 1],
      ],
    }),
  );
  const walls = new Walls(
    levelOf(
      tileLayer(
        "a",
        Array(SIDE * SIDE)
          .fill(0)
          .with(SIDE - 1, 1),
      ),
      [fence],
    ).walls,
  );
  expect(walls.firstHit({ x: SIDE - 0.5, z: 0.5 }, { x: SIDE + 0.5, z: 0.5 })).toBeCloseTo(0.5);
});

test.each([-1, SIDE])("a wall that is just off the map, at %d, blocks at its edge", (x) => {
  const walls = new Walls(levelOf(objectLayer("walls", [{ x: 16 * x, y: 0, width: 16, height: 64 }])).walls);
  expect(walls.raycast({ x: 4, z: 2 }, { x: x + 0.5, z: 2 }).x).toBeCloseTo(Math.max(0, x));
});

test("a wall far larger than the map fills it", () => {
  expect(
    rowsOf(
      drawn({
        form: "polygon",
        corners: [
          [-1e7, -1e7],
          [1e7, -1e7],
          [0, 1e7],
        ],
      }),
    ),
  ).toEqual(Array(SIDE).fill("########"));
});
