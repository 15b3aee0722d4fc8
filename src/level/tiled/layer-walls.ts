import type { Area } from "../../api/map";
import type { Polygon } from "../wall-map";
import { type Affine, chain, transform, translate } from "./affine";
import { Cutter } from "./cut";
import { shown, within } from "./fields";
import type { PlacedLayer } from "./layout";
import { counted, type Quota } from "./limits";
import { placeOfObject } from "./map-reader";
import { type Chunk, ID_MASK, type MapObject, type Tile, type TiledMap } from "./model";
import { areaOf, type Outline, outlineOf, rectangle, shapeOutlineOf, unionOf, wholeTiles } from "./outline";
import { boxToScreen, cellImageToScreen, imageToBox } from "./projection";
import type { Reason, Solidity } from "./solidity";
import type { WallBuilder } from "./wall-builder";

const WORK_FOR_A_TILE_ID: number = 50;
const WORK_FOR_A_PIECE: number = 50;
const CELL: Area = { minX: 0, maxX: 1, minZ: 0, maxZ: 1 };

export interface LayerWallsParts {
  readonly map: TiledMap;
  readonly solidity: Solidity;
  readonly builder: WallBuilder;
  readonly work: Quota;
}

/** A piece of a tile's walls, by its distance from that tile. With no polygon it is a whole tile. */
interface Piece {
  readonly column: number;
  readonly row: number;
  readonly polygon: number | undefined;
}

/** One tile id's walls on one layer. They are cut once, however often the tile is used. */
interface TileWalls {
  readonly reason: Reason | undefined;
  readonly pieces: readonly Piece[];
  uses: number;
}

/** Gives one layer's walls to the builder. */
export class LayerWalls {
  private readonly byGid: Map<number, TileWalls> = new Map();
  private readonly counts: Map<Reason, { tile: number; object: number }> = new Map();

  constructor(
    private readonly layer: PlacedLayer,
    private readonly parts: LayerWallsParts,
  ) {}

  /** Returns what it took as solid, in words. */
  build(): string[] {
    const { chunks, objects, place } = this.layer;
    for (const chunk of chunks) this.addChunk(chunk);
    for (const { reason, uses } of this.byGid.values()) if (reason) this.count(reason, "tile", uses);
    for (const object of objects) within(placeOfObject(object), () => this.addObject(object));
    const subjects: Record<Reason, string> = {
      layer: place,
      property: `property ${shown(this.parts.solidity.property)} in ${place}`,
      listed: `solidTiles in ${place}`,
      shapes: `collision shapes in ${place}`,
    };
    return Array.from(this.counts, ([reason, { tile, object }]: [Reason, { tile: number; object: number }]) => {
      const [count, noun] = tile > 0 ? [tile, "tile"] : [object, "object"];
      return `${subjects[reason]} (${counted(count)} ${noun}${count === 1 ? "" : "s"})`;
    });
  }

  private addChunk({ x, y, width, height, gids }: Chunk): void {
    const { builder, work } = this.parts;
    for (let row = 0, index = 0; row < height && width > 0; row++) {
      for (let column = 0; column < width; column++) {
        const gid = gids[index++] ?? 0;
        if ((gid & ID_MASK) === 0) continue;
        const walls = this.byGid.get(gid) ?? this.learn(gid, x + column, y + row);
        const { pieces } = walls;
        walls.uses++;
        if (pieces.length === 0) continue;
        if (pieces.length > 1) work.take(pieces.length);
        for (const piece of pieces) builder.put(x + column + piece.column, y + row + piece.row, piece.polygon);
      }
    }
  }

  private learn(gid: number, column: number, row: number): TileWalls {
    return within(`column ${column}, row ${row}`, () => {
      const { map, solidity, work } = this.parts;
      const tile = map.findTile(gid);
      work.take(WORK_FOR_A_TILE_ID + tile.shapes.length);
      const reason = solidity.ofTile(tile, gid, this.layer.flag);
      const walls = { reason, pieces: reason ? this.piecesOf(this.tileOutlines(tile, gid, reason)) : [], uses: 0 };
      this.byGid.set(gid, walls);
      return walls;
    });
  }

  /** A solid tile blocks its own cell, whatever the size and offset of its image. */
  private tileOutlines(tile: Tile, gid: number, reason: Reason): Outline[] {
    const { toTiles } = this.layer;
    if (reason === "shapes")
      return this.shapeOutlines(tile, chain(cellImageToScreen(tile, gid, this.parts.map.grid), toTiles));
    const { e: x, f: z } = toTiles;
    return [{ corners: transform(rectangle({ width: 1, height: 1 }), translate(x, z)), isClosed: true }];
  }

  private shapeOutlines(tile: Tile, imageToTiles: Affine): Outline[] {
    const { solidity, work } = this.parts;
    return solidity.shapesOf(tile).map((shape: MapObject) => {
      const outline = shapeOutlineOf(shape, tile, imageToTiles);
      work.take(outline.corners.length);
      return outline;
    });
  }

  private piecesOf(outlines: readonly Outline[]): Piece[] {
    const { builder, work } = this.parts;
    const pieces: Piece[] = [];
    const add = (column: number, row: number, polygon?: Polygon): void => {
      work.take(WORK_FOR_A_PIECE);
      pieces.push({ column, row, polygon: polygon && builder.idOf(polygon) });
    };
    const fill = ({ minX, maxX, minZ, maxZ }: Area): void => {
      for (let row = minZ; row < maxZ; row++) for (let column = minX; column < maxX; column++) add(column, row);
    };
    // With the tile's own cell in the window, a line on its border stays in it, and so on the map.
    const window = wholeTiles(outlines.map(({ corners }: Outline) => areaOf(corners)).reduce(unionOf, CELL));
    const cutter = new Cutter(window, { add, fill }, work);
    for (const outline of outlines) cutter.cut(outline);
    return pieces;
  }

  private addObject(object: MapObject): void {
    const { map, solidity, builder, work } = this.parts;
    const { tile, gid } = object;
    const { flag, toTiles } = this.layer;
    work.take(tile?.shapes.length ?? 0);
    const reason = solidity.ofObject(object, flag);
    if (!reason) return;
    this.count(reason, "object", 1);
    const outlines =
      tile && reason === "shapes"
        ? this.shapeOutlines(tile, chain(imageToBox(tile, gid, object), boxToScreen(object, map.grid), toTiles))
        : [outlineOf(object, map.grid, toTiles)];
    const cutter = new Cutter(builder.extent, builder, work, true);
    for (const outline of outlines) cutter.cut(outline);
  }

  private count(reason: Reason, kind: "tile" | "object", amount: number): void {
    const counts = this.counts.get(reason) ?? { tile: 0, object: 0 };
    counts[kind] += amount;
    this.counts.set(reason, counts);
  }
}
