// Polygons within one tile, in whole steps.

import type { Area } from "../../api/map";
import { type Polygon, type Shape, STEPS_PER_TILE } from "../wall-map";
import { areaOf } from "./outline";

/** More than this in one tile are not tried as a cover, which takes the cube of their number. */
const MAX_RECTANGLES: number = 16;

type Corner = readonly [x: number, z: number];

/** Drops needless corners, and picks one start and direction, so that equal polygons are written alike. */
export function tidy(polygon: Polygon): Polygon {
  const all = Array.from(
    { length: polygon.length / 2 },
    (_: unknown, at: number): Corner => [polygon[2 * at] ?? 0, polygon[2 * at + 1] ?? 0],
  );
  const distinct = all.filter((corner: Corner, at: number) => compare(corner, all.at(at - 1) ?? corner) !== 0);
  const corners = distinct.filter((corner: Corner, at: number) =>
    isTurn(distinct.at(at - 1) ?? corner, corner, distinct[(at + 1) % distinct.length] ?? corner),
  );
  if (corners.length < 2) return [];
  const first = corners.reduce((least: Corner, corner: Corner) => (compare(corner, least) < 0 ? corner : least));
  const start = corners.indexOf(first);
  const rest = [...corners.slice(start + 1), ...corners.slice(0, start)];
  if (compare(rest[0] ?? first, rest.at(-1) ?? first) < 0) rest.reverse();
  return [first, ...rest].flat();
}

/** Whether the shape's upright rectangles leave nothing of the tile free, as on a layer offset by part of a tile. */
export function coversTile(shape: Shape): boolean {
  const boxes = shape.filter(isUprightRectangle).slice(0, MAX_RECTANGLES).map(areaOf);
  if (boxes.length === 0) return false;
  // Any free part has a first corner, which is made of the tile's near sides or the boxes' far ones.
  const starts = (side: "maxX" | "maxZ"): number[] =>
    [0, ...boxes.map((box: Area) => box[side])].filter((steps: number) => steps < STEPS_PER_TILE);
  const isCovered = (x: number, z: number): boolean =>
    boxes.some(({ minX, maxX, minZ, maxZ }: Area) => x >= minX && x < maxX && z >= minZ && z < maxZ);
  return starts("maxX").every((x: number) => starts("maxZ").every((z: number) => isCovered(x, z)));
}

/** Of a polygon that is tidy. */
function isUprightRectangle(polygon: Polygon): boolean {
  const [ax, az, bx, bz, cx, cz, dx, dz] = polygon;
  return polygon.length === 8 && az === bz && bx === cx && cz === dz && dx === ax;
}

function compare(a: Corner, b: Corner): number {
  return a[0] - b[0] || a[1] - b[1];
}

/** Turning right back counts, since that is the tip of a wall with no thickness. */
function isTurn([ax, az]: Corner, [bx, bz]: Corner, [cx, cz]: Corner): boolean {
  return (bx - ax) * (cz - bz) !== (bz - az) * (cx - bx) || (bx - ax) * (cx - bx) + (bz - az) * (cz - bz) < 0;
}
