// Numbered frames may come on the stream, in datagrams, or both. A sequence frame from the server gives the number of
// the next one on its channel. From a client, it gives the number of the first one that is missing.

import { ByteReader } from "../byte-reader";
import { storeVarint } from "../varint";
import { DATAGRAM_HEADER_BYTES, TAG_BYTES } from "./datagram";
import { type FrameHandler, FrameType, isNumbered } from "./frames";

/** For a number of up to 32 bits. */
export const MAX_SEQUENCE_BYTES: number = 7;

/** Stores a whole frame, and returns the offset after it. */
export function storeSequence(bytes: Uint8Array, start: number, next: number): number {
  const end = storeVarint(bytes, start + 2, next);
  bytes[start] = FrameType.sequence;
  bytes[start + 1] = end - start - 2;
  return end;
}

export function sequenceFrame(next: number): Uint8Array {
  const frame = new Uint8Array(MAX_SEQUENCE_BYTES);
  return frame.slice(0, storeSequence(frame, 0, next));
}

/** A client's side, for one connection. It lets each numbered frame through once and in order, and buffers nothing. */
export class FrameSequence {
  private nextOnStream: number;
  private reportedCount: number = -1;

  /** `receivedCount` is 0, or the count that a resumed session goes on from. */
  constructor(public receivedCount: number) {
    this.nextOnStream = receivedCount + 1;
  }

  /** Call it for each frame on the stream. Returns whether to handle the frame. */
  takeFromStream(type: number, bytes: Uint8Array, start: number, end: number): boolean {
    if (type !== FrameType.sequence) return !isNumbered(type) || this.take(this.nextOnStream++);
    this.nextOnStream = new ByteReader(bytes, start, end).varint();
    if (this.nextOnStream > this.receivedCount + 1) throw new Error("the stream skips a frame");
    return false;
  }

  /**
   * Calls `handle` for each frame to handle in a decrypted datagram. If that shows a new gap, it returns a frame to send
   * on the stream. The server's answer always fills the gap, so each gap is reported only once.
   */
  readDatagram(datagram: Uint8Array, handle: FrameHandler): Uint8Array | undefined {
    const source = new ByteReader(datagram, DATAGRAM_HEADER_BYTES, datagram.length - TAG_BYTES);
    let next = Number.NEGATIVE_INFINITY;
    while (source.remaining > 0) {
      const type = source.byte();
      const start = source.skip(source.varint());
      if (type === FrameType.sequence) next = new ByteReader(datagram, start, source.at).varint();
      else if (!isNumbered(type) || this.take(next++)) handle(type, datagram, start, source.at);
    }
    if (next <= this.receivedCount + 1 || this.reportedCount === this.receivedCount) return undefined;
    this.reportedCount = this.receivedCount;
    return sequenceFrame(this.receivedCount + 1);
  }

  private take(number: number): boolean {
    if (number !== this.receivedCount + 1) return false;
    this.receivedCount = number;
    return true;
  }
}
