// An entity is shown at each of its motions in turn, each a lag after its own time. The server chooses lags so that a
// motion is shown only after it was sent. So a client that draws no later than its newest frame has all that it needs,
// and the server can work out what it drew.

import type { Position } from "../api/position";
import type { Motion } from "../protocol/motion";
import { wrapDegrees } from "../protocol/quantizer";
import { between, predict, turnBetween } from "./predict";

/** The least lag, which leaves the server a tick in which to learn of a motion's end. */
export const MIN_LAG_MS: number = 52;
/** For this long before a motion is shown, the entity heads straight for its start. That hides the last one's error. */
export const APPROACH_MS: number = 100;
/** More than any client draws behind, or any message is rewound. */
export const KEPT_MS: number = 2000;
export const MAX_KEYS: number = 64;

/** Times are server time. */
export interface Key {
  readonly motion: Motion;
  readonly lagMs: number;
  readonly isJump: boolean;
}

export function shownAtMs({ motion, lagMs }: Key): number {
  return motion.timeMs + lagMs;
}

/** `keys` are in order of time, and there is at least one. */
export function interpolate(keys: readonly Key[], timeMs: number): Position {
  let index = keys.length - 1;
  while (index > 0 && shownAtMs(keys[index] as Key) > timeMs) index--;
  const [key, next] = [keys[index] as Key, keys[index + 1]];
  const onCourse = (atMs: number): Position => predict(key.motion, atMs - key.lagMs);
  if (next === undefined || next.isJump) return onCourse(timeMs);
  const endMs = shownAtMs(next);
  const startMs = Math.max(shownAtMs(key), endMs - Math.min(APPROACH_MS, next.lagMs));
  if (timeMs <= startMs) return onCourse(timeMs);
  return mix(onCourse(startMs), next.motion.position, (timeMs - startMs) / (endMs - startMs));
}

export function mix(from: Position, to: Position, share: number): Position {
  const facing = wrapDegrees(from.facing + turnBetween(from.facing, to.facing) * share);
  return { ...between(from, to, share), facing };
}

/** Drops the keys that can no longer be shown. */
export function prune(keys: Key[], nowMs: number): void {
  while (keys.length > MAX_KEYS || (keys[1] && shownAtMs(keys[1]) < nowMs - KEPT_MS)) keys.shift();
}
