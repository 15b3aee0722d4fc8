/** A watched link is pinged so that it is never quiet for longer than this, unless it lags. */
const USUAL_SILENCE_MS: number = 500;
/** That silence may itself have been lag, and a client may wait 100 ms before it reports. */
const LEAST_MS: number = USUAL_SILENCE_MS + 100;
/** How long after a silence the moves that it held back may still be coming. */
const CATCH_UP_MS: number = 1000;

/** How late a compact client's moves may be, judged by the silences that were seen on its link. */
export class LagAllowance {
  /** Undefined while no check needs to know. */
  private heardAtMs: number | undefined;
  /** The sum of the recent silences, beyond the usual. */
  private extraMs: number = 0;
  private extraUntilMs: number = 0;
  /** When a datagram was first dropped for overtaking a move that is still on the stream. */
  private waitingSinceMs: number | undefined;

  constructor(private readonly maxLagMs: number) {}

  setWatched(isWatched: boolean, nowMs: number): void {
    this.heardAtMs = isWatched ? (this.heardAtMs ?? nowMs) : undefined;
  }

  /** A packet has come by the channel that the client's moves take. */
  hear(nowMs: number): void {
    const { heardAtMs } = this;
    if (heardAtMs === undefined || nowMs <= heardAtMs) return;
    this.heardAtMs = nowMs;
    if (nowMs - heardAtMs > USUAL_SILENCE_MS) this.add(heardAtMs + USUAL_SILENCE_MS, nowMs);
  }

  /** For a link that another node has watched until then. */
  noteSilenceSince(heardAtMs: number): void {
    if (this.heardAtMs !== undefined) this.heardAtMs = heardAtMs;
  }

  /** For silences that another node saw, whose moves may yet come here. */
  noteSilence(silenceMs: number, nowMs: number): void {
    if (silenceMs > 0) this.add(nowMs - silenceMs, nowMs);
  }

  noteOvertaking(nowMs: number): void {
    this.waitingSinceMs ??= nowMs;
  }

  /** A move has come in its turn, by either channel. */
  noteMove(nowMs: number): void {
    this.hear(nowMs);
    if (this.waitingSinceMs === undefined) return;
    this.add(this.waitingSinceMs, nowMs);
    this.waitingSinceMs = undefined;
  }

  followsSilence(arrivedAtMs: number): boolean {
    return arrivedAtMs < this.extraUntilMs;
  }

  /** The silences that still count at that time, beyond the usual. */
  silenceMs(atMs: number): number {
    return this.followsSilence(atMs) ? this.extraMs : 0;
  }

  /** For a move that arrived at that time. */
  allowedMs(arrivedAtMs: number): number {
    return Math.min(LEAST_MS + this.silenceMs(arrivedAtMs), this.maxLagMs);
  }

  private add(fromMs: number, toMs: number): void {
    this.extraMs = this.silenceMs(fromMs) + toMs - fromMs;
    this.extraUntilMs = Math.max(this.extraUntilMs, toMs + CATCH_UP_MS);
  }
}
