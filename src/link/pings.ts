export interface SentPing {
  readonly id: number;
  readonly sentAtMs: number;
  /** The link's totals when it was sent. */
  readonly bytesSent: number;
  readonly datagramsSent: number;
}

export interface Answer extends SentPing {
  readonly answeredAtMs: number;
  readonly datagramsReceived: number;
}

/** Enough to learn all there is to learn from a channel that has stopped. */
const MAX_UNANSWERED: number = 8;

/** The pings on one channel: the stream, or UDP. */
export class Pings {
  /** Oldest first. */
  readonly unanswered: SentPing[] = [];
  lastSentAtMs: number = Number.NEGATIVE_INFINITY;
  lastAnswer: Answer | undefined;

  get isFull(): boolean {
    return this.unanswered.length >= MAX_UNANSWERED;
  }

  /** How long the oldest has waited, or 0. */
  silenceMs(nowMs: number): number {
    return nowMs - (this.unanswered[0]?.sentAtMs ?? nowMs);
  }

  add(ping: SentPing): void {
    this.unanswered.push(ping);
    this.lastSentAtMs = ping.sentAtMs;
  }

  /** An answer stands for the older pings too. Undefined if the id is not awaited. */
  settle(id: number): SentPing | undefined {
    return this.unanswered.splice(0, this.unanswered.findIndex((ping: SentPing) => ping.id === id) + 1).at(-1);
  }

  reset(): void {
    this.unanswered.length = 0;
    this.lastAnswer = undefined;
  }
}
