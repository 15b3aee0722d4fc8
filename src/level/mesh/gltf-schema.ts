// The parts of glTF 2.0 that a level needs. Parsing drops the rest, such as materials and animations.

import * as z from "zod";

const MAX_NODES: number = 100_000;

const index = z.int().nonnegative();
const numbers = (length: number) => z.array(z.number()).length(length).optional();
const extensions = z.looseObject({}).optional();
const offset = { bufferView: index, byteOffset: index.default(0) };
const range = { buffer: index, byteOffset: index.default(0), byteLength: index };

const meshopt = z.object({
  ...range,
  byteStride: index,
  count: index,
  mode: z.string(),
  filter: z.string().optional(),
});

const bufferView = z.object({
  ...range,
  byteStride: z.int().min(1).max(252).optional(),
  extensions: z
    .looseObject({ EXT_meshopt_compression: meshopt.optional(), KHR_meshopt_compression: meshopt.optional() })
    .optional(),
});

const accessor = z.object({
  ...offset,
  bufferView: index.optional(),
  componentType: z.int(),
  normalized: z.boolean().optional(),
  count: index,
  type: z.string(),
  sparse: z
    .object({
      count: index,
      indices: z.object({ ...offset, componentType: z.literal([5121, 5123, 5125]) }),
      values: z.object(offset),
    })
    .optional(),
  extensions,
});

const primitive = z.object({
  attributes: z.object({ POSITION: index.optional() }),
  indices: index.optional(),
  mode: z.int().min(0).max(6).default(4),
  extensions,
});

const instancing = z.object({
  attributes: z.object({ TRANSLATION: index.optional(), ROTATION: index.optional(), SCALE: index.optional() }),
});

const node = z.object({
  name: z.string().default(""),
  children: z.array(index).default([]),
  mesh: index.optional(),
  skin: index.optional(),
  matrix: numbers(16),
  translation: numbers(3),
  rotation: numbers(4),
  scale: numbers(3),
  extras: z.unknown().optional(),
  extensions: z.object({ EXT_mesh_gpu_instancing: instancing.optional() }).optional(),
});

export const gltfSchema = z.object({
  asset: z.object({ version: z.string().regex(/^2\./, "only glTF 2 is supported") }),
  extensionsRequired: z.array(z.string()).default([]),
  scene: index.default(0),
  scenes: z.array(z.object({ nodes: z.array(index).default([]) })).default([]),
  nodes: z.array(node).max(MAX_NODES, `there are more than ${MAX_NODES}`).default([]),
  meshes: z.array(z.object({ primitives: z.array(primitive).default([]) })).default([]),
  accessors: z.array(accessor).default([]),
  bufferViews: z.array(bufferView).default([]),
  buffers: z.array(z.object({ uri: z.string().optional(), extensions })).default([]),
});

export type Gltf = z.infer<typeof gltfSchema>;
export type GltfNode = z.infer<typeof node>;
export type GltfPrimitive = z.infer<typeof primitive>;
export type GltfAccessor = z.infer<typeof accessor>;

/** Follows one of the file's references. */
export function itemOf<Item>(items: readonly Item[], index: number, kind: string): Item {
  const item = items[index];
  if (item === undefined) throw new Error(`it refers to ${kind} ${index}, which it does not have`);
  return item;
}
