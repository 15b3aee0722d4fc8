import { isJsonObject, type JsonObject } from "../../base/json";
import { classOf, integerIn, nodeIn, nodesIn, numberIn, textIn, within } from "./fields";
import { ID_MASK, type MapObject, type Offset, type Size, type Tile, type TileFinder, type TileStyle } from "./model";
import { readProperties } from "./properties";

export interface Tileset {
  readonly described: ReadonlyMap<number, Tile>;
  /** Stands for each other tile with an id below `count`. */
  readonly plain: Tile;
  readonly count: number;
}

export interface NumberedTileset extends Tileset {
  readonly firstGid: number;
}

export function readTileset(node: JsonObject, readShapes: (layer: JsonObject) => MapObject[]): Tileset {
  const size = { width: integerIn(node, "tilewidth", 0), height: integerIn(node, "tileheight", 0) };
  const plain: Tile = { ...size, style: readStyle(node, size), type: "", properties: {}, shapes: [] };
  const described = new Map<number, Tile>();
  const tiles = tilesOf(node);
  const isCollection = node.image === undefined && tiles.some((tile: JsonObject) => tile.image !== undefined);
  for (const tile of tiles) {
    const id = integerIn(tile, "id", 0);
    const read = (): Tile => ({
      width: numberIn(tile, "width", 0) || numberIn(tile, "imagewidth", 0) || size.width,
      height: numberIn(tile, "height", 0) || numberIn(tile, "imageheight", 0) || size.height,
      style: plain.style,
      type: classOf(tile),
      properties: readProperties(tile),
      shapes: readShapes(nodeIn(tile, "objectgroup")),
    });
    described.set(id, within(`tile ${id}`, read));
  }
  return { described, plain, count: isCollection ? 0 : countTiles(node, size) };
}

export function tileFinderOf(tilesets: readonly NumberedTileset[]): TileFinder {
  const sorted = tilesets.toSorted((a: NumberedTileset, b: NumberedTileset) => a.firstGid - b.firstGid);
  return (gid: number): Tile => {
    const id = gid & ID_MASK;
    const tileset = lastUpTo(sorted, id);
    const localId = id - (tileset?.firstGid ?? 0);
    const tile = tileset?.described.get(localId) ?? (tileset && localId < tileset.count ? tileset.plain : undefined);
    if (!tile) throw new Error(`tile id ${id} is in no tileset`);
    return tile;
  };
}

function lastUpTo(sorted: readonly NumberedTileset[], id: number): NumberedTileset | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle]?.firstGid ?? 0) <= id) low = middle + 1;
    else high = middle;
  }
  return sorted[low - 1];
}

function readStyle(node: JsonObject, size: Size): TileStyle {
  const [offset, grid] = [nodeIn(node, "tileoffset"), nodeIn(node, "grid")];
  return {
    offset: { x: numberIn(offset, "x", 0), y: numberIn(offset, "y", 0) },
    grid: {
      isIsometric: grid.orientation === "isometric",
      width: integerIn(grid, "width", 0, 0) || size.width || 1,
      height: integerIn(grid, "height", 0, 0) || size.height || 1,
    },
    anchor: anchorOf(textIn(node, "objectalignment")),
    isSizedToGrid: node.tilerendersize === "grid",
    keepsAspect: node.fillmode === "preserve-aspect-fit",
  };
}

function anchorOf(alignment: string): Offset | undefined {
  if (!/top|bottom|left|right|center/.test(alignment)) return undefined;
  const share = (low: string, high: string): number =>
    alignment.includes(low) ? 0 : alignment.includes(high) ? 1 : 0.5;
  return { x: share("left", "right"), y: share("top", "bottom") };
}

/** Before Tiled 1.2, JSON had the tiles in an object by id, and their properties in two more. */
function tilesOf(node: JsonObject): readonly JsonObject[] {
  if (!isJsonObject(node.tiles) && node.tileproperties === undefined) return nodesIn(node, "tiles");
  const [tiles, values, types] = [
    nodeIn(node, "tiles"),
    nodeIn(node, "tileproperties"),
    nodeIn(node, "tilepropertytypes"),
  ];
  return Object.keys({ ...tiles, ...values }).map((id: string) => ({
    ...nodeIn(tiles, id),
    id,
    properties: values[id],
    propertytypes: types[id],
  }));
}

/** An old file has no count, and may not give its image's size either. Then any id is taken. */
function countTiles(node: JsonObject, { width, height }: Size): number {
  const [margin, spacing] = [numberIn(node, "margin", 0), numberIn(node, "spacing", 0)];
  const fitting = (key: string, side: number): number =>
    Math.max(0, Math.floor((numberIn(node, key, 0) - margin + spacing) / (side + spacing)));
  const inImage = fitting("imagewidth", width) * fitting("imageheight", height);
  return integerIn(node, "tilecount", 0, 0) || inImage || Number.POSITIVE_INFINITY;
}
