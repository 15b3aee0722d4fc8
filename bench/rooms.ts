// One square map of rooms, with its corner where the benchmarks' field has its own.

import { deflateSync } from "node:zlib";
import { BASIC_SHAPES, FREE, SOLID, type WallMap } from "../src/level/wall-map";
import { roomsMap } from "./maps";
import { MAP } from "./walker";

const ROOM: number = 16;
const DOORWAY: number = 2;
const TILE_PIXELS: number = 16;

export function roomWalls(side: number): WallMap {
  const signs = roomsMap(side, ROOM, 1, DOORWAY).join("");
  const tiles = Uint16Array.from(signs, (sign: string) => (sign === "#" ? SOLID : FREE));
  return { minX: MAP.minX, minZ: MAP.minZ, tileSize: 1, columns: side, rows: side, tiles, shapes: BASIC_SHAPES };
}

/** As a .tmx with a full layer of ground under the walls. Only an infinite map can lie away from the origin. */
export function tiledFileOf(
  { minX, minZ, columns, rows, tiles }: WallMap,
  format: "csv" | "zlib",
  isInPlace: boolean = false,
): string {
  const size = `width="${columns}" height="${rows}"`;
  const tileSize = `tilewidth="${TILE_PIXELS}" tileheight="${TILE_PIXELS}"`;
  function layer(name: string, gids: Uint32Array): string {
    const text = format === "csv" ? gids.join() : deflateSync(gids).toString("base64");
    const encoding = format === "csv" ? 'encoding="csv"' : 'encoding="base64" compression="zlib"';
    const data = isInPlace ? `<chunk x="${minX}" y="${minZ}" ${size}>${text}</chunk>` : text;
    return `<layer name="${name}" ${size}><data ${encoding}>${data}</data></layer>`;
  }
  return `<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" orientation="orthogonal" ${size} ${tileSize} infinite="${Number(isInPlace)}">
 <tileset firstgid="1" name="rooms" ${tileSize} tilecount="2" columns="2"/>
 ${layer("ground", new Uint32Array(tiles.length).fill(2))}
 ${layer("walls", Uint32Array.from(tiles))}
</map>`;
}
