// A way between two tiles is no shorter than the difference of their distances from a third. Those distances count only
// solid tiles as walls, so that shapes, doors and a larger radius can only add to them.

import { clamp } from "../../base/clamp";
import { SOLID, type WallMap } from "../wall-map";

/** The costs of a step. Whole numbers keep equal ways equal. */
export const STRAIGHT: number = 70;
export const DIAGONAL: number = 99;

/** A larger map gets fewer landmarks, to keep within this many distances. */
const BUDGET: number = 4 * 1024 * 1024;
const MIN_COUNT: number = 4;
const MAX_COUNT: number = 16;
const UNREACHED: number = 2 ** 31 - 1;
/** Less than any distance, so that no step improves on it. */
const WALL: number = -1;

export interface Landmarks {
  /** How many each connected part of the map has. */
  readonly count: number;
  /** For each tile in turn, its distance from each, rounded down to a number of units. */
  readonly distances: Uint16Array;
  readonly unit: number;
}

/** Each landmark is the tile furthest from those before it. */
export function measureLandmarks(map: WallMap): Landmarks {
  const { columns, rows } = map;
  const count = clamp(Math.floor(BUDGET / (columns * rows)), MIN_COUNT, MAX_COUNT);
  const distances = new Uint16Array(columns * rows * count);
  const field = new DistanceField(map);
  const nearest = new Int32Array(field.distances.length).fill(UNREACHED);
  // The first landmark of each part is its first tile.
  let sources: number[] = [];
  field.reset();
  for (let at = field.distances.indexOf(UNREACHED); at >= 0; at = field.distances.indexOf(UNREACHED, at))
    sources.push(field.spread(at, nearest));
  // No two tiles are further apart than by way of that one.
  const longest = 2 * sources.reduce((most: number, at: number) => Math.max(most, field.distances[at] ?? 0), 1);
  const unit = Math.ceil(longest / 0xffff);
  field.copyTo(distances, 0, count, unit);
  for (let landmark = 1; landmark < count; landmark++) {
    field.reset();
    sources = sources.map((source: number) => field.spread(source, nearest));
    field.copyTo(distances, landmark, count, unit);
  }
  return { count, distances, unit };
}

/** Dijkstra's algorithm over the tiles, which have a border of walls around them here. */
class DistanceField {
  readonly distances: Int32Array;
  private readonly stride: number;
  /** With two costs of step, a queue for each stays sorted by itself. A tile enters each at most once. */
  private readonly afterStraight: Int32Array;
  private readonly afterDiagonal: Int32Array;

  constructor(private readonly map: WallMap) {
    this.stride = map.columns + 2;
    this.distances = new Int32Array(this.stride * (map.rows + 2)).fill(WALL);
    this.afterStraight = new Int32Array(map.tiles.length);
    this.afterDiagonal = new Int32Array(map.tiles.length);
  }

  reset(): void {
    const { columns, rows, tiles } = this.map;
    for (let row = 0, tile = 0; row < rows; row++)
      for (let at = (row + 1) * this.stride + 1, end = at + columns; at < end; at++)
        this.distances[at] = tiles[tile++] === SOLID ? WALL : UNREACHED;
  }

  copyTo(table: Uint16Array, first: number, step: number, unit: number): void {
    const { columns, rows } = this.map;
    for (let row = 0, to = first; row < rows; row++)
      for (let at = (row + 1) * this.stride + 1, end = at + columns; at < end; at++, to += step)
        table[to] = (this.distances[at] ?? 0) / unit;
  }

  /** Measures all that `source` reaches, and lowers `nearest` to that. It gives the tile with the highest `nearest`. */
  spread(source: number, nearest: Int32Array): number {
    const { distances, stride, afterStraight, afterDiagonal } = this;
    let [straightHead, straightEnd, diagonalHead, diagonalEnd] = [0, 1, 0, 0];
    let [furthest, furthestGap] = [source, 0];
    distances[source] = 0;
    afterStraight[0] = source;
    while (straightHead < straightEnd || diagonalHead < diagonalEnd) {
      const straight = straightHead < straightEnd ? (distances[afterStraight[straightHead] ?? 0] ?? 0) : UNREACHED;
      const diagonal = diagonalHead < diagonalEnd ? (distances[afterDiagonal[diagonalHead] ?? 0] ?? 0) : UNREACHED;
      const at = (straight <= diagonal ? afterStraight[straightHead++] : afterDiagonal[diagonalHead++]) ?? 0;
      const distance = Math.min(straight, diagonal);
      const gap = Math.min(distance, nearest[at] ?? 0);
      nearest[at] = gap;
      if (gap > furthestGap) {
        furthest = at;
        furthestGap = gap;
      }
      // Each side in turn, and the corner between it and the one before.
      for (let side = 0, step = 1, before = -stride; side < 4; side++) {
        const beside = distances[at + step] ?? WALL;
        if (distance + STRAIGHT < beside) {
          distances[at + step] = distance + STRAIGHT;
          afterStraight[straightEnd++] = at + step;
        }
        const corner = at + step + before;
        if (distance + DIAGONAL < (distances[corner] ?? WALL) && beside !== WALL && distances[at + before] !== WALL) {
          distances[corner] = distance + DIAGONAL;
          afterDiagonal[diagonalEnd++] = corner;
        }
        const next = -before;
        before = step;
        step = next;
      }
    }
    return furthest;
  }
}
