import type { Area } from "../api/map";
import { clamp } from "../base/clamp";
import { FREE, type WallMap } from "../level/wall-map";

/** A summed-area table of a level's walls. It spares a bot in the open its rays, which would be most of its cost. */
export class OpenAreas {
  /** For each corner of the grid, how many tiles with walls lie before it on both axes. */
  private readonly sums: Uint32Array;

  constructor(private readonly map: WallMap) {
    const { columns, rows, tiles } = map;
    this.sums = new Uint32Array((columns + 1) * (rows + 1));
    for (let row = 0; row < rows; row++) {
      for (let column = 0, inRow = 0; column < columns; column++) {
        if (tiles[row * columns + column] !== FREE) inRow++;
        this.sums[(row + 1) * (columns + 1) + column + 1] = this.sumAt(column + 1, row) + inRow;
      }
    }
  }

  /** Whether every tile that the area touches is free. */
  has({ minX, maxX, minZ, maxZ }: Area): boolean {
    const { map } = this;
    const left = clamp(Math.ceil((minX - map.minX) / map.tileSize) - 1, 0, map.columns);
    const right = clamp(Math.floor((maxX - map.minX) / map.tileSize) + 1, 0, map.columns);
    const near = clamp(Math.ceil((minZ - map.minZ) / map.tileSize) - 1, 0, map.rows);
    const far = clamp(Math.floor((maxZ - map.minZ) / map.tileSize) + 1, 0, map.rows);
    return this.sumAt(right, far) - this.sumAt(left, far) === this.sumAt(right, near) - this.sumAt(left, near);
  }

  private sumAt(column: number, row: number): number {
    return this.sums[row * (this.map.columns + 1) + column] ?? 0;
  }
}
