import { backOffMs } from "../../base/back-off";
import type { Clock } from "../../base/clock";

/** Long enough for a process's workers, or for machines that are started together, to have all come. */
const SHORTEST_MS: number = 2000;
const LONGEST_MS: number = 60_000;
const MEMORY_MS: number = 5 * 60_000;

/**
 * How long the placement must have named another node for a region before the region moves. Each recent loss of a node
 * makes that four times as long, so one that keeps crashing is soon given nothing. A stop is no loss, or an update would
 * heap the regions on the last machine to be replaced.
 */
export class Settling {
  private lossCount: number = 0;
  private lossesAtMs: number[] = [];

  constructor(private readonly clock: Clock) {}

  get waitMs(): number {
    return backOffMs(1 + 2 * this.recent().length, SHORTEST_MS, LONGEST_MS);
  }

  /** Takes the number of nodes lost so far. Those that are lost together, as workers are, count once. */
  note(lossCount: number): void {
    const nowMs = this.clock.now();
    const lastMs = this.lossesAtMs.at(-1) ?? Number.NEGATIVE_INFINITY;
    if (lossCount > this.lossCount && nowMs - lastMs >= SHORTEST_MS) this.lossesAtMs = [...this.recent(), nowMs];
    this.lossCount = lossCount;
  }

  private recent(): number[] {
    return this.lossesAtMs.filter((atMs: number) => atMs > this.clock.now() - MEMORY_MS);
  }
}
