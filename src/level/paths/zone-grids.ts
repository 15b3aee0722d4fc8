import type { Area } from "../../api/map";
import type { Doors } from "../geometry";
import type { WallMap } from "../wall-map";
import { DoorOverlay } from "./door-overlay";
import type { Grid } from "./grid";
import { EPSILON, inTiles, type Lattice, latticeFor, TILE_CENTRES } from "./lattice";
import type { LevelGrids } from "./level-grids";

interface ClosedDoor {
  /** In tiles. */
  readonly area: Area;
  /** The version of the doors at which it was first seen. */
  readonly since: number;
}

/** The grids of one zone. They catch up with its doors only when they are asked for. */
export class ZoneGrids {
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

  /** The radius is in world units. Undefined for a walker larger than the map, which cannot go around anything. */
  gridFor(radius: number): Grid | undefined {
    const lattice = this.latticeFor(radius);
    return lattice && (this.overlayOn(lattice)?.grid() ?? this.level.gridOf(lattice));
  }

  /** Draws what `gridFor` would have to, and yields after each chunk. Doors that change meanwhile cannot prolong it. */
  *drawAhead(radius: number): Generator<void, void, void> {
    const lattice = this.latticeFor(radius);
    if (lattice === undefined) return;
    while (this.level.drawChunk(lattice)) yield;
    const overlay = this.overlayOn(lattice);
    for (let left = overlay?.staleChunks ?? 0; left > 0 && overlay?.drawChunk(); left--) yield;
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

  private latticeFor(radius: number): Lattice | undefined {
    const { tileSize, columns, rows } = this.map;
    const tiles = radius / tileSize;
    this.noteDoors();
    if (tiles > columns + rows) return undefined;
    const isCoarse = this.level.hasWholeTiles && this.partialDoors === 0 && tiles - EPSILON <= TILE_CENTRES.radius;
    return isCoarse ? TILE_CENTRES : latticeFor(tiles);
  }

  private overlayOn(lattice: Lattice): DoorOverlay | undefined {
    if (this.closed.size === 0) return undefined;
    return this.overlays.getOrInsertComputed(this.level.gridOf(lattice), (base: Grid): DoorOverlay => {
      const overlay = new DoorOverlay(this.map, base);
      for (const { area } of this.closed.values()) overlay.add(area);
      return overlay;
    });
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
