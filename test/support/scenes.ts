// Small glTF scenes, made of boxes and ramps: `folder({ "town.glb": glb([floor(32), box([4, 0, 4], [5, 3, 20])]) })`.

export type Triple = readonly [x: number, y: number, z: number];

/** A glTF node, with its mesh given as the x, y and z of each triangle's corners, and its children in place. */
export interface SceneNode {
  readonly name?: string;
  readonly triangles?: readonly number[];
  readonly children?: readonly SceneNode[];
  readonly extras?: unknown;
  readonly translation?: Triple;
  readonly rotation?: readonly number[];
  readonly scale?: Triple;
  readonly matrix?: readonly number[];
}

/** Corner `i` is high in x, y and z by its bits 1, 2 and 4. Each face runs anticlockwise from outside. */
const FACES = [
  [0, 4, 6, 2],
  [1, 3, 7, 5],
  [0, 1, 5, 4],
  [2, 6, 7, 3],
  [0, 2, 3, 1],
  [4, 5, 7, 6],
];

function solid(cornerAt: (x: number, y: number, z: number) => Triple, node: SceneNode): SceneNode {
  const corners = FACES.flatMap(([a, b, c, d]) => [a, b, c, a, c, d]);
  return { triangles: corners.flatMap((bits) => cornerAt(bits & 1, (bits >> 1) & 1, bits >> 2)), ...node };
}

export function box(min: Triple, max: Triple, node: SceneNode = {}) {
  return solid((x, y, z) => [[min, max][x][0], [min, max][y][1], [min, max][z][2]], node);
}

/** A slab from 0 to `side` in x and z, whose top is at y 0. */
export function floor(side: number, node: SceneNode = {}) {
  return box([0, -0.5, 0], [side, 0, side], { name: "floor", ...node });
}

/** A wedge that fills the box's lower half, and rises the given way. */
export function ramp(min: Triple, max: Triple, rises: "+x" | "-x" | "+z" | "-z" = "+x", node: SceneNode = {}) {
  const isHigh = (x: number, z: number) => ({ "+x": x, "-x": 1 - x, "+z": z, "-z": 1 - z })[rises];
  return solid((x, y, z) => [[min, max][x][0], [min, max][y * isHigh(x, z)][1], [min, max][z][2]], node);
}

/** Steps that rise toward +x, the last of them to the box's top. */
export function stairs(min: Triple, max: Triple, steps: number, node: SceneNode = {}): SceneNode {
  const at = (axis: number, step: number) => min[axis] + ((max[axis] - min[axis]) * step) / steps;
  const step = (_: unknown, index: number) =>
    box([at(0, index), min[1], min[2]], [at(0, index + 1), at(1, index + 1), max[2]]).triangles ?? [];
  return { triangles: Array.from({ length: steps }, step).flat(), ...node };
}

/** A scene's JSON and its one buffer, which has no `uri` yet. */
export function sceneParts(roots: readonly SceneNode[]) {
  const [nodes, meshes, accessors, bufferViews]: Record<string, unknown>[][] = [[], [], [], []];
  const chunks: Float32Array[] = [];
  let byteLength = 0;
  function add({ triangles, children, ...node }: SceneNode): number {
    const mesh = triangles && meshes.length;
    if (triangles) {
      const axes = [0, 1, 2].map((axis) => triangles.filter((_, at) => at % 3 === axis).map(Math.fround));
      const [min, max] = [Math.min, Math.max].map((pick) => axes.map((all) => all.reduce((a, b) => pick(a, b))));
      meshes.push({ primitives: [{ attributes: { POSITION: mesh } }] });
      accessors.push({ bufferView: mesh, componentType: 5126, count: triangles.length / 3, type: "VEC3", min, max });
      bufferViews.push({ buffer: 0, byteOffset: byteLength, byteLength: 4 * triangles.length });
      chunks.push(Float32Array.from(triangles));
      byteLength += 4 * triangles.length;
    }
    return nodes.push({ ...node, mesh, children: children?.map(add) }) - 1;
  }
  const scenes = [{ nodes: roots.map(add) }];
  const buffers: Record<string, unknown>[] = [{ byteLength }];
  const json = { asset: { version: "2.0" }, scene: 0, scenes, nodes, meshes, accessors, bufferViews, buffers };
  return { json, bin: new Uint8Array(Bun.concatArrayBuffers(chunks)) };
}

export const dataUri = (bytes: Uint8Array) => `data:application/octet-stream;base64,${bytes.toBase64()}`;

/** The text of a .gltf file, with its buffer embedded. */
export function gltf(roots: readonly SceneNode[]) {
  const { json, bin } = sceneParts(roots);
  json.buffers[0].uri = dataUri(bin);
  return JSON.stringify(json, undefined, 1);
}

/** The bytes of a .glb file. */
export function glb(roots: readonly SceneNode[]) {
  const { json, bin } = sceneParts(roots);
  return packGlb(json, bin);
}

export function packGlb(json: unknown, bin: Uint8Array) {
  const bare = Buffer.from(JSON.stringify(json));
  const text = Buffer.concat([bare, Buffer.alloc(-bare.length & 3, " ")]);
  const head = Uint32Array.of(0x46546c67, 2, 28 + text.length + bin.length, text.length, 0x4e4f534a);
  return new Uint8Array(Bun.concatArrayBuffers([head, text, Uint32Array.of(bin.length, 0x004e4942), bin]));
}
