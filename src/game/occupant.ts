import type { Occupant, Place } from "../accounts/slot";
import type { Departure } from "../core/departure";
import type { Session } from "../core/session";
import type { PlayerHandle } from "./handles/player";
import type { Runtime } from "./runtime";

/** Ties a slot to its connection, and then to its player. */
export class PlayerOccupant implements Occupant {
  constructor(
    private readonly session: Session,
    private readonly runtime: Runtime,
    readonly player?: PlayerHandle,
  ) {}

  place(): Place | undefined {
    const { player } = this;
    return player?.hasAppeared ? { zone: player.zone.name, ...player.position } : undefined;
  }

  changed(): void {
    const { player, runtime } = this;
    if (player?.exists) for (const hook of runtime.hooks.savedChange) runtime.faults.call(hook, player);
  }

  end(departure: Departure): void {
    this.session.end(departure);
  }
}
