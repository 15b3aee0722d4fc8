import { type Measurements, recordMs } from "./measurements";
import type { SentMoves } from "./sent-moves";

/** A silence longer than this is a stall, and not the usual gap between writes. */
const STALL_MS: number = 500;
/** What was held up in a stall comes within this long of its end. */
const CATCH_UP_MS: number = 200;

/** Times the moves that one bot receives. After a stall a server sends only the newest move, so the skipped moves are timed too. */
export class LatencyProbe {
  private heardAtMs: number | undefined;
  private stall: { readonly fromMs: number; readonly untilMs: number } | undefined;
  /** By id. A move that was sent by then has been timed, or was made out of sight. */
  private readonly timedUntilMs: Map<number, number> = new Map();

  constructor(private readonly sentMoves: SentMoves) {}

  get silenceMs(): number {
    return this.heardAtMs === undefined ? 0 : performance.now() - this.heardAtMs;
  }

  hearBytes(measured: Measurements, count: number): void {
    const nowMs = performance.now();
    const silenceMs = nowMs - (this.heardAtMs ?? nowMs);
    this.heardAtMs = nowMs;
    measured.bytesIn += count;
    measured.noteSilence(silenceMs);
    if (silenceMs > STALL_MS) this.stall = { fromMs: nowMs - silenceMs, untilMs: nowMs };
  }

  /** A link is also silent while nobody is in view. The moves that a newcomer made out of sight were not held up. */
  noteEntry(id: number): void {
    this.timedUntilMs.set(id, performance.now());
  }

  hearMove(measured: Measurements, id: number, sentAtMs: number): void {
    const { stall } = this;
    const timedUntilMs = this.timedUntilMs.get(id) ?? 0;
    // A server may repeat a move, and only the first sight of it is a delay.
    if (sentAtMs <= timedUntilMs) return;
    this.timedUntilMs.set(id, sentAtMs);
    const nowMs = performance.now();
    recordMs(measured.delays, nowMs - sentAtMs);
    if (stall === undefined || nowMs > stall.untilMs + CATCH_UP_MS) return;
    for (const atMs of this.sentMoves.between(id, Math.max(stall.fromMs, timedUntilMs), sentAtMs))
      recordMs(measured.delays, nowMs - atMs);
  }
}
