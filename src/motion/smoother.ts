// The client draws with these, and the server runs them again to learn what a client drew.

import type { Position, Vector } from "../api/position";
import { clamp } from "../base/clamp";
import { MAX_PREDICTION_MS, type Motion } from "../protocol/motion";
import { AngleFollower, type Follower, LinearFollower, SplineFollower } from "./followers";
import { difference, dot, predict, STILL, shifted } from "./predict";

/** In the order of their numbers on the wire. */
export const FOLLOW_MODES = ["spline", "linear", "raw", "interpolate"] as const;
export type FollowMode = (typeof FOLLOW_MODES)[number];

/** Past `within`, interpolation fades into dead reckoning over this share of that distance. */
const FADE: number = 0.25;

/** How one client draws others. */
export interface Follow {
  readonly mode: FollowMode;
  /** The kinds that it interpolates. Empty means all. */
  readonly kinds: readonly string[];
  /** How far off it interpolates. 0 means at any distance. */
  readonly within: number;
}

/** How much of an entity's drawn position is interpolated, from 0 to 1. The rest is dead reckoning. */
export function interpolatedShare({ mode, kinds, within }: Follow, kind: string, distance: () => number): number {
  if (mode !== "interpolate" || (kinds.length > 0 && !kinds.includes(kind))) return 0;
  return within > 0 ? clamp((within * (1 + FADE) - distance()) / (within * FADE), 0, 1) : 1;
}

/** Draws one entity by dead reckoning. */
export class Smoother {
  private follower: Follower | undefined;
  private angle: AngleFollower | undefined;
  /** Where the course ends, if that is known, and the way from which the entity was drawn toward there. */
  private end: { readonly position: Vector; readonly approach: Vector } | undefined;

  constructor(public motion: Motion) {}

  setMode(mode: FollowMode, durationMs: number, nowMs: number): void {
    this.follower = mode === "raw" ? undefined : new (mode === "linear" ? LinearFollower : SplineFollower)(durationMs);
    this.angle = this.follower && new AngleFollower(durationMs);
    this.update(this.motion, true, nowMs);
  }

  update(motion: Motion, snaps: boolean, nowMs: number): void {
    const { timeMs, durationMs } = motion;
    const how = snaps ? "snap" : "follow";
    const hasEnd = !snaps && durationMs < MAX_PREDICTION_MS;
    const position = predict(motion, Number.POSITIVE_INFINITY);
    const approach = hasEnd && difference(position, this.positionAt(nowMs));
    // A short course is mostly over when it arrives. Played from its start, one such after another is steady motion.
    const isLate = hasEnd && durationMs > 0 && timeMs + durationMs <= nowMs;
    this.end = approach ? { position, approach } : undefined;
    this.motion = motion;
    this.follower?.[how](isLate ? { ...motion, timeMs: nowMs } : motion, nowMs);
    this.angle?.[how](motion.position.facing, nowMs);
  }

  positionAt(nowMs: number): Position {
    const { x, y, z } = this.follower ? this.shortOfEnd(this.follower.positionAt(nowMs)) : this.motion.position;
    return { x, y, z, facing: this.angle?.angleAt(nowMs) ?? this.motion.position.facing };
  }

  velocityAt(nowMs: number): Vector {
    return this.follower?.velocityAt(nowMs) ?? STILL;
  }

  /** A spline keeps its speed into a new curve, which would carry it past a near end. */
  private shortOfEnd(drawn: Vector): Vector {
    if (this.end === undefined) return drawn;
    const { position, approach } = this.end;
    const past = dot(difference(drawn, position), approach) / dot(approach, approach);
    return past > 0 ? shifted(drawn, approach, -past) : drawn;
  }
}
