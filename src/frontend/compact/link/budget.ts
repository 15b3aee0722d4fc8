import { MIN_BYTES_PER_SECOND } from "../../../config/choices";

/** Unspent budget is kept for up to this long. */
const BURST_MS: number = 250;
/** Debt is capped at this many seconds of budget, so that no client waits longer for a snapshot. */
const DEBT_SECONDS: number = 1;
/** The new rate is this share of what the link delivered, so that the link's queue drains. */
const BACK_OFF: number = 0.75;
/** One cut keeps at least this share of the rate, since a pause at either end looks like a stalled link. */
const DEEPEST_CUT: number = 0.25;
const GROWTH_PER_SECOND: number = 0.4;
/** Near the rate that the link last delivered it grows slowly, as in CUBIC, so a queue is noticed while it is short. */
const PLATEAU = { growthPerSecond: 0.12, width: 0.25 } as const;

/**
 * The byte rate for one client's view. It falls to what the link delivers, and then grows back. Each round reads it for
 * each client, so it holds its own balance and no TokenBucket.
 */
export class Budget {
  private balance: number;
  private refilledAtMs: number;
  private deliveredPerSecond: number = 0;
  bytesPerSecond: number;

  constructor(
    private readonly maxBytesPerSecond: number,
    private grownAtMs: number,
  ) {
    this.bytesPerSecond = maxBytesPerSecond;
    this.balance = this.burstBytes;
    this.refilledAtMs = grownAtMs;
  }

  /** Negative while in debt. */
  available(nowMs: number): number {
    if (nowMs > this.refilledAtMs) {
      this.balance += (this.bytesPerSecond * (nowMs - this.refilledAtMs)) / 1000;
      this.refilledAtMs = nowMs;
    }
    this.balance = Math.min(this.balance, this.burstBytes);
    return this.balance;
  }

  spend(bytes: number): void {
    this.balance = Math.max(this.balance - bytes, -this.bytesPerSecond * DEBT_SECONDS);
  }

  shrink(deliveredPerSecond: number, nowMs: number): void {
    this.grownAtMs = nowMs;
    const rate = this.bytesPerSecond;
    this.deliveredPerSecond = deliveredPerSecond;
    this.bytesPerSecond = Math.max(
      Math.min(rate, deliveredPerSecond) * BACK_OFF,
      rate * DEEPEST_CUT,
      MIN_BYTES_PER_SECOND,
    );
    this.spend(0);
  }

  grow(nowMs: number): void {
    const seconds = Math.min((nowMs - this.grownAtMs) / 1000, 1);
    const isNearLimit = Math.abs(this.bytesPerSecond / this.deliveredPerSecond - 1) <= PLATEAU.width;
    const growth = isNearLimit ? PLATEAU.growthPerSecond : GROWTH_PER_SECOND;
    this.bytesPerSecond = Math.min(this.bytesPerSecond * (1 + growth * seconds), this.maxBytesPerSecond);
    this.grownAtMs = nowMs;
  }

  private get burstBytes(): number {
    return (this.bytesPerSecond * BURST_MS) / 1000;
  }
}
