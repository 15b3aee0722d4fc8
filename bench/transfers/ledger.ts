import type { WayName } from "../games/market-rules";

export type Kind = WayName | "request";
export type Faults = Record<"due" | "lost" | "repeated" | "reordered", number>;

/** One receiver's numbered messages of one kind from one sender. */
export class Stream {
  /** The numbers that must come, and have not. */
  readonly awaited: Set<number> = new Set();
  private lastDue: number = 0;
  private highest: number = 0;

  constructor(private readonly faults: Faults) {}

  /** Returns the number, which by default is the next. */
  expect(number: number = this.lastDue + 1): number {
    this.faults.due++;
    this.awaited.add(number);
    this.lastDue = number;
    return number;
  }

  /** Those after the last that came need not come. */
  excuseRest(): void {
    for (const number of this.awaited) if (number > this.highest) this.awaited.delete(number);
  }

  /** Returns what is wrong, if anything. */
  take(number: number): string | undefined {
    const { highest, awaited } = this;
    const wasAwaited = awaited.delete(number);
    if (number <= highest) {
      const fault = wasAwaited ? "reordered" : "repeated";
      this.faults[fault]++;
      return `${number} was ${fault}, after ${highest}`;
    }
    this.highest = number;
    const skipped = awaited.values().find((each: number) => each > highest && each < number);
    return skipped === undefined ? undefined : `${number} came, but not ${skipped}`;
  }
}

/** Who should get which numbered messages, and what came. */
export class Ledger {
  private readonly kinds: Map<Kind, { faults: Faults; streams: Map<number, Stream> }> = new Map();

  /** `lost` counts all that has not come yet. */
  get faults(): Record<string, Faults> {
    const rows = Array.from(this.kinds, ([kind, { faults, streams }]) => {
      const lost = streams.values().reduce((sum: number, { awaited }: Stream) => sum + awaited.size, 0);
      return [kind, { ...faults, lost }];
    });
    return Object.fromEntries(rows);
  }

  /** Between two bots, by their numbers. */
  stream(kind: Kind, from: number, to: number): Stream {
    const fresh = () => ({ faults: { due: 0, lost: 0, repeated: 0, reordered: 0 }, streams: new Map() });
    const { faults, streams } = this.kinds.getOrInsertComputed(kind, fresh);
    return streams.getOrInsertComputed(from * 2 ** 15 + to, () => new Stream(faults));
  }
}
