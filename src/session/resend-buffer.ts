import { ByteReader } from "../protocol/byte-reader";
import { isNumbered, skipFrame } from "../protocol/compact/frames";
import { type Piece, SendQueue } from "../transport/send-queue";
import type { ResumeQueue, SendBacklog } from "./send-backlog";

const KEPT_PAGE_BYTES: number = 2048;

/**
 * The numbered frames that a client may not have, kept to send again on a new connection. Unlike the
 * client's `ResendBuffer`, it holds shared frames by reference, and counts toward the server's limit.
 */
export class ResendBuffer implements ResumeQueue {
  readonly queue: SendQueue = new SendQueue(KEPT_PAGE_BYTES);
  sentCount: number = 0;
  /** How many of the oldest frames are no longer kept. A client that has received fewer cannot resume. */
  private droppedCount: number = 0;
  acknowledgedCount: number = 0;

  /** `overflowed` is called whenever frames that the client may need are dropped, and is told why. */
  constructor(
    private maxBytes: number,
    private readonly backlog: SendBacklog,
    private readonly overflowed: (why: string) => void,
  ) {}

  /** Some frames were dropped for lack of room, and the client has not said that it has them. */
  get hasOverflowed(): boolean {
    return this.droppedCount > this.acknowledgedCount;
  }

  /** Keeps the numbered frames in `bytes[start..end]`, which holds only whole frames. */
  add(bytes: Uint8Array, start: number, end: number, isShared: boolean): void {
    for (const source = new ByteReader(bytes, start, end); source.remaining > 0; ) {
      const frameStart = source.at;
      if (!isNumbered(skipFrame(source))) continue;
      this.sentCount++;
      if (this.maxBytes > 0) this.queue.push(bytes, frameStart, source.at, isShared);
    }
    if (this.maxBytes === 0) {
      this.skipTo(this.sentCount);
      return;
    }
    if (this.queue.length > this.maxBytes) {
      while (this.queue.length > this.maxBytes) this.dropOldest();
      this.overflowed("more than resumeBytes waited for it to resume");
    }
    this.backlog.noteKept(this, isShared ? bytes : undefined);
  }

  acknowledge(count: number): void {
    this.acknowledgedCount = Math.max(this.acknowledgedCount, Math.min(count, this.sentCount));
    while (this.droppedCount < this.acknowledgedCount) this.dropOldest();
  }

  /** Counts on to `count` without keeping those frames. The buffer must be empty. */
  skipTo(count: number): void {
    this.sentCount = this.droppedCount = this.acknowledgedCount = count;
  }

  /** Drops the first `count` frames, and keeps the rest to send again. False if some of the rest are gone. */
  rewindTo(count: number): boolean {
    if (count < this.droppedCount || count > this.sentCount) return false;
    this.acknowledge(count);
    return true;
  }

  /** Copies all bytes that are not shared, since sending them may reach the server's limit, which may empty this buffer. */
  contents(): Piece[] {
    const pieces: Piece[] = [];
    for (let piece = this.queue.first; piece; piece = piece.next) {
      const { bytes, start, end, isShared } = piece;
      pieces.push(isShared ? { ...piece } : { ...piece, bytes: bytes.slice(start, end), start: 0, end: end - start });
    }
    return pieces;
  }

  giveUp(): void {
    if (this.queue.length === 0) return;
    this.dropAll();
    this.overflowed("the server reached maxTotalQueuedBytes while it waited to resume");
  }

  /** Frees the frames, and keeps no more. */
  close(): void {
    this.maxBytes = 0;
    this.backlog.forget(this);
    this.dropAll();
  }

  private dropAll(): void {
    this.queue.clear();
    this.droppedCount = this.sentCount;
  }

  private dropOldest(): void {
    const { first } = this.queue;
    this.droppedCount++;
    if (first === undefined) return;
    const source = new ByteReader(first.bytes, first.start, first.end);
    skipFrame(source);
    this.queue.consume(source.at - first.start);
  }
}
