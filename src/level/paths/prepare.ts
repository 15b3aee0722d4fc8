import { SOLID, type WallMap } from "../wall-map";
import { GridBuilder, type GridData } from "./grid";
import { type Landmarks, measureLandmarks } from "./landmarks";
import { DEFAULT_RADIUS, type Lattice, latticeFor, TILE_CENTRES } from "./lattice";

/** It can be sent between threads. */
export interface NavigationData {
  /** Those that a default walker uses. */
  readonly grids: readonly GridData[];
  readonly landmarks: Landmarks;
}

/** The slow part of setting up paths, done once for a level. */
export function prepareNavigation(map: WallMap): NavigationData {
  const hasWholeTiles = map.tiles.every((shape: number) => shape <= SOLID);
  // Even whole tiles need the fine lattice, as soon as a door covers part of one.
  const lattices = [latticeFor(DEFAULT_RADIUS), ...(hasWholeTiles ? [TILE_CENTRES] : [])];
  return {
    grids: lattices.map((lattice: Lattice) => new GridBuilder(map, lattice).finish()),
    landmarks: measureLandmarks(map),
  };
}
