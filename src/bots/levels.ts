import type { Area } from "../api/map";
import type { Position } from "../api/position";
import { Recent } from "../base/recent";
import type { Pathfinder } from "../level/geometry";
import { noDoors } from "../level/load/loaded-level";
import { prepareNavigation } from "../level/paths/prepare";
import { Navigation } from "../level/paths/tile-paths";
import type { WallMap } from "../level/wall-map";
import { boxAround, type Spot, Walls } from "../level/walls";
import { KEPT_WALLS } from "../protocol/compact/frames";
import { OpenAreas } from "./open-areas";

/** How far a bot keeps from walls, in tiles. */
const RADIUS: number = 0.3;
/** After this many places that it cannot reach, a bot looks half as far from where it stands. */
const TRIES_PER_RANGE: number = 50;
const RANGES: number = 12;

/** The levels that the bots of a run have been sent. Each is decoded and prepared once. */
export class BotLevels {
  /** By hash. None is dropped, since any bot may have told the server that it keeps it. */
  readonly maps: Recent<WallMap> = new Recent(Number.POSITIVE_INFINITY);
  private readonly levels: WeakMap<WallMap, BotLevel> = new WeakMap();

  /** For a Hello. */
  get hashes(): string[] {
    return this.maps.keys.slice(-KEPT_WALLS);
  }

  levelOf(map: WallMap): BotLevel {
    return this.levels.getOrInsertComputed(map, () => new BotLevel(map));
  }
}

/** A tile level as bots know it, with every door open. */
export class BotLevel {
  readonly walls: Walls;
  private readonly radius: number;
  readonly open: OpenAreas;
  private pathfinder: Pathfinder | undefined;

  constructor(map: WallMap) {
    this.walls = new Walls(map);
    this.open = new OpenAreas(map);
    this.radius = RADIUS * map.tileSize;
  }

  /** Where a step toward `to` ends. */
  slide(from: Spot, to: Spot): Spot {
    const { walls, radius } = this;
    return this.open.has(boxAround(from, to, radius)) ? walls.clamp(to.x, to.z) : walls.slide(from, to, radius);
  }

  isFree(spot: Spot): boolean {
    return this.walls.isWalkable(spot, this.radius);
  }

  /** A random place in the area that can be reached, or failing that one on the way to it. */
  placeIn(area: Area, from: Spot): Spot {
    for (let tries = 0; tries < RANGES * TRIES_PER_RANGE; tries++) {
      const share = 2 ** -Math.floor(tries / TRIES_PER_RANGE);
      const { x, z } = anywhereIn(area);
      const place = { x: from.x + (x - from.x) * share, z: from.z + (z - from.z) * share };
      if (this.isFree(place) && this.paths.hasPath(from, place, this.radius)) return place;
    }
    return from;
  }

  /** The corners after `from`, ending at `to`. None if there is no way. */
  route(from: Position, to: Spot): Position[] {
    const search = this.paths.search(from, to, this.radius);
    let step = search.next();
    while (!step.done) step = search.next();
    return (step.value ?? []).slice(1).map(({ x, z }: Spot) => ({ ...from, x, z }));
  }

  private get paths(): Pathfinder {
    const { walls } = this;
    this.pathfinder ??= new Navigation(walls.map, prepareNavigation(walls.map)).pathfinderFor(walls, noDoors());
    return this.pathfinder;
  }
}

export function anywhereIn({ minX, maxX, minZ, maxZ }: Area): Position {
  return { x: minX + Math.random() * (maxX - minX), y: 0, z: minZ + Math.random() * (maxZ - minZ), facing: 0 };
}
