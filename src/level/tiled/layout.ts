// Where a map's layers and objects lie, in tiles.

import type { LevelObject } from "../../api/level";
import type { Area } from "../../api/map";
import { type Affine, chain, translate } from "./affine";
import { shown } from "./fields";
import { checkMapSize, type Quotas } from "./limits";
import { type Chunk, ID_MASK, type Layer, type MapObject, type TiledMap } from "./model";
import { areaOf, outlineOf, unionOf, wholeTiles } from "./outline";
import { screenToTiles } from "./projection";
import { inherit } from "./properties";
import type { LayerFlag, Solidity } from "./solidity";

/** So far from the origin, a double still tells apart the tiny distances that `Walls` works with. */
const MAX_DISTANCE: number = 2 ** 20;

/** A layer, with what its groups hand down to it. */
export interface PlacedLayer extends Layer {
  /** For messages. */
  readonly place: string;
  /** From the screen, with the offsets. */
  readonly toTiles: Affine;
  readonly flag: LayerFlag;
}

export interface PlacedObject {
  readonly object: MapObject;
  readonly area: Area;
}

/** All layers and groups, in the file's order. */
export function placeLayers(map: TiledMap, solidity: Solidity): PlacedLayer[] {
  const place = (layer: Layer, group?: PlacedLayer): PlacedLayer[] => {
    const placed: PlacedLayer = {
      ...layer,
      place: `layer ${shown(layer.name)}`,
      toTiles: chain(translate(layer.offset.x, layer.offset.y), group?.toTiles ?? screenToTiles(map.grid)),
      flag: solidity.ofLayer(layer, group?.flag),
    };
    return [placed, ...layer.layers.flatMap((child: Layer) => place(child, placed))];
  };
  return map.layers.flatMap((layer: Layer) => place(layer));
}

export function placeObjects({ objects, toTiles }: PlacedLayer, { grid }: TiledMap, quotas: Quotas): PlacedObject[] {
  return objects.map((object: MapObject) => {
    const { corners } = outlineOf(object, grid, toTiles);
    quotas.work.take(corners.length);
    if (!corners.every(Number.isFinite)) throw new Error(`object ${object.id} has a tile with no size`);
    return { object, area: areaOf(corners) };
  });
}

/** The map's columns and rows. An infinite map has those of its tiles and objects. */
export function extentOf({ size }: TiledMap, layers: readonly PlacedLayer[], objects: readonly PlacedObject[]): Area {
  if (size) return { minX: 0, maxX: size.width, minZ: 0, maxZ: size.height };
  const areas = [
    ...layers.flatMap(({ chunks, toTiles }: PlacedLayer) => chunks.flatMap((chunk: Chunk) => drawnIn(chunk, toTiles))),
    ...objects.map(({ area }: PlacedObject) => area),
  ];
  if (areas.length === 0) throw new Error("the map is infinite and has nothing on it, so it has no size");
  const { minX, maxX, minZ, maxZ } = wholeTiles(areas.reduce(unionOf));
  checkMapSize(maxX - minX, maxZ - minZ);
  if (Math.max(-minX, maxX, -minZ, maxZ) > MAX_DISTANCE)
    throw new Error(`the map lies more than ${MAX_DISTANCE} tiles from its origin`);
  return { minX, maxX: Math.max(maxX, minX + 1), minZ, maxZ: Math.max(maxZ, minZ + 1) };
}

export function toLevelObject({ object, area }: PlacedObject, tileSize: number, quotas: Quotas): LevelObject {
  // Rounding takes out what a sine or a division left, and adding 0 turns -0 into 0.
  const world = (tiles: number): number => (Math.round(tiles * 1e9) / 1e9) * tileSize + 0;
  const { id, name, type, tile, properties } = object;
  const { minX, maxX, minZ, maxZ } = area;
  return {
    id,
    name,
    type: type || (tile?.type ?? ""),
    position: { x: world((minX + maxX) / 2), y: 0, z: world((minZ + maxZ) / 2) },
    area: { minX: world(minX), maxX: world(maxX), minZ: world(minZ), maxZ: world(maxZ) },
    properties: tile ? inherit(tile.properties, properties, quotas.properties) : properties,
  };
}

/** The box around a chunk's tiles, unless it has none. */
function drawnIn({ x, y, width, gids }: Chunk, { e: offsetX, f: offsetZ }: Affine): Area[] {
  let [left, right, top, bottom] = [width, 0, -1, 0];
  for (let row = 0, start = 0; start < gids.length; row++, start += width) {
    let first = 0;
    while (first < width && ((gids[start + first] ?? 0) & ID_MASK) === 0) first++;
    if (first === width) continue;
    let end = width;
    while (((gids[start + end - 1] ?? 0) & ID_MASK) === 0) end--;
    left = Math.min(left, first);
    right = Math.max(right, end);
    if (top < 0) top = row;
    bottom = row + 1;
  }
  const [atX, atZ] = [x + offsetX, y + offsetZ];
  return top < 0 ? [] : [{ minX: atX + left, maxX: atX + right, minZ: atZ + top, maxZ: atZ + bottom }];
}
