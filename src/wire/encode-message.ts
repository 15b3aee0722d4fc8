import { create, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf";

export function checkSchema(schema: DescMessage): DescMessage {
  if (schema?.kind !== "message") throw new TypeError("expected a generated schema, such as CastSchema");
  return schema;
}

/** Throws if the content does not fit the schema. */
export function encodeMessage(schema: DescMessage, content: unknown): Uint8Array {
  if (typeof content !== "object" || content === null)
    throw new TypeError(`a ${schema.typeName} must be an object, not ${content}`);
  const isField = (name: string): boolean =>
    name.startsWith("$") || schema.members.some(({ localName }) => localName === name);
  const unknown = Object.keys(content).find((name: string) => !isField(name));
  if (unknown !== undefined) throw new TypeError(`${schema.typeName} has no field "${unknown}"`);
  return toBinary(schema, create(schema, content as MessageInitShape<DescMessage>));
}

/** The body of a game's message: by its schema, or raw bytes under a bare id. */
export function encodeBody(key: DescMessage | number, content: unknown): Uint8Array {
  if (typeof key !== "number") return encodeMessage(key, content);
  if (!(content instanceof Uint8Array)) throw new TypeError(`the body for the bare id ${key} must be a Uint8Array`);
  // A copy, since the caller may reuse its buffer before this is sent.
  return new Uint8Array(content);
}
