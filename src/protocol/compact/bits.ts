// Unsigned numbers of 0 to 53 bits, packed from the lowest bit of each byte.

import type { ByteReader } from "../byte-reader";
import type { ByteWriter } from "../byte-writer";

export const MAX_WIDTH: number = 53;
/** After up to seven other bits of a byte, this many still fit a positive int32. */
const CHUNK_BITS: number = 24;
const CHUNK_SIZE: number = 2 ** CHUNK_BITS;

/** The fewest bits that hold a value. */
export function widthOf(value: number): number {
  return value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);
}

/** Appends whole bytes of zeros, with room after them for `storeBits`. Returns the place of their first bit. */
export function appendZeros(out: ByteWriter, bits: number): number {
  const start = out.length;
  out.reserve(Math.ceil(bits / 8) + 4);
  out.length += Math.ceil(bits / 8);
  out.bytes.fill(0, start, out.length);
  return 8 * start;
}

/**
 * Sets bits that are zero to a value. It changes four bytes at once, so three more must follow the value's last. That
 * avoids a loop over bytes, whose branch the CPU could not predict.
 */
export function storeBits(view: DataView, firstBit: number, value: number): void {
  const at = firstBit >> 3;
  view.setInt32(at, view.getInt32(at, true) | ((value & (CHUNK_SIZE - 1)) << (firstBit & 7)), true);
  if (value >= CHUNK_SIZE) storeBits(view, firstBit + CHUNK_BITS, Math.floor(value / CHUNK_SIZE));
}

/** Copies `count` bits, from the start of a byte to bits that are zero. Three more bytes must follow both. */
export function copyBits(from: DataView, firstByte: number, count: number, to: DataView, firstBit: number): void {
  for (let bit = 0; bit < count; bit += CHUNK_BITS) {
    const mask = (1 << Math.min(count - bit, CHUNK_BITS)) - 1;
    storeBits(to, firstBit + bit, from.getInt32(firstByte + (bit >> 3), true) & mask);
  }
}

/** Takes bytes only as it needs them, so afterwards the source is just past the last bit's byte. */
export class BitReader {
  private pending: number = 0;
  private pendingBits: number = 0;

  constructor(private readonly source: ByteReader) {}

  read(width: number): number {
    if (width > CHUNK_BITS) return this.read(CHUNK_BITS) + this.read(width - CHUNK_BITS) * CHUNK_SIZE;
    for (; this.pendingBits < width; this.pendingBits += 8) this.pending |= this.source.byte() << this.pendingBits;
    const value = this.pending & ((1 << width) - 1);
    this.pending >>= width;
    this.pendingBits -= width;
    return value;
  }
}
