// A frame:  length: u32 LE | message id: u32 LE | `length` bytes of body

import { ByteWriter } from "./byte-writer";
import { readUint32 } from "./read-uint32";

export const HEADER_BYTES: number = 8;

/** Starts a frame whose body the caller appends. Returns the position to give to `endFrame`. */
export function beginFrame(out: ByteWriter, id: number): number {
  const start = out.length;
  out.reserve(HEADER_BYTES);
  out.view.setUint32(start + 4, id, true);
  out.length += HEADER_BYTES;
  return start;
}

export function endFrame(out: ByteWriter, start: number): void {
  out.view.setUint32(start, out.length - start - HEADER_BYTES, true);
}

export function appendFrame(out: ByteWriter, id: number, body: Uint8Array): void {
  const start = beginFrame(out, id);
  out.append(body);
  endFrame(out, start);
}

export interface OversizedFrame {
  readonly claimedBytes: number;
  /** The header would be a sound one in Zinx's other layout: id, then length, both big-endian. */
  readonly looksBigEndian: boolean;
}

export interface FrameSink {
  /** The body is `bytes[start..end]`, the sink's to keep. A view of it would cost more than handling a move. */
  frame(id: number, bytes: Uint8Array, start: number, end: number): void;
  oversized(frame: OversizedFrame): void;
}

/** Cuts a byte stream into frames, wherever the network cut it. Whole frames are never copied. */
export class FrameReader {
  /** Grows with the bytes that arrive, never with the length that a header claims. */
  private unfinished: ByteWriter | undefined;
  private stopped: boolean = false;

  constructor(
    private readonly maxBodyBytes: number,
    private readonly sink: FrameSink,
  ) {}

  get isMidFrame(): boolean {
    return this.unfinished !== undefined;
  }

  push(chunk: Uint8Array): void {
    let offset = this.unfinished ? this.continueFrame(this.unfinished, chunk) : 0;
    while (!this.stopped && chunk.length - offset >= HEADER_BYTES) {
      const end = offset + this.frameBytes(chunk, offset);
      if (this.stopped || end > chunk.length) break;
      this.deliver(chunk, offset, end);
      offset = end;
    }
    if (!this.stopped && offset < chunk.length) {
      this.unfinished = new ByteWriter();
      this.unfinished.append(chunk.subarray(offset));
    }
  }

  /** Ignores all further input, the rest of the current chunk included. */
  stop(): void {
    this.stopped = true;
    this.unfinished = undefined;
  }

  /** Returns how much of `chunk` belonged to the unfinished frame. */
  private continueFrame(frame: ByteWriter, chunk: Uint8Array): number {
    const headerPart = chunk.subarray(0, Math.max(0, HEADER_BYTES - frame.length));
    frame.append(headerPart);
    if (frame.length < HEADER_BYTES) return chunk.length;

    const frameBytes = this.frameBytes(frame.bytes, 0);
    if (this.stopped) return chunk.length;
    const bodyPart = chunk.subarray(headerPart.length, headerPart.length + frameBytes - frame.length);
    frame.append(bodyPart);
    if (frame.length === frameBytes) {
      this.unfinished = undefined;
      this.deliver(frame.bytes, 0, frameBytes);
    }
    return headerPart.length + bodyPart.length;
  }

  /** The size of the frame at `offset`. One over the limit stops the reader. */
  private frameBytes(bytes: Uint8Array, offset: number): number {
    const claimedBytes = readUint32(bytes, offset);
    if (claimedBytes > this.maxBodyBytes) {
      const header = new DataView(bytes.buffer, bytes.byteOffset + offset, HEADER_BYTES);
      const looksBigEndian = header.getUint8(0) === 0 && header.getUint32(4) <= this.maxBodyBytes;
      this.stop();
      this.sink.oversized({ claimedBytes, looksBigEndian });
    }
    return HEADER_BYTES + claimedBytes;
  }

  private deliver(bytes: Uint8Array, start: number, end: number): void {
    this.sink.frame(readUint32(bytes, start + 4), bytes, start + HEADER_BYTES, end);
  }
}
