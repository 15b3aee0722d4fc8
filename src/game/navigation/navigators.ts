import type { Volume } from "../../api/level";
import type { Position } from "../../api/position";
import type { Doors } from "../../level/geometry";
import { noDoors } from "../../level/load/loaded-level";
import type { Entity } from "../../world/entity";
import type { Ticker } from "../hooks/ticker";
import { placeOf, type Walks } from "../movement/walks";
import { Journey, type JourneyOptions } from "./journey";
import { type Goal, Navigator } from "./navigator";
import { Pack, type Target } from "./pack";
import { Planner } from "./planner";
import { Pursuit, type PursuitOptions } from "./pursuit";
import { type NavigationZone, Terrain } from "./terrain";

/** This node's entities that find their own way, by `navigateTo` or `follow`. */
export class Navigators {
  /** It counts the ticks that have run, as the walks' timeline does. */
  timeMs: number = 0;
  private readonly byEntity: Map<Entity, Navigator> = new Map();
  /** By the ids of the zone and the target. */
  private readonly packs: Map<string, Pack> = new Map();
  /** The doors that have closed since the last tick. Nobody has walked since then. */
  private readonly closed: Map<NavigationZone, Doors> = new Map();
  private readonly planner: Planner;

  constructor(
    private readonly walks: Walks,
    private readonly ticker: Ticker,
    private readonly tickMs: number,
  ) {
    this.planner = new Planner(tickMs);
  }

  get isEmpty(): boolean {
    return this.byEntity.size === 0 && this.packs.size === 0;
  }

  /** How many walkers the last tick left waiting for a path. */
  get queueLength(): number {
    return this.planner.queueLength;
  }

  destinationOf(entity: Entity): Position | undefined {
    return this.byEntity.get(entity)?.goal.destination;
  }

  /** Returns whether there is a way. */
  navigate(entity: Entity, zone: NavigationZone, options: JourneyOptions): boolean {
    const terrain = new Terrain(zone, options.radius, this.planner);
    const start = placeOf(entity);
    if (!terrain.hasPath(terrain.exitFrom(start) ?? start, options.to)) return false;
    const goal = this.byEntity.get(entity)?.goal;
    if (goal instanceof Journey && goal.isSameAs(options)) goal.options = options;
    else this.setGoal(entity, new Journey(terrain, entity, options, () => this.end(entity)));
    return true;
  }

  follow(entity: Entity, zone: NavigationZone, target: Target, options: PursuitOptions): void {
    const { id } = target.ref;
    const goal = this.byEntity.get(entity)?.goal;
    if (goal instanceof Pursuit && goal.pack.target.ref.id === id && Bun.deepEquals(goal.options, options)) return;
    const terrain = new Terrain(zone, options.radius, this.planner);
    // A 3D level throws for a radius that it has no mesh for. That must happen here, and not in a tick.
    terrain.canStand(entity, terrain.radius);
    const pack = this.packs.getOrInsertComputed(`${zone.id} ${id}`, () => new Pack(target, zone));
    this.setGoal(entity, new Pursuit(terrain, pack, options, this));
  }

  /** Ends the entity's goal. Its current walk is the caller's to end or replace. */
  end(entity: Entity): void {
    const navigator = this.byEntity.get(entity);
    if (navigator === undefined) return;
    this.byEntity.delete(entity);
    this.planner.cancel(navigator);
    navigator.goal.end?.();
  }

  /** The entity is being pushed off its path. It plans again when the push ends. */
  notePush(entity: Entity): void {
    const navigator = this.byEntity.get(entity);
    if (navigator === undefined) return;
    this.planner.cancel(navigator);
    this.walks.end(entity);
    navigator.isOutdated = true;
  }

  /** A door has just closed. */
  noteDoor(zone: NavigationZone, door: Volume): void {
    if (this.byEntity.size > 0) this.closed.getOrInsertComputed(zone, noDoors).add(door);
  }

  /** Called once in each tick, before the walkers move. */
  advance(): void {
    this.timeMs += this.tickMs;
    for (const [key, pack] of this.packs) {
      if (pack.size === 0) this.packs.delete(key);
      else pack.observe();
    }
    for (const navigator of this.byEntity.values()) this.review(navigator);
    this.closed.clear();
    this.planner.run();
  }

  private review(navigator: Navigator): void {
    const { entity, goal } = navigator;
    if (this.walks.isWaiting(entity)) return;
    const doors = this.closed.size > 0 ? this.closed.get(goal.terrain.zone) : undefined;
    if (doors) navigator.noteDoors(doors);
    if (goal instanceof Pursuit && goal.pack.isGone) {
      this.end(entity);
      this.walks.end(entity);
    } else if (navigator.isOutdated || (goal instanceof Pursuit && goal.needsLook(entity))) {
      this.planner.request(navigator);
    }
  }

  private setGoal(entity: Entity, goal: Goal): void {
    const navigator = this.byEntity.get(entity);
    if (navigator) {
      navigator.replaceGoal(goal);
      return;
    }
    // A straight walk may lead through a wall, so it does not go on meanwhile.
    this.walks.end(entity);
    this.byEntity.set(entity, new Navigator(entity, goal, this.walks, this.planner));
    this.ticker.wake();
  }
}
