import type { Kind } from "../../api/kinds";
import type { Point, Position } from "../../api/values";
import type { SpawnOptions } from "../../api/zones";
import { Entity, type PlayerEntity } from "../../world/entity";
import { checkNumber, checkPoint, checkVisibility } from "../arguments";
import { hookOf } from "../faults";
import type { Runtime } from "../runtime";
import { heading } from "../walks";
import { OwnedEntity } from "./owned-entity";
import type { ZoneHandle } from "./zone";

/** See `Npc` in the API. */
export class NpcHandle extends OwnedEntity {
  readonly isPlayer: false = false;

  constructor(
    runtime: Runtime,
    kind: Kind,
    zone: ZoneHandle,
    point: Point,
    { state, visibility = "all" }: SpawnOptions<Kind>,
  ) {
    const { population, world } = runtime;
    super(runtime, new Entity(population.nextId(), kind.name, zone.grid, undefined), kind, zone, state);
    // All that can throw comes first, so that a failed spawn leaves nothing behind.
    const position = checkPoint(point, this.entity);
    const checkedVisibility = checkVisibility(visibility);
    this.data = kind.data();
    this.tenure = runtime.tenures.current;
    if (this.tenure?.isOver) throw new Error("cannot spawn: this node no longer runs the set-up that asked for it");

    population.add(this);
    zone.hold(this);
    world.move(this.entity, position);
    world.setVisibility(this.entity, checkedVisibility);
    this.appear();
  }

  get destination(): Position | undefined {
    return this.runtime.walks.of(this.entity)?.destination;
  }

  walkTo(point: Point, speed: number, onArrive?: () => unknown): void {
    const { entity, runtime } = this;
    const asked = checkPoint(point, entity);
    checkNumber("a walk's speed", speed, 0);
    const hook = onArrive && hookOf("onArrive callback", onArrive);
    if (!this.exists) return;
    const ground = { x: entity.grid.clampX(asked.x), z: entity.grid.clampZ(asked.z) };
    const destination = { x: ground.x, y: asked.y, z: ground.z, facing: point.facing ?? heading(entity, ground) };
    runtime.walks.start(entity, {
      destination,
      speed,
      onArrive: hook && ((): unknown => runtime.tenures.run(this.tenure, () => runtime.faults.call(hook))),
    });
  }

  stop(): void {
    this.runtime.walks.end(this.entity);
  }

  despawn(): void {
    if (!this.exists) return;
    this.stop();
    this.runtime.population.remove(this);
    this.retire();
  }

  kick(): void {}

  recipients(): Iterable<PlayerEntity> {
    return [];
  }

  protected willMove(): void {
    this.stop();
  }
}
