import type { Area } from "./map";
import type { Point, Vector } from "./position";

/** An area that may also have a height. With none, it covers every floor. */
export interface Volume extends Area {
  readonly minY?: number;
  readonly maxY?: number;
}

/** A zone's walls, with the doors that are closed. */
export interface Level {
  /** As placed in the editor. */
  readonly objects: readonly LevelObject[];
  /** Whether a body of that radius fits there. The default is a point. */
  isWalkable(point: Point, options?: BodyOptions): boolean;
  /** The first point on a wall, or undefined when the way is clear. With a radius, it is the body's centre as it touches. */
  raycast(from: Point, to: Point, options?: BodyOptions): Vector | undefined;
  /** Points from `from` to `to`, both included, or undefined when there is no way. */
  findPath(from: Point, to: Point, options?: BodyOptions): Vector[] | undefined;
  /** The point itself if it is walkable. Undefined if no place is, or if the body fits none of the few thousand nearest tiles. */
  nearestWalkable(point: Point, options?: BodyOptions): Vector | undefined;
}

export interface BodyOptions {
  /** How far the body keeps from walls. */
  readonly radius?: number;
}

export interface LevelObject {
  /** In a Tiled map, the id by which another object's property refers to it. */
  readonly id?: number;
  readonly name: string;
  /** Its class in the editor, or empty. */
  readonly type: string;
  /** The centre of its area. */
  readonly position: Vector;
  /** The box around it. A point's has no size. */
  readonly area: Volume;
  readonly properties: LevelProperties;
}

export interface LevelProperties {
  readonly [name: string]: LevelValue | undefined;
}

export type LevelValue = string | number | boolean | LevelProperties | readonly LevelValue[];

/** How to read a level's file. */
export interface LevelOptions {
  /** The layers of a tile map, or the nodes of a 3D scene, that are solid. They replace the default ones. */
  readonly solidLayers?: readonly string[];
  /** In a tile map, these global tile ids are solid too, on any layer. */
  readonly solidTiles?: readonly number[];
  /** A tile, layer, object or 3D node is solid if this property of it is true. The default is "collides". */
  readonly solidProperty?: string;
  /** A tile's side in world units. The default is 1. */
  readonly tileSize?: number;
  /** In a 3D level, the radii of the walkers. Each gets a navigation mesh, and the first is the default walker's. The default is [0.4]. */
  readonly walkerRadii?: readonly number[];
  /** In a 3D level, the headroom that a walker needs. The default is 1.8. */
  readonly walkerHeight?: number;
  /** In a 3D level, the highest step that a walker climbs. The default is 0.4. */
  readonly maxStep?: number;
  /** In a 3D level, the steepest slope that a walker climbs, in degrees. The default is 45. */
  readonly maxSlope?: number;
  /** In a 3D level, negates x, which gives back Unity's own coordinates. */
  readonly mirrorX?: boolean;
}
