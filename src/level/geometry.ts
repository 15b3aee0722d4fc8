import type { LevelObject, Volume } from "../api/level";
import type { Area } from "../api/map";
import type { Point, Vector } from "../api/position";
import type { AreaIndex } from "./area-index";

/** One zone's closed doors. */
export type Doors = AreaIndex<Volume>;

/**
 * A search that can be spread over ticks. It yields the work done since it last did, in units of about a microsecond,
 * and at least once at its end. Work is counted and not timed, so that a game runs the same way on a fake clock.
 * Several may be under way at once, and one may be dropped half done. It returns what `Level.findPath` does.
 */
export type PathSearch = Generator<number, Vector[] | undefined, void>;

/** Paths in one zone's level, around its closed doors. Arguments are finite, and have been checked. */
export interface Pathfinder {
  /** A walker's radius when the game gives none. */
  readonly defaultRadius: number;
  /** Answers from connected islands, with no search. `search` finds a path exactly when this is true. */
  hasPath(from: Point, to: Point, radius: number): boolean;
  search(from: Point, to: Point, radius: number): PathSearch;
}

/** Is charged for work, in the units of a `PathSearch`. */
export interface Budget {
  spend(work: number): void;
}

/** What a level with heights has for things that fly. */
export interface Space {
  readonly bodyHeight: number;
  /** A point at floor level stands for the middle of a walker there. Any other is returned as it is. */
  middleOf(point: Vector): Vector;
  /** The ends of the line that `raycast` tests. */
  lineOfSight(from: Point, to: Point): [Vector, Vector];
  /** The first point on a wall, floor or door, along exactly this line. */
  firstHit(from: Vector, to: Vector): Vector | undefined;
}

/** One zone's walls and closed doors, whether its level is tiles or a 3D scene. Arguments are finite, and have been checked. */
export interface Geometry {
  readonly paths: Pathfinder;
  /** Its walls have no height, and it has no floors. */
  readonly isFlat?: boolean;
  readonly space?: Space;
  /** The length by which its details are measured: a tile's side, or 1 in a 3D scene. */
  readonly unit: number;
  isWalkable(point: Point, radius: number): boolean;
  raycast(from: Point, to: Point, radius: number): Vector | undefined;
  nearestWalkable(point: Point, radius: number): Vector | undefined;
  /**
   * Judges a player's move from a place that was accepted before. It gives `to` itself if the player can have gone
   * there, a free place within `slack` of it if only rounding put it in a wall, and otherwise undefined.
   * `budget` is charged for the search for a way around, if the straight line is blocked.
   */
  checkStep(from: Vector, to: Vector, slack: number, budget?: Budget): Vector | undefined;
  /** Where a player ends who is carried toward `to`. It is `to` itself if nothing is in the way. */
  slide(from: Vector, to: Vector): Vector;
  /** The share of a straight way, from 0 to 1, that a player can go. It ends short of any wall. */
  reach(from: Vector, to: Vector): number;
}

/** What every reader of a file gives. It can be sent between threads. */
export interface LevelContents {
  readonly bounds: Area;
  readonly objects: readonly LevelObject[];
  /** What was taken as solid, in words for the log, such as `layer "walls" (412 tiles)`. Empty if nothing was. */
  readonly solids: readonly string[];
}
