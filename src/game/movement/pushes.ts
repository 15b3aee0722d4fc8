import type { Point, Position, Vector } from "../../api/position";
import type { Clock } from "../../base/clock";
import type { Log } from "../../base/log";
import type { Geometry } from "../../level/geometry";
import { between, difference, STILL, shifted } from "../../motion/predict";
import { REFRESH_MS } from "../../motion/reckoner";
import { MAX_PREDICTION_MS } from "../../protocol/motion";
import type { Entity, WorldTimeline } from "../../world/entity";
import { Timeline } from "../../world/timeline";
import type { World } from "../../world/world";
import { checkPoint } from "../hooks/arguments";
import { onGround } from "./on-ground";

const ADVANCE_MS: number = 20;
/** A classic client is sent every second advance. */
const MIN_STEP_MS: number = 1.5 * ADVANCE_MS;
/** The wire would lengthen a shorter course, and so carry it past its end. */
const MIN_COURSE_MS: number = 8;

export interface Push {
  readonly to: Position;
  readonly endMs: number;
}

/** What a push needs of an entity's handle. */
export interface Pushable {
  readonly entity: Entity;
  readonly position: Position;
  readonly zone: { readonly doorVersion: number };
  readonly walls: Geometry | undefined;
  /** A push has begun, or has a new end. */
  notePush(push: Push): void;
  notePushStep(from: Position, to: Position): void;
  notePushEnd(): void;
}

interface Progress extends Push {
  readonly body: Pushable;
  /** Where it was at the last advance, and when. */
  at: Position;
  atMs: number;
  /** When its watchers are due a fresh course. */
  refreshAtMs: number;
  doorVersion: number;
}

/** The entities that are being pushed. Each follows one straight course, whatever the game's tick rate. */
export class Pushes {
  private readonly byEntity: Map<Entity, Progress> = new Map();
  private readonly timeline: WorldTimeline = new Timeline(MIN_STEP_MS, (): void => {});
  private isAwake: boolean = false;

  constructor(
    private readonly world: World,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  has(entity: Entity): boolean {
    return this.byEntity.size > 0 && this.byEntity.has(entity);
  }

  /** What is left of an earlier push is added to this one. With no `y`, it follows a 3D level's ground. */
  start(body: Pushable, { x, y, z }: Point, durationMs: number): void {
    const { entity, position, walls } = body;
    const earlier = this.byEntity.get(entity);
    const nowMs = this.clock.now();
    const to = checkPoint(entity.grid.clamp(shifted(earlier?.to ?? position, { x, y: y ?? 0, z })), position);
    const endMs = Math.max(nowMs + durationMs, earlier?.endMs ?? nowMs);
    this.aim(body, y === undefined ? onGround(position, to, walls) : to, earlier?.atMs ?? nowMs, endMs);
  }

  /** The game has moved the entity by a step. The rest of its push goes on from there. */
  carry(entity: Entity): void {
    const progress = this.byEntity.get(entity);
    if (progress === undefined) return;
    const { body, to, at, atMs, endMs } = progress;
    this.aim(body, entity.grid.clamp(shifted(body.position, difference(to, at))), atMs, endMs);
  }

  /** For an entity that is about to be put elsewhere. */
  cancel(entity: Entity): void {
    const progress = this.byEntity.get(entity);
    this.byEntity.delete(entity);
    progress?.body.notePushEnd();
  }

  /** Ends a push whose time is up, without waiting for the next advance. */
  finishIfDue(entity: Entity, nowMs: number = this.clock.now()): void {
    const progress = this.byEntity.get(entity);
    if (progress === undefined || nowMs < progress.endMs || this.stopAtDoors(progress)) return;
    this.world.step(entity, progress.to);
    this.world.stop(entity);
    progress.body.notePushStep(progress.at, progress.to);
    this.cancel(entity);
  }

  /** A wall shortens the way, and leaves the speed as it was. */
  private aim(body: Pushable, goal: Vector, atMs: number, dueMs: number): void {
    const { position: at, walls, zone } = body;
    const share = walls?.reach(at, goal) ?? 1;
    const to = share === 1 ? { ...goal, facing: at.facing } : between(at, goal, share);
    const endMs = atMs + Math.max(MIN_COURSE_MS, (dueMs - atMs) * share);
    const progress = { body, to, endMs, at, atMs, refreshAtMs: 0, doorVersion: zone.doorVersion };
    this.byEntity.set(body.entity, progress);
    this.setCourse(progress);
    body.notePush(progress);
    this.wake();
  }

  private setCourse(progress: Progress): void {
    const { body, at, atMs, to, endMs } = progress;
    const leftMs = endMs - atMs;
    const velocity = leftMs > 0 ? difference(to, at, 1000 / leftMs) : STILL;
    const course = { position: at, velocity, timeMs: atMs, durationMs: Math.min(leftMs, MAX_PREDICTION_MS) };
    this.world.follow(body.entity, course, this.timeline, atMs);
    progress.refreshAtMs = atMs + REFRESH_MS;
  }

  /** Returns whether a door that has closed gave the push a new end. */
  private stopAtDoors(progress: Progress): boolean {
    const { body, at, atMs, to, endMs, doorVersion } = progress;
    progress.doorVersion = body.zone.doorVersion;
    if (doorVersion === progress.doorVersion || (body.walls?.reach(at, to) ?? 1) === 1) return false;
    this.aim(body, to, atMs, endMs);
    return true;
  }

  private wake(): void {
    if (this.isAwake || this.byEntity.size === 0) return;
    this.isAwake = true;
    this.clock.after(ADVANCE_MS, (): void => {
      try {
        this.advance(this.clock.now());
      } catch (error) {
        this.log("error", "some entities were not pushed after an internal error", { error });
      }
      this.isAwake = false;
      this.wake();
    });
  }

  private advance(nowMs: number): void {
    for (const [entity, progress] of this.byEntity) {
      if (entity.stage === "gone") this.byEntity.delete(entity);
      else this.stopAtDoors(progress);
      this.finishIfDue(entity, nowMs);
    }
    this.world.advance(this.timeline, nowMs);
    for (const progress of this.byEntity.values()) {
      const { body, at: from } = progress;
      progress.at = body.position;
      progress.atMs = nowMs;
      body.notePushStep(from, progress.at);
      if (nowMs >= progress.refreshAtMs && progress.endMs - nowMs >= MIN_COURSE_MS) this.setCourse(progress);
    }
  }
}
