import type { Area, GridMap } from "../api/map";
import type { Position } from "../api/position";
import { clamp } from "../base/clamp";
import { removeUnordered } from "../base/lists";
import type { Geometry } from "../level/geometry";

/** A place on a grid. Extend it with whatever a cell should hold. */
export class Cell {
  /** The existing cells among the nine in sight of this one, itself included. */
  readonly around: this[] = [];

  constructor(
    readonly grid: Grid<Cell>,
    readonly column: number,
    readonly row: number,
  ) {}
}

/** Whether one cell is among the nine around the other. False if either is undefined. */
export function inSight(a: Cell | undefined, b: Cell | undefined): boolean {
  if (a === undefined || b === undefined) return false;
  return a.grid === b.grid && Math.abs(a.column - b.column) <= 1 && Math.abs(a.row - b.row) <= 1;
}

/** A map cut into cells. Only cells in use exist, so a map's size costs neither time nor memory. */
export class Grid<AnyCell extends Cell> {
  readonly columns: number;
  readonly rows: number;
  private readonly cells: Map<number, AnyCell> = new Map();

  constructor(
    readonly map: GridMap,
    private readonly cellClass: new (grid: Grid<Cell>, column: number, row: number) => AnyCell,
    readonly walls?: Geometry,
  ) {
    // Rounding down leaves the remainder to the last column and row.
    this.columns = Math.max(1, Math.floor((map.maxX - map.minX) / map.cellX));
    this.rows = Math.max(1, Math.floor((map.maxZ - map.minZ) / map.cellZ));
  }

  get cellCount(): number {
    return this.cells.size;
  }

  /** Returns the same object if the position is already on the map. */
  clamp(position: Position): Position {
    const x = this.clampX(position.x);
    const z = this.clampZ(position.z);
    return x === position.x && z === position.z ? position : { x, y: position.y, z, facing: position.facing };
  }

  clampX(x: number): number {
    return clamp(x, this.map.minX, this.map.maxX);
  }

  clampZ(z: number): number {
    return clamp(z, this.map.minZ, this.map.maxZ);
  }

  /** Uses only arithmetic, which is far cheaper than looking the cell up. */
  isIn(cell: Cell, x: number, z: number): boolean {
    return cell.grid === this && cell.column === this.columnAt(x) && cell.row === this.rowAt(z);
  }

  /** The cell that holds a point, made on first use. A point off the map gets the nearest cell. */
  cellAt(x: number, z: number): AnyCell {
    const column = this.columnAt(x);
    const row = this.rowAt(z);
    return this.find(column, row) ?? this.create(column, row);
  }

  /** The existing cells that reach within `radius` of a point along both axes. */
  cellsNear(x: number, z: number, radius: number): AnyCell[] {
    return this.cellsWithin({ minX: x - radius, maxX: x + radius, minZ: z - radius, maxZ: z + radius });
  }

  /** The existing cells that overlap an area. */
  cellsWithin({ minX, maxX, minZ, maxZ }: Area): AnyCell[] {
    return this.cellsIn(this.columnAt(minX), this.columnAt(maxX), this.rowAt(minZ), this.rowAt(maxZ));
  }

  /** Forgets a cell that is no longer in use. */
  release(cell: Cell): void {
    if (this.find(cell.column, cell.row) !== cell) return;
    this.cells.delete(cell.row * this.columns + cell.column);
    for (const neighbour of cell.around) {
      if (neighbour !== cell) removeUnordered(neighbour.around, cell);
    }
  }

  columnAt(x: number): number {
    return clamp(Math.floor((x - this.map.minX) / this.map.cellX), 0, this.columns - 1);
  }

  rowAt(z: number): number {
    return clamp(Math.floor((z - this.map.minZ) / this.map.cellZ), 0, this.rows - 1);
  }

  private find(column: number, row: number): AnyCell | undefined {
    // Past either side, the key would name a cell of another row.
    return column < 0 || column >= this.columns ? undefined : this.cells.get(row * this.columns + column);
  }

  private cellsIn(firstColumn: number, lastColumn: number, firstRow: number, lastRow: number): AnyCell[] {
    if ((lastColumn - firstColumn + 1) * (lastRow - firstRow + 1) > this.cells.size) {
      return [...this.cells.values()].filter(
        ({ column, row }: Cell) => column >= firstColumn && column <= lastColumn && row >= firstRow && row <= lastRow,
      );
    }
    const found: AnyCell[] = [];
    for (let row = firstRow; row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++) {
        const cell = this.find(column, row);
        if (cell) found.push(cell);
      }
    }
    return found;
  }

  private create(column: number, row: number): AnyCell {
    const cell = new this.cellClass(this, column, row);
    for (const neighbour of this.cellsIn(column - 1, column + 1, row - 1, row + 1)) {
      neighbour.around.push(cell);
      cell.around.push(neighbour);
    }
    cell.around.push(cell);
    this.cells.set(row * this.columns + column, cell);
    return cell;
  }
}
