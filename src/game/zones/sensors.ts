import type { Volume } from "../../api/level";
import type { Vector } from "../../api/position";
import { AreaIndex } from "../../level/area-index";
import { spanWithin } from "../../level/span-within";
import { boxAround } from "../../level/walls";
import type { Entity } from "../../world/entity";

/** A few triggers wide, in world units. */
const BUCKET_SIZE: number = 16;

/** The area of a trigger, which may be another node's. */
export interface Sensor extends Volume {
  /** Must not change the world. */
  crossed(entity: Entity, isInside: boolean): void;
  /** A player who stands in it has come from another node, or has gone to one. */
  transferred(entity: Entity, isHere: boolean): void;
}

interface Crossing {
  readonly sensor: Sensor;
  readonly isInside: boolean;
  /** The shares of the move at which this happens, and at which the sensor was entered. */
  readonly share: number;
  readonly enteredAt: number;
}

/** Tells the sensors of one zone when this node's entities cross them. It is given only moves that cannot be taken back. */
export class Sensors {
  private readonly index: AreaIndex<Sensor> = new AreaIndex(BUCKET_SIZE);
  /** Only the entities that are in some sensor. */
  private readonly touched: Map<Entity, Set<Sensor>> = new Map();

  get isEmpty(): boolean {
    return this.index.size === 0;
  }

  /** Those who stand in it already count as entering. */
  add(sensor: Sensor, places: Iterable<readonly [Entity, Vector]>): void {
    this.index.add(sensor);
    for (const [entity, place] of places) if (contains(sensor, place)) this.cross(entity, sensor, true);
  }

  delete(sensor: Sensor): void {
    this.index.delete(sensor);
    for (const [entity, sensors] of this.touched)
      if (sensors.delete(sensor) && sensors.size === 0) this.touched.delete(entity);
  }

  entitiesIn(sensor: Sensor): Entity[] {
    return [...this.touched].flatMap(([entity, sensors]) => (sensors.has(sensor) ? entity : []));
  }

  /** The entity went straight from one place to the other. For a jump, both are where it landed. */
  move(entity: Entity, from: Vector, to: Vector): void {
    const touched = this.touched.get(entity);
    const near = this.index.near(boxAround(from, to));
    if (touched === undefined && near.length === 0) return;
    const crossings: Crossing[] = [];
    for (const sensor of new Set([...(touched ?? []), ...near])) {
      const [wasInside, isInside] = [touched?.has(sensor) ?? false, contains(sensor, to)];
      const [enters, leaves] = spanWithin(sensor, from, to);
      const isTouched = enters <= leaves;
      const enteredAt = wasInside ? -1 : enters;
      if (!wasInside && (isInside || isTouched)) crossings.push({ sensor, isInside: true, share: enters, enteredAt });
      if (!isInside && (wasInside || isTouched))
        crossings.push({ sensor, isInside: false, share: isTouched ? leaves : 0, enteredAt });
    }
    // At an edge that two share, the one that was entered first is left before the other is entered.
    crossings.sort((a: Crossing, b: Crossing): number => a.share - b.share || a.enteredAt - b.enteredAt);
    for (const { sensor, isInside } of crossings) this.cross(entity, sensor, isInside);
  }

  remove(entity: Entity): void {
    for (const sensor of this.touched.get(entity) ?? []) this.cross(entity, sensor, false);
  }

  /** Neither of these two is a crossing. */
  transferIn(entity: Entity, place: Vector): void {
    const sensors = this.index.near(boxAround(place, place)).filter((sensor: Sensor) => contains(sensor, place));
    if (sensors.length > 0) this.touched.set(entity, new Set(sensors));
    for (const sensor of this.touched.get(entity) ?? []) sensor.transferred(entity, true);
  }

  transferOut(entity: Entity): void {
    for (const sensor of this.touched.get(entity) ?? []) sensor.transferred(entity, false);
    this.touched.delete(entity);
  }

  private cross(entity: Entity, sensor: Sensor, isInside: boolean): void {
    const sensors = this.touched.getOrInsertComputed(entity, () => new Set());
    if (isInside) sensors.add(sensor);
    else if (sensors.delete(sensor) && sensors.size === 0) this.touched.delete(entity);
    sensor.crossed(entity, isInside);
  }
}

function contains({ minX, maxX, minZ, maxZ, minY, maxY }: Volume, { x, y, z }: Vector): boolean {
  return x >= minX && x <= maxX && z >= minZ && z <= maxZ && y >= (minY ?? y) && y <= (maxY ?? y);
}
