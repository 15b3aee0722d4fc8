import type { Motion } from "../protocol/motion";
import type { Entity, EntityObserver } from "../world/entity";
import { type Move, MoveType } from "./moves";
import type { Region } from "./region";

export interface PublishedEntityHost {
  /** A move is sent at the next flush. */
  noteMove(published: PublishedEntity): void;
  /** Any other change is also sent before the next message. */
  noteEvent(published: PublishedEntity): void;
}

/** The changes to a local entity that other nodes have not been sent yet. */
export class PublishedEntity implements EntityObserver {
  /** The region that the entity is in, even while it is joining or loading. */
  currentRegion: Region | undefined;
  /** The region that other nodes last saw it in. */
  shownIn: Region | undefined;
  hasMoved: boolean = false;
  hasChanged: boolean = false;
  hasJumped: boolean = false;
  private sentMotion: Motion | undefined;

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

  /** With `isFirst`, the move is for a node that has none of the entity's earlier moves. */
  move(isFirst: boolean): Move {
    const { entity } = this;
    const { id, motion } = entity;
    const isTurn = isFirst || motion !== this.sentMotion;
    if (!isFirst) this.sentMotion = motion;
    if (motion) return { id, type: isTurn ? MoveType.turned : MoveType.coasting, position: entity, motion };
    return { id, type: MoveType.plain, position: entity };
  }
}
