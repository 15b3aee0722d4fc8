import { clamp } from "../../base/clamp";
import type { Clock } from "../../base/clock";
import type { Tally } from "../../base/tally";
import type { Settings } from "../../config/settings";
import type { Hooks } from "../../game/hooks/hooks";
import { connectionsIn } from "../../players/connection-limits";
import type { Siblings } from "../../players/siblings";
import type { Status } from "./machines";
import type { Seat } from "./slots";

/** Shares of `maxConnections`. The room above the first is for the transfers that are under way. */
const FULL_FROM: number = 0.98;
const FULL_UNTIL: number = 0.95;
const MIN_STAND_IN_MS: number = 30_000;
const MAX_STAND_IN_MS: number = 600_000;

export interface StatusGame {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly hooks: Pick<Hooks, "transfers" | "zoneSetup" | "regionSetup">;
  readonly tally: Tally;
  readonly siblings: Siblings | undefined;
}

/** What this node says of itself. */
export class OwnStatus {
  readonly identity: Pick<Status, "urls" | "process" | "worker" | "workers">;
  private seat: Seat | undefined;
  private slotSinceMs: number = 0;
  private settleAtMs: number = 0;
  private isFull: boolean = false;

  constructor(
    private readonly game: StatusGame,
    node: number,
  ) {
    const { settings, siblings } = game;
    const { id, workers } = siblings?.process ?? { id: node, workers: 1 };
    this.identity = { urls: [...settings.publicUrl], process: id, worker: siblings?.index ?? 0, workers };
  }

  get wantsPlayers(): boolean {
    return this.identity.urls.length > 0 && this.game.hooks.transfers !== undefined;
  }

  get current(): Status {
    const { zoneSetup, regionSetup } = this.game.hooks;
    return {
      ...this.identity,
      ...this.seat,
      takesPlayers: this.wantsPlayers && !this.isFull,
      zoneTypes: [...zoneSetup.keys()],
      regionTypes: [...regionSetup.keys()],
    };
  }

  /** A stand-in that nobody has relieved in time takes that place's slot for its own, which moves no player. */
  take({ slot, place }: Seat): void {
    const nowMs = this.game.clock.now();
    if (slot !== this.seat?.slot) this.slotSinceMs = nowMs;
    // A machine that came just before another left is its replacement, so it does not wait long to be relieved.
    if (place !== this.seat?.place)
      this.settleAtMs = nowMs + clamp(nowMs - this.slotSinceMs, MIN_STAND_IN_MS, MAX_STAND_IN_MS);
    this.seat = { slot: nowMs >= this.settleAtMs ? place : slot, place };
  }

  measureLoad(): void {
    const { settings, tally } = this.game;
    this.isFull = connectionsIn(tally) >= settings.maxConnections * (this.isFull ? FULL_UNTIL : FULL_FROM);
  }
}
