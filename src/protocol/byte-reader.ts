import { MAX_VARINT_BYTES } from "./varint";

/** Reads `bytes[at..end]` from the front, and throws rather than read past its end. */
export class ByteReader {
  constructor(
    readonly bytes: Uint8Array,
    public at: number = 0,
    readonly end: number = bytes.length,
  ) {}

  get remaining(): number {
    return this.end - this.at;
  }

  byte(): number {
    return this.bytes[this.skip(1)] ?? 0;
  }

  varint(): number {
    const { bytes, end } = this;
    let value = 0;
    for (let at = this.at, count = 0, scale = 1; count < MAX_VARINT_BYTES; count++, scale *= 0x80) {
      if (at >= end) throw new RangeError("it ends too soon");
      const byte = bytes[at++] ?? 0;
      value += (byte & 0x7f) * scale;
      if (byte >= 0x80 || value > Number.MAX_SAFE_INTEGER) continue;
      this.at = at;
      return value;
    }
    throw new RangeError("a number is too large");
  }

  signed(): number {
    const zigzag = this.varint();
    return (zigzag & 1) === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  /** A copy, which is safe to keep. */
  take(count: number = this.remaining): Uint8Array {
    const start = this.skip(count);
    return new Uint8Array(this.bytes.subarray(start, this.at));
  }

  /** Returns where the skipped bytes start. */
  skip(count: number): number {
    if (count > this.remaining) throw new RangeError("it ends too soon");
    this.at += count;
    return this.at - count;
  }
}
