import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

const MAX_DEPTH: number = 100;

/**
 * Throws if a known field comes with another type's wire type. The protobuf runtime never looks,
 * and would read such bytes as a value that nobody sent.
 */
export function checkWireTypes(schema: DescMessage, body: Uint8Array, depth: number = 0): void {
  if (depth > MAX_DEPTH) throw new Error(`${schema.typeName} is nested too deeply`);
  const reader = new BinaryReader(body);
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    const field = schema.fields.find((candidate: DescField) => candidate.number === number);
    if (field && !fits(field, wireType)) throw new Error(`${schema.typeName}.${field.name} has the wrong wire type`);
    const isNested = field?.fieldKind !== "map" && wireType === WireType.LengthDelimited;
    if (field?.message && isNested) checkWireTypes(field.message, reader.bytes(), depth + 1);
    else reader.skip(wireType, number, MAX_DEPTH);
  }
}

function fits(field: DescField, wireType: WireType): boolean {
  if (field.fieldKind === "map") return wireType === WireType.LengthDelimited;
  if (field.message) return wireType === WireType.LengthDelimited || wireType === WireType.StartGroup;
  const isPacked = field.fieldKind === "list" && wireType === WireType.LengthDelimited;
  return isPacked || wireType === wireTypeOf(field.scalar);
}

/** An enum has no scalar type, and is a varint. */
function wireTypeOf(scalar: ScalarType | undefined): WireType {
  switch (scalar) {
    case ScalarType.STRING:
    case ScalarType.BYTES:
      return WireType.LengthDelimited;
    case ScalarType.FLOAT:
    case ScalarType.FIXED32:
    case ScalarType.SFIXED32:
      return WireType.Bit32;
    case ScalarType.DOUBLE:
    case ScalarType.FIXED64:
    case ScalarType.SFIXED64:
      return WireType.Bit64;
    default:
      return WireType.Varint;
  }
}
