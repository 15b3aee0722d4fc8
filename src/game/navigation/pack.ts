import type { EntityRef } from "../../api/entities";
import type { Area } from "../../api/map";
import type { Position } from "../../api/position";
import { AreaIndex } from "../../level/area-index";
import { boxAround, lengthOf, type Spot } from "../../level/walls";
import type { Entity } from "../../world/entity";
import type { NavigationZone } from "./terrain";

/** A few bodies wide, in world units. */
const BUCKET_SIZE: number = 2;
/** Bodies that only touch do not overlap, however they are rounded. */
const PLAY: number = 1e-6;

export interface Target {
  readonly ref: Pick<EntityRef, "id" | "exists" | "zone" | "position">;
  /** Undefined if another node owns it. */
  readonly entity: Entity | undefined;
}

/** A follower's place, as an offset from the target, so that all of a pack's places move with it and stay apart. */
export interface Claim extends Spot, Area {
  readonly radius: number;
  /** It is within its follower's distance of the target. */
  readonly isInner: boolean;
}

/** This node's followers of one target in one zone, and the places that they have taken around it. */
export class Pack {
  size: number = 0;
  /** As of this tick. Undefined while the target is in another zone, or is joining or loading. */
  position: Position | undefined;
  isGone: boolean = false;
  /** The bearing, in radians, from which places are counted around a ring, so that they leave no gaps. */
  phase: number = 0;
  /** Rises when an inner place may have come free. */
  vacancies: number = 0;
  private readonly claims: AreaIndex<Claim> = new AreaIndex(BUCKET_SIZE);

  constructor(
    readonly target: Target,
    readonly zone: NavigationZone,
  ) {
    this.observe();
  }

  get claimCount(): number {
    return this.claims.size;
  }

  /** Reading another node's entity is what keeps it up to date when it is not in view. */
  observe(): void {
    const { ref, entity } = this.target;
    this.isGone = !ref.exists;
    const isHere =
      !this.isGone && Object.is(ref.zone, this.zone) && (entity === undefined || entity.cell !== undefined);
    this.position = isHere ? ref.position : undefined;
  }

  isFree(offset: Spot, radius: number): boolean {
    const near = this.claims.near(boxAround(offset, offset, radius));
    return near.every((claim: Claim): boolean => lengthOf(claim, offset) >= claim.radius + radius - PLAY);
  }

  claim(offset: Spot, radius: number, isInner: boolean): Claim {
    const { minX, maxX, minZ, maxZ } = boxAround(offset, offset, radius);
    const claim = { x: offset.x, z: offset.z, minX, maxX, minZ, maxZ, radius, isInner };
    this.claims.add(claim);
    return claim;
  }

  release(claim: Claim): void {
    this.claims.delete(claim);
    if (claim.isInner) this.vacancies++;
  }
}
