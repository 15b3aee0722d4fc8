import { describe, expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { MeshoptEncoder } from "meshoptimizer/encoder";
import type { LevelOptions } from "../../src/api/level";
import { readMesh } from "../../src/level/mesh/read";
import { temporaryFolders } from "../support/folder";
import { box, dataUri, floor, glb, gltf, packGlb, type SceneNode, sceneParts } from "../support/scenes";

const folder = temporaryFolders();
const read = (file: string | Uint8Array, options: LevelOptions = {}, beside = {}) =>
  readMesh(join(folder({ "level.gltf": file, ...beside }), "level.gltf"), options);

const ROOM = [floor(6), box([1, 0, 1], [2, 3, 2], { name: "post" })];
const { hash } = await read(glb(ROOM));
const SQUARE = [0, 0, 0, 0, 0, 4, 4, 0, 0, 4, 0, 4];

/** The room, with parts of its JSON replaced. */
function roomWith(change: (json: ReturnType<typeof sceneParts>["json"]) => unknown) {
  const { json, bin } = sceneParts(ROOM);
  change(json);
  return packGlb(json, bin);
}

/** One node with one primitive. Each array is a buffer, and has the view of the same index. */
function custom(arrays: ArrayBufferView[], accessors: object[], primitive = {}, node = {}, rest = {}) {
  return JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0, ...node }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, mode: 5, ...primitive }] }],
    accessors: accessors.map((own, bufferView) => ({
      bufferView,
      componentType: 5126,
      count: 4,
      type: "VEC3",
      ...own,
    })),
    bufferViews: arrays.map(({ byteLength }, buffer) => ({ buffer, byteLength })),
    buffers: arrays.map(({ buffer, byteLength }) => ({ byteLength, uri: dataUri(new Uint8Array(buffer)) })),
    ...rest,
  });
}

describe("the same level comes from", () => {
  test("any machine", () => expect(hash).toBe("7b84a729531ddff6a4df5eb587a2c15461a5925e6a08f063f6121b9a50c2cb4f"));

  test("embedded and external buffers, and text with a byte order mark", async () => {
    const { json, bin } = sceneParts(ROOM);
    json.buffers[0].uri = "data/my%20räum.bin";
    expect((await read(JSON.stringify(json), {}, { "data/my räum.bin": bin })).hash).toBe(hash);
    expect((await read(`\ufeff${gltf(ROOM).replaceAll("\n", "\r\n")}`)).hash).toBe(hash);
  });

  test("a file whose textures are missing, and which needs extensions for its looks", async () => {
    const looks = {
      images: [{ uri: "gone.ktx2" }, { uri: "http://127.0.0.1:1/far.png" }],
      materials: [{ extensions: { ACME_glitter: {} } }],
      extensionsRequired: ["KHR_texture_basisu", "ACME_glitter"],
    };
    expect((await read(roomWith((json) => Object.assign(json, looks)))).hash).toBe(hash);
  });

  test("no other options", async () => expect((await read(glb(ROOM), { maxStep: 0.3 })).hash).not.toBe(hash));
});

