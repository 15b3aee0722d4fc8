// The area that a door blocks travels as one more field of its state, so it reaches just those who see the door:
//
//   tag | length | minX | maxX | minZ | maxZ      little-endian doubles

import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type { Area } from "../api/map";

/** Protobuf keeps this number from every schema. */
export const DOOR_FIELD: number = 19_000;
const AREA_BYTES: number = 32;

export function withDoorField(state: Uint8Array, { minX, maxX, minZ, maxZ }: Area): Uint8Array {
  const area = new Uint8Array(Float64Array.of(minX, maxX, minZ, maxZ).buffer);
  return new BinaryWriter().raw(state).tag(DOOR_FIELD, WireType.LengthDelimited).bytes(area).finish();
}

export function readDoorField(field: Uint8Array): Area | undefined {
  if (field.length < AREA_BYTES) return undefined;
  const [minX = 0, maxX = 0, minZ = 0, maxZ = 0] = new Float64Array(field.slice(-AREA_BYTES).buffer);
  return Object.freeze({ minX, maxX, minZ, maxZ });
}
