import type { Point, Vector } from "../../api/position";
import type { Budget, Doors, Geometry, Space } from "../geometry";
import type { MeshData } from "./data";
import { type Ground, rounded } from "./ground";
import { MeshPathfinder } from "./mesh-pathfinder";
import { Obstacles } from "./obstacles";
import { type Place, Places } from "./places";
import { CRACK, SEAM } from "./rays";
import { checkStep, reach, slide } from "./steps";
import { between, raised } from "./vectors";

/** A point this near to a floor stands on it. */
const FLOOR_LEVEL: number = 0.3;

/** One zone's view of a 3D level. It shares everything but its doors. */
export class MeshGeometry implements Geometry, Space {
  readonly space: Space = this;
  readonly unit: number = 1;
  readonly paths: MeshPathfinder;
  private readonly obstacles: Obstacles;
  private readonly places: Places;

  constructor(
    private readonly level: MeshData,
    private readonly ground: Ground,
    doors: Doors,
  ) {
    this.obstacles = new Obstacles(level, doors);
    this.places = new Places(level.walkers, ground, this.obstacles);
    this.paths = new MeshPathfinder(level, doors, ground, this.obstacles, this.places);
  }

  get bodyHeight(): number {
    return this.level.walkers.height;
  }

  isWalkable(point: Point, radius: number): boolean {
    const floor = this.floorFor(point, radius);
    return floor !== undefined && this.isJustAbove(point, floor);
  }

  nearestWalkable(point: Point, radius: number): Vector | undefined {
    const floor = this.floorFor(point, radius);
    if (!floor) return this.surface(point, radius) ?? this.places.nearest(this.paths.meshFor(radius), point);
    return this.isJustAbove(point, floor) ? { ...floor, y: point.y ?? floor.y } : floor;
  }

  /** Floors and ceilings stop the centre. Walls also stop a level disc around it. */
  raycast(from: Point, to: Point, radius: number): Vector | undefined {
    return this.firstHit(...this.lineOfSight(from, to), radius);
  }

  lineOfSight(from: Point, to: Point): [Vector, Vector] {
    const fromY = from.y ?? this.heightFor(from, to.y);
    const toY = to.y ?? this.heightFor(to, fromY);
    return [this.middleOf({ x: from.x, y: fromY, z: from.z }), this.middleOf({ x: to.x, y: toY, z: to.z })];
  }

  firstHit(start: Vector, end: Vector, radius: number = 0): Vector | undefined {
    const touch = radius > SEAM ? this.obstacles.firstTouch(start, end, radius) : undefined;
    const share = Math.min(this.obstacles.firstHit(start, end, SEAM)?.share ?? Infinity, touch ?? Infinity);
    if (share > 1) return undefined;
    const { x, y, z } = between(start, end, share);
    return { x: rounded(x), y: rounded(y), z: rounded(z) };
  }

  checkStep(from: Vector, to: Vector, slack: number, budget?: Budget): Vector | undefined {
    return checkStep(this.obstacles, from, to, slack, budget);
  }

  slide(from: Vector, to: Vector): Vector {
    return slide(this.obstacles, from, to);
  }

  reach(from: Vector, to: Vector): number {
    return reach(this.obstacles, from, to);
  }

  private floorFor(point: Point, radius: number): Vector | undefined {
    const place = this.places.locate(this.paths.meshFor(radius), point);
    return place && this.fits(place, radius) ? place.point : undefined;
  }

  private fits({ point, entry }: Place, radius: number): boolean {
    const knee = this.level.walkers.maxStep + CRACK;
    return entry === point || radius <= SEAM || this.obstacles.hasRoom(raised(point, knee), radius);
  }

  /** It leaves room for a position that is a body's centre, at the top of a jump. */
  private isJustAbove({ y }: Point, floor: Vector): boolean {
    return y === undefined || y - floor.y <= this.level.walkers.height;
  }

  /** For a point with nothing beneath it, such as one under a hill, the lowest floor above. */
  private surface({ x, y, z }: Point, radius: number): Vector | undefined {
    return y === undefined || this.ground.hasSurfaceBelow({ x, y, z }) ? undefined : this.floorFor({ x, z }, radius);
  }

  /** For a ray's end with no `y`. It need not be walkable: inside a wall, it is the floor that the wall stands on. */
  private heightFor(point: Point, near: number | undefined): number {
    const floors = this.ground.floorsAt(point).reverse();
    if (near === undefined) return this.floorFor(point, 0)?.y ?? floors[0] ?? 0;
    return floors.sort((a: number, b: number): number => Math.abs(a - near) - Math.abs(b - near))[0] ?? near;
  }

  middleOf(point: Vector): Vector {
    const floor = this.ground.heightNear(point, point.y, FLOOR_LEVEL);
    return floor === undefined ? point : { ...point, y: floor + this.level.walkers.height / 2 };
  }
}
