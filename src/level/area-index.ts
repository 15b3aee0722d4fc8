import type { Area } from "../api/map";
import { removeUnordered } from "../base/lists";

/** An area that covers more buckets than this is kept in one list, which every query reads. */
const MAX_BUCKETS: number = 64;
/** Buckets this far apart share a key, which is harmless and keeps keys small integers. */
const WRAP_BITS: number = 15;

/** Areas that stay where they are, such as doors and triggers, found by place. */
export class AreaIndex<Item extends Area> {
  /** Rises with each change. */
  version: number = 0;
  private readonly items: Set<Item> = new Set();
  private readonly large: Item[] = [];
  private readonly buckets: Map<number, Item[]> = new Map();

  constructor(private readonly bucketSize: number) {}

  get size(): number {
    return this.items.size;
  }

  get all(): ReadonlySet<Item> {
    return this.items;
  }

  add(item: Item): void {
    if (this.items.has(item)) return;
    this.items.add(item);
    this.version++;
    const keys = this.keysOf(item);
    if (keys === undefined) this.large.push(item);
    for (const key of keys ?? []) this.buckets.getOrInsertComputed(key, () => []).push(item);
  }

  delete(item: Item): void {
    if (!this.items.delete(item)) return;
    this.version++;
    const keys = this.keysOf(item);
    if (keys === undefined) removeUnordered(this.large, item);
    for (const key of keys ?? []) {
      const bucket = this.buckets.get(key) ?? [];
      removeUnordered(bucket, item);
      if (bucket.length === 0) this.buckets.delete(key);
    }
  }

  /** Those that overlap or touch the area, each once. */
  near(area: Area): Item[] {
    const keys = this.items.size > MAX_BUCKETS / 4 ? this.keysOf(area) : undefined;
    const found: Item[] = [];
    for (const item of keys ? this.large : this.items) if (overlaps(item, area)) found.push(item);
    for (const key of keys ?? [])
      for (const item of this.buckets.get(key) ?? [])
        if (overlaps(item, area) && !found.includes(item)) found.push(item);
    return found;
  }

  /** Undefined if there are too many. */
  private keysOf({ minX, maxX, minZ, maxZ }: Area): number[] | undefined {
    const bucketAt = (coordinate: number): number => Math.floor(coordinate / this.bucketSize);
    const [first, nearest] = [bucketAt(minX), bucketAt(minZ)];
    const [across, along] = [bucketAt(maxX) - first + 1, bucketAt(maxZ) - nearest + 1];
    if (across * along > MAX_BUCKETS) return undefined;
    const mask = (1 << WRAP_BITS) - 1;
    const keys: number[] = [];
    for (let row = 0; row < along; row++)
      for (let column = 0; column < across; column++)
        keys.push((((nearest + row) & mask) << WRAP_BITS) | ((first + column) & mask));
    return keys;
  }
}

export function overlaps(a: Area, b: Area): boolean {
  return a.minX <= b.maxX && b.minX <= a.maxX && a.minZ <= b.maxZ && b.minZ <= a.maxZ;
}
