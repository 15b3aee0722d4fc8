import type { Point, Position, Vector } from "../../api/position";
import { firstWall, lineOfFire } from "../../level/contact";
import type { Geometry } from "../../level/geometry";
import { spanWithin } from "../../level/span-within";
import { difference, distance } from "../../motion/predict";
import type { WorldGrid } from "../../world/entity";
import { heading } from "../movement/walks";

/** A projectile ends this far from a wall, so that a ray or a spawn from there starts in the open. */
const WALL_GAP: number = 0.001;

/** The straight way of a projectile. Places on it are given by their distance from its start. */
export class Ray {
  /** Of length 1. */
  readonly direction: Vector;
  /** Where the range or the map ends. */
  readonly length: number;
  private readonly start: Position;
  private readonly walls: Geometry | undefined;

  /** Aimed at its own start, it goes the way that `from` faces. */
  constructor(from: Position, toward: Point, range: number, { walls, map }: WorldGrid) {
    const [start, aim] = lineOfFire(walls, from, toward);
    const radians = (from.facing * Math.PI) / 180;
    const apart = distance(start, aim);
    this.walls = walls;
    this.start = { x: start.x, y: start.y, z: start.z, facing: heading(from, aim) };
    this.direction =
      apart > WALL_GAP ? difference(aim, start, 1 / apart) : { x: Math.sin(radians), y: 0, z: Math.cos(radians) };
    const [, leaves] = spanWithin(map, start, this.at(range));
    this.length = range * Math.max(0, leaves);
  }

  at(length: number): Position {
    const { x, y, z, facing } = this.start;
    const { direction } = this;
    return { x: x + direction.x * length, y: y + direction.y * length, z: z + direction.z * length, facing };
  }

  /** Where the first wall or closed door after a place stops it. Only its centre counts, so it fits wherever it was aimed. */
  wallAfter(length: number): number | undefined {
    const from = this.at(length);
    const wall = firstWall(this.walls, from, this.at(this.length));
    return wall && length + Math.max(0, distance(from, wall) - WALL_GAP);
  }
}
