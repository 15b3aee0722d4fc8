import { removeUnordered } from "../base/lists";
import { CellMessages } from "./cell-messages";
import { Cell } from "./grid";
import type { MessageAbout } from "./viewer";

/** What a cell needs to know of an entity. */
interface Occupant {
  readonly viewer: { readonly isCompact: boolean } | undefined;
}

/** Is told of each entity that enters or leaves a cell. A change of visibility counts as leaving and entering. */
export interface CellObserver<Entity> {
  added(entity: Entity): void;
  removed(entity: Entity): void;
}

/** A cell with the entities in it. It is generic, since an entity also refers to its cell. */
export class EntityCell<Entity extends Occupant, PlayerEntity extends Entity> extends Cell {
  readonly entities: Entity[] = [];
  /** The entities here that have a client. */
  readonly players: PlayerEntity[] = [];
  /** How many of those players speak the compact protocol. */
  compactPlayers: number = 0;
  /** How many players are in the nine cells around this one. With none, a move here need not be sent. */
  watchers: number = 0;
  /** How many of those cannot predict a motion, and so are sent each step of it. */
  stepWatchers: number = 0;
  readonly messages: CellMessages<MessageAbout<Entity>> = new CellMessages();
  observer: CellObserver<Entity> | undefined;

  // The changes since the last flush. `Changes` sets these when a flush begins, and clears them when it ends.
  // An empty list is undefined, since most are empty and reading an empty array would be a cache miss.
  arrived: Entity[] | undefined;
  departed: Entity[] | undefined;
  moved: Entity[] | undefined;
  /** Entities that moved but are not visible to all, and so must stay out of shared buffers. */
  movedHidden: Entity[] | undefined;
  isChanged: boolean = false;
  /** A change here involves an entity that is, or was, not visible to all. */
  hasHiddenChange: boolean = false;
  seesChange: boolean = false;

  add(entity: Entity): void {
    // An empty cell may be a new one, which has yet to count its neighbours' players.
    if (this.entities.length === 0) this.countWatchers();
    this.entities.push(entity);
    this.observer?.added(entity);
    if (entity.viewer === undefined) return;
    this.players.push(entity as PlayerEntity);
    this.countPlayer(entity.viewer.isCompact, 1);
  }

  remove(entity: Entity): void {
    removeUnordered(this.entities, entity);
    this.observer?.removed(entity);
    if (entity.viewer === undefined) return;
    removeUnordered(this.players, entity as PlayerEntity);
    this.countPlayer(entity.viewer.isCompact, -1);
  }

  private countWatchers(): void {
    this.watchers = this.stepWatchers = 0;
    for (const { players, compactPlayers } of this.around) {
      this.watchers += players.length;
      this.stepWatchers += players.length - compactPlayers;
    }
  }

  private countPlayer(isCompact: boolean, change: 1 | -1): void {
    if (isCompact) this.compactPlayers += change;
    for (const cell of this.around) {
      cell.watchers += change;
      if (!isCompact) cell.stepWatchers += change;
    }
  }
}
