// Recast turns the solid triangles into convex polygons, one square tile at a time so that its memory stays small.

import * as recast from "@recast-navigation/core";
import type { Area } from "../../api/map";
import type { Spot } from "../walls";
import { extentOf, itemsIn } from "./box-tree";
import type { TriangleData, Walkers } from "./data";
import { radians } from "./vectors";

/** In voxels. */
const TILE_SIDE: number = 128;
const MAX_EDGE_ERROR: number = 1.1;
const MIN_REGION_AREA: number = 16;
const MERGE_REGION_AREA: number = 400;
const HEIGHT_SAMPLE_SPACING: number = 8;
const MAX_CORNERS: number = 6;
const MIN_VOXEL_HEIGHT: number = 0.05;
/** Recast keeps a height in 13 bits. */
const MAX_LAYERS: number = 8000;
const MAX_HEIGHT_ERROR: number = 0.2;
/** So that a ramp of exactly the steepest slope is walkable, in degrees. */
const SLOPE_PLAY: number = 0.1;
/** In Recast's lists of corners and neighbours. */
const NONE: number = 0xffff;
const ON_BORDER: number = 0x8000;

export interface TilePolygon {
  /** In the order that `turn` counts as positive. Tiles that touch have exactly the same coordinate there. */
  readonly corners: readonly Spot[];
  /** Beyond the edge that starts at each corner: a polygon of the same tile, the tile's border, or nothing. */
  readonly neighbours: readonly (number | "border" | undefined)[];
  readonly surface: readonly number[];
}

export async function buildTiles(
  solid: TriangleData,
  walkers: Walkers,
  radius: number,
  voxelSize: number,
): Promise<TilePolygon[][]> {
  await recast.init();
  const builder = new TileBuilder(solid, walkers, radius, voxelSize);
  const { minX, maxX, minZ, maxZ } = extentOf(solid.tree);
  const tiles: TilePolygon[][] = [];
  for (let z = Math.floor(minZ / voxelSize); z * voxelSize < maxZ; z += TILE_SIDE)
    for (let x = Math.floor(minX / voxelSize); x * voxelSize < maxX; x += TILE_SIDE)
      tiles.push(builder.build({ x, z }));
  return tiles;
}

class TileBuilder {
  private readonly context: recast.RecastBuildContext = new recast.RecastBuildContext(false);
  private readonly voxelHeight: number;
  /** These four are in voxels. */
  private readonly headroom: number;
  private readonly climb: number;
  private readonly erosion: number;
  private readonly border: number;

  constructor(
    private readonly solid: TriangleData,
    private readonly walkers: Walkers,
    radius: number,
    private readonly voxelSize: number,
  ) {
    const { minY, maxY } = extentOf(solid.tree);
    // Recast keeps headroom in 8 bits.
    this.voxelHeight = Math.max(MIN_VOXEL_HEIGHT, (maxY - minY) / MAX_LAYERS, walkers.height / 250);
    this.headroom = Math.max(3, Math.round(walkers.height / this.voxelHeight));
    // Recast takes a slope for a ledge if it rises by more than a step over two voxels.
    const rise = Math.min(2 * voxelSize * Math.tan(radians(walkers.maxSlope)), walkers.height / 2);
    this.climb = Math.max(Math.round(walkers.maxStep / this.voxelHeight), Math.ceil(rise / this.voxelHeight));
    this.erosion = Math.max(1, Math.ceil(radius / voxelSize - 1e-6));
    this.border = this.erosion + 3;
  }

