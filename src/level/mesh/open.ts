// The main thread's side of a 3D level. It needs neither the glTF parser nor WebAssembly, and builds nothing.

import type { Doors, Geometry } from "../geometry";
import type { MeshData } from "./data";
import { Ground } from "./ground";
import { MeshGeometry } from "./mesh-geometry";

export interface OpenMesh {
  geometryFor(doors: Doors): Geometry;
}

export async function openMesh(data: MeshData): Promise<OpenMesh> {
  const ground = new Ground(data);
  return {
    geometryFor: (doors: Doors): Geometry => new MeshGeometry(data, ground, doors),
  };
}
