import { expect, test } from "bun:test";
import { create, toBinary } from "@bufbuild/protobuf";
import {
  FileDescriptorProtoSchema,
  file_google_protobuf_descriptor,
  StructSchema,
  ValueSchema,
} from "@bufbuild/protobuf/wkt";
import { SyncPlayersSchema } from "../../src/gen/pb/classic_pb";
import { checkWireTypes } from "../../src/wire/wire-types";
import { hex } from "../support/classic";

test("sound messages pass: nested, repeated, packed, enums, maps and unknown fields", () => {
  const file = { ...file_google_protobuf_descriptor.proto, publicDependency: [1, 2] };
  const struct = create(StructSchema, { fields: { a: { kind: { case: "numberValue", value: 1 } } } });
  expect(() => {
    checkWireTypes(FileDescriptorProtoSchema, toBinary(FileDescriptorProtoSchema, file));
    checkWireTypes(FileDescriptorProtoSchema, hex("5202 0102"));
    checkWireTypes(StructSchema, toBinary(StructSchema, struct));
    checkWireTypes(SyncPlayersSchema, hex("7801 7a01ff"));
  }).not.toThrow();
});

test.each([
  [SyncPlayersSchema, "0801", "pb.SyncPlayers.ps"],
  [SyncPlayersSchema, "0a04 1202 0801", "pb.Position.X"],
  [ValueSchema, "1500000000", "google.protobuf.Value.number_value"],
  [StructSchema, "0801", "google.protobuf.Struct.fields"],
])("a wrong wire type is named (%#)", (schema, body, field) => {
  expect(() => checkWireTypes(schema, hex(body))).toThrow(`${field} has the wrong wire type`);
});
