// Where a follower stands: on rings around its target, as near to its own side as there is room.

import type { Vector } from "../../api/position";
import { lengthOf, type Spot } from "../../level/walls";
import type { Pack } from "./pack";
import type { Terrain } from "./terrain";

const FULL_TURN: number = 2 * Math.PI;
/** The first ring is this share of the distance, so that rounding leaves a follower within it. */
const FIRST_RING: number = 0.999;
const MAX_INNER_RINGS: number = 8;
const MAX_OUTER_RINGS: number = 32;
/** How many places are tried on one ring. */
const MAX_TRIES: number = 64;
/** A ring's places may all miss a corridor. A second pass tries this many for each of them. */
const FINE: number = 3;
/** In a 3D level a place is looked for from this high above the target's feet, so that it can be up a slope. */
const LIFT: number = 1;
/** About how many microseconds it takes to ask the pack about one place. */
const TRY_WORK: number = 0.15;

export interface Follower {
  readonly terrain: Terrain;
  readonly pack: Pack;
  /** The radius that it keeps free of other followers. */
  readonly body: number;
  readonly distance: number;
}

/** One follower's search for a place around `centre`, which it can see from `from`. */
export class PlaceSearch {
  private readonly bearing: number;
  /** Whether the pack had taken a place on the last ring. */
  private metOthers: boolean = false;

  constructor(
    private readonly follower: Follower,
    private readonly from: Vector,
    private readonly centre: Vector,
  ) {
    this.bearing = Math.atan2(from.x - centre.x, from.z - centre.z);
    if (follower.pack.claims.size === 0) follower.pack.phase = this.bearing;
  }

  offsetOf({ x, z }: Spot): Spot {
    return { x: x - this.centre.x, z: z - this.centre.z };
  }

  /** Within the follower's distance. It may be `from` itself. */
  inner(): Vector | undefined {
    const { from, centre } = this;
    const { pack, body, distance, terrain } = this.follower;
    const nearest = Math.min(2 * body, distance / 2) * FIRST_RING;
    const gap = lengthOf(from, centre);
    const isLevel = !terrain.hasFloors || Math.abs(from.y - centre.y) <= distance + LIFT;
    if (isLevel && gap <= distance && gap >= nearest && pack.claims.isFree(this.offsetOf(from), body)) return from;
    const spacing = Math.max(2 * body, distance / MAX_INNER_RINGS);
    for (const fineness of [1, FINE]) {
      for (let ring = distance * FIRST_RING; ring >= nearest; ring -= spacing) {
        const place = this.onRing(centre, ring, fineness);
        if (place) return place;
      }
    }
    return undefined;
  }

  /** Behind the others, in sight of the target if there is room, and otherwise near `from`. */
  outer(): Vector | undefined {
    const { from, centre } = this;
    const { pack, body, distance } = this.follower;
    const inSight = this.outward(centre, distance);
    return inSight ?? (pack.claims.isFree(this.offsetOf(from), body) ? from : this.outward(from, 0));
  }

  /** Gives up after two rings that are all wall. */
  private outward(middle: Vector, start: number): Vector | undefined {
    for (let count = 1, walled = 0; count <= MAX_OUTER_RINGS && walled < 2; count++) {
      const place = this.onRing(middle, start + count * 2 * this.follower.body, FINE);
      if (place) return place;
      walled = this.metOthers ? 0 : walled + 1;
    }
    return undefined;
  }

  /** Tries the follower's own bearing first, and then each side in turn. */
  private onRing(middle: Vector, ring: number, fineness: number): Vector | undefined {
    const { pack, body, distance, terrain } = this.follower;
    const count = ring < body ? fineness : fineness * Math.floor(Math.PI / Math.asin(body / ring));
    const step = FULL_TURN / count;
    const own = Math.round((this.bearing - pack.phase) / step);
    const y = terrain.hasFloors ? middle.y + LIFT : middle.y;
    // To get very near to a target that leans on a wall, a follower must lean on it too.
    const clearance = Math.min(terrain.radius, Math.max(distance, ring) / 2);
    this.metOthers = false;
    for (let tried = 0; tried < Math.min(count, MAX_TRIES); tried++) {
      const angle = pack.phase + step * (own + (tried % 2 === 0 ? -tried / 2 : (tried + 1) / 2));
      const place = { x: middle.x + ring * Math.sin(angle), y, z: middle.z + ring * Math.cos(angle) };
      terrain.charge(TRY_WORK);
      if (!pack.claims.isFree(this.offsetOf(place), body)) this.metOthers = true;
      else if (
        terrain.canStand(place, clearance) &&
        terrain.canSee(place, middle) &&
        terrain.canReach(this.from, place)
      )
        return place;
    }
    return undefined;
  }
}
