import type { Position, Vector } from "../api/position";

/** A place that an entity passed, and when. */
export interface Waypoint {
  readonly position: Position;
  readonly timeMs: number;
}

/** An entity was at `position` at `timeMs`, and goes on at `velocity` for `durationMs`. */
export interface Motion extends Waypoint {
  /** Units a second. */
  readonly velocity: Vector;
  /** 0 is at rest. */
  readonly durationMs: number;
  /** Where it turned since its last motion, oldest first. Only interpolation needs these. */
  readonly corners?: readonly Waypoint[];
  /** How much of the course its sender has vouched for. Undefined if the sender does not do so, and its silence counts. */
  readonly confirmedMs?: number;
}

/** How long a prediction runs when its sender goes quiet. */
export const MAX_PREDICTION_MS: number = 1200;
export const MAX_CORNERS: number = 3;
