import type { Visibility } from "../api/visibility";
import type { Motion } from "../protocol/motion";
import type { Entity, EntityObserver, WorldCell, WorldGrid } from "../world/entity";
import { NO_NODES, type Tile } from "./sector";

export interface PublishedEntityHost {
  /** A move is sent with the next batch, or before a tell. */
  noteMove(published: PublishedEntity): void;
  /** Any other change is also sent before the next message. */
  noteEvent(published: PublishedEntity): void;
}

/** What other nodes have been sent of a local entity, and whether it has changed since. */
export class PublishedEntity implements EntityObserver {
  /** The tile that the entity is in, even while it is joining or loading. */
  tile: Tile | undefined;
  /** The nodes that have the entity, in rising order. */
  listeners: readonly number[] = NO_NODES;
  hasMoved: boolean = false;
  hasChanged: boolean = false;
  hasJumped: boolean = false;
  /** It is being transferred. Other nodes keep it as it was, and are sent nothing. */
  isSuspended: boolean = false;
  // The entity as it was last published.
  cell: WorldCell | undefined;
  grid: WorldGrid | undefined;
  motion: Motion | undefined;
  state: Uint8Array | undefined;
  visibility: Visibility = "all";

  constructor(
    readonly entity: Entity,
    private readonly host: PublishedEntityHost,
  ) {}

  moved(): void {
    if (!this.hasMoved) this.host.noteMove(this);
    this.hasMoved = true;
  }

  jumped(): void {
    this.hasJumped = true;
    this.changed();
  }

  changed(): void {
    if (!this.hasChanged) this.host.noteEvent(this);
    this.hasChanged = true;
  }

  markPublished(listeners: readonly number[]): void {
    const { entity } = this;
    this.listeners = listeners;
    this.hasMoved = this.hasChanged = this.hasJumped = false;
    this.cell = entity.cell;
    this.grid = entity.grid;
    this.motion = entity.motion;
    this.state = entity.state;
    this.visibility = entity.visibility;
  }
}
