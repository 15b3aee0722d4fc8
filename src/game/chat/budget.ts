import type { Cancel, Clock } from "../../base/clock";
import { TokenBucket } from "../../base/token-bucket";

/** The queues may hold this many seconds of the byte rate. */
const BACKLOG_SECONDS: number = 8;
/** Each speaker may always have this much waiting, or one line of any size. */
const ASSURED_BYTES: number = 4096;
/** The largest burst, as time at the byte rate. Every byte is written to every client, so a larger one would stall the server. */
const RELEASE_BURST_MS: number = 250;
/** Speakers who have left share one queue, so that a flooder gains nothing by reconnecting. No entity has this id. */
const DEPARTED: number = 0;

export interface Line {
  readonly cost: number;
  readonly release: () => void;
}

interface Queue {
  readonly lines: Line[];
  cost: number;
}

/** Limits the whole server's chat to a byte rate, so that no listener is overloaded. Speakers are served round-robin. */
export class ChatBudget {
  private readonly rate: TokenBucket;
  private readonly maxBacklog: number;
  /** By speaker, in the order of their turns. */
  private readonly queues: Map<number, Queue> = new Map();
  /** In bytes. */
  backlog: number = 0;
  private cancelTimer: Cancel | undefined;

  constructor(
    bytesPerSecond: number,
    private readonly clock: Clock,
  ) {
    this.rate = new TokenBucket(bytesPerSecond, RELEASE_BURST_MS);
    this.maxBacklog = bytesPerSecond * BACKLOG_SECONDS;
  }

  /** Releases the line when its turn comes, which is usually at once. Returns false if the speaker's queue is full. */
  offer(speaker: number, line: Line): boolean {
    const queue = this.queues.get(speaker) ?? { lines: [], cost: 0 };
    // A speaker may queue as much as is still free. Network switches call this a dynamic threshold.
    const share = Math.max(this.maxBacklog - this.backlog, ASSURED_BYTES);
    if (queue.cost > 0 && queue.cost + line.cost > share) return false;
    this.queues.set(speaker, queue);
    queue.lines.push(line);
    queue.cost += line.cost;
    this.backlog += line.cost;
    if (this.cancelTimer === undefined) this.releaseDue();
    return true;
  }

  hasLinesOf(speaker: number): boolean {
    return this.queues.has(speaker);
  }

  /** Moves a leaving speaker's lines to the shared queue. Returns how many did not fit. */
  forget(speaker: number): number {
    const queue = this.queues.get(speaker);
    if (queue === undefined) return 0;
    this.queues.delete(speaker);
    this.backlog -= queue.cost;
    return queue.lines.filter((line: Line) => !this.offer(DEPARTED, line)).length;
  }

  /** Releases nothing more. */
  stop(): void {
    this.cancelTimer?.();
    this.cancelTimer = (): void => {};
  }

  private releaseDue(): void {
    const nowMs = this.clock.now();
    // Set meanwhile, so that a line which an onHear rule says waits for its turn.
    this.cancelTimer = (): void => {};
    try {
      this.releaseInTurn(nowMs);
    } finally {
      this.cancelTimer =
        this.queues.size > 0 ? this.clock.after(this.rate.waitMs(nowMs), () => this.releaseDue()) : undefined;
    }
  }

  private releaseInTurn(nowMs: number): void {
    // A speaker with more to say goes to the back of the map, so this loop reaches it again.
    for (const [speaker, queue] of this.queues) {
      const [line] = queue.lines;
      if (line === undefined || !this.rate.take(line.cost, nowMs)) break;
      queue.lines.shift();
      queue.cost -= line.cost;
      this.backlog -= line.cost;
      this.queues.delete(speaker);
      if (queue.lines.length > 0) this.queues.set(speaker, queue);
      line.release();
    }
  }
}
