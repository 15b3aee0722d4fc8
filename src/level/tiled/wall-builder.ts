import type { Area } from "../../api/map";
import { BASIC_SHAPES, FREE, type Polygon, type Shape, SOLID, type WallMap } from "../wall-map";
import type { Pieces } from "./cut";
import { counted, MAX_CORNERS_IN_TILE, MAX_SHAPES, type Quota } from "./limits";
import { coversTile } from "./polygons";

/** The steps of work for what is kept until the end, which also bounds the memory. */
const WORK_TO_KEEP: number = 100;
const TILES_FILLED_IN_A_STEP: number = 64;
/** More than there can be, within the limit on work. */
const POLYGON_IDS: number = 2 ** 24;

/** What one tile holds so far: an earlier pile, and one more polygon. */
interface Pile {
  readonly below: number;
  readonly polygon: number;
  readonly corners: number;
}

/** Gathers the pieces of all walls. Tiles that got the same pieces share one pile, so adding a piece is one look-up. */
export class WallBuilder implements Pieces {
  private readonly columns: number;
  /** Each tile's pile, or FREE or SOLID. */
  private readonly grid: Int32Array;
  private readonly piles: (Pile | undefined)[] = BASIC_SHAPES.map(() => undefined);
  private readonly pileIds: Map<number, number> = new Map();
  private readonly polygons: Polygon[] = [];
  private readonly polygonIds: Map<string, number> = new Map();

  constructor(
    readonly extent: Area,
    private readonly work: Quota,
  ) {
    this.columns = extent.maxX - extent.minX;
    this.grid = new Int32Array(this.columns * (extent.maxZ - extent.minZ));
  }

  /** The tiles must be on the map. */
  fill({ minX, maxX, minZ, maxZ }: Area): void {
    this.work.take((maxZ - minZ) * (1 + (maxX - minX) / TILES_FILLED_IN_A_STEP));
    for (let row = minZ; row < maxZ; row++) {
      const start = this.indexOf(minX, row);
      this.grid.fill(SOLID, start, start + maxX - minX);
    }
  }

  add(column: number, row: number, polygon: Polygon): void {
    this.put(column, row, this.idOf(polygon));
  }

  idOf(polygon: Polygon): number {
    const key = polygon.join();
    const known = this.polygonIds.get(key);
    if (known !== undefined) return known;
    this.work.take(WORK_TO_KEEP);
    this.polygonIds.set(key, this.polygons.length);
    return this.polygons.push(polygon) - 1;
  }

  /** Takes a polygon's id, or undefined for the whole tile. A tile that is off the map is ignored. */
  put(column: number, row: number, polygon: number | undefined): void {
    const { minX, maxX, minZ, maxZ } = this.extent;
    if (column < minX || column >= maxX || row < minZ || row >= maxZ) return;
    const index = this.indexOf(column, row);
    const below = this.grid[index] ?? FREE;
    if (polygon === undefined || below === SOLID) this.grid[index] = SOLID;
    else this.grid[index] = this.pileIds.get(below * POLYGON_IDS + polygon) ?? this.pileUp(below, polygon, column, row);
  }

  finish(tileSize: number): WallMap {
    const { grid, columns, extent } = this;
    const shapes = [...BASIC_SHAPES];
    const shapeIds = new Map<string, number>();
    const shapeOfPile = new Int32Array(this.piles.length).fill(-1, BASIC_SHAPES.length);
    shapeOfPile[SOLID] = SOLID;
    const settle = (pile: number): number => {
      const ids = this.polygonsIn(pile);
      const shape: Shape = ids.map((id: number) => this.polygons[id] ?? []);
      if (coversTile(shape)) return SOLID;
      const key = ids.join();
      if (!shapeIds.has(key)) shapeIds.set(key, shapes.push(shape) - 1);
      if (shapes.length > MAX_SHAPES)
        throw new Error(
          `the walls cut tiles into more than ${counted(MAX_SHAPES)} distinct shapes. Snap them to the grid, or use fewer`,
        );
      return shapeIds.get(key) ?? FREE;
    };
    const tiles = new Uint16Array(grid.length);
    for (let index = 0; index < grid.length; index++) {
      const pile = grid[index] ?? FREE;
      if (shapeOfPile[pile] === -1) shapeOfPile[pile] = settle(pile);
      tiles[index] = shapeOfPile[pile] ?? FREE;
    }
    const [minX, minZ] = [extent.minX * tileSize, extent.minZ * tileSize];
    return { minX, minZ, tileSize, columns, rows: extent.maxZ - extent.minZ, tiles, shapes };
  }

  private indexOf(column: number, row: number): number {
    return (row - this.extent.minZ) * this.columns + column - this.extent.minX;
  }

  private pileUp(below: number, polygon: number, column: number, row: number): number {
    this.work.take(WORK_TO_KEEP);
    const corners = (this.piles[below]?.corners ?? 0) + (this.polygons[polygon]?.length ?? 0) / 2;
    if (corners > MAX_CORNERS_IN_TILE)
      throw new Error(
        `the walls in the tile at ${column}, ${row} have more than ${counted(MAX_CORNERS_IN_TILE)} corners`,
      );
    this.pileIds.set(below * POLYGON_IDS + polygon, this.piles.length);
    return this.piles.push({ below, polygon, corners }) - 1;
  }

  private polygonsIn(top: number): number[] {
    this.work.take(this.piles[top]?.corners ?? 0);
    const ids = new Set<number>();
    for (let pile = this.piles[top]; pile; pile = this.piles[pile.below]) ids.add(pile.polygon);
    return [...ids].sort((a: number, b: number) => a - b);
  }
}
