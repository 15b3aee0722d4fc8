// A glTF scene as a tree of named nodes, each with its place in the world.

import { MathUtils, type mat4, type vec3, type vec4 } from "@gltf-transform/core";
import type { Vector } from "../../api/position";
import { dot } from "../../motion/predict";
import { type Box, boxOf } from "./box-tree";
import type { GltfFile } from "./gltf-file";
import { type GltfNode, type GltfPrimitive, itemOf } from "./gltf-schema";
import { cross, vectorAt } from "./vectors";

const MAX_DEPTH: number = 256;
/** In the whole scene, solid or not, counting each instance. */
const MAX_SCENE_TRIANGLES: number = 10_000_000;
const MAX_INSTANCES: number = 1_000_000;
const [TRIANGLES, STRIP, FAN]: readonly [number, number, number] = [4, 5, 6];

/** Four columns of four. */
type Matrix = readonly number[];

export interface SceneNode {
  readonly name: string;
  readonly extras: unknown;
  readonly parent: SceneNode | undefined;
  readonly origin: Vector;
  /** Its own mesh in the world, nine numbers for each triangle. */
  readonly triangles: Float32Array;
  /** Around its own mesh and all beneath it. Undefined if there is none. */
  box: Box | undefined;
}

interface Placed {
  readonly source: GltfNode;
  readonly parent: Placed | undefined;
  readonly matrix: Matrix;
}

/** Parents come before their children. */
export async function readScene(file: GltfFile, mirrorX: boolean): Promise<SceneNode[]> {
  const placed = placeNodes(file, matrixOf(undefined, undefined, [mirrorX ? -1 : 1, 1, 1]));
  checkCounts(file, placed);
  const meshes = new Map<number, Promise<Float32Array>>();
  const nodes = new Map<Placed | undefined, SceneNode>();
  for (const place of placed) {
    const { source, matrix } = place;
    const mesh = meshOf(source);
    const triangles =
      mesh === undefined
        ? new Float32Array()
        : transform(
            await meshes.getOrInsertComputed(mesh, () => readTriangles(file, mesh)),
            await instancesOf(file, place),
          );
    const { name, extras } = source;
    const box = triangles.length > 0 ? boxOf(triangles) : undefined;
    if (
      !Object.values(box ?? {})
        .concat(matrix)
        .every(Number.isFinite)
    )
      throw new Error(`node "${name}" has a position that is not a number`);
    nodes.set(place, { name, extras, parent: nodes.get(place.parent), origin: vectorAt(matrix, 12), triangles, box });
  }
  const all = [...nodes.values()];
  for (const { parent, box } of all.toReversed())
    if (parent && box) parent.box = boxOf([parent.box ?? box, box].flatMap(cornersOf));
  return all;
}

export function joined(parts: readonly Float32Array[]): Float32Array {
  return new Float32Array(Bun.concatArrayBuffers([...parts]));
}

function cornersOf({ minX, minY, minZ, maxX, maxY, maxZ }: Box): number[] {
  return [minX, minY, minZ, maxX, maxY, maxZ];
}

/** A skinned mesh is a character, and is posed by its bones. */
function meshOf({ mesh, skin }: GltfNode): number | undefined {
  return skin === undefined ? mesh : undefined;
}

function placeNodes({ json }: GltfFile, world: Matrix): Placed[] {
  const placed = new Map<number, Placed>();
  function place(index: number, parent: Placed | undefined, depth: number): void {
    const source = itemOf(json.nodes, index, "node");
    if (placed.has(index)) throw new Error(`node ${index} ("${source.name}") is its own ancestor, or has two parents`);
    if (depth > MAX_DEPTH) throw new Error(`its nodes are nested more than ${MAX_DEPTH} deep`);
    const own = source.matrix ?? matrixOf(source.translation, source.rotation, source.scale);
    const node = { source, parent, matrix: multiply(parent?.matrix ?? world, own) };
    placed.set(index, node);
    for (const child of source.children) place(child, node, depth + 1);
  }
  for (const root of itemOf(json.scenes, json.scene, "scene").nodes) place(root, undefined, 1);
  return [...placed.values()];
}

/** From the JSON alone, before any buffer is read. */
function checkCounts({ json }: GltfFile, placed: readonly Placed[]): void {
  const countOf = (accessor?: number): number =>
    accessor === undefined ? 0 : itemOf(json.accessors, accessor, "accessor").count;
  const sizes = json.meshes.map(({ primitives }) =>
    primitives.reduce(
      (sum: number, { attributes, indices, mode }: GltfPrimitive) =>
        sum + triangleCount(mode, countOf(indices ?? attributes.POSITION)),
      0,
    ),
  );
  let [triangles, instances] = [0, 0];
  for (const { source } of placed) {
    const mesh = meshOf(source);
    if (mesh === undefined) continue;
    const copies = Math.max(
      1,
      ...Object.values(source.extensions?.EXT_mesh_gpu_instancing?.attributes ?? {}).map(countOf),
    );
    instances += copies;
    triangles += copies * itemOf(sizes, mesh, "mesh");
  }
  if (triangles > MAX_SCENE_TRIANGLES)
    throw new Error(`it has ${triangles} triangles, and the limit is ${MAX_SCENE_TRIANGLES}`);
  if (instances > MAX_INSTANCES) throw new Error(`it has ${instances} instances, and the limit is ${MAX_INSTANCES}`);
}

