// A compact frame, on the stream and in a datagram alike:
//
//   type: u8 | length: varint | payload

import { create, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import type { ByteReader } from "../byte-reader";
import { ByteWriter } from "../byte-writer";
import { appendVarint, storeVarint, varintBytes } from "../varint";

export const COMPACT_VERSION: number = 1;
export const COMPACT_SUBPROTOCOL: string = "ninegrid.v1";

export const FrameType = {
  padding: 0,
  hello: 1,
  welcome: 2,
  close: 3,
  ping: 4,
  pong: 5,
  place: 6,
  loaded: 7,
  kind: 8,
  view: 9,
  privateState: 10,
  leave: 11,
  snapshot: 12,
  move: 13,
  message: 14,
  ticketed: 15,
  unreliable: 16,
  shift: 17,
  sequence: 18,
  walls: 19,
  confirm: 20,
  follow: 21,
  sight: 22,
  track: 23,
  dash: 24,
  transfer: 25,
  rebase: 26,
} as const;

/** A client keeps the walls of this many of the levels that it was last in, and is not sent those again. */
export const KEPT_WALLS: number = 16;

/** The most that a frame adds to a message's body: its own header, an id, and a ticket or an entity. */
export const MESSAGE_OVERHEAD_BYTES: number = 16;

/** The payload is `bytes[start..end]`. */
export type FrameHandler = (type: number, bytes: Uint8Array, start: number, end: number) => void;

const UNNUMBERED_BITS: number = (
  ["padding", "hello", "welcome", "close", "ping", "pong", "snapshot", "unreliable", "sequence", "track"] as const
).reduce((bits: number, name) => bits | (1 << FrameType[name]), 0);

/** Both sides count the numbered frames, so that they can tell which to send again. */
export function isNumbered(type: number): boolean {
  return type >= 32 || (UNNUMBERED_BITS & (1 << type)) === 0;
}

export function isMessage(type: number): boolean {
  return type === FrameType.message || type === FrameType.ticketed || type === FrameType.unreliable;
}

export class CompactWriter extends ByteWriter {
  /** Starts a frame whose payload the caller appends. Returns the position to give to `endFrame`. */
  beginFrame(type: number): number {
    this.reserve(2);
    this.bytes[this.length] = type;
    this.length += 2;
    return this.length;
  }

  endFrame(payloadStart: number): void {
    const payloadBytes = this.length - payloadStart;
    // One byte was left for the length. A longer length moves the payload up.
    const extra = varintBytes(payloadBytes) - 1;
    if (extra > 0) {
      this.reserve(extra);
      this.bytes.copyWithin(payloadStart + extra, payloadStart, this.length);
      this.length += extra;
    }
    storeVarint(this.bytes, payloadStart - 1, payloadBytes);
  }

  appendFrame(type: number, payload: Uint8Array): void {
    const frame = this.beginFrame(type);
    this.append(payload);
    this.endFrame(frame);
  }

  /** `lead` is a ticketed frame's ticket, or the entity that an unreliable one is about. */
  appendMessage(type: number, lead: number, id: number, body: Uint8Array): void {
    const frame = this.beginFrame(type);
    if (type !== FrameType.message) appendVarint(this, lead);
    appendVarint(this, id);
    this.append(body);
    this.endFrame(frame);
  }

  /** Empties the buffer, and returns a copy of what it held. */
  take(): Uint8Array {
    const taken = this.bytes.slice(0, this.length);
    this.length = 0;
    return taken;
  }
}

export function controlFrame<Schema extends DescMessage>(
  type: number,
  schema: Schema,
  content: MessageInitShape<Schema>,
): Uint8Array {
  return frameOf(type, toBinary(schema, create(schema, content)));
}

export function frameOf(type: number, payload: Uint8Array): Uint8Array {
  const frame = new Uint8Array(1 + varintBytes(payload.length) + payload.length);
  frame[0] = type;
  frame.set(payload, storeVarint(frame, 1, payload.length));
  return frame;
}

/** Reads what `appendMessage` wrote, up to the body. */
export function readMessageHead(type: number, source: ByteReader): { lead: number; id: number } {
  return { lead: type === FrameType.message ? 0 : source.varint(), id: source.varint() };
}

/** Returns the frame's type. */
export function skipFrame(source: ByteReader): number {
  const type = source.byte();
  source.skip(source.varint());
  return type;
}
