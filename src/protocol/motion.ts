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

/** A client's report of its course. */
export interface Move {
  /** Counts up, so that an overtaken move can be dropped. */
  readonly number: number;
  /** The number of the latest Place that the client had received. */
  readonly place: number;
  readonly motion: Motion;
  /** How many dashes the client has started since that Place, so that a move which overtakes one can be dropped. */
  readonly dashCount?: number;
  /** Set if this move starts a dash. */
  readonly dash?: DashEnd;
}

export interface DashEnd {
  /** The number of the Dash that allows it. */
  readonly grant: number;
  /** Exact, as a velocity and a duration would not be. */
  readonly to: Position;
}

/** How long a prediction runs when its sender goes quiet. */
export const MAX_PREDICTION_MS: number = 1200;
export const MAX_CORNERS: number = 3;
