import { remainderOf } from "../motion/predict";
import { APPROACH_MS, type Key, shownAtMs } from "../motion/track";

/**
 * Where one entity's keys from a new node join those from the old. The new node repeats courses that are being drawn
 * already, with lags of its own. So each begins no sooner than the seam, and the usual approach hides the difference.
 */
export class Seam {
  private atMs: number = Number.NEGATIVE_INFINITY;
  private newestMs: number = Number.NEGATIVE_INFINITY;
  private maxLagMs: number = 0;
  /** The view frame's row has only a guess at its lag, so the row after it may move the seam too. */
  private movesLeft: number = 2;

  /** Gives the key itself, one at the seam that replaces any there, or undefined to drop it. */
  fit(key: Key, last: Key, timeline: { readonly nowMs: number }, isFromTrack: boolean): Key | undefined {
    const { motion } = key;
    if (this.movesLeft-- > 0 && timeline.nowMs > this.atMs) {
      this.atMs = Math.max(timeline.nowMs, shownAtMs(last));
      // With a whole approach more, the entity would stand still.
      this.maxLagMs = last.lagMs + APPROACH_MS / 2;
    }
    const isNewest = motion.timeMs >= this.newestMs;
    if (isNewest) this.newestMs = motion.timeMs;
    if (motion.timeMs > this.atMs) return key;
    if (!isNewest) return undefined;
    // A track may repeat a teleport that the old node has shown.
    const isJump = (key.isJump && !isFromTrack) || (last.isJump && last.motion.timeMs === this.atMs);
    return { motion: remainderOf(motion, this.atMs), lagMs: Math.min(key.lagMs, this.maxLagMs), isJump };
  }
}
