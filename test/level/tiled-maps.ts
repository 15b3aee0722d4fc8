import { join } from "node:path";
import { deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { readTiled } from "../../src/level/tiled/read";
import { Walls } from "../../src/level/walls";
import { temporaryFolders } from "../support/folder";

export const [FLIP_X, FLIP_Y, TRANSPOSE] = [2 ** 31, 2 ** 30, 2 ** 29];

/** The reader that it returns takes the map first. A file that is neither text nor bytes is written as JSON. */
export function mapReader() {
  const folderWith = temporaryFolders();
  return (files, options = {}) => {
    const saved = (file) => (typeof file === "string" || file instanceof Uint8Array ? file : JSON.stringify(file));
    const folder = folderWith(Object.fromEntries(Object.entries(files).map(([name, file]) => [name, saved(file)])));
    try {
      return readTiled(join(folder, Object.keys(files)[0]), options);
    } catch (error) {
      throw new Error(error.message.replaceAll("\\", "/").replaceAll(`${folder.replaceAll("\\", "/")}/`, ""));
    }
  };
}

export const tileset = (tiles = [], more = {}) => ({
  firstgid: 1,
  name: "set",
  image: "absent.png",
  tilewidth: 16,
  tileheight: 16,
  tilecount: 8,
  tiles,
  ...more,
});

export const jsonMap = (layers, more = {}) => ({
  type: "map",
  orientation: "orthogonal",
  width: 4,
  height: 2,
  tilewidth: 16,
  tileheight: 16,
  tilesets: [tileset()],
  layers,
  ...more,
});

export const tileLayer = (name, data, more = {}) => ({ type: "tilelayer", name, data, ...more });
export const objectLayer = (name, objects, more = {}) => ({ type: "objectgroup", name, objects, ...more });
export const group = (name, layers, more = {}) => ({ type: "group", name, layers, ...more });
export const collides = (value, name = "collides") => ({ properties: [{ name, value }] });
export const shaped = (id, ...objects) => ({ id, objectgroup: { objects } });
export const points = (...pairs) => pairs.map(([x, y]) => ({ x, y }));

const XML_TILESET =
  '<tileset firstgid="1" name="set" tilewidth="16" tileheight="16" tilecount="8"><image source="absent.png"/></tileset>';

export const xmlMap = (body, { tilesets = XML_TILESET, infinite = 0 } = {}) => `<?xml version="1.0" encoding="UTF-8"?>
<map orientation="orthogonal" width="4" height="2" tilewidth="16" tileheight="16" infinite="${infinite}">
 ${tilesets}
 ${body}
</map>
`;

export function base64(gids, compression = "") {
  const compress = { "": Buffer.from, zlib: deflateSync, gzip: gzipSync, zstd: zstdCompressSync }[compression];
  return compress(new Uint8Array(Uint32Array.from(gids).buffer)).toString("base64");
}

/** One text for each row: "." is free, "#" is solid, and "+" is partly solid. */
export function rowsOf({ walls: { tiles, columns, rows } }) {
  const signs = Array.from(tiles, (shape) => ".#"[shape] ?? "+").join("");
  return Array.from({ length: rows }, (_, row) => signs.slice(row * columns, (row + 1) * columns));
}

/** The box around all walls, as minX, minZ, maxX and maxZ. */
export function wallBox({ walls, bounds }) {
  const corners = [];
  new Walls(walls).forEachPolygon(bounds, (polygon) => corners.push(...polygon));
  const [xs, zs] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  return [Math.min(...xs), Math.min(...zs), Math.max(...xs), Math.max(...zs)];
}
