import type { RejectionReason } from "../../api/entities";
import type { Position, Vector } from "../../api/position";
import type { TokenBucket } from "../../base/token-bucket";
import type { Geometry } from "../../level/geometry";
import type { Inbox } from "../../session/inbox";
import type { PlayerEntity } from "../../world/entity";
import type { DashGuard } from "./dash-guard";
import type { MoveGuard } from "./move-guard";

/** What movement needs of a player. */
export interface Mover {
  readonly entity: PlayerEntity;
  readonly position: Position;
  readonly moveGuard: MoveGuard;
  /** Undefined until the game first grants a dash. */
  readonly dashGuard: DashGuard | undefined;
  readonly inbox: Inbox | undefined;
  hasOwnMove: boolean;
  /** Undefined if its zone has no level, or it is exempt. */
  readonly walls: Geometry | undefined;
  /** The work that checking its moves against those may still take. */
  readonly wallBudget: TokenBucket;
  /** Tells the triggers of a straight move that cannot be taken back. */
  noteMove(from: Vector, to: Vector): void;
  /** Counts a rejected move, and tells the game. */
  noteRejection(reason: RejectionReason, to: Position): void;
}
