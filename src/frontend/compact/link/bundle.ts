import { DATAGRAM_ROOM_BYTES } from "./side-channel";

/** The frames of one round. It never changes, so all viewers of a cell share it. */
export class Bundle {
  /** The reliable frames, and then the unreliable ones. */
  readonly bytes: Uint8Array;
  readonly reliableBytes: number;
  /** Where each item of `unreliable` ends in `bytes`. Undefined if there are fewer than two. */
  private readonly ends: readonly number[] | undefined;

  /**
   * `reliable` holds `reliableCount` whole numbered frames. Each item of `unreliable` holds whole unnumbered frames, and
   * fits DATAGRAM_ROOM_BYTES. All are copied.
   */
  constructor(
    reliable: Uint8Array,
    readonly reliableCount: number,
    unreliable: readonly Uint8Array[],
  ) {
    let length = reliable.length;
    for (const frames of unreliable) length += frames.length;
    this.bytes = new Uint8Array(length);
    this.bytes.set(reliable);
    this.reliableBytes = length = reliable.length;
    const ends: number[] | undefined = unreliable.length > 1 ? [] : undefined;
    for (const frames of unreliable) {
      this.bytes.set(frames, length);
      length += frames.length;
      ends?.push(length);
    }
    this.ends = ends;
  }

  /** Where a datagram that starts at `start` ends, if it holds as much as fits. The reliable part is never cut. */
  datagramEnd(start: number): number {
    const limit = start + DATAGRAM_ROOM_BYTES;
    if (this.bytes.length <= limit) return this.bytes.length;
    let end = this.reliableBytes;
    for (const each of this.ends ?? []) if (each <= limit) end = each;
    if (end <= start) throw new RangeError("a bundle has a part that is too large for a datagram");
    return end;
  }
}
