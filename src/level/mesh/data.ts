// A 3D level as it goes from the thread that builds it to the one that uses it. It is nearly all typed arrays.

import type { LevelContents } from "../geometry";
import type { BoxTree } from "./box-tree";

export interface MeshData extends LevelContents {
  /** Of the solid triangles and the walkers' options. */
  readonly hash: string;
  readonly walkers: Walkers;
  readonly solid: TriangleData;
  /** One for each radius, smallest first. */
  readonly navMeshes: readonly NavMeshData[];
}

export interface Walkers {
  readonly radii: readonly number[];
  readonly height: number;
  readonly maxStep: number;
  /** In degrees. */
  readonly maxSlope: number;
}

export interface TriangleData {
  /** Nine numbers for each triangle. Its corners run anticlockwise when its front is seen. */
  readonly triangles: Float32Array;
  readonly tree: BoxTree;
}

/** Convex polygons that cover where a walker's centre can be. */
export interface NavMeshData {
  readonly radius: number;
  /** The side of the voxels that it was made from, which is about how exact it is. */
  readonly voxelSize: number;
  /** The x and z of each corner, in the order that `turn` counts as positive. */
  readonly corners: Rows;
  /** For each neighbour: its index, then the x and z of the two ends of the edge that leads to it. */
  readonly links: Rows;
  /** Triangles that give the polygon's rough height, nine numbers each. */
  readonly surfaces: Rows;
  /** Polygons with the same number are connected while no door is closed. */
  readonly islands: Int32Array;
  readonly tree: BoxTree;
}

export const LINK_LENGTH: number = 5;

/** A list of numbers for each polygon. Each ends where the next starts. */
export interface Rows {
  readonly starts: Uint32Array;
  readonly values: Float64Array;
}

export function packRows(rows: readonly (readonly number[])[]): Rows {
  const starts = new Uint32Array(rows.length + 1);
  for (const [index, row] of rows.entries()) starts[index + 1] = (starts[index] ?? 0) + row.length;
  return { starts, values: Float64Array.from(rows.flat()) };
}

export function rowOf({ starts, values }: Rows, index: number): Float64Array {
  return values.subarray(starts[index], starts[index + 1]);
}
