import type { Position, Vector } from "../../api/position";
import { lengthOf } from "../../level/walls";
import { difference, distance, shifted } from "../../motion/predict";
import { heading, placeOf } from "../movement/walks";
import type { Claim } from "./claims";
import type { Aim, Goal } from "./navigator";
import type { Pack } from "./pack";
import { type Follower, PlaceSearch } from "./places";
import type { Terrain } from "./terrain";

/** The least time between two looks at the target. */
const LOOK_MS: number = 200;
/** The same, for a follower that has no way to it or no place by it. */
const RETRY_MS: number = 500;
/** A follower takes its place once it is this long from the pack. */
const APPROACH_MS: number = 500;
/** Until then it plans again when the target has moved by this share of the way that is left. */
const DRIFT_SHARE: number = 0.3;
/** It heads for where a target that it can keep up with will be this much later, and so does not stop and start. */
const LEAD_MS: number = 400;
/** A target that has moved less than this stands still. */
const STILL_WITHIN: number = 1e-4;
/** A follower keeps at least this share of the default radius free, so that even points spread. */
const MIN_BODY_SHARE: number = 0.25;

export interface PursuitOptions {
  readonly speed: number;
  readonly distance: number;
  readonly radius: number | undefined;
}

export interface PursuitHost {
  /** It counts ticks. */
  readonly timeMs: number;
}

/** The goal of `follow`. From afar it heads for the target itself, and once near and in sight, for a place by it. */
export class Pursuit implements Goal, Follower {
  readonly speed: number;
  readonly distance: number;
  readonly body: number;
  /** Where the target is at first. From the first look on, it is the end of the walk. */
  destination: Position | undefined;
  /** The target's place in the current plan. Undefined while the follower waits. */
  watched: Vector | undefined;
  /** Whether it has looked for a place, and found one within its distance or not. */
  private placing: "none" | "inner" | "outer" = "none";
  /** Undefined also for one that found no room at all. */
  private claim: Claim | undefined;
  private seen: Vector | undefined;
  private lookedAtMs: number = Number.NEGATIVE_INFINITY;
  private arrivesAtMs: number = 0;
  /** The sum of the pack's vacancies and the doors' version when it last looked. */
  private changes: number = 0;

  constructor(
    readonly terrain: Terrain,
    readonly pack: Pack,
    readonly options: PursuitOptions,
    private readonly host: PursuitHost,
  ) {
    this.speed = options.speed;
    this.distance = options.distance;
    this.body = Math.max(terrain.radius, terrain.defaultRadius * MIN_BODY_SHARE);
    this.destination = pack.position;
    pack.size++;
  }

  /** Asked in every tick, so it asks nothing of the level. */
  needsLook(from: Vector): boolean {
    const { watched, placing, pack } = this;
    const sinceMs = this.host.timeMs - this.lookedAtMs;
    if (sinceMs < LOOK_MS) return false;
    if (pack.position === undefined) return watched !== undefined;
    if (watched === undefined) return sinceMs >= RETRY_MS;
    if (placing === "none") return this.isNear(from, pack.position) || this.hasDrifted(pack.position);
    if (distance(watched, pack.position) > STILL_WITHIN) return true;
    return placing === "outer" && sinceMs >= RETRY_MS && this.changes !== pack.vacancies + pack.zone.doorVersion;
  }

  aim(from: Vector, mustChange: boolean): Aim | "stand" | "carry on" {
    const { terrain, pack } = this;
    const { position: target } = pack;
    const wasPlaced = this.placing !== "none";
    const lead = target && this.leadOf(from, target);
    this.release();
    this.destination = undefined;
    this.seen = target;
    this.lookedAtMs = this.host.timeMs;
    if (target && this.isNear(from, target) && terrain.canSee(from, target)) return this.takePlace(from, target, lead);
    if (target && !mustChange && !wasPlaced && !this.hasDrifted(target)) return "carry on";
    this.watched = target;
    if (target === undefined) return "stand";
    // The crest of a slope can hide the target from the end of a straight walk, which must then go further.
    const gap = lengthOf(from, target);
    const isHidden = this.arrivesAtMs === 0 && terrain.hasFloors && gap <= this.distance + STILL_WITHIN;
    return { to: placeOf(target), stopShort: isHidden ? gap / 2 : this.distance };
  }

  setOut(_destination: Position, length: number): void {
    this.arrivesAtMs = this.host.timeMs + (1000 * length) / this.speed;
  }

  foundNoWay(): void {
    this.release();
    this.watched = undefined;
  }

  arrived(): void {
    this.arrivesAtMs = 0;
  }

  end(): void {
    this.release();
    this.pack.size--;
  }

  private takePlace(from: Vector, target: Vector, lead: Vector | undefined): Aim | "stand" {
    const { pack, terrain } = this;
    const centre = lead && terrain.canStand(lead, 0) && terrain.canSee(target, lead) ? lead : target;
    const search = new PlaceSearch(this, from, centre);
    const inner = search.inner();
    const place = inner ?? search.outer();
    this.placing = inner ? "inner" : "outer";
    this.claim = place && { ...search.offsetOf(place), radius: this.body };
    if (this.claim) pack.claims.add(this.claim);
    this.watched = centre;
    this.changes = pack.vacancies + pack.zone.doorVersion;
    if (place === undefined || place === from) return "stand";
    return { to: { ...place, facing: heading({ ...place, facing: 0 }, centre) }, minMs: centre === lead ? LEAD_MS : 0 };
  }

  /** Where the target will be, if it is moving away no faster than the follower can. */
  private leadOf(from: Vector, target: Vector): Vector | undefined {
    const elapsedMs = this.host.timeMs - this.lookedAtMs;
    if (this.seen === undefined || elapsedMs > LEAD_MS) return undefined;
    const step = difference(target, this.seen);
    const isLeaving = step.x * (target.x - from.x) + step.z * (target.z - from.z) > 0;
    const canKeepUp = 1000 * lengthOf(target, this.seen) <= this.speed * elapsedMs + STILL_WITHIN;
    return isLeaving && canKeepUp ? shifted(target, step, LEAD_MS / elapsedMs) : undefined;
  }

  private isNear(from: Vector, target: Vector): boolean {
    const crowd = 2 * this.body * (1 + Math.sqrt(this.pack.claims.size));
    return lengthOf(from, target) <= this.distance + crowd + (this.speed * APPROACH_MS) / 1000;
  }

  /** Whether the walk toward the target is over, or leads too far from where the target now is. */
  private hasDrifted(target: Vector): boolean {
    const left = (this.speed * (this.arrivesAtMs - this.host.timeMs)) / 1000;
    return this.watched === undefined || distance(this.watched, target) > left * DRIFT_SHARE;
  }

  private release(): void {
    if (this.claim) this.pack.claims.delete(this.claim);
    if (this.placing === "inner") this.pack.vacancies++;
    this.placing = "none";
    this.claim = undefined;
  }
}
