/** How long a connection may save up a rate: enough for a paste, or for a backlog after lag. */
export const BURST_MS: number = 10_000;
/** Many small refills add up to slightly less than one large one. */
const ROUNDING: number = 1e-6;

/** Starts full, and holds what it earns in `burstMs`. It can go into debt, so an item larger than the burst is slow, not stuck. */
export class TokenBucket {
  private tokens: number;
  private refilledAtMs: number = Number.NEGATIVE_INFINITY;
  private spare: number = 0;

  constructor(
    public perSecond: number,
    private readonly burstMs: number = BURST_MS,
  ) {
    this.tokens = (perSecond * burstMs) / 1000;
  }

  /** Negative while in debt. */
  available(nowMs: number): number {
    const { perSecond } = this;
    // An infinite rate or wait, times zero, would be NaN.
    if (perSecond === Number.POSITIVE_INFINITY) this.tokens = perSecond;
    else {
      const earned = perSecond > 0 ? (perSecond * Math.max(0, nowMs - this.refilledAtMs)) / 1000 : 0;
      this.tokens = Math.min(this.tokens + earned, (perSecond * this.burstMs) / 1000);
    }
    this.refilledAtMs = Math.max(this.refilledAtMs, nowMs);
    return this.tokens;
  }

  /** The time until now counts at the old rate. */
  setRate(perSecond: number, nowMs: number): void {
    this.available(nowMs);
    this.perSecond = perSecond;
  }

  /** Goes on from where another bucket was. */
  setAvailable(tokens: number, nowMs: number): void {
    this.tokens = tokens;
    this.refilledAtMs = nowMs;
  }

  /** Debt past `maxDebt` is forgiven. */
  spend(cost: number, maxDebt: number = Number.POSITIVE_INFINITY): void {
    this.tokens = Math.max(this.tokens - cost, -maxDebt);
  }

  /** Any cost passes while there is no debt. */
  take(cost: number, nowMs: number): boolean {
    if (this.available(nowMs) > -ROUNDING) this.spend(cost);
    else if (this.spare >= cost) this.spare -= cost;
    else return false;
    return true;
  }

  /** Once, on top of the burst, lets `take` allow what would have passed in this time. */
  makeUpFor(ms: number): void {
    this.spare = (this.perSecond * ms) / 1000;
  }

  /** How long until `take` succeeds again. Rounded up, so that a timer is never a fraction early. */
  waitMs(nowMs: number): number {
    return Math.ceil((Math.max(0, -this.available(nowMs)) * 1000) / this.perSecond);
  }
}
