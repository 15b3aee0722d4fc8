import type { WallMap } from "../wall-map";
import type { Spot } from "../walls";
import type { Grid } from "./grid";
import type { GridNode } from "./jump-point-search";
import { type Lattice, placeOf } from "./lattice";
import type { Sight } from "./sight";

/** An anchor is within so many radii of its end, and one tile more. That reaches into a corner of 45 degrees. */
const REACH_IN_RADII: number = 1.5;

/** The node at which one end of a path joins the lattice. */
export interface Anchor extends GridNode {
  readonly island: number;
  /** From the end, in steps of the lattice. */
  readonly distance: number;
}

export function spotOf({ minX, minZ, tileSize }: WallMap, lattice: Lattice, x: number, z: number): Spot {
  return { x: minX + placeOf(lattice, x) * tileSize, z: minZ + placeOf(lattice, z) * tileSize };
}

/** Anchors in one island for two walkable ends, or undefined if they have none. */
export function anchorsFor(grid: Grid, sight: Sight, from: Spot, to: Spot): [Anchor, Anchor] | undefined {
  const [first, last] = [new PathEnd(grid, sight, from), new PathEnd(grid, sight, to)];
  const [start, goal] = [first.nearest(), last.nearest()];
  if (start === undefined || goal === undefined) return undefined;
  if (start.island === goal.island) return [start, goal];
  // The nearest node may be cut off in a gap that the lattice barely enters.
  const goals = last.alternativesTo(goal);
  for (const [island, anchor] of first.alternativesTo(start)) {
    const match = goals.get(island);
    if (match) return [anchor, match];
  }
  return undefined;
}

class PathEnd {
  /** In steps of the lattice. */
  private readonly x: number;
  private readonly z: number;
  private readonly reach: number;
  private fits: boolean | undefined;

  constructor(
    private readonly grid: Grid,
    private readonly sight: Sight,
    private readonly spot: Spot,
  ) {
    const { minX, minZ, tileSize } = sight.walls.map;
    const { origin, spacing, radius } = grid.lattice;
    this.x = ((spot.x - minX) / tileSize - origin) / spacing;
    this.z = ((spot.z - minZ) / tileSize - origin) / spacing;
    this.reach = (REACH_IN_RADII * radius + 1) / spacing;
  }

  nearest(): Anchor | undefined {
    const isLinked = (anchor: Anchor): boolean => this.isLinked(anchor);
    return this.within(1).find(isLinked) ?? this.within(this.reach).find(isLinked);
  }

  /** The nearest anchor in each island. A tight end looks little further, or it would lead through any narrow gap near it. */
  alternativesTo(nearest: Anchor): Map<number, Anchor> {
    const anchors = new Map([[nearest.island, nearest]]);
    for (const anchor of this.within(this.isTight ? Math.min(this.reach, nearest.distance + 2) : this.reach))
      if (!anchors.has(anchor.island) && this.isLinked(anchor)) anchors.set(anchor.island, anchor);
    return anchors;
  }

  /** Whether the walker does not fit here. It then gets to its anchor as a point. */
  private get isTight(): boolean {
    this.fits ??= this.sight.walls.isWalkable(this.spot, this.sight.radius);
    return !this.fits;
  }

  /** The free nodes, nearest first. */
  private within(reach: number): Anchor[] {
    const anchors: Anchor[] = [];
    for (let z = Math.ceil(this.z - reach) | 0; z <= this.z + reach; z++) {
      for (let x = Math.ceil(this.x - reach) | 0; x <= this.x + reach; x++) {
        const distance = Math.sqrt((x - this.x) ** 2 + (z - this.z) ** 2);
        const island = distance <= reach ? this.grid.islandAt(x, z) : undefined;
        if (island !== undefined) anchors.push({ x, z, island, distance });
      }
    }
    return anchors.sort((a: Anchor, b: Anchor) => a.distance - b.distance);
  }

  private isLinked({ x, z }: Anchor): boolean {
    const { sight, spot } = this;
    const node = spotOf(sight.walls.map, this.grid.lattice, x, z);
    return sight.isClear(spot, node, this.isTight ? 0 : sight.radius);
  }
}
