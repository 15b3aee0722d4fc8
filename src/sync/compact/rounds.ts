import type { Cancel, Clock } from "../../base/clock";
import type { WorldCell } from "../../world/cell";

/** After this long the event loop gets a turn, so that input never waits for everyone's snapshot. */
const SLICE_MS: number = 2;
/** Setting a timer is a system call, so rounds that fall due close together wait for one. */
const MIN_SLEEP_MS: number = 5;

export interface Round {
  readonly cell: WorldCell;
  dueAtMs: number;
  isWanted: boolean;
  /** When this cell last had a round that held nothing back. */
  fullAtMs: number;
  /** It comes well after its time, so the core is not keeping up. */
  isLate: boolean;
}

/**
 * Gives each cell a round when it has something to send: at once if it has been quiet, and then at
 * most once an interval. Cells keep their own phases, so the work is spread out, and each round
 * sends the very latest. Past one core's worth, every interval stretches alike.
 */
export class Rounds {
  private readonly byCell: Map<WorldCell, Round> = new Map();
  private readonly fresh: Set<Round> = new Set();
  /** Soonest first. */
  private readonly waiting: Set<Round> = new Set();
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly intervalMs: number,
    /** Returns whether the cell needs another. */
    private readonly serve: (round: Round, nowMs: number) => boolean,
  ) {}

  want(cell: WorldCell): void {
    const known = this.byCell.get(cell);
    if (known) {
      known.isWanted = true;
      return;
    }
    const round: Round = {
      cell,
      dueAtMs: this.clock.now(),
      isWanted: true,
      fullAtMs: Number.NEGATIVE_INFINITY,
      isLate: false,
    };
    this.byCell.set(cell, round);
    if (this.fresh.add(round).size === 1) this.schedule();
  }

  private run(): void {
    const startMs = this.clock.now();
    try {
      for (let nowMs = startMs; nowMs - startMs < SLICE_MS; nowMs = this.clock.now()) {
        const round = this.next();
        if (round === undefined || round.dueAtMs > nowMs) break;
        if (!this.fresh.delete(round)) this.waiting.delete(round);
        if (round.isWanted) this.take(round, nowMs);
        else this.byCell.delete(round.cell);
      }
    } finally {
      this.schedule();
    }
  }

  private take(round: Round, nowMs: number): void {
    round.isLate = nowMs - round.dueAtMs > 2 * MIN_SLEEP_MS;
    // Lateness that is only the timer's does not add up.
    round.dueAtMs = Math.max(round.dueAtMs, nowMs - MIN_SLEEP_MS) + this.intervalMs;
    this.waiting.add(round);
    round.isWanted = this.serve(round, nowMs);
  }

  private next(): Round | undefined {
    const [fresh] = this.fresh;
    const [waiting] = this.waiting;
    return fresh && waiting && waiting.dueAtMs < fresh.dueAtMs ? waiting : (fresh ?? waiting);
  }

  private schedule(): void {
    this.cancelTimer?.();
    const round = this.next();
    if (round === undefined) return;
    const waitMs = round.dueAtMs - this.clock.now();
    this.cancelTimer = this.clock.after(waitMs > 0 ? Math.max(waitMs, MIN_SLEEP_MS) : 0, () => this.run());
  }
}
