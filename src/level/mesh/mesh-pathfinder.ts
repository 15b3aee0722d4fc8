import type { Point, Vector } from "../../api/position";
import type { Doors, Pathfinder, PathSearch } from "../geometry";
import { lengthOf } from "../walls";
import { CarvedMesh } from "./carved-mesh";
import { findCorridor, pullTight } from "./corridor";
import type { MeshData, NavMeshData } from "./data";
import type { Ground } from "./ground";
import type { Obstacles } from "./obstacles";
import type { Place, Places } from "./places";
import { SEAM } from "./rays";
import { raised } from "./vectors";

/** A path tries the ground's height at this spacing, and strays no further than this from what it finds. */
const SPACING: number = 1 / 3;
const MAX_HEIGHT_ERROR: number = 0.15;
/** The work of finding both ends, and of trying the ground once. */
const ENDS_WORK: number = 10;
const SAMPLE_WORK: number = 0.5;

export class MeshPathfinder implements Pathfinder {
  readonly defaultRadius: number;
  private readonly carved: Map<NavMeshData, CarvedMesh> = new Map();
  private carvedVersion: number = 0;

  constructor(
    private readonly level: MeshData,
    private readonly doors: Doors,
    private readonly ground: Ground,
    private readonly obstacles: Obstacles,
    private readonly places: Places,
  ) {
    this.defaultRadius = level.walkers.radii[0] ?? 0;
  }

  /** The smallest that fits, with the doors as they are now. */
  meshFor(radius: number): CarvedMesh {
    const { navMeshes, walkers } = this.level;
    const data = navMeshes.find((mesh: NavMeshData): boolean => mesh.radius >= radius);
    if (!data)
      throw new RangeError(
        `a radius of ${radius} is above all of the level's walkerRadii (${walkers.radii.join(", ")})`,
      );
    if (this.carvedVersion !== this.doors.version) this.carved.clear();
    this.carvedVersion = this.doors.version;
    return this.carved.getOrInsertComputed(data, () => new CarvedMesh(data, walkers, this.doors.all));
  }

  hasPath(from: Point, to: Point, radius: number): boolean {
    return this.connectedEnds(this.meshFor(radius), from, to) !== undefined;
  }

  /** A search keeps to the doors that it began with. It starts again if a change to them has spoiled its answer. */
  *search(from: Point, to: Point, radius: number): PathSearch {
    for (;;) {
      const { version } = this.doors;
      const path = yield* this.searchIn(this.meshFor(radius), from, to);
      if (version === this.doors.version) return path;
      if (!this.hasPath(from, to, radius)) return undefined;
      if (path && this.isOpen(path)) return path;
    }
  }

  private *searchIn(mesh: CarvedMesh, from: Point, to: Point): PathSearch {
    const ends = this.connectedEnds(mesh, from, to);
    yield ENDS_WORK;
    const corridor = ends && (yield* findCorridor(mesh, ...ends));
    if (!ends || !corridor) return undefined;
    const [start, end] = ends;
    const path = [start.point];
    for (const corner of [start.entry, ...pullTight(start.entry, corridor, end.entry), end.point]) {
      const last = path.at(-1) ?? start.point;
      if (lengthOf(last, corner) <= SEAM) continue;
      const { points } = this.ground.follow(last, corner, SPACING);
      path.push(...bendsOf(last, points));
      yield Math.ceil(points.length * SAMPLE_WORK);
    }
    return [...path.slice(0, Math.max(1, path.length - 1)), end.point];
  }

  private connectedEnds(mesh: CarvedMesh, from: Point, to: Point): [Place, Place] | undefined {
    const start = this.places.locate(mesh, from, to.y);
    const end = start && this.places.locate(mesh, to, start.point.y);
    return start && end && mesh.connects(start.face, end.face) ? [start, end] : undefined;
  }

  private isOpen(path: readonly Vector[]): boolean {
    const points = path.map((point: Vector): Vector => raised(point, this.level.walkers.height / 2));
    return points.every(
      (point: Vector, index: number) => !this.obstacles.firstHit(points[index - 1] ?? point, point, SEAM),
    );
  }
}

/** Of evenly spaced points along a straight line, the last and those where the slope changes (Douglas and Peucker). */
function bendsOf(from: Vector, points: readonly Vector[]): Vector[] {
  const to = points.at(-1) ?? from;
  let [worst, worstAt] = [MAX_HEIGHT_ERROR, -1];
  for (let at = 0; at < points.length - 1; at++) {
    const error = Math.abs(from.y + ((to.y - from.y) * (at + 1)) / points.length - (points[at]?.y ?? 0));
    if (error > worst) [worst, worstAt] = [error, at];
  }
  const bend = points[worstAt];
  return bend ? [...bendsOf(from, points.slice(0, worstAt + 1)), ...bendsOf(bend, points.slice(worstAt + 1))] : [to];
}
