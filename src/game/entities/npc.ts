import type { Kind } from "../../api/kinds";
import type { Volume } from "../../api/level";
import type { Point, Position } from "../../api/values";
import type { SpawnOptions } from "../../api/zones";
import type { Cancel } from "../../base/clock";
import { withDoorField } from "../../protocol/door-field";
import { Entity, type PlayerEntity } from "../../world/entity";
import { checkNumber, checkPoint, checkVisibility, checkVolume } from "../hooks/arguments";
import { hookOf } from "../hooks/faults";
import { freePlace } from "../movement/free-place";
import { heading, type Walks } from "../movement/walks";
import type { HomeZone } from "./home-zone";
import { type EntityParts, OwnedEntity } from "./owned-entity";

export interface NpcParts extends EntityParts {
  readonly walks: Walks;
}

/** See `Npc` in the API. */
export class NpcHandle extends OwnedEntity<Entity, NpcParts> {
  readonly isPlayer: false = false;
  private door: { readonly area: Volume; readonly undo: readonly Cancel[] } | undefined;

  constructor(
    parts: NpcParts,
    kind: Kind,
    zone: HomeZone,
    point: Point,
    { state, visibility = "all" }: SpawnOptions<Kind>,
  ) {
    const { cluster, population, world } = parts;
    super(parts, new Entity(cluster.nextId(), kind.name, zone.grid, undefined), kind, zone, state);
    // All that can throw comes first, so that a failed spawn leaves nothing behind.
    const position = freePlace(checkPoint(point, this.entity), point, zone.plan.level?.geometry);
    const checkedVisibility = checkVisibility(visibility);
    this.data = kind.data();
    this.lease = parts.leaseScope.current;
    if (this.lease?.isOver) throw new Error("cannot spawn: this node no longer runs the set-up that asked for it");

    population.add(this.entity);
    zone.add(this.entity);
    world.move(this.entity, position);
    world.setVisibility(this.entity, checkedVisibility);
    this.appear();
  }

  get destination(): Position | undefined {
    return this.parts.walks.of(this.entity)?.destination;
  }

  get blocks(): Volume | undefined {
    return this.door?.area;
  }

  set blocks(given: Volume | undefined) {
    const { zone, parts, door: former } = this;
    const area = given === undefined ? undefined : checkVolume("the area that an entity blocks", given);
    if (!this.exists || Bun.deepEquals(area, former?.area)) return;
    if (zone.level === undefined) throw new Error(`nothing can block in "${zone.name}", since the zone has no level`);
    for (const undo of former?.undo ?? []) undo();
    this.door = area && { area, undo: [zone.addDoor(area), parts.cluster.shareArea(zone.id, area)] };
    this.setState({});
  }

  walkTo(point: Point, speed: number, onArrive?: () => unknown): void {
    const { entity, parts } = this;
    const asked = checkPoint(point, entity);
    checkNumber("a walk's speed", speed, 0);
    const hook = onArrive && hookOf("onArrive callback", onArrive);
    if (!this.exists) return;
    const to = entity.grid.clamp(asked);
    parts.walks.start(entity, {
      destination: { x: to.x, y: to.y, z: to.z, facing: point.facing ?? heading(entity, to) },
      speed,
      onArrive: hook && ((): unknown => parts.leaseScope.run(this.lease, () => parts.faults.call(hook))),
    });
  }

  stop(): void {
    this.parts.walks.end(this.entity);
  }

  despawn(): void {
    if (!this.exists) return;
    this.stop();
    this.blocks = undefined;
    this.parts.population.remove(this.entity);
    this.retire();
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
    this.stop();
    if (zone !== this.zone) this.blocks = undefined;
  }
}
