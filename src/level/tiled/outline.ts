import type { Area } from "../../api/map";
import { clamp } from "../../base/clamp";
import { STEPS_PER_TILE } from "../wall-map";
import { type Affine, chain, transform } from "./affine";
import type { Grid, MapObject, Size, Tile } from "./model";
import { boxToScreen, editorToImage, imageToBox, objectToScreen, pixelsToScreen } from "./projection";

/** The most by which a curve's polygon falls short of it, in tiles. */
const CURVE_TOLERANCE: number = 0.01;
const MAX_EDGES_IN_QUARTER: number = 256;

export interface Outline {
  /** The x and z of each in turn, in tiles. */
  readonly corners: readonly number[];
  readonly isClosed: boolean;
}

/** `toTiles` goes from the screen that the object is drawn on. */
export function outlineOf(object: MapObject, grid: Grid, toTiles: Affine): Outline {
  const { tile, form } = object;
  if (tile)
    return { corners: footprintOf(object, tile, grid, chain(boxToScreen(object, grid), toTiles)), isClosed: true };
  const placed = chain(objectToScreen(object, grid), toTiles);
  // Text faces the screen, whatever the projection.
  const matrix = form === "text" ? placed : chain(pixelsToScreen(grid), placed);
  return { corners: transform(cornersOf(object, matrix), matrix), isClosed: form !== "polyline" };
}

export function shapeOutlineOf(shape: MapObject, tile: Tile, imageToTiles: Affine): Outline {
  return outlineOf(shape, tile.style.grid, chain(editorToImage(tile), imageToTiles));
}

export function areaOf(corners: readonly number[]): Area {
  let [minX, maxX, minZ, maxZ] = [Infinity, -Infinity, Infinity, -Infinity];
  for (let at = 0; at < corners.length; at += 2) {
    minX = Math.min(minX, corners[at] ?? 0);
    maxX = Math.max(maxX, corners[at] ?? 0);
    minZ = Math.min(minZ, corners[at + 1] ?? 0);
    maxZ = Math.max(maxZ, corners[at + 1] ?? 0);
  }
  return { minX, maxX, minZ, maxZ };
}

/** The tiles that an area overlaps by more than rounding would take away. */
export function wholeTiles({ minX, maxX, minZ, maxZ }: Area): Area {
  const down = (tiles: number): number => Math.floor(Math.round(tiles * STEPS_PER_TILE) / STEPS_PER_TILE) + 0;
  const up = (tiles: number): number => Math.ceil(Math.round(tiles * STEPS_PER_TILE) / STEPS_PER_TILE) + 0;
  return { minX: down(minX), maxX: up(maxX), minZ: down(minZ), maxZ: up(maxZ) };
}

export function unionOf(a: Area, b: Area): Area {
  return {
    minX: Math.min(a.minX, b.minX),
    maxX: Math.max(a.maxX, b.maxX),
    minZ: Math.min(a.minZ, b.minZ),
    maxZ: Math.max(a.maxZ, b.maxZ),
  };
}

export function rectangle({ width, height }: Size): number[] {
  return [0, 0, width, 0, width, height, 0, height];
}

/** An isometric image stands upright, so its ground is the diamond of its own width at its foot. */
function footprintOf(object: MapObject, tile: Tile, grid: Grid, boxToTiles: Affine): number[] {
  if (!grid.isIsometric) return transform(rectangle(tile), chain(imageToBox(tile, object.gid, object), boxToTiles));
  const { width, height } = object;
  const half = (width * grid.height) / grid.width / 2;
  return transform(
    [width / 2, height - 2 * half, width, height - half, width / 2, height, 0, height - half],
    boxToTiles,
  );
}

function cornersOf(object: MapObject, toTiles: Affine): readonly number[] {
  const { form, width, height, points } = object;
  if (form === "point") return [0, 0];
  if (form === "polygon" || form === "polyline") return points.length > 0 ? points : [0, 0];
  if (form === "ellipse") return roundedRectangle(object, width / 2, height / 2, toTiles);
  if (form !== "capsule") return rectangle(object);
  const radius = Math.min(Math.abs(width), Math.abs(height)) / 2;
  return roundedRectangle(object, radius * Math.sign(width), radius * Math.sign(height), toTiles);
}

function roundedRectangle({ width, height }: Size, radiusX: number, radiusY: number, { a, b, c, d }: Affine): number[] {
  const radius = Math.hypot(a * radiusX, b * radiusX, c * radiusY, d * radiusY);
  // A chord over an angle θ falls short by about r·θ²/8.
  const edges = clamp(Math.ceil((Math.PI / 2) * Math.sqrt(radius / 8 / CURVE_TOLERANCE)), 2, MAX_EDGES_IN_QUARTER);
  const corners: number[] = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    const centreX = quarter === 0 || quarter === 3 ? width - radiusX : radiusX;
    const centreY = quarter < 2 ? height - radiusY : radiusY;
    for (let step = 0; step <= edges; step++) {
      const angle = ((quarter + step / edges) * Math.PI) / 2;
      corners.push(centreX + radiusX * Math.cos(angle), centreY + radiusY * Math.sin(angle));
    }
  }
  return corners;
}