  /** `origin` is the tile's lowest corner, in voxels. */
  build(origin: Spot): TilePolygon[] {
    const { context, voxelSize, voxelHeight, border, headroom, climb } = this;
    const side = TILE_SIDE + 2 * border;
    const [minX, minZ] = [(origin.x - border) * voxelSize, (origin.z - border) * voxelSize];
    const area = { minX, minZ, maxX: minX + side * voxelSize, maxZ: minZ + side * voxelSize };
    const items = itemsIn(this.solid.tree, area);
    if (items.length === 0) return [];
    using memory = new DisposableStack();
    const field = memory.adopt(recast.allocHeightfield(), recast.freeHeightfield);
    const open = memory.adopt(recast.allocCompactHeightfield(), recast.freeCompactHeightfield);
    const contours = memory.adopt(recast.allocContourSet(), recast.freeContourSet);
    const polygons = memory.adopt(recast.allocPolyMesh(), recast.freePolyMesh);
    const detail = memory.adopt(recast.allocPolyMeshDetail(), recast.freePolyMeshDetail);
    const isBuilt =
      this.rasterize(items, area, side, field) &&
      recast.buildCompactHeightfield(context, headroom, climb, field, open) &&
      recast.erodeWalkableArea(context, this.erosion, open) &&
      recast.buildDistanceField(context, open) &&
      recast.buildRegions(context, open, border, MIN_REGION_AREA, MERGE_REGION_AREA) &&
      recast.buildContours(context, open, MAX_EDGE_ERROR, 0, contours) &&
      recast.buildPolyMesh(context, contours, MAX_CORNERS, polygons) &&
      recast.buildPolyMeshDetail(
        context,
        polygons,
        open,
        HEIGHT_SAMPLE_SPACING * voxelSize,
        Math.max(MAX_HEIGHT_ERROR, voxelHeight),
        detail,
      );
    if (!isBuilt) throw new Error(`it is too intricate for a navigation mesh near x ${minX | 0}, z ${minZ | 0}`);
    return Array.from({ length: polygons.npolys() }, (_: unknown, index: number) => ({
      ...outlineOf(polygons, index, origin, voxelSize),
      surface: surfaceOf(detail, index),
    }));
  }

  private rasterize(items: readonly number[], area: Area, side: number, field: recast.RecastHeightfield): boolean {
    const { context, solid, voxelHeight, headroom, climb } = this;
    const { minY, maxY } = extentOf(solid.tree);
    // Half a voxel down, so that rounding does not move floors at round heights from one layer to the next.
    const low: recast.Vector3Tuple = [area.minX, minY - voxelHeight / 2, area.minZ];
    const high: recast.Vector3Tuple = [area.maxX, maxY + voxelHeight, area.maxZ];
    if (!recast.createHeightfield(context, field, side, side, low, high, this.voxelSize, voxelHeight)) return false;
    const [points, indices, kinds] = [new recast.FloatArray(), new recast.IntArray(), new recast.UnsignedCharArray()];
    using memory = new DisposableStack();
    for (const array of [points, indices, kinds]) memory.defer(() => array.destroy());
    const { length } = items;
    const chosen = new Float32Array(9 * length);
    for (const [index, item] of items.entries())
      chosen.set(solid.triangles.subarray(9 * item, 9 * item + 9), 9 * index);
    points.copy(chosen);
    indices.copy(new Int32Array(3 * length).map((_: number, index: number): number => index));
    kinds.copy(new Uint8Array(length));
    recast.markWalkableTriangles(
      context,
      this.walkers.maxSlope + SLOPE_PLAY,
      points,
      3 * length,
      indices,
      length,
      kinds,
    );
    if (!recast.rasterizeTriangles(context, points, 3 * length, indices, kinds, length, field, climb)) return false;
    recast.filterLowHangingWalkableObstacles(context, climb, field);
    recast.filterLedgeSpans(context, headroom, climb, field);
    recast.filterWalkableLowHeightSpans(context, headroom, field);
    return true;
  }
}

function outlineOf(
  mesh: recast.RecastPolyMesh,
  index: number,
  origin: Spot,
  size: number,
): Omit<TilePolygon, "surface"> {
  const first = 2 * MAX_CORNERS * index;
  let count = 0;
  while (count < MAX_CORNERS && mesh.polys(first + count) !== NONE) count++;
  const corners: Spot[] = [];
  const neighbours: (number | "border" | undefined)[] = [];
  // Recast's corners run the other way round.
  for (let at = count - 1; at >= 0; at--) {
    const vertex = 3 * mesh.polys(first + at);
    corners.push({ x: (origin.x + mesh.verts(vertex)) * size, z: (origin.z + mesh.verts(vertex + 2)) * size });
    const beyond = mesh.polys(first + MAX_CORNERS + ((at + count - 1) % count));
    neighbours.push(beyond === NONE ? undefined : beyond >= ON_BORDER ? "border" : beyond);
  }
  return { corners, neighbours };
}

function surfaceOf(detail: recast.RecastPolyMeshDetail, index: number): number[] {
  const [firstVertex, first] = [detail.meshes(4 * index), detail.meshes(4 * index + 2)];
  const surface: number[] = [];
  for (let triangle = first; triangle < first + detail.meshes(4 * index + 3); triangle++) {
    for (let corner = 0; corner < 3; corner++) {
      const at = 3 * (firstVertex + detail.tris(4 * triangle + corner));
      surface.push(detail.verts(at), detail.verts(at + 1), detail.verts(at + 2));
    }
  }
  return surface;
}
