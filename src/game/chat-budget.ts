import type { Cancel, Clock } from "../base/clock";
import { RateLimit } from "../core/rate-limit";
import { HEADER_BYTES } from "../wire/frames";

/** This much of the budget may wait its turn, which is also the longest that a line is delayed. */
const CHAT_BACKLOG_SECONDS: number = 4;
/** This much goes out at once. Every byte is written to every client, so more would stall the server. */
const RELEASE_BURST_MS: number = 250;

interface Line {
  readonly talker: number;
  readonly bytes: number;
  readonly release: () => void;
}

/** Paces the chat of the whole server to a byte rate, in the order sent, so that no listener is swamped. */
export class ChatBudget {
  readonly backlogLimitBytes: number;
  private readonly rate: RateLimit;
  private readonly waiting: Line[] = [];
  private readonly waitingBytesByTalker: Map<number, number> = new Map();
  private waitingBytes: number = 0;
  private cancelTimer: Cancel | undefined;

  constructor(
    bytesPerSecond: number,
    private readonly clock: Clock,
  ) {
    this.rate = new RateLimit(bytesPerSecond, RELEASE_BURST_MS);
    this.backlogLimitBytes = bytesPerSecond * CHAT_BACKLOG_SECONDS;
  }

  /** Calls `release` when the line's turn comes, which is usually at once. False if it has no room to wait. */
  offer(talker: number, bodyBytes: number, release: () => void): boolean {
    const bytes = HEADER_BYTES + bodyBytes;
    const own = this.waitingBytesByTalker.get(talker) ?? 0;
    // A talker may hold no more than is still free (the dynamic threshold of a switch's shared
    // buffer). However many flood, room remains for a line from someone who has none waiting.
    if (own + bytes > this.backlogLimitBytes - this.waitingBytes) return false;
    this.waiting.push({ talker, bytes, release });
    this.account(talker, bytes);
    if (this.cancelTimer === undefined) this.releaseDue();
    return true;
  }

  stop(): void {
    this.cancelTimer?.();
  }

  private releaseDue(): void {
    this.cancelTimer = undefined;
    const nowMs = this.clock.now();
    for (let line = this.waiting[0]; line && this.rate.take(line.bytes, nowMs); line = this.waiting[0]) {
      this.waiting.shift();
      this.account(line.talker, -line.bytes);
      line.release();
    }
    if (this.waiting.length > 0) this.cancelTimer = this.clock.after(this.rate.waitMs(nowMs), () => this.releaseDue());
  }

  private account(talker: number, bytes: number): void {
    this.waitingBytes += bytes;
    const own = (this.waitingBytesByTalker.get(talker) ?? 0) + bytes;
    if (own > 0) this.waitingBytesByTalker.set(talker, own);
    else this.waitingBytesByTalker.delete(talker);
  }
}
