// Joins Recast's tiles into one navigation mesh, and drops what no walker should be put on.

import type { Vector } from "../../api/position";
import { difference } from "../../motion/predict";
import { boxAround, type Spot } from "../walls";
import { buildTree, extentOf } from "./box-tree";
import { areaOf, centreOf, clipPortal, heightOn, type Portal, spotBetween } from "./convex";
import { type NavMeshData, packRows, type TriangleData, type Walkers } from "./data";
import { allCrossings } from "./rays";
import { buildTiles } from "./recast";
import { moved, normalOf, sizeOf, vectorAt } from "./vectors";

const VOXELS_PER_RADIUS: number = 3;
const MAX_VOXEL_SIZE: number = 0.2;
/** A larger level gets larger voxels, so as to have no more columns of them than this. */
const MAX_COLUMNS: number = 2 ** 25;
/** Of voxels that triangles are drawn into, counting each time. */
const MAX_DRAWN: number = 2 ** 30;
/** Smaller patches, such as the tops of walls and posts, are not floors. */
const MIN_ISLAND_AREA: number = 0.5;
/** A little askew, so as not to run along the edges between triangles. */
const WAYS_OUT: readonly Vector[] = [
  { x: 0.0013, y: 1, z: 0.0029 },
  { x: 1, y: 0.0007, z: 0.0131 },
  { x: -1, y: 0.0007, z: 0.0173 },
  { x: 0.0191, y: 0.0007, z: 1 },
  { x: 0.0233, y: 0.0007, z: -1 },
];

interface Polygon {
  readonly corners: readonly number[];
  readonly surface: readonly number[];
  readonly links: { readonly target: Polygon; readonly portal: Portal }[];
}

interface BorderEdge extends Portal {
  readonly polygon: Polygon;
}

export async function buildNavMesh(solid: TriangleData, walkers: Walkers, radius: number): Promise<NavMeshData> {
  const voxelSize = voxelSizeFor(solid, radius);
  const all: Polygon[] = [];
  const borders = new Map<string, BorderEdge[]>();
  for (const tile of await buildTiles(solid, walkers, radius, voxelSize)) {
    const first = all.length;
    for (const { corners, surface } of tile)
      all.push({ corners: corners.flatMap(({ x, z }: Spot): number[] => [x, z]), surface, links: [] });
    for (const [index, { corners, neighbours }] of tile.entries()) {
      for (const [at, right] of corners.entries()) {
        const [polygon, beyond, left] = [all[first + index], neighbours[at], corners[(at + 1) % corners.length]];
        if (!polygon || !left || beyond === undefined) continue;
        const target = beyond === "border" ? undefined : all[first + beyond];
        if (target) polygon.links.push({ target, portal: { right, left } });
        else joinAcross(borders, { polygon, right, left }, walkers);
      }
    }
  }
  const islands = islandsOf(all).filter((island: Polygon[]): boolean => isFloor(island, solid, walkers));
  return { radius, voxelSize, ...pack(islands) };
}

function voxelSizeFor({ triangles, tree }: TriangleData, radius: number): number {
  let [covered, outline] = [0, 0];
  for (let at = 0; at < triangles.length; at += 9) {
    const [a, b, c] = [vectorAt(triangles, at), vectorAt(triangles, at + 3), vectorAt(triangles, at + 6)];
    covered += Math.abs(normalOf(a, b, c).y) / 2;
    outline += Math.max(a.x, b.x, c.x) - Math.min(a.x, b.x, c.x) + Math.max(a.z, b.z, c.z) - Math.min(a.z, b.z, c.z);
  }
  const { minX, maxX, minZ, maxZ } = extentOf(tree);
  const finest = Math.sqrt(Math.min(covered, (maxX - minX) * (maxZ - minZ)) / MAX_COLUMNS);
  const size = Math.max(finest, radius / Math.max(VOXELS_PER_RADIUS, Math.ceil(radius / MAX_VOXEL_SIZE)));
  if (covered / size ** 2 + outline / size > MAX_DRAWN)
    throw new Error("too many large triangles lie over each other: name fewer nodes in solidLayers");
  return size;
}

/** Links an edge on a tile's border to those of the next tile that it meets. */
function joinAcross(borders: Map<string, BorderEdge[]>, edge: BorderEdge, walkers: Walkers): void {
  const { polygon, right, left } = edge;
  const [line, isRising] = right.x === left.x ? [`x${right.x}`, left.z > right.z] : [`z${right.z}`, left.x > right.x];
  const span = boxAround(right, left);
  for (const other of borders.get(`${line} ${!isRising}`) ?? []) {
    const portal = clipPortal(other, span);
    if (!portal) continue;
    const middle = spotBetween(portal.right, portal.left, 0.5);
    if (Math.abs(heightOn(polygon.surface, middle) - heightOn(other.polygon.surface, middle)) > walkers.height / 2)
      continue;
    other.polygon.links.push({ target: polygon, portal });
    polygon.links.push({ target: other.polygon, portal: { right: portal.left, left: portal.right } });
  }
  borders.getOrInsertComputed(`${line} ${isRising}`, () => []).push(edge);
}

function islandsOf(polygons: readonly Polygon[]): Polygon[][] {
  const left = new Set(polygons);
  const islands: Polygon[][] = [];
  for (const first of left) {
    const island = [first];
    left.delete(first);
    for (const { links } of island) for (const { target } of links) if (left.delete(target)) island.push(target);
    islands.push(island);
  }
  return islands;
}

/** Recast knows only surfaces, so it takes the ground inside a large, closed solid for a room. */
function isFloor(island: readonly Polygon[], solid: TriangleData, walkers: Walkers): boolean {
  if (island.reduce((sum: number, { corners }: Polygon) => sum + areaOf(corners), 0) < MIN_ISLAND_AREA) return false;
  return island.some(({ corners, surface }: Polygon): boolean => {
    const centre = centreOf(corners);
    const point = { ...centre, y: heightOn(surface, centre) + walkers.height / 2 };
    return !WAYS_OUT.every((way: Vector): boolean => leavesSolid(solid, point, way));
  });
}

/** Whether a line comes out of more solids than it has gone into. */
function leavesSolid(solid: TriangleData, from: Vector, way: Vector): boolean {
  const { boxes } = solid.tree;
  const far = moved(from, way, sizeOf(difference(vectorAt(boxes, 3), vectorAt(boxes, 0))));
  let depth = 0;
  for (const { isFront } of allCrossings(solid, from, far, 1e-9)) {
    depth += isFront ? 1 : -1;
    if (depth < 0) return true;
  }
  return false;
}

function pack(islands: readonly Polygon[][]): Omit<NavMeshData, "radius" | "voxelSize"> {
  const polygons = islands.flat();
  const indices = new Map(polygons.map((polygon: Polygon, index: number) => [polygon, index]));
  const linkRow = ({ links }: Polygon): number[] =>
    links.flatMap(({ target, portal: { right, left } }) => [
      indices.get(target) ?? 0,
      right.x,
      right.z,
      left.x,
      left.z,
    ]);
  return {
    corners: packRows(polygons.map(({ corners }: Polygon) => corners)),
    links: packRows(polygons.map(linkRow)),
    surfaces: packRows(polygons.map(({ surface }: Polygon) => surface)),
    islands: Int32Array.from(islands.flatMap((island: Polygon[], index: number) => island.map(() => index))),
    tree: buildTree(polygons.length, (index: number) => polygons[index]?.surface ?? []),
  };
}
