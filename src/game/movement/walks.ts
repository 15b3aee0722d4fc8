import type { Position } from "../../api/position";
import type { Clock } from "../../base/clock";
import type { Settings } from "../../config/settings";
import { difference, predict, restingAt } from "../../motion/predict";
import { isPredictedBy, REFRESH_MS } from "../../motion/reckoner";
import { MAX_PREDICTION_MS, type Motion } from "../../protocol/motion";
import type { Entity, WorldTimeline } from "../../world/entity";
import { Timeline } from "../../world/timeline";
import type { World } from "../../world/world";
import type { Ticker } from "../hooks/ticker";

/** Keeps rounding from adding a tick to a walk that takes a whole number of them. */
const ROUNDING_MS: number = 1e-6;

export interface Walk {
  readonly destination: Position;
  /** Ground units a second. */
  readonly speed: number;
  /** Must not throw. */
  readonly onArrive: (() => void) | undefined;
}

/** A walk under way. Its times are on the walks' timeline. */
interface Progress {
  readonly walk: Walk;
  /** When the walker arrives, or needs its next course. */
  dueAtMs: number;
  hasStarted: boolean;
  /** When the motion that others have of the walker was made. An earlier walk may have made it. */
  toldAtMs: number;
}

interface WalkParts {
  readonly clock: Clock;
  readonly settings: Pick<Settings, "tickRate" | "motionTolerance">;
}

/** The entities that are walking somewhere. Each is given a course twice a second, and costs nothing in between. */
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

  of(entity: Entity): Walk | undefined {
    return this.byEntity.get(entity)?.walk;
  }

  start(entity: Entity, walk: Walk): void {
    const toldAtMs = this.byEntity.get(entity)?.toldAtMs ?? Number.NEGATIVE_INFINITY;
    this.byEntity.set(entity, { walk, dueAtMs: 0, hasStarted: false, toldAtMs });
    // An earlier walk must not take it any further.
    this.world.freeze(entity);
    this.ticker.wake();
  }

  end(entity: Entity): void {
    if (!this.byEntity.delete(entity)) return;
    this.world.freeze(entity);
    this.world.stop(entity);
  }

  /** Called once in each tick. */
  advance(): void {
    const timeMs = this.timeline.timeMs + this.tickMs;
    const arrivals: [Entity, Progress][] = [];
    this.world.advance(this.timeline, timeMs);
    this.byEntity.forEach((progress: Progress, entity: Entity): void => {
      if (progress.dueAtMs > timeMs) return;
      try {
        if (this.proceed(entity, progress)) arrivals.push([entity, progress]);
      } catch (error) {
        // Otherwise it would throw again on every tick, before any timer or hook had run.
        this.byEntity.delete(entity);
        throw error;
      }
    });
    // Callbacks run after all the steps, so that a walk which a callback starts waits for the next tick.
    for (const [entity, progress] of arrivals) {
      if (this.byEntity.get(entity) !== progress) continue;
      this.byEntity.delete(entity);
      progress.walk.onArrive?.();
    }
  }

  /** Gives a walker its next course, and returns whether it has arrived. */
  private proceed(entity: Entity, progress: Progress): boolean {
    const { world, timeline, tickMs } = this;
    const { timeMs } = timeline;
    const nowMs = this.parts.clock.now();
    // The timeline has not moved a new walker, so its first step is made here.
    const stepMs = progress.hasStarted ? 0 : tickMs;
    const rest = restOf(progress.walk, entity);
    const remainingMs = rest.durationMs - stepMs;
    if (remainingMs <= ROUNDING_MS) {
      world.follow(entity, restingAt(progress.walk.destination, entity.motion?.timeMs ?? 0), timeline, timeMs);
      return true;
    }
    const durationMs = Math.min(remainingMs, MAX_PREDICTION_MS);
    const course: Motion = { position: predict(rest, stepMs), velocity: rest.velocity, timeMs: nowMs, durationMs };
    world.extrapolate(entity, course, timeline, timeMs);
    // A chaser may be given a new walk in every tick, and most of those change too little to be worth sending.
    const freshForMs = progress.toldAtMs + REFRESH_MS - timeMs;
    const { motion } = entity;
    const { motionTolerance } = this.parts.settings;
    if (freshForMs <= ROUNDING_MS || !motion || !isPredictedBy(motion, course, freshForMs, motionTolerance)) {
      world.setMotion(entity, course);
      progress.toldAtMs = timeMs;
    }
    progress.hasStarted = true;
    progress.dueAtMs = Math.min(timeMs + remainingMs, progress.toldAtMs + REFRESH_MS) - ROUNDING_MS;
    return false;
  }
}

/** All that is left of a walk, as one motion from time 0. At a speed of 0 it never ends. */
function restOf({ destination, speed }: Walk, from: Position): Motion {
  const position = { x: from.x, y: from.y, z: from.z, facing: heading(from, destination) };
  const length = Math.sqrt((destination.x - position.x) ** 2 + (destination.z - position.z) ** 2);
  if (length === 0) return restingAt(position, 0);
  const velocity = difference(destination, position, speed / length);
  return { position, velocity, timeMs: 0, durationMs: (length / speed) * 1000 };
}

/** Degrees as Unity has them: 0 along +Z, 90 along +X. If the two points are the same, returns the current facing. */
export function heading(from: Position, to: Pick<Position, "x" | "z">): number {
  if (to.x === from.x && to.z === from.z) return from.facing;
  const degrees = (Math.atan2(to.x - from.x, to.z - from.z) * 180) / Math.PI;
  return degrees < 0 ? degrees + 360 : degrees;
}
