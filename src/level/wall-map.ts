// A tile level's walls, as data. On the wire, all numbers are varints but the first three, which are little-endian doubles:
//
//   minX | minZ | tileSize | columns | rows | count of shapes | shapes | runs of tiles, row by row
//
//   shape: count of polygons | for each, its count of coordinates and then those
//   run:   length | 0 to repeat the row before, or else 1 + the tiles' shape

import type { ByteReader } from "../protocol/byte-reader";
import { ByteWriter } from "../protocol/byte-writer";
import { appendVarint } from "../protocol/varint";

/** A polygon's coordinates are whole numbers from 0 to this, across its tile. */
export const STEPS_PER_TILE: number = 1024;
export const MAX_TILES: number = 4096 * 4096;
/** The first two shapes of every map. */
export const FREE: number = 0;
export const SOLID: number = 1;

/** The x and z of each corner in turn. With two corners it is a wall with no thickness. */
export type Polygon = readonly number[];
/** What is solid in one tile. */
export type Shape = readonly Polygon[];

export const BASIC_SHAPES: readonly Shape[] = [
  [],
  [[0, 0, STEPS_PER_TILE, 0, STEPS_PER_TILE, STEPS_PER_TILE, 0, STEPS_PER_TILE]],
];

/** A wall of any form is cut along the tiles' edges, so a query only ever looks at the tiles that it touches. */
export interface WallMap {
  readonly minX: number;
  readonly minZ: number;
  readonly tileSize: number;
  readonly columns: number;
  readonly rows: number;
  /** Each tile's index in `shapes`, row by row. */
  readonly tiles: Uint16Array;
  /** It starts with BASIC_SHAPES. */
  readonly shapes: readonly Shape[];
}

export function encodeWallMap({ minX, minZ, tileSize, columns, rows, tiles, shapes }: WallMap): Uint8Array {
  const out = new ByteWriter();
  out.append(new Uint8Array(Float64Array.of(minX, minZ, tileSize).buffer));
  for (const number of [columns, rows, shapes.length]) appendVarint(out, number);
  for (const shape of shapes) {
    appendVarint(out, shape.length);
    for (const polygon of shape) for (const number of [polygon.length, ...polygon]) appendVarint(out, number);
  }
  for (let at = 0; at < tiles.length; ) {
    let [alike, repeated] = [1, 0];
    while (at + alike < tiles.length && tiles[at + alike] === tiles[at]) alike++;
    const mayRepeat = at >= columns ? tiles.length - at : 0;
    while (repeated < mayRepeat && tiles[at + repeated] === tiles[at + repeated - columns]) repeated++;
    appendVarint(out, Math.max(alike, repeated));
    appendVarint(out, repeated > alike ? 0 : 1 + (tiles[at] ?? FREE));
    at += Math.max(alike, repeated);
  }
  return out.contents().slice();
}

export function decodeWallMap(source: ByteReader): WallMap {
  function list<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = source.varint(); left > 0; left--) items.push(read());
    return items;
  }
  const [minX = 0, minZ = 0, tileSize = 0] = new Float64Array(source.take(24).buffer);
  const [columns, rows] = [source.varint(), source.varint()];
  if (!(columns * rows <= MAX_TILES && tileSize > 0 && Number.isFinite(minX + minZ + tileSize)))
    throw new RangeError("the walls have an impossible size");
  const shapes = list(() => list(() => list(() => source.varint())));
  const tiles = new Uint16Array(columns * rows);
  for (let at = 0; at < tiles.length; ) {
    const [end, code] = [Math.min(at + source.varint(), tiles.length), source.varint()];
    for (; at < end; at++) tiles[at] = code > 0 ? code - 1 : (tiles[at - columns] ?? FREE);
  }
  return { minX, minZ, tileSize, columns, rows, tiles, shapes };
}
