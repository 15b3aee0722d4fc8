import type { Point } from "../api/position";
import type { Clock } from "../base/clock";
import { lengthOf } from "../level/walls";
import { difference, STILL } from "../motion/predict";
import type { DashOptions, DashStatus, ZoneInfo } from "./api";
import type { DashGrant } from "./control";
import { checkLength, checkVector, type Mover } from "./mover";

/** The dash that the game has granted, and its cooldown. */
export class Dasher {
  /** It has no duration while there is none. */
  grant: DashGrant | undefined;
  #readyAtMs: number = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly mover: Mover,
    private readonly clock: Clock,
  ) {}

  get status(): DashStatus | undefined {
    if (!this.grant?.durationMs) return undefined;
    const { distance, durationMs, cooldownMs } = this.grant;
    return { distance, durationMs, cooldownMs, readyInMs: Math.max(0, this.#readyAtMs - this.clock.now()) };
  }

  /** `zone` is undefined while the player cannot move. */
  dash(direction: Point, options: DashOptions | undefined, zone: ZoneInfo | undefined): boolean {
    const heading = checkVector("direction", direction);
    const { grant, mover } = this;
    const radius = checkLength("radius", options?.radius);
    const distance = checkLength("distance", options?.distance) ?? Number.POSITIVE_INFINITY;
    if (!grant || !zone || mover.glide || this.status?.readyInMs !== 0) return false;
    const by = difference(heading, STILL, Math.min(distance, grant.distance) / lengthOf(heading, STILL));
    const nowMs = this.clock.now();
    if (!Number.isFinite(by.x + by.y + by.z) || !mover.dash(by, radius, grant, zone)) return false;
    this.#readyAtMs = nowMs + Math.max(grant.cooldownMs, grant.durationMs);
    return true;
  }
}
