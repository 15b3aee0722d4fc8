import { removeUnordered } from "../../base/lists";
import type { Spot } from "../../level/walls";

/** Bodies that only touch do not overlap, however they are rounded. */
const PLAY: number = 1e-6;
/** Cells this far apart share a key, which is harmless and keeps keys small integers. */
const WRAP_BITS: number = 15;

/** A follower's place, as an offset from the target, so that all of a pack's places move with it and stay apart. */
export interface Claim extends Spot {
  readonly radius: number;
}

/** Discs that do not overlap, filed by their centres. A crowd asks about thousands of places, so asking allocates nothing. */
export class Claims {
  size: number = 0;
  private cells: Map<number, Claim[]> = new Map();
  /** The largest radius so far. A cell is four times as wide. */
  private largest: number = 0;

  isFree({ x, z }: Spot, radius: number): boolean {
    if (this.size === 0) return true;
    this.fit(radius);
    const reach = radius + this.largest;
    for (let row = this.cellAt(z - reach); row <= this.cellAt(z + reach); row++) {
      for (let column = this.cellAt(x - reach); column <= this.cellAt(x + reach); column++) {
        const cell = this.cells.get(keyOf(column, row));
        if (cell === undefined) continue;
        for (const claim of cell)
          if ((claim.x - x) ** 2 + (claim.z - z) ** 2 < (claim.radius + radius - PLAY) ** 2) return false;
      }
    }
    return true;
  }

  add(claim: Claim): void {
    this.fit(claim.radius);
    this.file(claim);
    this.size++;
  }

  delete(claim: Claim): void {
    const key = this.keyFor(claim);
    const cell = this.cells.get(key) ?? [];
    removeUnordered(cell, claim);
    if (cell.length === 0) this.cells.delete(key);
    this.size--;
  }

  private fit(radius: number): void {
    if (radius <= this.largest) return;
    const { cells } = this;
    this.largest = radius;
    this.cells = new Map();
    for (const cell of cells.values()) for (const claim of cell) this.file(claim);
  }

  private file(claim: Claim): void {
    this.cells.getOrInsertComputed(this.keyFor(claim), () => []).push(claim);
  }

  private keyFor({ x, z }: Spot): number {
    return keyOf(this.cellAt(x), this.cellAt(z));
  }

  private cellAt(coordinate: number): number {
    return Math.floor(coordinate / (4 * this.largest));
  }
}

function keyOf(column: number, row: number): number {
  const mask = (1 << WRAP_BITS) - 1;
  return ((row & mask) << WRAP_BITS) | (column & mask);
}
