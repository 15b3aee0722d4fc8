import type { Position } from "../../src/api/position";
import type { Network, Traffic } from "./network";

export interface Player {
  readonly id: number;
  move(to: Position): void;
  send?(id: number, body: Uint8Array): void;
  /** Where it draws the others. Only a watcher decodes them. */
  drawn?(): Iterable<[number, Position]>;
}

export interface Seat {
  readonly network: Network;
  readonly traffic: Traffic;
  readonly isWatcher: boolean;
  readonly token: string | undefined;
  /** A watcher got an update that was sent at this time. */
  heard(id: number, sentAtMs: number): void;
  heardHit(sentAtMs: number): void;
  closed(): void;
}
