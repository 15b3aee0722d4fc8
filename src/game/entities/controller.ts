import type { LinkStats } from "../../api/link-stats";
import type { Area } from "../../api/map";
import type { Position } from "../../api/position";
import type { Entity } from "../../world/entity";
import type { MoveProcessor } from "../movement/move-processor";

/** A player's interface to a client that reports its course, and that must be told of each teleport. */
export interface Controller {
  readonly link: LinkStats;
  readonly moves: Omit<MoveProcessor, "report" | "step" | "bucket">;
  /** Where its screen had an entity when it sent what arrived at that time. Undefined if it did not show it. */
  positionSeen(other: Entity, arrivedAtMs: number): Position | undefined;
  /** False only if that screen did not have the entity, or had it outside the area. */
  mayHaveDrawn(other: Entity, area: Area, arrivedAtMs: number): boolean;
  noteJump(): void;
  /** The player's top speed or dash has changed. */
  noteLimits(): void;
}
