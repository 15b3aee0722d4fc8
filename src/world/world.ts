import type { GridMap } from "../api/map";
import type { Position } from "../api/position";
import type { Visibility } from "../api/visibility";
import type { Geometry } from "../level/geometry";
import { restingAt } from "../motion/predict";
import type { Motion } from "../protocol/motion";
import { EntityCell } from "./cell";
import { Changes } from "./changes";
import {
  type Entity,
  hasViewer,
  type Message,
  type PlayerEntity,
  type Viewer,
  type WorldCell,
  type WorldGrid,
  type WorldTimeline,
} from "./entity";
import { FormerGroups } from "./former-groups";
import { Grid, inSight } from "./grid";
import { Outbox, type OutboxLimit } from "./outbox";
import { PlayerIndex } from "./player-index";
import { maySee, sightingOf } from "./sight";
import type { Sighting } from "./viewer";
import { NO_GROUPS } from "./visibility";
import { WideEntities } from "./wide-entities";

/** Where everything is, and who may see it. Each method takes effect at once, and clients hear at the next flush. */
export class World {
  readonly changes: Changes;
  readonly outbox: Outbox;
  readonly players: PlayerIndex = new PlayerIndex();
  readonly wide: WideEntities = new WideEntities();
  /** Those of the messages that were sent nearby since the last flush, and the cell where each was made. */
  private sightings: { readonly about: Sighting<Entity>; readonly cell: WorldCell }[] = [];

  constructor(requestFlush: () => void, limit: OutboxLimit) {
    this.changes = new Changes(requestFlush);
    this.outbox = new Outbox(requestFlush, limit);
  }

  /** `publish` must write to every client all the changes and all its messages, and change nothing. */
  flush(publish: (changes: Changes) => void): void {
    if (this.sightings.length > 0) this.confirmSightings();
    if (!this.wide.isEmpty) for (const entity of this.changes.entities) if (entity.isWide) this.wide.noteChange(entity);
    this.changes.flush(publish);
    if (this.wide.changed.size > 0) this.wide.changed.clear();
    this.outbox.clear();
  }

  /** Each zone has a grid of its own, and nothing is seen from one grid to another. */
  createGrid(map: GridMap, walls?: Geometry): WorldGrid {
    return new Grid<WorldCell>(map, EntityCell, walls);
  }

  /** Puts an entity into the cell at its position, for others to see. */
  show(entity: Entity): void {
    entity.stage = "present";
    if (entity.viewer) this.outbox.admit(entity.viewer);
    if (!entity.isLoading) this.bringIn(entity);
  }

  /** Until `bringIn`, the player sees only what is seen from every zone, and nobody sees it. It still gets its messages. */
  withdraw(player: PlayerEntity): void {
    player.isLoading = true;
    this.players.loading.add(player);
    player.published?.changed();
    this.enterCell(player, undefined);
  }

  bringIn(entity: Entity): void {
    entity.isLoading = false;
    if (hasViewer(entity)) this.players.loading.delete(entity);
    entity.note("changed");
    this.enterCell(entity, entity.grid.cellAt(entity.x, entity.z));
  }

  remove(entity: Entity): void {
    entity.stage = "gone";
    this.freeze(entity);
    entity.motion = undefined;
    entity.note("changed");
    if (hasViewer(entity)) {
      this.outbox.everyone.delete(entity.viewer);
      this.players.loading.delete(entity);
    }
    this.enterCell(entity, undefined);
  }

  /** Gives a shown entity a compact client, or takes its client away. Others see no change. */
  setViewer(entity: Entity, viewer: Viewer | undefined): void {
    const { cell, viewer: former } = entity;
    this.enterCell(entity, undefined);
    if (former) this.outbox.everyone.delete(former);
    entity.viewer = viewer;
    entity.isMirror = viewer === undefined;
    if (viewer) this.outbox.admit(viewer);
    this.enterCell(entity, cell);
  }

  /** Puts an entity somewhere, and ends its motion. */
  move(entity: Entity, position: Position, grid: WorldGrid = entity.grid): void {
    entity.standAt(position, grid);
    entity.motion = undefined;
    entity.published?.moved();
    if (entity.cell === undefined) return;
    entity.observer?.moved();
    this.updateCell(entity, entity.cell);
    this.noteStep(entity);
  }

  /** Marks the last move as a teleport, which nobody should smooth. */
  noteJump(entity: Entity): void {
    entity.motion = restingAt(entity, 0);
    entity.jumpCount++;
    entity.note("jumped");
  }

