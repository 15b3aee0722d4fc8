import type { Visibility } from "../api/visibility";
import type { Motion } from "../protocol/motion";
import type { EntityCell } from "./cell";
import type { Grid } from "./grid";
import { DEFAULT_REPLICATION, type Replication } from "./replication";
import type { Timeline } from "./timeline";
import { Trajectory } from "./trajectory";
import type { MessageAbout, ViewerOf } from "./viewer";
import { type GroupNames, NO_GROUPS } from "./visibility";

export type WorldCell = EntityCell<Entity, PlayerEntity>;
export type WorldGrid = Grid<WorldCell>;
export type WorldTimeline = Timeline<Entity>;
export type Viewer = ViewerOf<Entity>;
export type Message = MessageAbout<Entity>;

export const NO_ONE: readonly Entity[] = [];

/** Is notified of each change to one entity as it is made. It must not change the world. */
export interface EntityObserver {
  /** The entity has a new `motion`, was moved without one, or has followed its motion into another cell. */
  moved(): void;
  /** The last move was a teleport. */
  jumped(): void;
  /** The entity's state, visibility or groups changed, or it appeared or was removed. */
  changed(): void;
}

/**
 * Something that stands in the world. Only `World` changes it. A `shown` field holds the value at
 * the last flush, which is all that clients know.
 */
export class Entity<Client extends Viewer | undefined = Viewer | undefined> extends Trajectory<WorldCell> {
  /**
   * The motion by which others may predict it. Undefined while it is moved from place to place with no known
   * course, so that an observer must estimate one.
   */
  motion: Motion | undefined;
  /** A player is `joining` until its join hooks finish: it has a position, but is in no cell. */
  stage: "joining" | "present" | "gone" = "joining";
  /** A present player is in no cell either while its client loads a zone. */
  isLoading: boolean = false;
  cell: WorldCell | undefined;
  shownCell: WorldCell | undefined;
  visibility: Visibility = "all";
  shownVisibility: Visibility = "all";
  /** A shared empty set, until the entity first joins a group. */
  groups: ReadonlySet<string> = NO_GROUPS;
  /** The same object as `groups`, unless those have changed. */
  shownGroups: GroupNames = NO_GROUPS;
  hasMoved: boolean = false;
  /** Its own client believes that it is somewhere else. */
  needsCorrection: boolean = false;
  isChanged: boolean = false;
  /** Its public state, encoded. */
  state: Uint8Array | undefined;
  /** Replicates the entity to compact clients. */
  observer: EntityObserver | undefined;
  /** Replicates the entity to other nodes. Unlike `observer`, it is told of moves while the entity is in no cell. */
  published: EntityObserver | undefined;
  /** While it has no motion: its own client made its last move, so it is likely to go on. */
  movesItself: boolean = false;
  /** Set before it is shown. */
  isProjectile: boolean = false;
  /** Set before it is shown. */
  replication: Replication = DEFAULT_REPLICATION;
  /** Counts its teleports. */
  jumpCount: number = 0;
  /** Another node owns it. */
  isMirror: boolean = false;
  /** How often it has moved to another node. */
  transferCount: number = 0;
  /** The game layer's object for this entity. The world never reads it. */
  handle: unknown;

  constructor(
    readonly id: number,
    readonly kind: string,
    grid: WorldGrid,
    /** A transfer gives a mirror a client, or takes a player's away. */
    public viewer: Client,
    readonly isPlayer: boolean = viewer !== undefined,
  ) {
    super(grid);
  }

  /** Notifies both observers. */
  note(event: "moved" | "jumped" | "changed"): void {
    this.observer?.[event]();
    this.published?.[event]();
  }

  /** A projectile that has ended, and stays only until clients know where. */
  get isSpent(): boolean {
    return this.isProjectile && !this.motion?.durationMs;
  }

  /** Compact clients see it at any distance. For all else it stands in its cell, like any other. */
  get isWide(): boolean {
    return this.replication.seenFrom !== "nearby";
  }

  /** Whether others may have gained or lost sight of it since the last flush. */
  get hasSightChanged(): boolean {
    return this.cell !== this.shownCell || this.visibility !== this.shownVisibility;
  }
}

export type PlayerEntity = Entity<Viewer>;

export function hasViewer(entity: Entity): entity is PlayerEntity {
  return entity.viewer !== undefined;
}
