import type { Position } from "../../api/position";
import type { Incidents } from "../../base/incidents";
import { isFinitePosition } from "../hooks/arguments";
import type { Call } from "../hooks/pipeline";
import type { Mover } from "./mover";
import { checkWalls } from "./wall-check";

/**
 * The server's own check of a move that is only a position, with no course. It clamps the move to the map.
 * `arrivedAtMs` is when the move arrived, which may be long before the inbox hands it over.
 */
export function checkDirectMove(
  mover: Mover,
  call: Call<Position>,
  arrivedAtMs: number,
  incidents: Incidents,
): boolean {
  const { entity, moveGuard } = mover;
  const { x, y, z, facing } = call.content;
  if (!isFinitePosition(call.content)) {
    incidents.report("invalid-position", { player: entity.id, detail: `${x} ${y} ${z} ${facing}` });
    return false;
  }
  if (moveGuard.predatesJump(entity, call.content, arrivedAtMs)) return false;
  const to = checkWalls(mover, entity, entity.grid.clamp(call.content), arrivedAtMs);
  if (to === undefined || !moveGuard.allows(entity, to, arrivedAtMs)) {
    mover.noteRejection(to ? "speed" : "wall", call.content);
    return false;
  }
  call.content = to;
  mover.hasOwnMove = true;
  return true;
}
