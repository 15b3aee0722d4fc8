// A map as the editor has it, checked, with its tilesets and templates resolved. Lengths are in pixels, and y points down.

import type { LevelProperties } from "../../api/level";

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Offset {
  readonly x: number;
  readonly y: number;
}

/** Its size is one cell's. */
export interface Grid extends Size {
  readonly isIsometric: boolean;
}

export interface TiledMap {
  readonly grid: Grid;
  /** In tiles. An infinite map has none. */
  readonly size: Size | undefined;
  readonly findTile: TileFinder;
  readonly layers: readonly Layer[];
}

/** Takes a global tile id, with or without its flags. Throws if no tileset has it. */
export type TileFinder = (gid: number) => Tile;

export interface Layer {
  readonly name: string;
  readonly offset: Offset;
  readonly properties: LevelProperties;
  readonly chunks: readonly Chunk[];
  readonly objects: readonly MapObject[];
  readonly layers: readonly Layer[];
}

/** Its place and size are in tiles. A layer of a finite map is one chunk. */
export interface Chunk extends Offset, Size {
  /** Row by row. They are signed, which keeps one with flags a small integer to the engine. */
  readonly gids: Int32Array;
}

/** The top four bits of a global tile id are flags. The fourth means something only on a hexagonal map. */
export const FLIPPED_X: number = 1 << 31;
export const FLIPPED_Y: number = 1 << 30;
export const TRANSPOSED: number = 1 << 29;
export const ID_MASK: number = (1 << 28) - 1;

/** How a tileset's tiles are drawn. */
export interface TileStyle {
  readonly offset: Offset;
  /** The grid on which its collision shapes were drawn. */
  readonly grid: Grid;
  /** The place in a tile object that its position names, as shares of its size. */
  readonly anchor: Offset | undefined;
  readonly isSizedToGrid: boolean;
  readonly keepsAspect: boolean;
}

export interface Tile extends Size {
  readonly style: TileStyle;
  readonly type: string;
  readonly properties: LevelProperties;
  readonly shapes: readonly MapObject[];
}

export type Form = "rectangle" | "ellipse" | "capsule" | "polygon" | "polyline" | "point" | "text";

export interface MapObject extends Offset, Size {
  readonly id: number;
  readonly name: string;
  readonly type: string;
  /** Clockwise, in degrees. */
  readonly rotation: number;
  readonly form: Form;
  /** A polygon's or polyline's x and y in turn, from the object's position. */
  readonly points: readonly number[];
  readonly gid: number;
  readonly tile: Tile | undefined;
  /** Its own and its template's, without its tile's. */
  readonly properties: LevelProperties;
}
