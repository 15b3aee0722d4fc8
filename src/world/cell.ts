import { Cell, type Grid } from "../aoi/grid";
import { removeUnordered } from "../base/lists";
import { type Entity, hasViewer, type PlayerEntity } from "./entity";

export type WorldGrid = Grid<WorldCell>;

export const NO_ONE: readonly Entity[] = [];

export class WorldCell extends Cell {
  readonly entities: Entity[] = [];
  /** Those of the entities that have a client. */
  readonly players: PlayerEntity[] = [];
  /** How many of those speak the compact protocol. */
  compactPlayers: number = 0;
  /** How many players are in sight. A move where there are none needs no more work. */
  watchers: number = 0;

  // Since the last flush. `Changes` sets these when a flush begins, and clears them when it ends. They
  // are absent rather than empty, since most are, and each empty array read would be a cache miss.
  arrived: Entity[] | undefined;
  departed: Entity[] | undefined;
  moved: Entity[] | undefined;
  /** Those who moved but are not visible to all, and so stay out of shared buffers. */
  movedInSecret: Entity[] | undefined;
  isChanged: boolean = false;
  /** A change here involves an entity that is, or was, not visible to all. */
  hasSecret: boolean = false;
  seesChange: boolean = false;

  add(entity: Entity): void {
    // An empty cell may be a new one, which has yet to count its neighbours' players.
    if (this.entities.length === 0)
      this.watchers = this.around.reduce((sum: number, cell: WorldCell) => sum + cell.players.length, 0);
    this.entities.push(entity);
    if (!hasViewer(entity)) return;
    this.players.push(entity);
    if (entity.viewer.isCompact) this.compactPlayers++;
    for (const cell of this.around) cell.watchers++;
  }

  remove(entity: Entity): void {
    removeUnordered(this.entities, entity);
    if (!hasViewer(entity)) return;
    removeUnordered(this.players, entity);
    if (entity.viewer.isCompact) this.compactPlayers--;
    for (const cell of this.around) cell.watchers--;
  }
}
