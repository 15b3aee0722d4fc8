import type { Volume } from "../../api/level";
import type { Position, Vector } from "../../api/position";
import type { Zone } from "../../api/zones";
import type { Cancel } from "../../base/clock";
import type { Protocol } from "../../base/telemetry";
import type { Geometry } from "../../level/geometry";
import type { Entity, WorldGrid } from "../../world/entity";
import type { ZonePlan } from "../node/cluster";

/** What an entity needs of the zone that it is in. */
export interface HomeZone extends Zone {
  readonly id: number;
  readonly grid: WorldGrid;
  readonly plan: ZonePlan;
  /** Its level's walls, with the doors that are closed. */
  readonly walls: Geometry | undefined;
  /** Rises when a door opens or closes. */
  readonly doorVersion: number;
  /** Whether `noteMove` has anything to do. */
  readonly hasTriggers: boolean;
  readonly sensors: { transferIn(entity: Entity, place: Vector): void; transferOut(entity: Entity): void };
  spawnPoint(protocol?: Protocol): Position;
  /** Tells the triggers of a straight move that cannot be taken back. For a jump, both ends are where it landed. */
  noteMove(entity: Entity, from: Vector, to: Vector): void;
  /** Blocks an area on this node. */
  addDoor(area: Volume): Cancel;
  add(entity: Entity): void;
  remove(entity: Entity): void;
}

export interface HomeZones {
  readonly main: HomeZone;
  find(name: string): HomeZone | undefined;
  /** Throws unless the argument is one of this game's zones, and still exists. */
  checkAlive(zone: Zone): HomeZone;
}
