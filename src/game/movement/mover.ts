import type { Position } from "../../api/position";
import type { Inbox } from "../../session/inbox";
import type { PlayerEntity } from "../../world/entity";
import type { MoveGuard } from "./move-guard";

/** What movement needs of a player. */
export interface Mover {
  readonly entity: PlayerEntity;
  readonly position: Position;
  readonly moveGuard: MoveGuard;
  readonly inbox: Inbox | undefined;
}
