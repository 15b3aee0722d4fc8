import type { EntityRef, FollowOptions } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { BodyOptions, Volume } from "../../api/level";
import type { Point, Position } from "../../api/values";
import type { SpawnOptions } from "../../api/zones";
import { checkKeys } from "../../base/checks";
import type { Cancel } from "../../base/clock";
import { checkKey } from "../../base/keys";
import { withDoorField } from "../../protocol/door-field";
import { Entity, type PlayerEntity } from "../../world/entity";
import { checkNumber, checkPoint, checkRadius, checkVisibility, checkVolume, radiusOf } from "../hooks/arguments";
import type { SetUpLease } from "../hooks/lease-scope";
import { freePlace } from "../movement/free-place";
import { heading, type Walks } from "../movement/walks";
import type { Navigators } from "../navigation/navigators";
import { ReadOnlyRef } from "./entity-ref";
import type { HomeZone } from "./home-zone";
import { type EntityParts, OwnedEntity } from "./owned-entity";

const DEFAULT_DISTANCE: number = 1.5;
const MAX_DISTANCE: number = 10_000;

export interface NpcParts extends EntityParts {
  readonly walks: Walks;
  readonly navigators: Navigators;
  readonly persistence: { noteDeparture(handle: NpcHandle): void };
}

/** What a persistent entity has in place of the defaults. */
interface Origin {
  readonly lease?: SetUpLease;
  readonly id?: number;
}

export function checkRoom({ population, settings }: NpcParts, count: number = 1): void {
  if (population.npcsInProcess + count > settings.maxNpcs)
    throw new RangeError(`cannot spawn: there are already maxNpcs (${settings.maxNpcs})`);
}

/** See `Npc` in the API. */
export class NpcHandle extends OwnedEntity<Entity, NpcParts> {
  readonly isPlayer: false = false;
  /** It has left the world, and stays in the store. */
  isUnloaded: boolean = false;
  private door: { readonly area: Volume; readonly undo: readonly Cancel[] } | undefined;

  constructor(
    parts: NpcParts,
    kind: Kind,
    zone: HomeZone,
    point: Point,
    { state, visibility = "all" }: SpawnOptions<Kind>,
    { lease = parts.leaseScope.current, id = parts.cluster.nextId() }: Origin = {},
  ) {
    const { population, world } = parts;
    super(parts, new Entity(id, kind.name, zone.grid, undefined), kind, zone, state);
    // All that can throw comes first, so that a failed spawn leaves nothing behind.
    const position = freePlace(checkPoint(point, this.entity), point, zone.plan.level?.geometry);
    const checkedVisibility = checkVisibility(visibility);
    this.data = kind.data();
    this.lease = lease;
    if (this.lease?.isOver) throw new Error("cannot spawn: this node no longer runs the set-up that asked for it");

    population.add(this.entity);
    zone.add(this.entity);
    world.move(this.entity, position);
    world.setVisibility(this.entity, checkedVisibility);
    this.appear();
  }

  get destination(): Position | undefined {
    const { navigators, walks } = this.parts;
    return navigators.destinationOf(this.entity) ?? walks.of(this.entity)?.destination;
  }

  get blocks(): Volume | undefined {
    return this.door?.area;
  }

  set blocks(given: Volume | undefined) {
    const { zone, parts, door: former } = this;
    const area = given === undefined ? undefined : checkVolume("the area that an entity blocks", given);
    if (!this.exists || Bun.deepEquals(area, former?.area)) return;
    if (zone.level === undefined) throw new Error(`nothing can block in "${zone.name}", since the zone has no level`);
    this.door = area && { area, undo: [zone.addDoor(area), parts.cluster.shareArea(zone.id, area)] };
    // Only now, or other nodes would have it open between the two messages.
    for (const undo of former?.undo ?? []) undo();
    this.changeState({});
  }

