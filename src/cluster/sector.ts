import type { Cancel } from "../base/clock";
import type { HomeZone } from "../game/entities/home-zone";
import type { Interest } from "../gen/ninegrid/cluster_pb";
import { type Exchange, toNode } from "./exchange";
import { SILENT_SWEEPS_TO_DIE, SWEEPS_PER_HEARTBEAT } from "./peers";
import { SECTOR_SIDE, type Tiling } from "./tiling";

const MAX_SWEEPS_PER_ANNOUNCEMENT: number = 64;
/** A tile stays wanted for one or two of these, so that walking back and forth does not fetch it each time. */
const SWEEPS_PER_TRIM: number = 4;

export const NO_NODES: readonly number[] = [];

export interface Occupant {
  /** The nodes that want its tile have changed. */
  changed(): void;
}

/** A tile that holds some of this node's entities. */
export interface Tile {
  readonly tiling: Tiling;
  readonly column: number;
  readonly row: number;
  readonly sector: Sector;
  /** The sectors within reach of it, its own included. */
  readonly around: readonly Sector[];
  readonly occupants: Set<Occupant>;
  /** The other nodes that want it, in rising order. The list is replaced, and never changed. */
  listeners: readonly number[];
}

/** A square of tiles, named by its first column and row. */
export interface SectorBounds {
  readonly zone: HomeZone;
  readonly column: number;
  readonly row: number;
}

export function subjectOf({ zone, column, row }: SectorBounds): string {
  return `sector.${zone.id}.${column / SECTOR_SIDE}.${row / SECTOR_SIDE}`;
}

/**
 * A part of a zone in which this node wants some tiles. All such nodes tell each other which, on the sector's subject.
 * They repeat it, so a lost message is soon made good. A set of tiles is a byte for each row, with a bit for each column.
 */
export class Sector {
  readonly subject: string;
  private readonly occupied: Map<number, Tile> = new Map();
  /** For each tile, how many occupied tiles have it within reach. */
  private readonly demand: Uint16Array = new Uint16Array(SECTOR_SIDE ** 2);
  private readonly wanted: Uint8Array = new Uint8Array(SECTOR_SIDE);
  /** The tiles that have been in demand since the last trim. */
  private readonly recent: Uint8Array = new Uint8Array(SECTOR_SIDE);
  private readonly listeners: Map<number, { readonly tiles: Uint8Array; silentSweeps: number }> = new Map();
  private readonly stopListening: Cancel;
  private isNew: boolean = true;
  private sweepCount: number = 0;
  private quietSweeps: number = 0;
  /** Doubles after each announcement that finds no other listener. */
  private sweepsPerAnnouncement: number = SWEEPS_PER_HEARTBEAT;

  constructor(
    readonly bounds: SectorBounds,
    private readonly exchange: Exchange,
  ) {
    this.subject = subjectOf(bounds);
    this.stopListening = exchange.listen(this.subject);
  }

  get isWanted(): boolean {
    return this.wanted.some(Boolean);
  }

  tileAt(column: number, row: number): Tile | undefined {
    return this.occupied.get(indexOf(column, row));
  }

  /** Returns the tile, with its listeners. */
  occupy(tile: Tile): Tile {
    this.occupied.set(indexOf(tile.column, tile.row), tile);
    tile.listeners = this.listenersOf(tile);
    return tile;
  }

  vacate({ column, row }: Tile): void {
    this.occupied.delete(indexOf(column, row));
  }

