import { randomBytes } from "node:crypto";
import { handleOf } from "./entities/handles";
import type { PlayerHandle } from "./entities/player";
import type { Population } from "./node/population";

const SUFFIX_BYTES: number = 6;
const KEY: RegExp = /^\d{1,10}-[0-9a-f]{12}$/;

export function isPlayerKey(value: unknown): value is string {
  return typeof value === "string" && KEY.test(value);
}

/** A key starts with the id. */
export function idOf(idOrKey: number | string): number {
  return typeof idOrKey === "number" ? idOrKey : Number.parseInt(idOrKey, 10);
}

/** An id can be reused for another player, as after a restart. A key names one player from joining to leaving, and never another. */
export class PlayerKeys {
  constructor(private readonly population: Population) {}

  of(player: PlayerHandle): string {
    player.adminKey ??= `${player.id}-${randomBytes(SUFFIX_BYTES).toString("hex")}`;
    return player.adminKey;
  }

  /** Finds only this node's own players. */
  find(idOrKey: number | string): PlayerHandle | undefined {
    const player = handleOf(this.population.findPlayer(idOf(idOrKey)));
    return player && (typeof idOrKey === "number" || player.adminKey === idOrKey) ? player : undefined;
  }
}
