import type { Npc, ShotOptions } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { Position } from "../../api/position";
import type { Entity } from "../../world/entity";
import type { HomeZone } from "./home-zone";

/** What an entity needs of the node's projectiles. */
export interface Launcher {
  shoot(shooter: Entity, from: Position, zone: HomeZone, kind: Kind, options: ShotOptions<Kind>): Npc;
  /** Takes a spent projectile out of the world, once clients have been sent where it ended. */
  removeSoon(entity: Entity): void;
}
