import type { ByteWriter } from "../../../protocol/byte-writer";
import { MAX_SEQUENCE_BYTES, storeSequence } from "../../../protocol/compact/sequence";
import type { ResendBuffer } from "../../../session/resend-buffer";
import type { Bundle } from "./bundle";

/** More than a crowd's rounds between two pongs. */
const MAX_HELD_BYTES: number = 32_768;

/** How many more bytes of bundles all links may hold. A bundle counts in full for each link that holds it. */
export interface HeldBundleLimit {
  freeBytes: number;
}

/** A list, newest first. Adding to it and confirming most of it both leave the older items unread. */
interface Held {
  readonly bundle: Bundle;
  older: Held | undefined;
}

/**
 * Numbers the frames that one client is sent, and has those that it has not confirmed. The latest bundles are only held
 * in a list, since most are confirmed within a second or two. The resend buffer has all that came before them.
 * It may drop frames, so a frame that went by datagram must be written to the stream before it moves there.
 */
export class SentFrames {
  /** The number of the last frame. */
  count: number;
  /** How many of the last frames were not written to the stream. */
  private unstreamedCount: number = 0;
  private heldBytes: number = 0;
  private newest: Held | undefined;

  constructor(
    private readonly resend: ResendBuffer,
    private readonly limit: HeldBundleLimit,
  ) {
    this.count = resend.sentCount;
  }

  /** The next numbered frame on the stream must follow `catchUp`. */
  get isStreamBehind(): boolean {
    return this.unstreamedCount > 0;
  }

  /** Some frames went only by datagram, and may have been lost. */
  get isInDoubt(): boolean {
    return this.unstreamedCount > 0 && this.heldBytes > 0;
  }

  hasRoomFor({ bytes }: Bundle): boolean {
    return this.heldBytes + bytes.length <= MAX_HELD_BYTES && bytes.length <= this.limit.freeBytes;
  }

  hold(bundle: Bundle, isDatagram: boolean): void {
    this.newest = { bundle, older: this.newest };
    this.count += bundle.reliableCount;
    if (isDatagram) this.unstreamedCount += bundle.reliableCount;
    this.countBytes(bundle.bytes.length);
  }

  /** For whole frames that go on the stream. They go straight to the resend buffer. */
  add(bytes: Uint8Array, start: number, end: number, isShared: boolean): void {
    this.release();
    this.resend.add(bytes, start, end, isShared);
    this.count = this.resend.sentCount;
  }

  /** Moves the held bundles to the resend buffer. */
  release(): void {
    if (this.heldBytes === 0) return;
    const bundles = this.bundlesAfter(0);
    this.newest = undefined;
    this.countBytes(-this.heldBytes);
    for (const { bytes, reliableBytes } of bundles) this.resend.add(bytes, 0, reliableBytes, true);
  }

  acknowledge(count: number): void {
    let oldestKept: Held | undefined;
    let keptBytes = 0;
    let held = this.newest;
    let last = this.count;
    for (; held && last > count; held = held.older) {
      oldestKept = held;
      keptBytes += held.bundle.bytes.length;
      last -= held.bundle.reliableCount;
    }
    this.resend.acknowledge(count);
    if (held === undefined) return;
    if (oldestKept) oldestKept.older = undefined;
    else this.newest = undefined;
    this.resend.skipTo(last);
    this.countBytes(keptBytes - this.heldBytes);
  }

  /** Appends what the stream lacks: a sequence frame, and the frames in doubt. */
  catchUp(out: ByteWriter): void {
    if (this.unstreamedCount === 0) return;
    const bundles = this.bundlesAfter(this.count - this.unstreamedCount);
    const missing = bundles.reduce((sum: number, { reliableCount }: Bundle) => sum + reliableCount, 0);
    out.reserve(MAX_SEQUENCE_BYTES);
    out.length = storeSequence(out.bytes, out.length, this.count - missing + 1);
    for (const { bytes, reliableBytes } of bundles) out.append(bytes.subarray(0, reliableBytes));
    this.unstreamedCount = 0;
  }

  /** The held bundles that have frames after the first `count`, oldest first. */
  private bundlesAfter(count: number): Bundle[] {
    const bundles: Bundle[] = [];
    for (let held = this.newest, last = this.count; held && last > count; held = held.older) {
      bundles.push(held.bundle);
      last -= held.bundle.reliableCount;
    }
    return bundles.reverse();
  }

  private countBytes(change: number): void {
    this.heldBytes += change;
    this.limit.freeBytes -= change;
  }
}
