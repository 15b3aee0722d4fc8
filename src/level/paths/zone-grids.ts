import type { Area } from "../../api/map";
import type { Doors } from "../geometry";
import type { WallMap } from "../wall-map";
import { DoorOverlay } from "./door-overlay";
import type { Grid } from "./grid";
import { EPSILON, inTiles, latticeFor, TILE_CENTRES } from "./lattice";
import type { LevelGrids } from "./level-grids";

/** About how many microseconds it takes to draw and label a chunk. */
const WORK_PER_CHUNK: number = 50;

interface ClosedDoor {
  /** In tiles. */
  readonly area: Area;
  /** The version of the doors at which it was first seen. */
  readonly since: number;
}

/** The grids of one zone. They catch up with its doors only when they are asked for. */
export class ZoneGrids {
  /** Rises by the work of catching up. */
  work: number = 0;
  private version: number = -1;
  /** How many closed doors do not cover whole tiles. */
  private partialDoors: number = 0;
  private readonly closed: Map<Area, ClosedDoor> = new Map();
  private readonly overlays: Map<Grid, DoorOverlay> = new Map();

  constructor(
    private readonly map: WallMap,
    private readonly level: LevelGrids,
    private readonly doors: Doors,
  ) {}

  /** The radius is in tiles. */
  gridFor(radius: number): Grid {
    this.noteDoors();
    const isCoarse = this.level.hasWholeTiles && this.partialDoors === 0 && radius - EPSILON <= TILE_CENTRES.radius;
    const base = this.level.gridOf(isCoarse ? TILE_CENTRES : latticeFor(radius));
    if (this.closed.size === 0) return base;
    const overlay = this.overlays.getOrInsertComputed(base, (): DoorOverlay => {
      const created = new DoorOverlay(this.map, base);
      for (const { area } of this.closed.values()) created.add(area);
      return created;
    });
    this.work += overlay.staleChunks * WORK_PER_CHUNK;
    return overlay.grid();
  }

  /** The closed doors that `noteDoors` has not seen closed at every call since that version. */
  closedAfter(version: number): Area[] {
    this.noteDoors();
    const doors: Area[] = [];
    for (const [door, { since }] of this.closed) if (since > version) doors.push(door);
    return doors;
  }

  noteDoors(): void {
    const { version, all } = this.doors;
    if (version === this.version) return;
    this.version = version;
    if (all.size === 0) this.overlays.clear();
    for (const door of this.closed.keys()) if (!all.has(door)) this.open(door);
    if (this.closed.size < all.size) for (const door of all) if (!this.closed.has(door)) this.close(door);
  }

  private close(door: Area): void {
    const area = inTiles(this.map, door);
    this.closed.set(door, { area, since: this.version });
    if (!coversWholeTiles(area)) this.partialDoors++;
    for (const overlay of this.overlays.values()) overlay.add(area);
  }

  private open(door: Area): void {
    const { area = door } = this.closed.get(door) ?? {};
    this.closed.delete(door);
    if (!coversWholeTiles(area)) this.partialDoors--;
    for (const overlay of this.overlays.values()) overlay.delete(area);
  }
}

function coversWholeTiles({ minX, maxX, minZ, maxZ }: Area): boolean {
  const isWhole = (place: number): boolean => Math.abs(place - Math.round(place)) < EPSILON / 2;
  return maxX - minX > 0.5 && maxZ - minZ > 0.5 && [minX, maxX, minZ, maxZ].every(isWhole);
}
