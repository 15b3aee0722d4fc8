import { SOLID } from "../wall-map";
import { lengthOf, type Spot, type Walls } from "../walls";

/** A longer line is swept in pieces of this many tiles, so that it meets only the doors along it. */
const PIECE: number = 24;
/** A point this far inside a tile is in it however it is rounded. */
const INSET: number = 1e-4;
/** About how many microseconds each takes. */
const WORK_PER_SAMPLE: number = 0.01;
const WORK_PER_SWEEP: number = 0.7;
const WORK_PER_TILE: number = 0.02;

/** Whether a walker can go straight from one place on the map to another. Its lengths are in world units. */
export class Sight {
  /** Rises with each question. */
  work: number = 0;
  private readonly tilesPerUnit: number;

  constructor(
    readonly walls: Walls,
    readonly radius: number,
  ) {
    this.tilesPerUnit = 1 / walls.map.tileSize;
  }

  isClear(from: Spot, to: Spot, radius: number = this.radius): boolean {
    return !this.meetsSolidTile(from, to) && this.sweepsClear(from, to, radius);
  }

  private sweepsClear(from: Spot, to: Spot, radius: number): boolean {
    const { tileSize } = this.walls.map;
    const length = lengthOf(from, to) / tileSize;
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
  private meetsSolidTile(from: Spot, to: Spot): boolean {
    const { minX, minZ, columns, tiles } = this.walls.map;
    const { tilesPerUnit } = this;
    const spanX = (from.x - to.x) * tilesPerUnit;
    const spanZ = (from.z - to.z) * tilesPerUnit;
    const samples = (Math.abs(spanX) + Math.abs(spanZ)) | 0;
    const stepX = spanX / samples;
    const stepZ = spanZ / samples;
    let x = (to.x - minX) * tilesPerUnit;
    let z = (to.z - minZ) * tilesPerUnit;
    let count = 1;
    for (; count < samples; count++) {
      x += stepX;
      z += stepZ;
      const column = x | 0;
      const row = z | 0;
      if (tiles[row * columns + column] !== SOLID) continue;
      if (Math.abs(x - column - 0.5) < 0.5 - INSET && Math.abs(z - row - 0.5) < 0.5 - INSET) break;
    }
    this.work += count * WORK_PER_SAMPLE;
    return count < samples;
  }
}
