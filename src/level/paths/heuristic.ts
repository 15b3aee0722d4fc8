import type { WallMap } from "../wall-map";
import { DIAGONAL, type Landmarks, STRAIGHT } from "./landmarks";
import { keyOf, type Lattice, placeOf, TILE_CENTRES } from "./lattice";

/** A path may be this much longer than the shortest. In return, the search does not try all of many equal ways. */
const WEIGHT: number = 1.005;

/** Estimates the cost from a node to the goal. */
export class Heuristic {
  private readonly goalIndex: number;
  /** By how much landmarks may overstate a distance: they are rounded, and measure between the centres of tiles. */
  private readonly slack: number;

  constructor(
    private readonly map: WallMap,
    private readonly landmarks: Landmarks,
    private readonly lattice: Lattice,
    private readonly goalX: number,
    private readonly goalZ: number,
  ) {
    this.goalIndex = this.indexOf(goalX, goalZ);
    this.slack = landmarks.unit - 1 + (keyOf(lattice) === keyOf(TILE_CENTRES) ? 0 : DIAGONAL);
  }

  estimate(x: number, z: number): number {
    const { count, distances, unit } = this.landmarks;
    const { goalIndex } = this;
    const index = this.indexOf(x, z);
    let bound = 0;
    for (let landmark = 0; landmark < count; landmark++)
      bound = Math.max(bound, Math.abs((distances[index + landmark] ?? 0) - (distances[goalIndex + landmark] ?? 0)));
    const spanX = Math.abs(x - this.goalX);
    const spanZ = Math.abs(z - this.goalZ);
    const octile = Math.max(spanX, spanZ) * STRAIGHT + Math.min(spanX, spanZ) * (DIAGONAL - STRAIGHT);
    return WEIGHT * Math.max(octile, (bound * unit - this.slack) / this.lattice.spacing);
  }

  private indexOf(x: number, z: number): number {
    const { columns, rows } = this.map;
    const column = Math.min(placeOf(this.lattice, x) | 0, columns - 1);
    const row = Math.min(placeOf(this.lattice, z) | 0, rows - 1);
    return (row * columns + column) * this.landmarks.count;
  }
}
