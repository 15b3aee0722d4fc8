import type { Follow } from "../../../motion/smoother";
import { KEPT_MS } from "../../../motion/track";
import { type Baseline, EMPTY_BASELINE } from "./baseline";

const MAX_WRITES: number = 64;

/** Some rows that were sent: the moving entities' in a round, or the stops and teleports in a view frame. */
export interface Write {
  /** In server time. */
  readonly sentAtMs: number;
  readonly revision: number;
  /** For a view frame, the numbers of the first and last frames that went with it. */
  readonly frames?: readonly [first: number, last: number];
}

/** How one client draws, and what it was lately sent. It exists only once the client or the game has a use for that. */
export class Tracking {
  follow: Follow = { mode: "spline", kinds: [], within: 0 };
  readonly writes: Write[] = [];
  /** The views of its last two rounds. */
  private last: Baseline = EMPTY_BASELINE;
  private beforeLast: Baseline = EMPTY_BASELINE;

  /** Before the first of the writes, the client had every row up to `revision`, and the view as of `viewRevision`. */
  constructor(
    public revision: number,
    public viewRevision: number,
  ) {}

  get interpolates(): boolean {
    return this.follow.mode === "interpolate";
  }

  /** Where its next track frame starts. By UDP, each repeats the one before, so that one loss leaves no gap. */
  known(hasUdp: boolean): Baseline {
    return hasUdp ? this.beforeLast : this.last;
  }

  noteRound(baseline: Baseline): void {
    this.beforeLast = this.last;
    this.last = baseline;
  }

  /** Takes it that the client has every row up to a revision. */
  forgetWrites(revision: number): void {
    if (this.writes.length > 0) this.writes.length = 0;
    this.revision = revision;
  }

  noteWrite(write: Write): void {
    const { writes } = this;
    writes.push(write);
    while (writes.length > MAX_WRITES || (writes[0]?.sentAtMs ?? 0) < write.sentAtMs - KEPT_MS)
      this.revision = writes.shift()?.revision ?? this.revision;
  }
}
