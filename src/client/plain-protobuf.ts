// Generated code brings protobuf's descriptors with it, which are as large as this whole client. So the few control
// messages are described by small tables instead. A property test compares them with the generated code.

import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

/** Each type's wire type and default. Its name is also the method of BinaryReader and BinaryWriter for it. */
const SCALARS = {
  uint32: [WireType.Varint, 0],
  int32: [WireType.Varint, 0],
  bool: [WireType.Varint, false],
  fixed32: [WireType.Bit32, 0],
  float: [WireType.Bit32, 0],
  double: [WireType.Bit64, 0],
  string: [WireType.LengthDelimited, ""],
  bytes: [WireType.LengthDelimited, new Uint8Array(0)],
} as const;

interface Fields {
  /** Only a field of strings can be read as repeated. */
  readonly [name: string]: readonly [number: number, type: keyof typeof SCALARS | Fields, label?: "repeated"];
}

/** Each field's number and type, in order of number. */
export type Layout<Value> = Fields & Readonly<Record<keyof Value, Fields[string]>> & { readonly [TYPE]?: Value };
declare const TYPE: unique symbol;

/** Rejects what the server's decoder rejects, and also NaN and Infinity, which no control message may hold. */
export function decodePlain<Value>(layout: Layout<Value>, bytes: Uint8Array, earlierPart?: unknown): Value {
  const fields = Object.entries(layout);
  const value: Record<string, unknown> = Object(earlierPart);
  for (const [name, [, type, label]] of fields)
    if (typeof type === "string") value[name] ??= label ? [] : SCALARS[type][1];
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
    const [number, wireType] = reader.tag();
    const [name, [, type, label] = []] = fields.find(([, field]) => field[0] === number) ?? [];
    if (name === undefined || type === undefined) reader.skip(wireType, number);
    else if (wireType !== (typeof type === "string" ? SCALARS[type][0] : WireType.LengthDelimited))
      throw new Error(`${name} has the wrong wire type`);
    else if (label) (value[name] as string[]).push(reader.string(true));
    else if (typeof type === "string") value[name] = type === "string" ? reader.string(true) : reader[type]();
    else value[name] = decodePlain(type, reader.bytes(), value[name]);
  }
  for (const [name, each] of Object.entries(value))
    if (typeof each === "number" && !Number.isFinite(Math.fround(each))) throw new RangeError(`${name} is ${each}`);
  return value as Value;
}

/** An array is a repeated field. */
export function encodePlain<Value>(layout: Layout<Value>, value: Partial<Value>): Uint8Array {
  const writer = new BinaryWriter();
  for (const [name, [number, type]] of Object.entries(layout)) {
    for (const item of [(value as Record<string, unknown>)[name] ?? []].flat()) {
      if (typeof type !== "string") writer.tag(number, WireType.LengthDelimited).bytes(encodePlain(type, item));
      else if (item !== SCALARS[type][1]) writer.tag(number, SCALARS[type][0])[type](item as never);
    }
  }
  return writer.finish();
}

/** One string field of a message, or "" if it has none. */
export function decodeText(field: number, bytes: Uint8Array): string {
  return decodePlain<{ text: string }>({ text: [field, "string"] }, bytes).text;
}
