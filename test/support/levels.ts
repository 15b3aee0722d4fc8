import { join } from "node:path";
import { temporaryFolders } from "./folder";

const TILE = 16;

/** A Tiled map with a wall for each "#". An object's place and size are in tiles. */
export function tiledMap(rows: readonly string[], objects = [], layer = "walls") {
  const [width, height] = [rows[0].length, rows.length];
  const data = Array.from(rows.join(""), (sign) => (sign === "#" ? 1 : 0));
  const inPixels = ({ x, z, width = 0, depth = 0, ...rest }, index) => ({
    id: index + 1,
    x: x * TILE,
    y: z * TILE,
    width: width * TILE,
    height: depth * TILE,
    ...rest,
  });
  return JSON.stringify({
    type: "map",
    orientation: "orthogonal",
    width,
    height,
    tilewidth: TILE,
    tileheight: TILE,
    tilesets: [{ firstgid: 1, name: "stone", tilewidth: TILE, tileheight: TILE, tilecount: 1, columns: 1 }],
    layers: [
      { type: "tilelayer", name: layer, width, height, data },
      { type: "objectgroup", name: "things", objects: objects.map(inPixels) },
    ],
  });
}

/** Returns a maker of level files, all removed after the calling file's tests. */
export function levelFiles() {
  const folderWith = temporaryFolders();
  return (...args: Parameters<typeof tiledMap>) => join(folderWith({ "level.tmj": tiledMap(...args) }), "level.tmj");
}

/** Two rooms, and a doorway between them at x 10, z 5. */
export const ROOMS = Array.from(
  { length: 12 },
  (_, row) => `${".".repeat(10)}${row === 5 ? "." : "#"}${".".repeat(13)}`,
);
export const DOORWAY = { minX: 10, maxX: 11, minZ: 5, maxZ: 6 };
export const SPAWN = [{ name: "spawn", x: 2, z: 2, width: 1, depth: 1 }];
