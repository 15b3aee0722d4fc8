import type { EntityRef } from "../../api/entities";
import type { Position } from "../../api/position";
import type { Entity } from "../../world/entity";
import { Claims } from "./claims";
import type { NavigationZone } from "./terrain";

export interface Target {
  readonly ref: Pick<EntityRef, "id" | "exists" | "zone" | "position">;
  /** Undefined if another node owns it. */
  readonly entity: Entity | undefined;
}

/** This node's followers of one target in one zone, and the places that they have taken around it. */
export class Pack {
  size: number = 0;
  /** As of this tick. Undefined while the target is in another zone, or is joining or loading. */
  position: Position | undefined;
  isGone: boolean = false;
  /** The bearing, in radians, from which places are counted around a ring, so that they leave no gaps. */
  phase: number = 0;
  /** Rises when a place within its follower's distance may have come free. */
  vacancies: number = 0;
  readonly claims: Claims = new Claims();

  constructor(
    readonly target: Target,
    readonly zone: NavigationZone,
  ) {
    this.observe();
  }

  /** Reading another node's entity is what keeps it up to date when it is not in view. */
  observe(): void {
    const { ref, entity } = this.target;
    this.isGone = !ref.exists;
    const isLoading = entity !== undefined && !entity.isMirror && entity.cell === undefined;
    const isHere = !this.isGone && Object.is(ref.zone, this.zone) && !isLoading;
    this.position = isHere ? ref.position : undefined;
  }
}
