import type { Point, Vector } from "../../api/position";
import { AreaIndex } from "../area-index";
import type { Doors, Pathfinder, PathSearch } from "../geometry";
import type { WallMap } from "../wall-map";
import { boxAround, type Spot, type Walls } from "../walls";
import { type Anchor, anchorsFor } from "./anchors";
import type { Grid } from "./grid";
import { Heuristic } from "./heuristic";
import { JumpPointSearch } from "./jump-point-search";
import type { Landmarks } from "./landmarks";
import { DEFAULT_RADIUS } from "./lattice";
import { LevelGrids } from "./level-grids";
import { NodeTable } from "./node-table";
import type { NavigationData } from "./prepare";
import { Sight } from "./sight";
import { Smoother } from "./smoother";
import { ZoneGrids } from "./zone-grids";

/** A search yields after about this many microseconds' work. */
const SLICE: number = 100;
/** What any search costs, for checking and anchoring its ends. */
const WORK_PER_SEARCH: number = 3;
const WORK_PER_CHUNK: number = 100;
const MAX_SPARE_TABLES: number = 4;
/** The table of a search that reached more nodes is too large to keep. */
const MAX_SPARE_NODES: number = 1 << 17;

interface Route {
  readonly grid: Grid;
  readonly start: Anchor;
  readonly goal: Anchor;
}

/** What the zones of one level share to find paths. */
export class Navigation {
  private readonly grids: LevelGrids;
  private readonly spareTables: NodeTable[] = [];

  constructor(
    private readonly map: WallMap,
    private readonly data: NavigationData,
  ) {
    this.grids = new LevelGrids(map, data.grids);
  }

  /** `walls` must include `doors`. */
  pathfinderFor(walls: Walls, doors: Doors): Pathfinder {
    const grids = new ZoneGrids(this.map, this.grids, doors);
    return new TilePathfinder(walls, doors, grids, this.data.landmarks, this.spareTables);
  }
}

class TilePathfinder implements Pathfinder {
  readonly defaultRadius: number;

  constructor(
    private readonly walls: Walls,
    private readonly doors: Doors,
    private readonly grids: ZoneGrids,
    private readonly landmarks: Landmarks,
    private readonly spareTables: NodeTable[],
  ) {
    this.defaultRadius = DEFAULT_RADIUS * walls.map.tileSize;
  }

  hasPath(from: Point, to: Point, radius: number): boolean {
    if (!this.areWalkable(from, to)) return false;
    const sight = new Sight(this.walls, radius);
    return this.routeOf(from, to, sight) !== undefined || sight.isClear(from, to);
  }

  /** An attempt plans around the doors as they were at its start. Another follows only if they spoiled its result. */
  *search(from: Point, to: Point, radius: number): PathSearch {
    const { y = 0 } = from;
    const [first, last] = [
      { x: from.x, y, z: from.z },
      { x: to.x, y: to.y ?? y, z: to.z },
    ];
    for (;;) {
      for (const _ of this.grids.drawAhead(radius)) yield WORK_PER_CHUNK;
      const { version } = this.doors;
      this.grids.noteDoors();
      const attempt = this.attempt(first, last, new Sight(this.walls, radius));
      let step = attempt.next();
      for (; !step.done; step = attempt.next()) {
        yield Math.ceil(step.value);
        // Smoothing sees the doors as they are now, so one that is open only for a moment must be noticed.
        this.grids.noteDoors();
      }
      const path = step.value;
      if (this.doors.version === version) return path;
      if (path ? !this.isSpoiled(path, radius, version) : !this.hasPath(first, last, radius)) return path;
    }
  }

  private *attempt(from: Vector, to: Vector, sight: Sight): PathSearch {
    const { map } = this.walls;
    const areWalkable = this.areWalkable(from, to);
    const isStraight = areWalkable && sight.isClear(from, to);
    const route = areWalkable && !isStraight ? this.routeOf(from, to, sight) : undefined;
    if (route === undefined) {
      yield WORK_PER_SEARCH + sight.work;
      return isStraight ? [from, to] : undefined;
    }

    const { grid, start, goal } = route;
    const nodes = this.spareTables.pop() ?? new NodeTable();
    // It runs backward, so that following the parents gives the turns in the walker's order.
    const heuristic = new Heuristic(map, this.landmarks, grid.lattice, start.x, start.z);
    const search = new JumpPointSearch(grid, heuristic, nodes, goal, start);
    for (search.work += WORK_PER_SEARCH + sight.work; !search.run(SLICE); search.work = 0) yield search.work;

    const smoother = new Smoother(sight, grid.lattice, search.turns(), from, to);
    for (sight.work = search.work; !smoother.run(SLICE); sight.work = 0) yield sight.work;
    if (this.spareTables.length < MAX_SPARE_TABLES && nodes.size <= MAX_SPARE_NODES) this.spareTables.push(nodes);
    yield sight.work;
    return smoother.path;
  }

  private areWalkable(from: Spot, to: Spot): boolean {
    return this.walls.isWalkable(from) && this.walls.isWalkable(to);
  }

  private routeOf(from: Spot, to: Spot, sight: Sight): Route | undefined {
    const grid = this.grids.gridFor(sight.radius);
    if (grid === undefined) return undefined;
    const anchors = anchorsFor(grid, sight, from, to);
    return anchors && { grid, start: anchors[0], goal: anchors[1] };
  }

  /** Whether a door that closed after that version is in the path's way. */
  private isSpoiled(path: readonly Vector[], radius: number, version: number): boolean {
    const { walls } = this;
    const closed = new AreaIndex(16 * walls.map.tileSize);
    for (const door of this.grids.closedAfter(version)) closed.add(door);
    if (closed.size === 0) return false;
    return path.some((to: Vector, index: number): boolean => {
      const from = path[index - 1] ?? to;
      if (closed.near(boxAround(from, to, radius)).length === 0) return false;
      return !walls.isWalkable(to) || walls.firstHit(from, to, radius) !== undefined;
    });
  }
}