  /** Moves an entity along a motion from `startMs` on the timeline, and tells others of that motion. */
  follow(entity: Entity, motion: Motion, timeline: WorldTimeline, startMs: number): void {
    this.extrapolate(entity, motion, timeline, startMs);
    this.setMotion(entity, motion);
  }

  /** Stops an entity where it is. */
  stop(entity: Entity): void {
    if (entity.timeline) this.step(entity, entity);
    // The old time stays, since a later motion may have started before now.
    this.setMotion(entity, restingAt(entity, entity.motion?.timeMs ?? 0));
  }

  /** Takes an entity off its timeline, where it is. Others are told nothing. */
  freeze(entity: Entity): void {
    entity.standAt(entity, entity.grid);
  }

  /** Tells others of a motion, but moves nothing. The caller keeps the entity near it, by `step` or `extrapolate`. */
  setMotion(entity: Entity, motion: Motion): void {
    const wasMoving = (entity.motion?.durationMs ?? 0) > 0;
    entity.motion = motion;
    entity.note("moved");
    // Viewers keep looking at what moves, so only a start needs a flush. `MotionCodec` rounds no duration to 0.
    if (!wasMoving) this.changes.note(entity);
  }

  /** Puts an entity somewhere, while others go on predicting it from its motion. */
  step(entity: Entity, position: Position): void {
    entity.standAt(position, entity.grid);
    entity.published?.moved();
    this.updatePlace(entity);
  }

  /** As `follow`, while others go on predicting the entity from its earlier motion. */
  extrapolate(entity: Entity, motion: Motion, timeline: WorldTimeline, startMs: number): void {
    if (motion.durationMs > 0 && entity.cell) entity.startMoving(motion, timeline, startMs);
    else entity.standAt(motion.position, entity.grid);
    this.updatePlace(entity);
  }

  /** Moves all that is on a timeline. Only an entity that changes cell, stops, or has step watchers costs any work. */
  advance(timeline: WorldTimeline, timeMs: number): void {
    timeline.advance(timeMs, (entity: Entity): void => {
      if (timeMs < entity.endMs) this.updatePlace(entity);
      // Another node's walker may only be at a corner. Its owner says so if it has stopped.
      else if (entity.isMirror && !entity.isPlayer) this.step(entity, entity);
      else this.stop(entity);
    });
  }

  /** Tells a player's own client, and no one else, where the player is. */
  correct(entity: Entity): void {
    entity.needsCorrection = true;
    this.changes.note(entity);
  }

  setVisibility(entity: Entity, visibility: Visibility): void {
    entity.cell?.observer?.removed(entity);
    entity.visibility = visibility;
    entity.cell?.observer?.added(entity);
    if (entity.isWide) this.wide.refile(entity);
    entity.note("changed");
    this.changes.note(entity);
  }

  setState(entity: Entity, state: Uint8Array): void {
    entity.state = state;
    // Only compact clients and other nodes are sent state. An entity with no observer is known to neither.
    if ((entity.observer ?? entity.published) === undefined) return;
    entity.note("changed");
    this.changes.note(entity);
  }

  setPrivateState({ viewer }: PlayerEntity, state: Uint8Array): void {
    viewer.privateState = state;
    if (viewer.isCompact) this.outbox.requestWrite(viewer);
  }

  /** Takes an entity out of a group that it is in, or puts it into one that it is not in. */
  toggleGroup(entity: PlayerEntity, name: string): void {
    const groups = entity.groups === NO_GROUPS ? new Set<string>() : (entity.groups as Set<string>);
    const former = entity.shownGroups instanceof FormerGroups ? entity.shownGroups : new FormerGroups(groups);
    if (!groups.delete(name)) groups.add(name);
    this.players.setMember(name, entity, groups.has(name));
    former.noteChange(name);
    entity.groups = groups;
    entity.shownGroups = former;
    entity.observer?.changed();
    this.changes.note(entity);
  }

  /** The other entities within a ground distance, including hidden ones. */
  nearby(centre: Entity, radius: number): Entity[] {
    const found: Entity[] = [];
    if (centre.isLoading) return found;
    const { x, z } = centre;
    for (const cell of centre.grid.cellsNear(x, z, radius)) {
      for (const entity of cell.entities) {
        const dx = entity.x - x;
        const dz = entity.z - z;
        if (dx * dx + dz * dz <= radius * radius && entity !== centre && !entity.isSpent) found.push(entity);
      }
    }
    return found;
  }

