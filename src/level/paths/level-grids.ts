import type { WallMap } from "../wall-map";
import { Grid, GridBuilder, type GridData } from "./grid";
import { keyOf, type Lattice, TILE_CENTRES } from "./lattice";

/** A level's grids without doors, which all its zones share. One that was not prepared is built when first asked for. */
export class LevelGrids {
  /** Whether every tile is either free or solid. */
  readonly hasWholeTiles: boolean;
  private readonly grids: Map<number, Grid>;
  private readonly builders: Map<number, GridBuilder> = new Map();

  constructor(
    private readonly map: WallMap,
    prepared: readonly GridData[],
  ) {
    this.grids = new Map(prepared.map((data: GridData) => [keyOf(data.lattice), new Grid(data)]));
    this.hasWholeTiles = this.grids.has(keyOf(TILE_CENTRES));
  }

  gridOf(lattice: Lattice): Grid {
    return this.grids.getOrInsertComputed(keyOf(lattice), () => new Grid(this.builderOf(lattice).finish()));
  }

  /** Does a part of what `gridOf` would have to. Gives false if there was none. */
  drawChunk(lattice: Lattice): boolean {
    return !this.grids.has(keyOf(lattice)) && this.builderOf(lattice).drawChunk();
  }

  private builderOf(lattice: Lattice): GridBuilder {
    return this.builders.getOrInsertComputed(keyOf(lattice), () => new GridBuilder(this.map, lattice));
  }
}
