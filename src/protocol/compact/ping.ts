// The server's side of Ping and Pong, without protobuf-es's reflection, since it handles thousands a second.
// Property tests compare both with the generated code.

import type { LinkStats } from "../../api/link-stats";
import { type Pong as PongMessage, PongSchema } from "../../gen/ninegrid/compact_pb";
import { ByteReader } from "../byte-reader";
import { type Decoder, protobufDecoder } from "../decoder";
import { appendVarint } from "../varint";
import { type CompactWriter, FrameType } from "./frames";

export const MAX_PING_BYTES: number = 42;

/** Each field's number and wire type, as one byte. */
const PingTag = { id: 0x08, link: 0x12, received: 0x18 } as const;
const LinkTag = { roundTripMs: 0x0d, jitterMs: 0x15, loss: 0x1d, clockOffsetMs: 0x21, udp: 0x28 } as const;
const PongTag = { id: 0x08, clockMs: 0x11, received: 0x18, datagrams: 0x20 } as const;

export type Pong = Pick<PongMessage, keyof typeof PongTag>;

export interface Measurements extends LinkStats {
  readonly clockOffsetMs: number;
}

const decodeAnyPong: Decoder<Pong> = protobufDecoder(PongSchema);
const DOUBLE: DataView = new DataView(new ArrayBuffer(8));

/** Appends a whole frame. */
export function appendPing(out: CompactWriter, id: number, link: Measurements | undefined, received: number): void {
  out.reserve(MAX_PING_BYTES);
  const frame = out.beginFrame(FrameType.ping);
  appendUint(out, PingTag.id, id);
  if (link) {
    // A nested message is laid out like a frame.
    const nested = out.beginFrame(PingTag.link);
    appendFloat(out, LinkTag.roundTripMs, link.roundTripMs);
    appendFloat(out, LinkTag.jitterMs, link.jitterMs);
    appendFloat(out, LinkTag.loss, link.loss);
    appendDouble(out, LinkTag.clockOffsetMs, link.clockOffsetMs);
    appendUint(out, LinkTag.udp, Number(link.udp));
    out.endFrame(nested);
  }
  appendUint(out, PingTag.received, received);
  out.endFrame(frame);
}

/** Throws if the payload is malformed. */
export function readPong(bytes: Uint8Array, start: number, end: number): Pong {
  const source = new ByteReader(bytes, start, end);
  const id = readUint(source, PongTag.id);
  const clockMs = readDouble(source, PongTag.clockMs);
  const received = readUint(source, PongTag.received);
  const datagrams = readUint(source, PongTag.datagrams);
  // Protobuf also allows other fields, another order, and numbers that are cut to 32 bits.
  const isUsual = source.remaining === 0 && Math.max(id, received, datagrams) < 2 ** 32;
  return isUsual ? { id, clockMs, received, datagrams } : decodeAnyPong(bytes, start, end);
}

function appendUint(out: CompactWriter, tag: number, value: number): void {
  if (value === 0) return;
  out.bytes[out.length++] = tag;
  appendVarint(out, value);
}

function appendFloat(out: CompactWriter, tag: number, value: number): void {
  if (value === 0) return;
  out.bytes[out.length] = tag;
  out.view.setFloat32(out.length + 1, value, true);
  out.length += 5;
}

function appendDouble(out: CompactWriter, tag: number, value: number): void {
  if (value === 0) return;
  out.bytes[out.length] = tag;
  out.view.setFloat64(out.length + 1, value, true);
  out.length += 9;
}

function readUint(source: ByteReader, tag: number): number {
  return skipTag(source, tag) ? source.varint() : 0;
}

function readDouble(source: ByteReader, tag: number): number {
  if (!skipTag(source, tag)) return 0;
  for (let index = 0; index < 8; index++) DOUBLE.setUint8(index, source.byte());
  return DOUBLE.getFloat64(0, true);
}

/** Returns false, and reads nothing, if another tag comes next. */
function skipTag(source: ByteReader, tag: number): boolean {
  if (source.remaining === 0 || source.bytes[source.at] !== tag) return false;
  source.at++;
  return true;
}
