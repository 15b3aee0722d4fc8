import type { WorldGrid } from "../world/entity";

/** A sector is this many tiles a side, so a row of it fits a byte. */
export const SECTOR_SIDE: number = 8;
/** Tiles grow beyond one cell to keep `nearby` within this many, so that an entity needs nine sectors at most. */
const MAX_TILES_PER_RADIUS: number = SECTOR_SIDE - 1;
/** The tiles in view, and one more, which is then there before a player walks within sight of it. */
const VIEW_REACH: number = 2;

/** Cuts a zone's map into tiles, which are the units that a node asks others for. A tile is usually one cell. */
export class Tiling {
  readonly columns: number;
  readonly rows: number;
  /**
   * What an entity needs around its own tile. For each distance in rows, this is the greatest distance in columns.
   * It covers the view and `nearby` from anywhere in the tile, with a margin for the time that asking takes.
   */
  readonly reach: number[] = [];
  private readonly cellsAcross: number;
  private readonly cellsAlong: number;

  constructor(
    private readonly grid: WorldGrid,
    maxNearbyRadius: number,
  ) {
    const { cellX, cellZ } = grid.map;
    const cellsOf = (size: number): number => Math.max(1, Math.ceil(maxNearbyRadius / size / MAX_TILES_PER_RADIUS));
    this.cellsAcross = cellsOf(cellX);
    this.cellsAlong = cellsOf(cellZ);
    this.columns = Math.ceil(grid.columns / this.cellsAcross);
    this.rows = Math.ceil(grid.rows / this.cellsAlong);
    const [width, depth] = [this.cellsAcross * cellX, this.cellsAlong * cellZ];
    const radius = maxNearbyRadius + Math.min(width, depth) / 2;
    for (let rows = 0; rows <= VIEW_REACH || (rows - 1) * depth < radius; rows++) {
      const gap = Math.max(0, rows - 1) * depth;
      const columns = Math.ceil(Math.sqrt(Math.max(0, radius ** 2 - gap ** 2)) / width);
      this.reach.push(rows <= VIEW_REACH ? Math.max(columns, VIEW_REACH) : columns);
    }
  }

  columnAt(x: number): number {
    return Math.floor(this.grid.columnAt(x) / this.cellsAcross);
  }

  rowAt(z: number): number {
    return Math.floor(this.grid.rowAt(z) / this.cellsAlong);
  }
}
