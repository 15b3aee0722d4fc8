/** A client with bytes that the network has not taken. */
export interface Laggard {
  readonly queuedBytes: number;
  /** Must free its queue. */
  dropAsSlow(why: string): void;
}

/** Bounds all send queues together, since each client's own bound times thousands is no bound at all. */
export class SendBacklog {
  private readonly laggards: Set<Laggard> = new Set();

  constructor(private readonly maxTotalBytes: number) {}

  note(laggard: Laggard): void {
    this.laggards.add(laggard);
  }

  /** Drops those who are furthest behind, until the rest fit. */
  enforce(): void {
    let totalBytes = 0;
    for (const laggard of this.laggards) {
      if (laggard.queuedBytes === 0) this.laggards.delete(laggard);
      totalBytes += laggard.queuedBytes;
    }
    if (totalBytes <= this.maxTotalBytes) return;
    for (const laggard of [...this.laggards].sort((a: Laggard, b: Laggard) => b.queuedBytes - a.queuedBytes)) {
      totalBytes -= laggard.queuedBytes;
      laggard.dropAsSlow("It was the furthest behind when the server reached maxTotalQueuedBytes.");
      if (totalBytes <= this.maxTotalBytes) return;
    }
  }
}
