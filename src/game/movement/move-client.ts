import type { LinkStats } from "../../api/link-stats";
import type { Position, Vector } from "../../api/position";
import type { Push } from "./pushes";

/** The client that reports the moves. */
export interface MoveClient {
  /** The client rounds positions to a multiple of this. */
  readonly precision: number;
  readonly link: LinkStats;
  rounded(position: Position): Position;
  /** Measures the client's clock again if a move's timestamp is impossible. */
  checkClock(madeAtMs: number, arrivedAtMs: number): void;
  /** Tells the client where the player is, or where a push is taking it. This replaces any shift. */
  sendPlace(number: number, isTeleport: boolean, push: Push | undefined): void;
  /** Tells the client how far the game has moved the player since the last place. */
  sendShift(shift: Vector): void;
}
