import type { Area } from "../../api/map";
import { overlaps } from "../area-index";
import type { WallMap } from "../wall-map";
import { PAGE_SIDE } from "./bits";
import { type Chunk, chunkOf } from "./chunk";
import type { Grid } from "./grid";
import { nodeAt } from "./lattice";
import { Rasterizer } from "./raster";

/** A level's grid with one zone's doors drawn on it. The zone owns only the chunks that they touch. */
export class DoorOverlay {
  private latest: Grid;
  private readonly rasterizer: Rasterizer;
  private readonly doorsByChunk: Map<number, Set<Area>> = new Map();
  private readonly stale: Set<number> = new Set();
  /** Those that `latest` lacks so far. */
  private readonly redrawn: Map<number, Chunk> = new Map();

  constructor(
    private readonly map: WallMap,
    private readonly base: Grid,
  ) {
    this.latest = base;
    this.rasterizer = new Rasterizer(map, base.lattice);
  }

  get staleChunks(): number {
    return this.stale.size;
  }

  add(door: Area): void {
    for (const index of this.chunksUnder(door)) {
      this.doorsByChunk.getOrInsertComputed(index, () => new Set()).add(door);
      this.stale.add(index);
    }
  }

  delete(door: Area): void {
    for (const index of this.chunksUnder(door)) {
      const doors = this.doorsByChunk.get(index);
      doors?.delete(door);
      if (doors?.size === 0) this.doorsByChunk.delete(index);
      this.stale.add(index);
    }
  }

  grid(): Grid {
    while (this.drawChunk());
    if (this.redrawn.size === 0) return this.latest;
    this.latest = this.latest.with(this.redrawn);
    this.redrawn.clear();
    return this.latest;
  }

  /** Does a part of what `grid` would have to. Gives false if there was none. */
  drawChunk(): boolean {
    if (this.stale.size === 0) return false;
    const [index = 0] = this.stale;
    this.stale.delete(index);
    const bare = this.base.data.chunks[index];
    if (bare) this.redrawn.set(index, this.withDoors(bare, index));
    return true;
  }

  private withDoors(bare: Chunk, index: number): Chunk {
    const doors = this.doorsByChunk.get(index);
    if (doors === undefined) return bare;
    const { width } = this.base.data;
    const [left, top] = [(index % width) * PAGE_SIDE, Math.floor(index / width) * PAGE_SIDE];
    const page = bare.rows.slice();
    for (const door of doors) this.rasterizer.drawBox(page, left, top, door);
    return chunkOf(page);
  }

  private chunksUnder(door: Area): number[] {
    const { columns, rows } = this.map;
    const { lattice, width } = this.base.data;
    const { radius } = lattice;
    const indexes: number[] = [];
    if (!overlaps(door, { minX: -radius, maxX: columns + radius, minZ: -radius, maxZ: rows + radius })) return indexes;
    const chunkAt = (place: number): number => Math.floor(nodeAt(lattice, place) / PAGE_SIDE);
    const [firstX, lastX] = [chunkAt(Math.max(0, door.minX - radius)), chunkAt(Math.min(columns, door.maxX + radius))];
    const [firstZ, lastZ] = [chunkAt(Math.max(0, door.minZ - radius)), chunkAt(Math.min(rows, door.maxZ + radius))];
    for (let z = firstZ; z <= lastZ; z++) for (let x = firstX; x <= lastX; x++) indexes.push(z * width + x);
    return indexes;
  }
}
