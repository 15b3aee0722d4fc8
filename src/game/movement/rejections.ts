import type { RejectionReason } from "../../api/entities";
import type { Position } from "../../api/position";
import type { Eventually } from "../../base/eventually";
import type { Incidents } from "../../base/incidents";
import type { Faults } from "../hooks/faults";
import type { Hooks } from "../hooks/hooks";

export interface RejectionParts {
  readonly incidents: Incidents;
  readonly hooks: Hooks;
  readonly faults: Faults;
}

/** Counts a move that the server's own checks rejected, and tells the game of any rejected move. */
export function reportRejection(
  player: {
    readonly id: number;
    readonly isPlayer: true;
    readonly topSpeed: number;
    noteWork(work: Eventually<unknown>): void;
  },
  reason: RejectionReason,
  { x, y, z, facing }: Position,
  { incidents, hooks, faults }: RejectionParts,
): void {
  const { id, topSpeed } = player;
  if (reason === "speed") incidents.report("too-fast", { player: id, topSpeed });
  else if (reason !== "rule") incidents.report(reason === "wall" ? "through-wall" : "bad-dash", { player: id });
  for (const hook of hooks.moveRejected)
    player.noteWork(faults.call(hook, player, { reason, to: { x, y, z, facing } }));
}
