import type { Cancel, Clock } from "../../../base/clock";
import type { Telemetry } from "../../../base/telemetry";
import type { WorldCell } from "../../../world/entity";
import type { CompactViewer } from "./viewer";

/** Bun reads at most 256 datagrams in a turn of its event loop, so turns must come often or input is lost. */
const SLICE_MS: number = 2;
/** For the same reason, a crowded cell is served in parts. */
const VIEWERS_PER_PART: number = 48;
/** Setting a timer is a system call, so rounds that fall due close together wait for one. */
const MIN_SLEEP_MS: number = 5;

export interface RoundServer {
  viewersIn(cell: WorldCell): readonly CompactViewer[];
  /** Serves some of a cell's viewers, and returns whether they need another round. */
  serve(cell: WorldCell, viewers: readonly CompactViewer[], nowMs: number): boolean;
}

interface Round {
  readonly cell: WorldCell;
  dueAtMs: number;
  isRequested: boolean;
}

/**
 * Gives each cell a round when it has something to send: at once if the cell was idle, and then at most once per
 * interval. Each cell has its own phase, which spreads the work, and each round sends the latest state. When the core
 * is overloaded, all intervals grow equally.
 */
export class SnapshotScheduler {
  private readonly byCell: Map<WorldCell, Round> = new Map();
  private readonly fresh: Set<Round> = new Set();
  /** Soonest first. */
  private readonly waiting: Set<Round> = new Set();
  private current: { readonly round: Round; readonly viewers: CompactViewer[] } | undefined;
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly intervalMs: number,
    private readonly telemetry: Telemetry,
    private readonly server: RoundServer,
  ) {}

  request(cell: WorldCell): void {
    const known = this.byCell.get(cell);
    if (known) {
      known.isRequested = true;
      return;
    }
    const round: Round = { cell, dueAtMs: this.clock.now(), isRequested: true };
    this.byCell.set(cell, round);
    if (this.fresh.add(round).size === 1) this.schedule();
  }

  private run(): void {
    const startMs = this.clock.now();
    try {
      for (let nowMs = startMs; nowMs - startMs < SLICE_MS; nowMs = this.clock.now()) {
        if (this.current) this.servePart(nowMs);
        else if (!this.begin(nowMs)) break;
      }
    } finally {
      this.schedule();
    }
  }

  /** False if no round is due. */
  private begin(nowMs: number): boolean {
    const round = this.next();
    if (round === undefined || round.dueAtMs > nowMs) return false;
    if (!this.fresh.delete(round)) this.waiting.delete(round);
    if (!round.isRequested) return this.byCell.delete(round.cell);

    this.telemetry.record("roundDelay", nowMs - round.dueAtMs);
    // Keep the phase when only the timer was late, so that such delays do not add up.
    round.dueAtMs = Math.max(round.dueAtMs, nowMs - MIN_SLEEP_MS) + this.intervalMs;
    round.isRequested = false;
    this.waiting.add(round);
    this.current = { round, viewers: this.server.viewersIn(round.cell).slice() };
    return true;
  }

  private servePart(nowMs: number): void {
    if (this.current === undefined) return;
    const { round, viewers } = this.current;
    const part = viewers.length > VIEWERS_PER_PART ? viewers.splice(0, VIEWERS_PER_PART) : viewers;
    if (part === viewers) this.current = undefined;
    if (this.server.serve(round.cell, part, nowMs)) round.isRequested = true;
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
    const waitMs = this.current ? 0 : round.dueAtMs - this.clock.now();
    this.cancelTimer = this.clock.after(waitMs > 0 ? Math.max(waitMs, MIN_SLEEP_MS) : 0, () => this.run());
  }
}
