import type { Position, Vector } from "../../api/position";
import type { Clock } from "../../base/clock";
import type { Settings } from "../../config/settings";
import { difference, predict, restingAt } from "../../motion/predict";
import { isPredictedBy, REFRESH_MS } from "../../motion/reckoner";
import { MAX_PREDICTION_MS, type Motion } from "../../protocol/motion";
import type { Entity, WorldTimeline } from "../../world/entity";
import { Timeline } from "../../world/timeline";
import type { World } from "../../world/world";
import type { Ticker } from "../hooks/ticker";
import type { Pushes } from "./pushes";

/** Keeps rounding from adding a tick to a walk that takes a whole number of them. */
const ROUNDING_MS: number = 1e-6;

/** What a walk needs of its zone. See `HomeZone`. */
export interface WalkZone {
  readonly hasTriggers: boolean;
  noteMove(entity: Entity, from: Vector, to: Vector): void;
}

export interface Walk {
  readonly zone: WalkZone;
  /** Where it turns on the way. */
  readonly corners?: readonly Vector[];
  readonly destination: Position;
  /** Ground units a second. */
  readonly speed: number;
  /** Must not throw. */
  readonly onArrive: (() => void) | undefined;
}

/** A walk under way. Its times are on the walks' timeline. */
interface Progress {
  readonly walk: Walk;
  /** How many corners are behind the walker. */
  passed: number;
  /** When the walker turns, arrives, or needs its next course. */
  courseDueAtMs: number;
  /** The same, but in a zone with triggers it is due in every tick. */
  dueAtMs: number;
  /** When the motion that others have of the walker was made. An earlier walk may have made it. */
  toldAtMs: number;
}

/** A walker's step in one tick, for the triggers: where it began, and the corners that it turned. */
type Trail = readonly [entity: Entity, zone: WalkZone, points: readonly Vector[]];

interface WalkParts {
  readonly clock: Clock;
  readonly pushes: Pushes;
  readonly settings: Pick<Settings, "tickRate" | "motionTolerance">;
}

/**
 * The entities that are walking somewhere. Each is given a course at each corner and twice a second, and costs nothing
 * in between. A walk waits while its walker is pushed.
 */
export class Walks {
  private readonly byEntity: Map<Entity, Progress> = new Map();
  /** It counts the ticks that have run, so a walker makes one whole step in each, however late the tick is. */
  private readonly timeline: WorldTimeline = new Timeline(0, () => this.ticker.wake());
  private readonly tickMs: number;

  constructor(
    private readonly world: World,
    private readonly ticker: Ticker,
    private readonly parts: WalkParts,
  ) {
    this.tickMs = 1000 / parts.settings.tickRate;
  }

  get isEmpty(): boolean {
    return this.byEntity.size === 0;
  }

  isWaiting(entity: Entity): boolean {
    return this.parts.pushes.has(entity);
  }

  of(entity: Entity): Walk | undefined {
    return this.byEntity.get(entity)?.walk;
  }

  /** The corners that an entity has yet to turn, and then its destination. */
  ahead(entity: Entity): Vector[] {
    const progress = this.byEntity.get(entity);
    return progress ? [...(progress.walk.corners?.slice(progress.passed) ?? []), progress.walk.destination] : [];
  }

  start(entity: Entity, walk: Walk): void {
    const toldAtMs = this.byEntity.get(entity)?.toldAtMs ?? Number.NEGATIVE_INFINITY;
    this.byEntity.set(entity, { walk, passed: 0, courseDueAtMs: 0, dueAtMs: 0, toldAtMs });
    // An earlier walk must not take it any further.
    if (!this.isWaiting(entity)) this.world.freeze(entity);
    this.ticker.wake();
  }

  end(entity: Entity): void {
    if (!this.byEntity.delete(entity) || this.isWaiting(entity)) return;
    this.world.freeze(entity);
    this.world.stop(entity);
  }

  /** Takes a walk up again from where the walker now is. */
  resume(entity: Entity): void {
    const progress = this.byEntity.get(entity);
    if (progress) Object.assign(progress, { courseDueAtMs: 0, dueAtMs: 0, toldAtMs: Number.NEGATIVE_INFINITY });
  }

  /** The entity's zone is getting its first trigger. */
  noteTriggers(entity: Entity): void {
    const progress = this.byEntity.get(entity);
    if (progress) progress.dueAtMs = 0;
  }

