import type { Position, Vector } from "../api/position";
import type { Cancel, Clock } from "../base/clock";
import { shifted } from "../motion/predict";

/** A push or a dash, as the player's own screen has it: an offset from its end that shrinks steadily to nothing. */
export class Glide {
  readonly cancel: Cancel;
  readonly #endMs: number;

  constructor(
    readonly cause: "push" | "dash",
    private readonly offset: Vector,
    private readonly durationMs: number,
    private readonly clock: Clock,
    onEnd: () => void,
  ) {
    this.#endMs = clock.now() + durationMs;
    this.cancel = clock.after(durationMs, onEnd);
  }

  positionBefore(end: Position): Position {
    const leftMs = this.#endMs - this.clock.now();
    return leftMs > 0 ? Object.freeze(shifted(end, this.offset, leftMs / this.durationMs)) : end;
  }
}