  /** To everyone who sees the entity, its own client included, but for the players whose ids are in `except`. */
  sendNearby(entity: Entity, { id, body, isUnreliable }: Message, except?: ReadonlySet<number>): void {
    if (entity.cell === undefined) return;
    const about = sightingOf(entity);
    const message: Message = { id, body, isUnreliable, about, broadcastsBefore: 0, isShared: false };
    let viewers = entity.isWide || except ? this.viewersOf(entity) : this.fileByCell(entity, message);
    if (except) viewers = viewers.filter((viewer: Viewer) => !except.has(viewer.entity?.id ?? 0));
    this.outbox.postToEach(viewers, message);
    // A message that nobody got is not kept, since it counts toward no limit.
    if (message.isShared || viewers.length > 0) this.sightings.push({ about, cell: entity.cell });
  }

  /** Posts to whole cells where it can, and returns the clients that are left. */
  private fileByCell(entity: Entity, message: Message): Viewer[] {
    const viewers: Viewer[] = [];
    for (const cell of entity.cell?.around ?? []) {
      const isFiled = entity.visibility === "all" && cell.compactPlayers > 0 && this.outbox.postToCell(cell, message);
      if (isFiled && cell.compactPlayers === cell.players.length) continue;
      for (const player of cell.players)
        if (!(isFiled && player.viewer.isCompact) && maySee(player, entity)) viewers.push(player.viewer);
    }
    return viewers;
  }

  /** A classic client sees even a wide entity only from nearby. */
  private viewersOf(entity: Entity): Viewer[] {
    const scope = this.wide.scopeOf(entity);
    const players = new Set(scope && this.players.playersOf(scope));
    for (const cell of entity.cell?.around ?? []) {
      for (const player of cell.players) if (maySee(player, entity)) players.add(player);
    }
    return Array.from(players, ({ viewer }: PlayerEntity) => viewer);
  }

  private confirmSightings(): void {
    for (const { about, cell } of this.sightings) {
      const { entity } = about;
      const wasThere = entity.isWide
        ? (entity.cell ?? entity.shownCell) !== undefined
        : inSight(cell, entity.cell) || inSight(cell, entity.shownCell);
      about.wasShown = entity.visibility === "all" && wasThere;
    }
    this.sightings = [];
  }

  /** Brings an entity's cell and its step watchers up to date with its position, and plans the next time. */
  private updatePlace(entity: Entity): void {
    if (entity.cell === undefined) return;
    const before = entity.cell;
    const cell = this.updateCell(entity, before);
    if (cell !== before) entity.note("moved");
    if (cell.stepWatchers > 0) this.noteStep(entity);
    const { timeline } = entity;
    if (timeline === undefined) return;
    const stepAtMs = cell.stepWatchers > 0 ? timeline.nextStepMs(entity.startMs) : Number.POSITIVE_INFINITY;
    timeline.schedule(entity, Math.min(entity.nextEventMs(cell), stepAtMs));
  }

  private noteStep(entity: Entity): void {
    entity.hasMoved = true;
    this.changes.note(entity);
  }

  private updateCell(entity: Entity, current: WorldCell): WorldCell {
    const { grid, x, z } = entity;
    if (grid.isIn(current, x, z)) return current;
    const cell = grid.cellAt(x, z);
    this.enterCell(entity, cell);
    return cell;
  }

  private enterCell(entity: Entity, cell: WorldCell | undefined): void {
    const { cell: former } = entity;
    if (former) {
      former.remove(entity);
      this.changes.noteCell(former);
    }
    entity.cell = cell;
    if (entity.viewer?.isCompact) this.outbox.moveViewer(entity.viewer, cell);
    else if (entity.viewer && cell) startSteps(cell);
    cell?.add(entity);
    if (entity.viewer?.isCompact && former?.compactPlayers === 0) this.players.noteCell(former);
    if (entity.viewer?.isCompact && cell?.compactPlayers === 1) this.players.noteCell(cell);
    if (entity.isWide) this.wide.refile(entity);
    this.changes.note(entity);
  }
}

/** A step watcher is about to enter a cell. What moves in its view and had none must now be looked at again. */
function startSteps({ around }: WorldCell): void {
  for (const { stepWatchers, entities } of around) {
    if (stepWatchers === 0) for (const entity of entities) entity.timeline?.schedule(entity, Number.NEGATIVE_INFINITY);
  }
}
