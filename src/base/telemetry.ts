export const PROTOCOLS = ["classic", "compact"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** `roundDelay` is how late a cell's snapshots began, and `loopLag` how late a timer fired. */
export type Timing = "flush" | "tick" | "roundDelay" | "loopLag" | "queuePass";

/** Totals since the start. Bytes are the protocol's own, without packet headers. */
export class Traffic {
  bytesIn: number = 0;
  bytesOut: number = 0;
  /** Frames of any sort. */
  messagesIn: number = 0;
  /** Chat, actions and the game's messages, once for each recipient. */
  messagesOut: number = 0;
  /** Writes to a stream, and datagrams. */
  writes: number = 0;
}

/** Plain counters for the hot paths, and timings for whoever is watching. */
export class Telemetry {
  readonly traffic: Readonly<Record<Protocol, Traffic>> = { classic: new Traffic(), compact: new Traffic() };
  /** With other nodes. */
  readonly bus: Pick<Traffic, "bytesIn" | "bytesOut"> = { bytesIn: 0, bytesOut: 0 };
  /** Players that moved to another node, that came from one, and whose move was given up. */
  readonly transfers: { out: number; in: number; failed: number } = { out: 0, in: 0, failed: 0 };
  resumedCount: number = 0;
  private readonly watchers: ((timing: Timing, ms: number) => void)[] = [];

  watch(watcher: (timing: Timing, ms: number) => void): void {
    this.watchers.push(watcher);
  }

  record(timing: Timing, ms: number): void {
    for (const watcher of this.watchers) watcher(timing, ms);
  }

  /** In real time, whatever clock the game is on. */
  time<Result>(timing: Timing, work: () => Result): Result {
    if (this.watchers.length === 0) return work();
    const startMs = performance.now();
    const result = work();
    this.record(timing, performance.now() - startMs);
    return result;
  }
}
