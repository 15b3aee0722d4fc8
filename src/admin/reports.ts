// The JSON that the admin port gives, as its page reads it.

import type { Area, GridMap } from "../aoi/grid";
import type { ArgumentTypes } from "../api/commands";
import type { Position } from "../wire/position";

export interface PlayerDetails {
  readonly id: number;
  readonly name: string;
  readonly account: string | null;
  readonly kind: string;
  readonly zone: string;
  readonly position: Position;
  readonly address: string;
  readonly protocol: string;
  readonly transport: string;
  readonly udp: boolean;
  /** Null where the protocol and the transport cannot tell. */
  readonly roundTripMs: number | null;
  readonly jitterMs: number | null;
  readonly loss: number | null;
  readonly sendQueueBytes: number;
  readonly inboxBytes: number;
  readonly budgetBytesPerSecond: number | null;
  readonly connectedMs: number;
}

/** One second. The times are that second's longest. */
export interface Sample {
  readonly atMs: number;
  readonly players: number;
  readonly flushMs: number;
  readonly tickMs: number;
  readonly loopLagMs: number;
  readonly roundDelayMs: number;
  readonly bytesIn: number;
  readonly bytesOut: number;
}

export interface ZoneSummary {
  readonly name: string;
  readonly map: GridMap & { readonly spawn: Area };
  readonly players: number;
  readonly entities: number;
}

export interface Status {
  readonly isReady: boolean;
  readonly players: number;
  readonly entities: number;
  /** The busiest, of those whose names hold the filter. */
  readonly zones: readonly ZoneSummary[];
  readonly zoneCount: number;
  readonly commands: readonly { readonly name: string; readonly description: string; readonly args: ArgumentTypes }[];
  readonly history: readonly Sample[];
}

export interface ZoneView extends ZoneSummary {
  /** Cells are merged until there are few enough. Each is its least x and z, its size, its players and its other entities. */
  readonly heat: readonly (readonly [
    x: number,
    z: number,
    sizeX: number,
    sizeZ: number,
    players: number,
    others: number,
  ])[];
  /** Which are few enough to be in `dots`. */
  readonly listed: "all" | "players" | "none";
  /** Players come first. */
  readonly dots: readonly (readonly [id: number, x: number, z: number, isPlayer: 0 | 1, name?: string])[];
}