  /** Called once in each tick. */
  advance(): void {
    const timeMs = this.timeline.timeMs + this.tickMs;
    const arrivals: [Entity, Progress][] = [];
    const trails: Trail[] = [];
    // Courses come before the timeline moves, which would stop a walker at the end of its course, at each corner.
    this.byEntity.forEach((progress: Progress, entity: Entity): void => {
      if (progress.dueAtMs > timeMs || this.isWaiting(entity)) return;
      const { walk, passed } = progress;
      const from = walk.zone.hasTriggers ? placeOf(entity) : undefined;
      try {
        if (progress.courseDueAtMs <= timeMs && this.proceed(entity, progress, timeMs))
          arrivals.push([entity, progress]);
      } catch (error) {
        // Otherwise it would throw again on every tick, before any timer or hook had run.
        this.byEntity.delete(entity);
        throw error;
      }
      progress.dueAtMs = from ? 0 : progress.courseDueAtMs;
      if (from) trails.push([entity, walk.zone, [from, ...(walk.corners?.slice(passed, progress.passed) ?? [])]]);
    });
    this.world.advance(this.timeline, timeMs);
    for (const [entity, zone, points] of trails)
      for (const [index, from] of points.entries()) zone.noteMove(entity, from, points[index + 1] ?? entity);
    // Callbacks run after all the steps, so that a walk which a callback starts waits for the next tick.
    for (const [entity, progress] of arrivals) {
      if (this.byEntity.get(entity) !== progress) continue;
      this.byEntity.delete(entity);
      progress.walk.onArrive?.();
    }
  }

  /** Makes a walker's step to `timeMs`, gives it its next course, and returns whether it has arrived. */
  private proceed(entity: Entity, progress: Progress, timeMs: number): boolean {
    const { world, timeline } = this;
    const { corners, destination, speed } = progress.walk;
    let stepMs = this.tickMs;
    let leg = legOf(entity, corners?.[progress.passed] ?? destination, speed);
    while (leg.durationMs - stepMs <= ROUNDING_MS) {
      const corner = corners?.[progress.passed];
      if (corner === undefined) {
        world.follow(entity, restingAt(destination, entity.motion?.timeMs ?? 0), timeline, timeMs);
        return true;
      }
      stepMs -= leg.durationMs;
      leg = legOf({ ...corner, facing: leg.position.facing }, corners?.[++progress.passed] ?? destination, speed);
    }
    const remainingMs = leg.durationMs - stepMs;
    // A course ends at the next corner, so that nobody is drawn past it.
    const durationMs = Math.min(remainingMs, MAX_PREDICTION_MS);
    const nowMs = this.parts.clock.now();
    const course: Motion = { position: predict(leg, stepMs), velocity: leg.velocity, timeMs: nowMs, durationMs };
    world.extrapolate(entity, course, timeline, timeMs);
    // A chaser may be given a new walk in every tick, and most of those change too little to be worth sending.
    const freshForMs = progress.toldAtMs + REFRESH_MS - timeMs;
    const { motion } = entity;
    const { motionTolerance } = this.parts.settings;
    if (freshForMs <= ROUNDING_MS || !motion || !isPredictedBy(motion, course, freshForMs, motionTolerance)) {
      world.setMotion(entity, course);
      progress.toldAtMs = timeMs;
    }
    progress.courseDueAtMs = Math.min(timeMs + remainingMs, progress.toldAtMs + REFRESH_MS) - ROUNDING_MS;
    return false;
  }
}

/** A straight piece of a walk, as one motion from time 0. At a speed of 0 it never ends. */
function legOf(from: Position, to: Vector, speed: number): Motion {
  const position = { x: from.x, y: from.y, z: from.z, facing: heading(from, to) };
  const length = Math.sqrt((to.x - position.x) ** 2 + (to.z - position.z) ** 2);
  if (length === 0) return restingAt(position, 0);
  const velocity = difference(to, position, speed / length);
  return { position, velocity, timeMs: 0, durationMs: (length / speed) * 1000 };
}

/** A copy that stays where it is. */
export function placeOf({ x, y, z }: Vector): Vector {
  return { x, y, z };
}

/** Degrees as Unity has them: 0 along +Z, 90 along +X. If the two points are the same, returns the current facing. */
export function heading(from: Position, to: Pick<Position, "x" | "z">): number {
  if (to.x === from.x && to.z === from.z) return from.facing;
  const degrees = (Math.atan2(to.x - from.x, to.z - from.z) * 180) / Math.PI;
  return degrees < 0 ? degrees + 360 : degrees;
}
