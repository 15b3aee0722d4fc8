import type { CharacterOwner, Place } from "../accounts/loaded-character";
import type { Departure } from "../api/departure";
import type { PlayerHandle } from "../game/entities/player";
import type { Faults } from "../game/hooks/faults";
import type { Hooks } from "../game/hooks/hooks";
import type { Session } from "../session/session";

export interface OwnerParts {
  readonly hooks: Hooks;
  readonly faults: Faults;
}

/** Ties a loaded character to its session, and to its player once there is one. */
export function characterOwner(session: Session, { hooks, faults }: OwnerParts, player?: PlayerHandle): CharacterOwner {
  return {
    playerId: player?.id,
    place: (): Place | undefined => (player?.hasAppeared ? { zone: player.zone.name, ...player.position } : undefined),
    changed(): void {
      if (player?.exists) for (const hook of hooks.savedChange) player.noteWork(faults.call(hook, player));
    },
    end: (departure: Departure): void => session.end(departure),
  };
}
