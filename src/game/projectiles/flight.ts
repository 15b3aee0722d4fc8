import type { Area } from "../../api/map";
import type { Vector } from "../../api/position";
import { overlaps } from "../../level/area-index";
import { contactShare, type Step } from "../../level/contact";
import { boxAround } from "../../level/walls";
import { difference, STILL } from "../../motion/predict";
import { MAX_PREDICTION_MS, type Motion } from "../../protocol/motion";
import type { Entity } from "../../world/entity";
import type { World } from "../../world/world";
import type { HomeZone } from "../entities/home-zone";
import type { Ray } from "./ray";
import type { Target, Targets } from "./targets";

/** A target is looked for as far from the way as this speed takes it in a tick. */
const MAX_TARGET_SPEED: number = 200;
/** The wire has no shorter course. One that would be is slowed, so that it still ends in the right place. */
const MIN_COURSE_MS: number = 4;
/** A course is renewed when it has this many ticks left. */
const RENEWAL_TICKS: number = 2;

export interface FlightPlan {
  readonly zone: HomeZone;
  readonly ray: Ray;
  readonly speed: number;
  readonly radius: number;
  /** It may run the game's code, which may change anything. */
  canHit(other: Entity): boolean;
}

export interface FlightParts {
  readonly world: World;
  readonly targets: Targets;
  readonly tickMs: number;
}

/** What a flight ended on. "range" is also the map's edge. */
export type Ending = Entity | "wall" | "range";

/**
 * One projectile's way, which is swept a tick at a time. The entity stands at the end of what has been swept, and its
 * course says how far that is, so that nobody draws it further.
 */
export class Flight {
  isOver: boolean = false;
  /** The time up to which its way has been swept. */
  sweptToMs: number;
  /** Where it ends if it hits nobody. */
  private end: number = 0;
  private endsAtWall: boolean = false;
  private doorVersion: number = 0;
  private course: Motion;
  /** Those that it passes through. */
  private spared: Set<Entity> | undefined;

  constructor(
    private readonly entity: Entity,
    private readonly plan: FlightPlan,
    private readonly startMs: number,
    private readonly parts: FlightParts,
  ) {
    this.sweptToMs = startMs;
    this.findEnd();
    this.course = this.nextCourse();
    parts.world.step(entity, this.course.position);
    parts.world.setMotion(entity, this.course);
    parts.targets.watch(entity.grid, this.areaAround(plan.ray.at(0), startMs + parts.tickMs), startMs);
  }

  /** Sweeps its way up to a time, and moves it there or to what it hits. */
  advance(toMs: number, nowMs: number): Ending | undefined {
    const { entity, plan, parts, sweptToMs: fromMs } = this;
    const hasNewEnd = this.doorVersion !== plan.zone.doorVersion && this.findEnd();
    const [from, to] = [this.lengthAt(fromMs), this.lengthAt(toMs)];
    const step: Step = [plan.ray.at(from), plan.ray.at(to)];
    const hit = this.firstHit(step, fromMs, Math.min(toMs, this.endMs), nowMs);
    if (this.isOver) return undefined;
    this.sweptToMs = toMs;
    parts.world.step(entity, plan.ray.at(hit ? from + (to - from) * hit.share : to));
    plan.zone.noteMove(entity, step[0], entity);
    if (hit) return hit.target.entity;
    if (to >= this.end) return this.endsAtWall ? "wall" : "range";
    this.announce(hasNewEnd);
    return undefined;
  }

  private get endMs(): number {
    return this.startMs + (1000 * this.end) / this.plan.speed;
  }

  private lengthAt(timeMs: number): number {
    return Math.min(this.end, (this.plan.speed * (timeMs - this.startMs)) / 1000);
  }

  /** Returns whether the end has moved. */
  private findEnd(): boolean {
    const { plan, end: former } = this;
    const wall = plan.ray.wallAfter(this.lengthAt(this.sweptToMs));
    this.doorVersion = plan.zone.doorVersion;
    this.endsAtWall = wall !== undefined;
    this.end = wall ?? plan.ray.length;
    return Math.abs(this.end - former) > 1e-3;
  }

  private announce(hasNewEnd: boolean): void {
    const { position, velocity, timeMs, durationMs } = this.course;
    const confirmedMs = this.sweptToMs - timeMs;
    const runsOut = durationMs === MAX_PREDICTION_MS && confirmedMs + RENEWAL_TICKS * this.parts.tickMs >= durationMs;
    if (confirmedMs === 0 && !hasNewEnd) return;
    this.course = hasNewEnd || runsOut ? this.nextCourse() : { position, velocity, timeMs, durationMs, confirmedMs };
    this.parts.world.setMotion(this.entity, this.course);
  }

  private nextCourse(): Motion {
    const { plan, sweptToMs: timeMs } = this;
    const leftMs = this.endMs - timeMs;
    const durationMs = Math.min(Math.max(leftMs, MIN_COURSE_MS), MAX_PREDICTION_MS);
    const velocity = difference(plan.ray.direction, STILL, plan.speed * Math.min(1, leftMs / durationMs));
    return { position: plan.ray.at(this.lengthAt(timeMs)), velocity, timeMs, durationMs, confirmedMs: 0 };
  }

  private firstHit(step: Step, fromMs: number, toMs: number, nowMs: number): Contact | undefined {
    const { entity, plan, parts } = this;
    const [from, to] = step;
    const box = boxAround(from, to, plan.radius);
    const { minX, maxX, minZ, maxZ } = box;
    const contacts: Contact[] = [];
    // The area takes in the next step too, so that those near it have been seen once by then.
    for (const cell of entity.grid.cellsWithin(this.areaAround(from, toMs + parts.tickMs))) {
      const near = parts.targets.in(cell, nowMs);
      if (!overlaps(near, box)) continue;
      for (const target of near.targets) {
        const { x, z, fromX, fromZ } = target;
        if ((x < minX && fromX < minX) || (x > maxX && fromX > maxX)) continue;
        if ((z < minZ && fromZ < minZ) || (z > maxZ && fromZ > maxZ) || this.spared?.has(target.entity)) continue;
        const share = contactShare(step, target.between(fromMs, toMs), plan.radius, plan.zone.walls);
        if (share !== undefined) contacts.push({ target, share });
      }
    }
    if (contacts.length === 0) return undefined;
    contacts.sort((a: Contact, b: Contact) => a.share - b.share);
    return contacts.find(({ target }: Contact) => this.hits(target));
  }

  private hits(target: Target): boolean {
    if (this.isOver || !target.isCurrent) return false;
    if (this.plan.canHit(target.entity)) return true;
    this.spared ??= new Set();
    this.spared.add(target.entity);
    return false;
  }

  /** Holds all that could touch it on its way from a place until a time. */
  private areaAround(from: Vector, untilMs: number): Area {
    const { ray, radius } = this.plan;
    return boxAround(from, ray.at(this.lengthAt(untilMs)), radius + (MAX_TARGET_SPEED * this.parts.tickMs) / 1000);
  }
}

interface Contact {
  readonly target: Target;
  readonly share: number;
}