function triangleCount(mode: number, corners: number): number {
  return mode < TRIANGLES ? 0 : mode === TRIANGLES ? Math.floor(corners / 3) : Math.max(0, corners - 2);
}

async function readTriangles(file: GltfFile, mesh: number): Promise<Float32Array> {
  const parts: Float32Array[] = [];
  for (const { attributes, indices, mode, extensions } of itemOf(file.json.meshes, mesh, "mesh").primitives) {
    if (attributes.POSITION === undefined || mode < TRIANGLES) continue;
    // With no data of its own, an accessor is filled in by an extension.
    if (itemOf(file.json.accessors, attributes.POSITION, "accessor").bufferView === undefined)
      file.refuseRequired(extensions);
    const points = await file.numbers(attributes.POSITION, "VEC3");
    const order = indices === undefined ? undefined : await file.numbers(indices, "SCALAR");
    const part = new Float32Array(9 * triangleCount(mode, order?.length ?? points.length / 3));
    for (let corner = 0; 3 * corner < part.length; corner++) {
      const at = positionOf(mode, Math.floor(corner / 3), corner % 3);
      const vertex = order?.[at] ?? at;
      if (points[3 * vertex] === undefined)
        throw new Error(`mesh ${mesh} refers to vertex ${vertex}, which it does not have`);
      for (let axis = 0; axis < 3; axis++) part[3 * corner + axis] = points[3 * vertex + axis] ?? 0;
    }
    parts.push(part);
  }
  return joined(parts);
}

/** Where in a primitive's list a triangle's corner is. Every other triangle of a strip runs backwards. */
function positionOf(mode: number, triangle: number, corner: number): number {
  if (mode === STRIP) return triangle + (triangle % 2 === 1 && corner > 0 ? 3 - corner : corner);
  if (mode === FAN) return corner === 0 ? 0 : triangle + corner;
  return 3 * triangle + corner;
}

async function instancesOf(file: GltfFile, { source, matrix }: Placed): Promise<Matrix[]> {
  const { TRANSLATION, ROTATION, SCALE } = source.extensions?.EXT_mesh_gpu_instancing?.attributes ?? {};
  const read = async (accessor: number | undefined, size: 3 | 4): Promise<number[][]> => {
    const numbers = accessor === undefined ? [] : Array.from(await file.numbers(accessor, `VEC${size}`));
    return Array.from({ length: numbers.length / size }, (_: unknown, at: number) =>
      numbers.slice(at * size, (at + 1) * size),
    );
  };
  const [places, turns, scales] = [await read(TRANSLATION, 3), await read(ROTATION, 4), await read(SCALE, 3)];
  const length = Math.max(1, places.length, turns.length, scales.length);
  return Array.from({ length }, (_: unknown, at: number) =>
    multiply(matrix, matrixOf(places[at], turns[at], scales[at])),
  );
}

/** One copy for each matrix. A mirrored copy has two corners swapped, so that its fronts stay fronts. */
function transform(triangles: Float32Array, matrices: readonly Matrix[]): Float32Array {
  const copies = new Float32Array(triangles.length * matrices.length);
  for (const [copy, matrix] of matrices.entries()) {
    const [right, up, ahead, origin] = [
      vectorAt(matrix, 0),
      vectorAt(matrix, 4),
      vectorAt(matrix, 8),
      vectorAt(matrix, 12),
    ];
    const swaps = dot(cross(right, up), ahead) < 0 ? [0, 3, -3] : [0, 0, 0];
    for (let from = 0; from < triangles.length; from += 3) {
      const { x, y, z } = vectorAt(triangles, from);
      const to = copy * triangles.length + from + (swaps[(from / 3) % 3] ?? 0);
      copies[to] = origin.x + right.x * x + up.x * y + ahead.x * z;
      copies[to + 1] = origin.y + right.y * x + up.y * y + ahead.y * z;
      copies[to + 2] = origin.z + right.z * x + up.z * y + ahead.z * z;
    }
  }
  return copies;
}

function matrixOf(
  translation: number[] = [0, 0, 0],
  rotation: number[] = [0, 0, 0, 1],
  scale: number[] = [1, 1, 1],
): Matrix {
  return MathUtils.compose(translation as vec3, rotation as vec4, scale as vec3, new Array(16) as mat4);
}

function multiply(a: Matrix, b: Matrix): Matrix {
  return a.map((_: number, at: number): number => {
    const row = at % 4;
    let sum = 0;
    for (let term = 0; term < 4; term++) sum += (a[4 * term + row] ?? 0) * (b[at - row + term] ?? 0);
    return sum;
  });
}
