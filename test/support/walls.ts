import { BASIC_SHAPES, type WallMap } from "../../src/level/wall-map";

/** A slope, a fence across the tile's middle, and a post. */
export const PARTIAL_SHAPES = [
  [[0, 0, 1024, 0, 0, 1024]],
  [[0, 512, 1024, 512]],
  [[384, 384, 640, 384, 640, 640, 384, 640]],
];
const SIGNS = ".#/-o";

/** One text for each row: "." is free, "#" is solid, and "/", "-" and "o" are the PARTIAL_SHAPES. */
export function wallMapOf(rows: readonly string[], place: Partial<WallMap> = {}): WallMap {
  const tiles = Uint16Array.from(rows.join(""), (sign) => SIGNS.indexOf(sign));
  const shapes = [...BASIC_SHAPES, ...PARTIAL_SHAPES];
  return { minX: 0, minZ: 0, tileSize: 1, columns: rows[0]?.length ?? 0, rows: rows.length, tiles, shapes, ...place };
}

export function randomRows(random: () => number, side: number, density: number, signs = "#") {
  const sign = () => (random() < density ? signs[Math.floor(random() * signs.length)] : ".");
  return Array.from({ length: side }, () => Array.from({ length: side }, sign).join(""));
}
