import type { Point, Vector } from "../../api/position";
import type { Geometry, PathSearch } from "../../level/geometry";
import { DEFAULT_RADIUS } from "../../level/paths/lattice";
import { lengthOf } from "../../level/walls";
import type { WorldGrid } from "../../world/entity";
import { wayOut } from "../movement/free-place";
import type { WalkZone } from "../movement/walks";
import type { ZonePlan } from "../node/cluster";
import type { Planner } from "./planner";

/** About how many microseconds each question takes on tiles. A ray's is for each unit of its length. */
const WORK = { stand: 0.5, ray: 0.3, hasPath: 4, exit: 50 } as const;
/** A 3D level's answers take this many times as long. */
const MESH_FACTOR: number = 5;

/** What finding a way needs of a zone. See `HomeZone`. */
export interface NavigationZone extends WalkZone {
  readonly id: number;
  readonly grid: WorldGrid;
  readonly plan: ZonePlan;
  readonly walls: Geometry | undefined;
  readonly doorVersion: number;
}

/** A zone as a walker of one size finds it, with or without a level. Each question counts against the planner's budget. */
export class Terrain {
  readonly radius: number;
  /** Its level is a 3D scene. */
  readonly hasFloors: boolean;

  constructor(
    readonly zone: NavigationZone,
    radius: number | undefined,
    private readonly planner: Planner,
  ) {
    this.radius = radius ?? this.defaultRadius;
    this.hasFloors = zone.walls !== undefined && !zone.walls.isFlat;
  }

  get defaultRadius(): number {
    return this.zone.walls?.paths.defaultRadius ?? DEFAULT_RADIUS;
  }

  charge(work: number): void {
    this.planner.charge(work);
  }

  canStand(point: Point, radius: number): boolean {
    const { grid, walls } = this.zone;
    this.count(WORK.stand);
    const isOnMap = grid.clampX(point.x) === point.x && grid.clampZ(point.z) === point.z;
    return isOnMap && (walls?.isWalkable(point, radius) ?? true);
  }

  canSee(from: Point, to: Point, radius: number = 0): boolean {
    this.count(WORK.ray * (1 + lengthOf(from, to)));
    return this.zone.walls?.raycast(from, to, radius) === undefined;
  }

  hasPath(from: Point, to: Point): boolean {
    this.count(WORK.hasPath);
    return this.zone.walls?.paths.hasPath(from, to, this.radius) ?? true;
  }

  /** As `hasPath`, for a place nearby where the walker can stand. On tiles one ray usually settles it, for less. */
  canReach(from: Point, to: Point): boolean {
    if (this.hasFloors) return this.hasPath(from, to);
    return this.canSee(from, to, this.radius) || this.hasPath(from, to);
  }

  /** A clear way, or none at all, is answered with no search. */
  *search(from: Vector, to: Point): PathSearch {
    const { walls } = this.zone;
    return walls ? yield* walls.paths.search(from, to, this.radius) : [from, { x: to.x, y: to.y ?? from.y, z: to.z }];
  }

  /** Where a walker gets out of the wall or closed door that it is in. Undefined if it is in none, or cannot get out. */
  exitFrom(point: Vector): Vector | undefined {
    const { walls, plan } = this.zone;
    if (!walls || !plan.level || this.canStand(point, 0)) return undefined;
    this.count(WORK.exit);
    const { geometry: fixed } = plan.level;
    return fixed.isWalkable(point, 0) ? wayOut(point, walls, fixed) : walls.nearestWalkable(point, 0);
  }

  private count(work: number): void {
    this.charge(this.hasFloors ? work * MESH_FACTOR : work);
  }
}
