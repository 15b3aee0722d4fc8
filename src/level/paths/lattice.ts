// Paths are planned between the nodes of a square lattice. In this folder the unit of length is one tile.

import type { Area } from "../../api/map";
import type { WallMap } from "../wall-map";

/** The most that still finds every gap of one tile, at any angle, on a lattice of FINE_SPACING. */
export const DEFAULT_RADIUS: number = 0.3;
/** Allows for rounding. It is well below the play that `Walls` gives a body. */
export const EPSILON: number = 1e-7;

const FINE_SPACING: number = 1 / 4;
/** The least is over half the spacing, so that no fence fits between two free nodes. */
const FINE_RADII: readonly number[] = [0.15, DEFAULT_RADIUS, 0.4, 0.5, 0.75, 1];

/** The nodes for one size class of walker. */
export interface Lattice {
  /** No walker of the class is larger. */
  readonly radius: number;
  readonly spacing: number;
  /** Where node 0 lies, on both axes. It is off the map and always blocked, so that no scan needs a check of bounds. */
  readonly origin: number;
}

/** Among whole tiles, a walker that fits in one needs only their centres. */
export const TILE_CENTRES: Lattice = { radius: 0.5, spacing: 1, origin: -0.5 };

/** Larger walkers get coarser lattices, so all classes together cost a fixed multiple of the finest. */
export function latticeFor(radius: number): Lattice {
  const fine = FINE_RADII.find((limit: number) => radius - EPSILON <= limit);
  if (fine !== undefined) return { radius: fine, spacing: FINE_SPACING, origin: -FINE_SPACING };
  const spacing = 2 ** Math.ceil(Math.log2((radius - EPSILON) / 4));
  const rounded = (Math.ceil(((radius - EPSILON) * 2) / spacing) * spacing) / 2;
  // The middle of a corridor that is an odd number of tiles wide runs through their centres.
  return { radius: rounded, spacing, origin: (spacing === 1 ? rounded % 1 : 0) - spacing };
}

export function keyOf({ radius, spacing }: Lattice): number {
  return spacing === FINE_SPACING ? -radius : radius;
}

export function placeOf({ origin, spacing }: Lattice, node: number): number {
  return origin + node * spacing;
}

/** The last node at or before a place. */
export function nodeAt({ origin, spacing }: Lattice, place: number): number {
  return Math.floor((place - origin) / spacing);
}

export function inTiles({ minX, minZ, tileSize }: WallMap, area: Area): Area {
  return {
    minX: (area.minX - minX) / tileSize,
    maxX: (area.maxX - minX) / tileSize,
    minZ: (area.minZ - minZ) / tileSize,
    maxZ: (area.maxZ - minZ) / tileSize,
  };
}
