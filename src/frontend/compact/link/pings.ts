export interface SentPing {
  readonly id: number;
  readonly sentAtMs: number;
  /** The totals of the server and of the link when it was sent. */
  readonly latenessMs: number;
  readonly bytesSent: number;
  readonly datagramsSent: number;
  readonly datagramsDropped: number;
  /** Set by its pong. */
  answeredAtMs: number;
  datagramsReceived: number;
}

/** The pings on one channel: the stream, or UDP. */
export class Pings {
  lastSentAtMs: number = Number.NEGATIVE_INFINITY;
  lastAnswered: SentPing | undefined;
  /** Oldest first. */
  readonly unanswered: SentPing[] = [];

  add(ping: SentPing): void {
    this.unanswered.push(ping);
    this.lastSentAtMs = ping.sentAtMs;
  }

  /** A pong acknowledges the older pings too. Returns undefined if no unanswered ping has this id. */
  acknowledge(id: number): SentPing | undefined {
    return this.unanswered.splice(0, this.unanswered.findIndex((ping: SentPing) => ping.id === id) + 1).at(-1);
  }

  reset(): void {
    this.unanswered.length = 0;
    this.lastAnswered = undefined;
  }
}
