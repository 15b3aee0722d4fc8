import type { Point } from "../api/position";
import type { HomeZone } from "../game/entities/home-zone";
import type { Interest } from "../gen/ninegrid/cluster_pb";
import type { Exchange } from "./exchange";
import { NO_NODES, type Occupant, Sector, type SectorBounds, subjectOf, type Tile } from "./sector";
import { SECTOR_SIDE, Tiling } from "./tiling";

/** Which tiles this node wants from others, and which nodes want the tiles that its own entities are in. */
export class Sectors {
  private readonly bySubject: Map<string, Sector> = new Map();
  private readonly tilings: WeakMap<HomeZone, Tiling> = new WeakMap();
  private readonly unannounced: Set<Sector> = new Set();

  constructor(
    private readonly exchange: Exchange,
    private readonly maxNearbyRadius: number,
  ) {
    exchange.on("interest", (interest: Interest, from: number) =>
      this.bySubject.get(interest.sector)?.receive(interest, from),
    );
  }

  get all(): MapIterator<Sector> {
    return this.bySubject.values();
  }

  get count(): number {
    return this.bySubject.size;
  }

  /** Files an entity under the tile that it is in now, and returns that. */
  place(occupant: Occupant, last: Tile | undefined, zone: HomeZone, { x, z }: Point): Tile {
    const tiling = this.tilingOf(zone);
    const column = tiling.columnAt(x);
    const row = tiling.rowAt(z);
    if (last?.tiling === tiling && last.column === column && last.row === row) return last;
    const bounds = { zone, column: startOf(column), row: startOf(row) };
    const sector = last && isSame(last.sector.bounds, bounds) ? last.sector : this.at(bounds);
    const tile = sector.tileAt(column, row) ?? this.occupy(sector, tiling, column, row);
    tile.occupants.add(occupant);
    if (last) this.remove(occupant, last);
    return tile;
  }

  remove(occupant: Occupant, tile: Tile): void {
    tile.occupants.delete(occupant);
    if (tile.occupants.size > 0) return;
    tile.sector.vacate(tile);
    for (const sector of tile.around) sector.addDemand(tile, -1);
  }

  /** Asks for the tiles that have come within reach since the last call. */
  announce(): void {
    if (this.unannounced.size === 0) return;
    for (const sector of this.unannounced) sector.announce();
    this.unannounced.clear();
  }

  sweep(): void {
    for (const sector of this.all) {
      sector.sweep();
      if (!sector.isWanted) this.close(sector);
    }
  }

  private tilingOf(zone: HomeZone): Tiling {
    const known = this.tilings.get(zone);
    if (known) return known;
    const tiling = new Tiling(zone.grid, this.maxNearbyRadius);
    this.tilings.set(zone, tiling);
    return tiling;
  }

  private occupy(sector: Sector, tiling: Tiling, column: number, row: number): Tile {
    const around = this.around(sector.bounds.zone, tiling, column, row);
    const tile: Tile = { tiling, column, row, sector, around, occupants: new Set(), listeners: NO_NODES };
    for (const each of around) if (each.addDemand(tile, 1)) this.unannounced.add(each);
    return sector.occupy(tile);
  }

  private around(zone: HomeZone, { reach, columns, rows }: Tiling, centreColumn: number, centreRow: number): Sector[] {
    const sectors: Sector[] = [];
    const lastRow = Math.min(centreRow + reach.length - 1, rows - 1);
    for (let row = startOf(centreRow - reach.length + 1); row <= lastRow; row += SECTOR_SIDE) {
      // The reach is widest in the row that is nearest to the centre.
      const width = reach[Math.max(0, row - centreRow, centreRow - (row + SECTOR_SIDE - 1))] ?? 0;
      const lastColumn = Math.min(centreColumn + width, columns - 1);
      for (let column = startOf(centreColumn - width); column <= lastColumn; column += SECTOR_SIDE)
        sectors.push(this.at({ zone, column, row }));
    }
    return sectors;
  }

  /** A zone that is created again with its old id is a new object with a new grid, so it needs a new sector. */
  private at(bounds: SectorBounds): Sector {
    const known = this.bySubject.get(subjectOf(bounds));
    if (known?.bounds.zone === bounds.zone) return known;
    if (known) this.close(known);
    const sector = new Sector(bounds, this.exchange);
    this.bySubject.set(sector.subject, sector);
    return sector;
  }

  private close(sector: Sector): void {
    this.bySubject.delete(sector.subject);
    this.unannounced.delete(sector);
    sector.close();
  }
}

/** The first column or row of the sector that holds this one, or is nearest to it. */
function startOf(index: number): number {
  return Math.max(0, index - (index % SECTOR_SIDE));
}

function isSame(a: SectorBounds, b: SectorBounds): boolean {
  return a.zone === b.zone && a.column === b.column && a.row === b.row;
}
