import type { Eventually } from "../base/eventually";
import type { EntityRef, Player } from "./entities";
import type { Group } from "./game";
import type { Kind } from "./kinds";
import type { Zone } from "./zones";

export interface QueueOptions<P extends Kind = Kind> {
  /** The default is `maxPlayers`. */
  readonly minPlayers?: number;
  readonly maxPlayers: number;
  /** How long a player holds out for a full match, before `minPlayers` will do. The default is half of `maxWaitMs`. */
  readonly fillMs?: number;
  /** Then a wait ends with "timeout". The default is a minute. */
  readonly maxWaitMs?: number;
  /** With it, each `join` gives a rating. */
  readonly ratingRange?: RatingRange;
  /** Runs once for each match, on the node of one of its players. If it returns a zone, they all enter that. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that returns nothing must fit, however it is declared
  readonly onMatch: (match: Match<P>) => Eventually<Zone | void>;
  /** Runs once for each player's wait, on that player's node. A matched player has already entered the match's zone. */
  readonly onWaitEnd?: (player: Player<P>, reason: WaitEnd) => unknown;
}

/** How far from a waiting player's rating those of its match may be. */
export interface RatingRange {
  readonly initial: number;
  /** Added for each second of waiting. */
  readonly perSecond?: number;
  readonly max?: number;
}

export interface Match<P extends Kind = Kind> {
  /** Never used again, by any node or after a restart. */
  readonly id: string;
  readonly players: readonly EntityRef<P>[];
  /** The same players, as they joined. One who joined alone is a party of one. */
  readonly parties: readonly (readonly EntityRef<P>[])[];
}

/**
 * "left" is leaving the queue or the game. "failed" means that `onMatch` failed, that a node was lost, or that the
 * player is being transferred to a node whose game lacks the queue.
 */
export type WaitEnd = "matched" | "timeout" | "left" | "party-left" | "failed";

export interface Queue {
  readonly name: string;
  /**
   * Starts a wait for a player, or for a party on any nodes, which stays together. Rejects with a Refusal if the party
   * is too large, or if one of them is gone or already waits in any queue.
   */
  join(who: EntityRef | Iterable<EntityRef> | Group, options?: { readonly rating?: number }): Promise<void>;
  /** Takes the player out, with its party. Resolves with false if it was not waiting in this queue, or its match is already made. */
  leave(player: Player): Promise<boolean>;
}

export interface Instance {
  readonly zone: Zone;
  /** On all nodes. */
  readonly playerCount: number;
}