describe("a square is read from", async () => {
  await MeshoptEncoder.ready;
  const square = Float32Array.from(SQUARE);
  const packed = MeshoptEncoder.encodeGltfBuffer(new Uint8Array(square.buffer), 4, 12, "ATTRIBUTES").slice();
  const meshopt = { buffer: 0, byteLength: packed.length, byteStride: 12, count: 4, mode: "ATTRIBUTES" };
  const sparse = { count: 3, indices: { bufferView: 0, componentType: 5121 }, values: { bufferView: 1 } };

  test.each([
    ["a strip", custom([square], [{}])],
    [
      "a fan",
      custom([square, Uint8Array.of(0, 1, 3, 2)], [{}, { componentType: 5121, type: "SCALAR" }], {
        mode: 6,
        indices: 1,
      }),
    ],
    [
      "quantized, interleaved positions",
      custom(
        [Int16Array.of(0, 0, 0, 9, 0, 0, 32767, 9, 32767, 0, 0, 9, 32767, 0, 32767, 9)],
        [{ componentType: 5122, normalized: true }],
        {},
        { scale: [4, 4, 4] },
        { bufferViews: [{ buffer: 0, byteLength: 32, byteStride: 8 }], extensionsRequired: ["KHR_mesh_quantization"] },
      ),
    ],
    ["a sparse accessor", custom([Uint8Array.of(1, 2, 3), square.slice(3)], [{ bufferView: undefined, sparse }])],
    ["a mirrored node", custom([square], [{}], {}, { scale: [-1, 1, 1], translation: [4, 0, 0] })],
    ["a matrix", custom([square], [{}], {}, { matrix: [0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 4, 1] })],
    [
      "GPU instances",
      custom(
        [square, Float32Array.of(0, 0, 0, 2, 0, 0), Float32Array.of(0.5, 1, 1, 0.5, 1, 1)],
        [{}, { count: 2 }, { count: 2 }],
        {},
        {
          extensions: { EXT_mesh_gpu_instancing: { attributes: { TRANSLATION: 1, SCALE: 2 } } },
        },
      ),
    ],
    [
      "meshopt compression",
      custom(
        [packed],
        [{}],
        {},
        {},
        {
          bufferViews: [{ buffer: 1, byteLength: 48, extensions: { EXT_meshopt_compression: meshopt } }],
          extensionsRequired: ["EXT_meshopt_compression"],
        },
      ),
    ],
  ])("%s", async (_, file) => {
    const { bounds, navMeshes } = await read(file);
    expect(bounds).toEqual({ minX: 0, maxX: 4, minZ: 0, maxZ: 4 });
    expect(navMeshes).toEqual((await read(custom([square], [{}]))).navMeshes);
  });
});

describe("objects", () => {
  test("have their place in the world, their class and their properties", async () => {
    const extras = JSON.parse('{"class":"Chest","gold":5,"__proto__":{"a":1},"none":null,"tags":["a",true]}');
    const chest = box([0, 0, 0], [1, 1, 2], { name: "chest", extras });
    const turned = { name: "room", translation: [3, 0, 3], rotation: [0, Math.SQRT1_2, 0, Math.SQRT1_2] } as const;
    const scene = [floor(8, { name: "" }), { ...turned, children: [chest, { name: "mark", translation: [1, 2, 0] }] }];
    const { objects } = structuredClone(await read(glb(scene as SceneNode[])));
    const area = { minX: 3, maxX: 5, minY: 0, maxY: 1, minZ: 2, maxZ: 3 };
    expect(objects).toMatchObject([
      { name: "room", type: "", area },
      { name: "chest", type: "Chest", area, position: { x: 4, y: 0.5, z: 2.5 } },
      { name: "mark", position: { x: 3, y: 2, z: 2 }, area: { minX: 3, maxX: 3, minY: 2, maxY: 2 } },
    ]);
    expect(JSON.stringify(objects[1].properties)).toBe(
      '{"class":"Chest","gold":5,"__proto__":{"a":1},"tags":["a",true]}',
    );
  });

  test("and bounds are mirrored for Unity", async () => {
    const { objects, bounds } = await read(glb(ROOM), { mirrorX: true });
    expect(bounds).toEqual({ minX: -6, maxX: 0, minZ: 0, maxZ: 6 });
    expect(objects[1].position).toEqual({ x: -1.5, y: 1.5, z: 1.5 });
  });
});

describe("what is solid", () => {
  const thing = (name: string, extras?: object) => box([1, 0, 1], [2, 1, 2], { name, extras });
  const solidsOf = async (nodes: SceneNode[], options = {}) => (await read(glb(nodes), options)).solids;

  test("is every mesh but the spawn and those that say otherwise", async () => {
    const others = [thing("Spawn"), thing("spawn.001"), thing("door", { collides: false }), thing("a-noimp")];
    expect(await solidsOf([floor(6), thing("walls"), ...others])).toEqual([
      '2 meshes of the scene ("floor", "walls"; 24 triangles)',
    ]);
  });

  test("is the collision shapes, where there are any", async () => {
    expect(
      await solidsOf([{ name: "Collision", children: [floor(6)] }, thing("bush"), thing("rock-convcol.002")]),
    ).toEqual(['2 meshes for collision, in place of 1 above ("floor", "rock-convcol.002"; 24 triangles)']);
  });

  test("still includes a floor that has no collision shape", async () => {
    expect(await solidsOf([floor(6), thing("rock-colonly"), thing("rock")])).toEqual([
      '1 mesh for collision, in place of 1 above ("rock-colonly"; 12 triangles)',
      '1 mesh with no collision shape below ("floor"; 12 triangles)',
    ]);
  });

  test("is what solidLayers names, with all beneath it", async () => {
    const nodes = [{ name: "Static", children: [floor(6), thing("spawn")] }, thing("rock-col")];
    expect(await solidsOf(nodes, { solidLayers: ["static"] })).toEqual([
      '1 mesh marked as solid ("floor"; 12 triangles)',
    ]);
  });
});

