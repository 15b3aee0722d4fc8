import type { WayName } from "../games/market-rules";

export type Kind = WayName | "request";
export type Faults = Record<"due" | "lost" | "repeated" | "reordered", number>;

/** One receiver's numbered messages of one kind from one sender. */
export class Stream {
  /** The last number that should come. */
  due: number = 0;
  private highest: number = 0;
  private readonly missing: Set<number> = new Set();

  constructor(private readonly faults: Faults) {}

  get lostCount(): number {
    return this.missing.size + Math.max(0, this.due - this.highest);
  }

  /** With `mayStartLate`, the numbers that it skips were not meant for this receiver. Returns what is wrong, if anything. */
  take(number: number, mayStartLate: boolean = false): string | undefined {
    const { highest, faults } = this;
    if (number <= highest) {
      const fault = this.missing.delete(number) ? "reordered" : "repeated";
      faults[fault]++;
      return `${number} was ${fault}, after ${highest}`;
    }
    this.highest = number;
    if (mayStartLate || number === highest + 1) return undefined;
    for (let skipped = highest + 1; skipped < number; skipped++) this.missing.add(skipped);
    return `${number} came after ${highest}`;
  }
}

/** Who should get which numbered messages, and what came. */
export class Ledger {
  private readonly kinds: Map<Kind, { faults: Faults; streams: Map<number, Stream> }> = new Map();

  /** `lost` counts all that has not come yet. */
  get faults(): Record<string, Faults> {
    const rows = Array.from(this.kinds, ([kind, { faults, streams }]) => {
      const lost = streams.values().reduce((sum: number, { lostCount }: Stream) => sum + lostCount, 0);
      return [kind, { ...faults, lost }];
    });
    return Object.fromEntries(rows);
  }

  countsOf(kind: Kind): Faults {
    return this.entryOf(kind).faults;
  }

  /** Notes that one more should come, and returns its number. */
  expect(kind: Kind, from: number, to: number): number {
    this.countsOf(kind).due++;
    return ++this.stream(kind, from, to).due;
  }

  stream(kind: Kind, from: number, to: number): Stream {
    const { faults, streams } = this.entryOf(kind);
    return streams.getOrInsertComputed(from * 2 ** 15 + to, () => new Stream(faults));
  }

  private entryOf(kind: Kind): { faults: Faults; streams: Map<number, Stream> } {
    const fresh = () => ({ faults: { due: 0, lost: 0, repeated: 0, reordered: 0 }, streams: new Map() });
    return this.kinds.getOrInsertComputed(kind, fresh);
  }
}
