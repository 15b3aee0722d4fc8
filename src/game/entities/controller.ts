import type { LinkStats } from "../../api/link-stats";
import type { MoveProcessor } from "../movement/move-processor";

/** A player's interface to a client that reports its course, and that must be told of each teleport. */
export interface Controller {
  readonly link: LinkStats;
  readonly moves: Omit<MoveProcessor, "report" | "step" | "bucket">;
  noteJump(): void;
}