  walkTo(point: Point, speed: number, onArrive?: () => unknown): void {
    const { entity, parts } = this;
    const asked = checkPoint(point, entity);
    checkNumber("a walk's speed", speed, 0);
    const callback = this.leased(onArrive);
    if (!this.exists) return;
    const to = entity.grid.clamp(asked);
    parts.navigators.end(entity);
    parts.walks.start(entity, {
      zone: this.zone,
      destination: { x: to.x, y: to.y, z: to.z, facing: point.facing ?? heading(entity, to) },
      speed,
      onArrive: callback,
    });
  }

  navigateTo(point: Point, speed: number, onArrive?: () => unknown, options?: BodyOptions): boolean {
    const { entity, zone } = this;
    const { x, z } = entity.grid.clamp(checkPoint(point, entity));
    checkNumber("a walk's speed", speed, 0);
    const [callback, radius] = [this.leased(onArrive), radiusOf(options)];
    if (!this.exists) return false;
    if (zone.walls === undefined) {
      this.walkTo(point, speed, onArrive);
      return true;
    }
    const to = { x, y: point.y, z, facing: point.facing };
    return this.parts.navigators.navigate(entity, zone, { to, speed, radius, onArrive: callback });
  }

  follow(target: EntityRef, options: FollowOptions): void {
    if (!(target instanceof ReadOnlyRef || target instanceof OwnedEntity))
      throw new TypeError("follow takes an entity first. To go to a point, use navigateTo");
    if (target.id === this.id) throw new RangeError("an entity cannot follow itself");
    if (typeof options !== "object" || options === null)
      throw new TypeError("follow takes its options second, as in { speed: 6, distance: 1.5 }");
    checkKeys("follow's options", options, ["speed", "distance", "radius"]);
    const speed = checkNumber("a follower's speed", options.speed, 0);
    const distance = checkNumber("a follower's distance", options.distance ?? DEFAULT_DISTANCE, 0, MAX_DISTANCE);
    const radius = options.radius === undefined ? undefined : checkRadius(options.radius);
    if (!this.exists) return;
    const { navigators, population } = this.parts;
    // A player's handle ends with a transfer, and its reference goes on.
    const followed = { ref: target instanceof OwnedEntity ? target.ref : target, entity: population.find(target.id) };
    navigators.follow(this.entity, this.zone, followed, { speed, distance, radius });
  }

  stop(): void {
    this.parts.navigators.end(this.entity);
    this.parts.walks.end(this.entity);
  }

  notePush(): void {
    this.parts.navigators.notePush(this.entity);
  }

  notePushEnd(): void {
    this.parts.walks.resume(this.entity);
  }

  despawn(): void {
    if (!this.exists) return;
    this.stop();
    for (const undo of this.door?.undo ?? []) undo();
    // An unloaded entity's area is still to be stored.
    if (!this.isUnloaded) this.door = undefined;
    this.parts.population.remove(this.entity);
    this.retire();
    if (this.definition.persistent) this.parts.persistence.noteDeparture(this);
  }

  /** Despawns it for a reason that is not the game's, so that a persistent entity is kept. */
  unload(): void {
    if (!this.exists) return;
    this.isUnloaded = true;
    this.despawn();
  }

  kick(): void {}

  recipients(): Iterable<PlayerEntity> {
    return [];
  }

  protected override publishState(bytes: Uint8Array): void {
    super.publishState(this.door ? withDoorField(bytes, this.door.area) : bytes);
  }

  protected override confine(position: Position, point: Point, zone: HomeZone): Position {
    return zone === this.zone ? position : freePlace(position, point, zone.plan.level?.geometry);
  }

  protected willMove(_isJump: boolean, zone: HomeZone): void {
    const isStored = zone !== this.zone && this.definition.persistent;
    if (isStored) checkKey("the name of a zone with persistent entities", zone.name);
    this.stop();
    if (zone !== this.zone) this.blocks = undefined;
    if (isStored) this.parts.persistence.noteDeparture(this);
  }

  private leased(onArrive: (() => unknown) | undefined): (() => void) | undefined {
    const { leaseScope, faults, stopwatch } = this.parts;
    const hook = onArrive && stopwatch.callback("onArrive callback", onArrive);
    return hook && ((): unknown => leaseScope.run(this.lease, () => faults.call(hook)));
  }
}
