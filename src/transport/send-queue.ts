import { ByteWriter } from "../wire/byte-writer";

const KEPT_BYTES: number = 16_384;

/** Bytes that a socket has not taken yet, in one buffer so that many small writes cost no more than their size. */
export class SendQueue {
  private readonly buffer: ByteWriter = new ByteWriter();
  private head: number = 0;

  get length(): number {
    return this.buffer.length - this.head;
  }

  /** Empty, but still holding the memory of a backlog. */
  get isOversized(): boolean {
    return this.length === 0 && this.buffer.bytes.length > KEPT_BYTES;
  }

  push(bytes: Uint8Array): void {
    this.buffer.append(bytes);
  }

  peek(): Uint8Array {
    return this.buffer.bytes.subarray(this.head, this.buffer.length);
  }

  /** Removes up to `count` bytes, and returns a copy of them. */
  take(count: number): Uint8Array {
    const taken = this.buffer.bytes.slice(this.head, this.head + Math.min(count, this.length));
    this.consume(taken.length);
    return taken;
  }

  consume(count: number): void {
    this.head += count;
    // Moving the rest down only once it is the smaller half keeps the copying linear.
    if (this.head < this.length) return;
    this.buffer.bytes.copyWithin(0, this.head, this.buffer.length);
    this.buffer.length -= this.head;
    this.head = 0;
  }
}
