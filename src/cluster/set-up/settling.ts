import { backOffMs } from "../../base/back-off";
import type { Clock } from "../../base/clock";

/** Long enough for a process's workers, or for machines that are started together, to have all come. */
const SHORTEST_MS: number = 2000;
const LONGEST_MS: number = 60_000;
const MEMORY_MS: number = 5 * 60_000;

/**
 * How long the placement must have named another node for a region before the region moves. Each recent departure of a
 * node makes that four times as long, so one that keeps coming and going is soon given nothing.
 */
export class Settling {
  private nodes: ReadonlySet<number> = new Set();
  private departuresAtMs: number[] = [];

  constructor(private readonly clock: Clock) {}

  get waitMs(): number {
    return backOffMs(1 + 2 * this.recent().length, SHORTEST_MS, LONGEST_MS);
  }

  /** Takes the nodes that are now in the placement. Those that leave together, as workers do, count once. */
  note(nodes: readonly number[]): void {
    const nowMs = this.clock.now();
    const former = this.nodes;
    this.nodes = new Set(nodes);
    const lastMs = this.departuresAtMs.at(-1) ?? Number.NEGATIVE_INFINITY;
    if (!former.isSubsetOf(this.nodes) && nowMs - lastMs >= SHORTEST_MS)
      this.departuresAtMs = [...this.recent(), nowMs];
  }

  private recent(): number[] {
    return this.departuresAtMs.filter((atMs: number) => atMs > this.clock.now() - MEMORY_MS);
  }
}
