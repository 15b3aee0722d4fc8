// Reads a glTF scene and builds all that its level needs. It takes seconds, so it belongs on a thread of its own.

import type { LevelOptions } from "../../api/level";
import { messageOf } from "../../base/errors";
import { type Box, boxOf } from "./box-tree";
import type { MeshData, NavMeshData, Walkers } from "./data";
import { GltfFile } from "./gltf-file";
import { buildNavMesh } from "./nav-mesh";
import { objectsOf } from "./objects";
import { indexTriangles } from "./rays";
import { readScene } from "./scene";
import { chooseSolids } from "./solid-nodes";

export type { MeshData } from "./data";

/** Along each axis, of what is solid. */
const MAX_EXTENT: number = 2048;
/** Further out, 32-bit floats are too coarse. */
const MAX_COORDINATE: number = 16_384;
const MAX_RADII: number = 8;

export async function readMesh(path: string, options: LevelOptions): Promise<MeshData> {
  try {
    return await build(path, options);
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}

async function build(path: string, options: LevelOptions): Promise<MeshData> {
  const walkers = walkersOf(options);
  const nodes = await readScene(await GltfFile.read(path), options.mirrorX ?? false);
  const objects = objectsOf(nodes);
  const { triangles, words } = chooseSolids(nodes, options, walkers.maxStep);
  if (triangles.length === 0) throw new Error("it has no solid mesh, and so no floor");
  const { minX, maxX, minZ, maxZ } = checkExtent(boxOf(triangles));
  const solid = indexTriangles(triangles);
  const navMeshes: NavMeshData[] = [];
  for (const radius of new Set(walkers.radii.toSorted((a: number, b: number): number => a - b))) {
    const mesh = await buildNavMesh(solid, walkers, radius);
    if (mesh.islands.length === 0)
      throw new Error(
        `it has no floor for a walker of radius ${radius} and height ${walkers.height}. ` +
          `A floor faces +Y, slopes by at most ${walkers.maxSlope} degrees, and is measured in metres`,
      );
    navMeshes.push(mesh);
  }
  const hash = new Bun.CryptoHasher("sha256").update(JSON.stringify(walkers)).update(triangles).digest("hex");
  return { bounds: { minX, maxX, minZ, maxZ }, objects, solids: words, hash, walkers, solid, navMeshes };
}

function walkersOf({ walkerRadii = [0.4], walkerHeight = 1.8, maxStep = 0.4, maxSlope = 45 }: LevelOptions): Walkers {
  if (walkerRadii.length < 1 || walkerRadii.length > MAX_RADII)
    throw new Error(`walkerRadii must have 1 to ${MAX_RADII} radii`);
  return {
    radii: walkerRadii.map((radius: number): number => checkRange("each of walkerRadii", radius, 0.1, 8)),
    height: checkRange("walkerHeight", walkerHeight, 0.5, 32),
    maxStep: checkRange("maxStep", maxStep, 0, walkerHeight / 2),
    maxSlope: checkRange("maxSlope", maxSlope, 0, 80),
  };
}

function checkRange(name: string, value: number, min: number, max: number): number {
  if (typeof value === "number" && value >= min && value <= max) return value;
  throw new Error(`${name} must be from ${min} to ${max}, not ${value}`);
}

function checkExtent(box: Box): Box {
  const extent = Math.max(box.maxX - box.minX, box.maxY - box.minY, box.maxZ - box.minZ);
  if (extent > MAX_EXTENT)
    throw new Error(
      `it is ${Math.ceil(extent)} units across, and the limit is ${MAX_EXTENT}: export it in metres, without sky or far scenery`,
    );
  if (Object.values(box).some((coordinate: number): boolean => Math.abs(coordinate) > MAX_COORDINATE))
    throw new Error(`it reaches more than ${MAX_COORDINATE} units from the origin`);
  return box;
}
