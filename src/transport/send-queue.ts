import { ByteWriter } from "../wire/byte-writer";

/** Bytes that a socket has not taken yet, in one buffer so that many small writes cost no more than their size. */
export class SendQueue {
  private readonly buffer: ByteWriter = new ByteWriter();
  private head: number = 0;

  get length(): number {
    return this.buffer.length - this.head;
  }

  push(bytes: Uint8Array): void {
    this.buffer.append(bytes);
  }

  peek(): Uint8Array {
    return this.buffer.bytes.subarray(this.head, this.buffer.length);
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