describe("it names the file and the cause for", () => {
  const nested = (depth: number): SceneNode => ({ children: [depth > 0 ? nested(depth - 1) : floor(4)] });
  const deep = JSON.parse(`${'{"a":'.repeat(40)}1${"}".repeat(40)}`);
  const bufferAt = (uri: string) => roomWith((json) => Object.assign(json.buffers[0], { uri }));
  const accessorWith = (fields: object) => roomWith((json) => Object.assign(json.accessors[0], fields));
  const draco = { KHR_draco_mesh_compression: {} };

  test.each<[string, string | Uint8Array, string, LevelOptions?]>([
    ["an empty file", "", "is not glTF", {}],
    ["other JSON", '{"layers":[]}', "asset", {}],
    ["glTF 1", '{"asset":{"version":"1.0"}}', "only glTF 2", {}],
    ["a file cut short", glb(ROOM).slice(0, -40), "is damaged", {}],
    ["a missing buffer", bufferAt("gone.bin"), '"gone.bin" does not exist', {}],
    ["a folder as a buffer", bufferAt("."), "is not a file", {}],
    ["a URL", bufferAt("http://127.0.0.1:1/a.bin"), "is a URL", {}],
    ["an accessor that is too long", accessorWith({ count: 39 }), "accessor 0 runs past", {}],
    ["a huge count", accessorWith({ count: 3e9, bufferView: undefined }), "the limit is 10000000", {}],
    ["a bad reference", accessorWith({ bufferView: 9 }), "buffer view 9", {}],
    [
      "a bad index",
      custom([Float32Array.from(SQUARE), Uint8Array.of(0, 1, 2, 7)], [{}, { componentType: 5121, type: "SCALAR" }], {
        indices: 1,
      }),
      "vertex 7",
      {},
    ],
    [
      "Draco",
      custom([], [{ bufferView: undefined }], { extensions: draco }, {}, { extensionsRequired: Object.keys(draco) }),
      "Draco",
      {},
    ],
    ["a cycle", roomWith((json) => Object.assign(json.nodes[0], { children: [0] })), "its own ancestor", {}],
    ["deep nodes", glb([nested(300)]), "256 deep", {}],
    ["deep extras", glb([floor(4, { extras: deep })]), "32 deep", {}],
    ["a NaN", glb([box([0, 0, 0], [4, Number.NaN, 4], { name: "odd" })]), '"odd" has a position that is not', {}],
    ["centimetres", glb([floor(6400)]), "6400 units across", {}],
    ["a far place", glb([floor(6, { translation: [1e6, 0, 0] })]), "from the origin", {}],
    ["many vast floors", glb(Array.from({ length: 40 }, () => floor(2000))), "lie over each other", {}],
    ["no floor", glb([box([0, 0, 0], [9, 9, 0.2])]), "no floor for a walker of radius 0.4", {}],
    ["no mesh", glb([{ name: "spawn" }]), "no solid mesh", {}],
    ["an unknown name", glb(ROOM), 'solidLayers names "flor"', { solidLayers: ["flor"] }],
    ["a bad option", glb(ROOM), "walkerRadii must be from 0.1 to 8, not 0", { walkerRadii: [0] }],
  ])("%s", async (_, file, cause, options) => {
    const { message } = await read(file, options).then(
      () => ({ message: "no error" }),
      (error) => error,
    );
    expect(message).toContain("level.gltf: ");
    expect(message).toContain(cause);
  });

  test("a file that is missing or too large", async () => {
    const path = join(folder({ "a.glb": "" }), "a.glb");
    truncateSync(path, 2 ** 30);
    await expect(readMesh(path, {})).rejects.toThrow("a.glb: its data comes to more than 512 MiB");
    await expect(readMesh(`${path}x`, {})).rejects.toThrow("a.glbx: it does not exist");
  });
});
