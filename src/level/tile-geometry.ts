import type { Point, Vector } from "../api/position";
import type { Budget, Geometry, Pathfinder } from "./geometry";
import { nearestWalkable } from "./nearest-walkable";
import { lengthOf, type Spot, type Walls } from "./walls";

/** A player that the server stops keeps this far from the wall, in tiles. */
const MARGIN: number = 1 / 64;
/**
 * A client that samples its walk cuts the corners that it turns. So a step passes if it is clear with one bend of one of
 * these depths, in tiles. No wall is thin enough for that to lead through it.
 */
const BENDS: readonly number[] = [0.125, -0.125, 0.25, -0.25, 0.5, -0.5];

/** A tile level is flat: its walls have no height, and each result keeps the height that it was given. */
export class TileGeometry implements Geometry {
  readonly isFlat: boolean = true;
  readonly unit: number;

  constructor(
    private readonly walls: Walls,
    readonly paths: Pathfinder,
  ) {
    this.unit = walls.map.tileSize;
  }

  isWalkable(point: Point, radius: number): boolean {
    return this.walls.isWalkable(point, radius);
  }

  raycast(from: Point, to: Point, radius: number): Vector | undefined {
    return this.walls.raycast(from, to, radius);
  }

  nearestWalkable(point: Point, radius: number): Vector | undefined {
    const spot = nearestWalkable(this.walls, point, radius);
    return spot && atHeight(spot, point);
  }

  checkStep(from: Vector, to: Vector, slack: number, budget?: Budget): Vector | undefined {
    const entry = this.walls.firstHit(from, to);
    if (entry === undefined) return to;
    budget?.spend((BENDS.length * lengthOf(from, to)) / this.unit);
    if (this.cutsCorner(from, to, entry)) return to;
    const end = this.slide(from, to);
    return lengthOf(end, to) <= slack + this.margin ? end : undefined;
  }

  slide(from: Vector, to: Vector): Vector {
    return this.walls.firstHit(from, to) === undefined ? to : atHeight(this.walls.slide(from, to, this.margin), to);
  }

  reach(from: Vector, to: Vector): number {
    return this.walls.reach(from, to);
  }

  private get margin(): number {
    return MARGIN * this.unit;
  }

  private cutsCorner(from: Spot, to: Spot, entry: number): boolean {
    const { walls } = this;
    const share = (entry + 1 - (walls.firstHit(to, from) ?? 0)) / 2;
    const [spanX, spanZ] = [to.x - from.x, to.z - from.z];
    return BENDS.some((depth: number): boolean => {
      const aside = (depth * this.unit) / lengthOf(from, to);
      const bend = { x: from.x + spanX * share + spanZ * aside, z: from.z + spanZ * share - spanX * aside };
      return walls.isWalkable(bend) && (walls.firstHit(from, bend) ?? walls.firstHit(bend, to)) === undefined;
    });
  }
}

function atHeight({ x, z }: Spot, { y = 0 }: Point): Vector {
  return { x, y, z };
}
