import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";

/** Reads a message from `bytes[start..end]`, and throws if it is malformed. */
export type Decoder<Message> = (bytes: Uint8Array, start: number, end: number) => Message;

export function protobufDecoder<Schema extends DescMessage>(schema: Schema): Decoder<MessageShape<Schema>> {
  return (bytes: Uint8Array, start: number, end: number): MessageShape<Schema> =>
    fromBinary(schema, bytes.subarray(start, end), { readUnknownFields: false });
}
