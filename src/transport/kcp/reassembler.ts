import { ahead, type Segment } from "./segment";

/** The receiving half of a conversation: puts segments back in order, and notes what to acknowledge. */
export class Reassembler {
  private readonly early: Map<number, Uint8Array | undefined> = new Map();
  /** By sequence number, the time to echo. */
  private readonly owed: Map<number, number> = new Map();
  /** `expected` covers every segment that is in order, so only the latest is echoed, for the peer's round trip. */
  private latestInOrder: Segment | undefined;

  constructor(
    private readonly window: number,
    public expected: number,
  ) {}

  get owesAcks(): boolean {
    return this.latestInOrder !== undefined || this.owed.size > 0;
  }

  /** Appends to `ready` whatever data this segment puts in order. */
  push(segment: Segment, ready: Uint8Array[]): void {
    const { sequence, time, data } = segment;
    const lead = ahead(sequence, this.expected);
    if (lead >= this.window) return;
    if (lead > 0) {
      this.early.set(sequence, data);
      this.owed.set(sequence, time);
      return;
    }
    this.latestInOrder = segment;
    if (lead < 0) return;
    for (let next = data; ; next = this.early.get(this.expected)) {
      if (next) ready.push(next);
      this.early.delete(this.expected);
      this.owed.delete(this.expected);
      this.expected = (this.expected + 1) >>> 0;
      if (!this.early.has(this.expected)) return;
    }
  }

  takeAcks(): Pick<Segment, "sequence" | "time">[] {
    const acks: Pick<Segment, "sequence" | "time">[] = this.latestInOrder ? [this.latestInOrder] : [];
    this.latestInOrder = undefined;
    if (this.owed.size === 0) return acks;
    for (const [sequence, time] of this.owed) acks.push({ sequence, time });
    this.owed.clear();
    return acks;
  }
}
