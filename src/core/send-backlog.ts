/** A client with bytes that the network has not taken. */
export interface Laggard {
  readonly queuedBytes: number;
  /** Must free its queue. */
  dropAsSlow(why: string): void;
}

/** How far past the limit one flush may go before it is interrupted. Some slack, so that sorting stays rare. */
const SLACK: number = 1.125;

/** Bounds all send queues together, since each client's own bound times thousands is no bound at all. */
export class SendBacklog {
  private readonly laggards: Set<Laggard> = new Set();
  /** The total at the last count, and all that was queued since. */
  private mostBytes: number = 0;

  constructor(private readonly maxTotalBytes: number) {}

  /** One large message to thousands could fill the memory before its flush is over. */
  note(laggard: Laggard, addedBytes: number): void {
    this.laggards.add(laggard);
    this.mostBytes += addedBytes;
    if (this.mostBytes > this.maxTotalBytes * SLACK) this.enforce();
  }

  /** Drops those who are furthest behind, until the rest fit. */
  enforce(): void {
    this.mostBytes = 0;
    for (const laggard of this.laggards) {
      if (laggard.queuedBytes === 0) this.laggards.delete(laggard);
      this.mostBytes += laggard.queuedBytes;
    }
    if (this.mostBytes <= this.maxTotalBytes) return;
    for (const laggard of [...this.laggards].sort((a: Laggard, b: Laggard) => b.queuedBytes - a.queuedBytes)) {
      this.mostBytes -= laggard.queuedBytes;
      laggard.dropAsSlow("It was the furthest behind when the server reached maxTotalQueuedBytes.");
      if (this.mostBytes <= this.maxTotalBytes) return;
    }
  }
}
