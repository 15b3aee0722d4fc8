import { SOLID } from "../wall-map";
import { lengthOf, type Spot, type Walls } from "../walls";

/** A longer line is swept in pieces of this many tiles, so that it meets only the doors along it. */
const PIECE: number = 24;
/** A point this far inside a tile is in it however it is rounded. */
const INSET: number = 1e-4;
/** About how many microseconds each takes. */
const WORK_PER_SAMPLE: number = 0.01;
const WORK_PER_SWEEP: number = 0.5;
const WORK_PER_TILE: number = 0.02;

/** Whether a walker can go straight from one place on the map to another. Its lengths are in world units. */
export class Sight {
  /** Rises with each question. */
  work: number = 0;

  constructor(
    readonly walls: Walls,
    readonly radius: number,
  ) {}

  isClear(from: Spot, to: Spot, radius: number = this.radius): boolean {
    const { tileSize } = this.walls.map;
    const length = lengthOf(from, to) / tileSize;
    if (this.meetsSolidTile(from, to, Math.ceil(length))) return false;
    const pieces = Math.ceil(length / Math.max(PIECE, radius / tileSize));
    const width = 2 + (2 * radius) / tileSize;
    for (let piece = 1, start = from; piece <= pieces; piece++) {
      const share = piece / pieces;
      const end = piece === pieces ? to : { x: from.x + (to.x - from.x) * share, z: from.z + (to.z - from.z) * share };
      this.work +=
        WORK_PER_SWEEP + WORK_PER_TILE * Math.min((length / pieces + width) * width, this.walls.map.tiles.length);
      if (this.walls.firstHit(start, end, radius) !== undefined) return false;
      start = end;
    }
    return true;
  }

  /** Most lines that smoothing tries go right through a wall, and a few samples show that at a fraction of a sweep's cost. */
  private meetsSolidTile(from: Spot, to: Spot, samples: number): boolean {
    const { minX, minZ, tileSize, columns, tiles } = this.walls.map;
    const stepX = (from.x - to.x) / (tileSize * samples);
    const stepZ = (from.z - to.z) / (tileSize * samples);
    let x = (to.x - minX) / tileSize;
    let z = (to.z - minZ) / tileSize;
    for (let count = 1; count < samples; count++) {
      x += stepX;
      z += stepZ;
      this.work += WORK_PER_SAMPLE;
      const column = x | 0;
      const row = z | 0;
      if (tiles[row * columns + column] !== SOLID) continue;
      if (Math.max(Math.abs(x - column - 0.5), Math.abs(z - row - 0.5)) < 0.5 - INSET) return true;
    }
    return false;
  }
}