  /** Counts the tiles here that are within reach of an occupied one. Returns whether other nodes must be told. */
  addDemand(centre: Tile, change: 1 | -1): boolean {
    const { demand, wanted, recent, bounds } = this;
    const centreColumn = centre.column - bounds.column;
    let hasGrown = false;
    for (let row = 0; row < SECTOR_SIDE; row++) {
      const reach = centre.tiling.reach[Math.abs(bounds.row + row - centre.row)] ?? -1;
      const last = Math.min(centreColumn + reach, SECTOR_SIDE - 1);
      let bits = 0;
      for (let column = Math.max(centreColumn - reach, 0); column <= last; column++) {
        demand[indexOf(column, row)] = (demand[indexOf(column, row)] ?? 0) + change;
        bits |= 1 << column;
      }
      hasGrown ||= (bits & ~(wanted[row] ?? 0)) !== 0;
      wanted[row] = (wanted[row] ?? 0) | bits;
      recent[row] = (recent[row] ?? 0) | bits;
    }
    // A node that comes later is answered then.
    return hasGrown && (this.isNew || this.listeners.size > 0);
  }

  receive({ tiles, isNew }: Interest, node: number): void {
    const last = this.listeners.get(node)?.tiles;
    if (!tiles.some(Boolean)) {
      this.forget(node);
      return;
    }
    this.listeners.set(node, { tiles, silentSweeps: 0 });
    if (last === undefined || Buffer.compare(last, tiles) !== 0) this.updateListeners();
    if (last === undefined || isNew) this.send(toNode(node));
  }

  sweep(): void {
    for (const [node, listener] of this.listeners)
      if (++listener.silentSweeps >= SILENT_SWEEPS_TO_DIE) this.forget(node);
    if (++this.sweepCount % SWEEPS_PER_TRIM === 0) this.trim();
    if (++this.quietSweeps < (this.listeners.size > 0 ? SWEEPS_PER_HEARTBEAT : this.sweepsPerAnnouncement)) return;
    this.sweepsPerAnnouncement = Math.min(2 * this.sweepsPerAnnouncement, MAX_SWEEPS_PER_ANNOUNCEMENT);
    this.announce();
  }

  announce(): void {
    this.quietSweeps = 0;
    this.send(this.subject);
    this.isNew = false;
  }

  /** For when the last announcements may have been lost. */
  announceSoon(): void {
    this.sweepsPerAnnouncement = 1;
  }

  forget(node: number): void {
    if (!this.listeners.delete(node)) return;
    this.updateListeners();
    this.announceSoon();
  }

  close(): void {
    this.wanted.fill(0);
    if (this.listeners.size > 0) this.announce();
    this.stopListening();
  }

  private trim(): void {
    const { demand, wanted, recent } = this;
    wanted.set(recent);
    for (let row = 0; row < SECTOR_SIDE; row++) {
      let bits = 0;
      for (let column = 0; column < SECTOR_SIDE; column++) if (demand[indexOf(column, row)]) bits |= 1 << column;
      recent[row] = bits;
    }
  }

  private updateListeners(): void {
    for (const tile of this.occupied.values()) {
      const listeners = this.listenersOf(tile);
      if (isSameList(listeners, tile.listeners)) continue;
      tile.listeners = listeners;
      for (const occupant of tile.occupants) occupant.changed();
    }
  }

  private listenersOf({ column, row }: Tile): readonly number[] {
    if (this.listeners.size === 0) return NO_NODES;
    const nodes: number[] = [];
    for (const [node, { tiles }] of this.listeners)
      if ((tiles[row % SECTOR_SIDE] ?? 0) & (1 << (column % SECTOR_SIDE))) nodes.push(node);
    return nodes.sort((a: number, b: number) => a - b);
  }

  private send(subject: string): void {
    const { subject: sector, wanted: tiles, isNew } = this;
    // An answer is never marked as new, or two new sectors would answer each other without end.
    this.exchange.send(subject, { case: "interest", value: { sector, tiles, isNew: isNew && subject === sector } });
  }
}

export function isSameList(a: readonly number[], b: readonly number[]): boolean {
  return a === b || (a.length === b.length && a.every((node: number, index: number) => node === b[index]));
}

function indexOf(column: number, row: number): number {
  return (row % SECTOR_SIDE) * SECTOR_SIDE + (column % SECTOR_SIDE);
}
