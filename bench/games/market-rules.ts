// What the market's game and its bots agree on.

/** Each way to reach a client. A bot sends a note with one of these ids, and the game passes it on in that way. */
export const Way = { direct: 6001, tell: 6002, group: 6003, zone: 6004, world: 6005, nearby: 6006 } as const;
export type WayName = keyof typeof Way;

export const FIRST_GOLD: number = 1000;
export const MONSTERS_PER_REGION: number = 2;

export interface Note {
  /** The sender's number among the bots. */
  readonly from: number;
  /** Counts its notes of this way, to this target. */
  readonly number: number;
  /** Counts all its notes. */
  readonly serial: number;
  /** A player's id, for the ways that have one. */
  readonly target: number;
}

/** A request. With an amount, it pays that much gold to the target. */
export interface Question {
  readonly target?: number;
  readonly amount?: number;
}

export interface Reply {
  /** How many of the player's requests the game has had, by its `data`. */
  readonly number: number;
  readonly machine: string;
  readonly failure?: string;
}

export function bytesOf({ from, number, serial, target }: Note): Uint8Array {
  return new Uint8Array(Int32Array.of(from, number, serial, target).buffer);
}

export function noteIn(bytes: Uint8Array): Note {
  const [from = 0, number = 0, serial = 0, target = 0] = new Int32Array(Uint8Array.from(bytes).buffer);
  return { from, number, serial, target };
}
