/** Ten seconds of classic moves. */
const KEPT: number = 100;
/** A move is its x, its z and its time. */
const FIELDS: number = 3;

/** A ring of moves. It holds no objects, which the collector would have to visit. */
interface Ring {
  readonly moves: Float64Array;
  count: number;
}

/** Each player's latest moves, in wire units, so that a received move can be matched to the time it was sent. */
export class SentMoves {
  private readonly byId: Map<number, Ring> = new Map();

  note(id: number, x: number, z: number): void {
    const ring = this.byId.get(id) ?? { moves: new Float64Array(KEPT * FIELDS), count: 0 };
    if (ring.count === 0) this.byId.set(id, ring);
    const at = (ring.count++ % KEPT) * FIELDS;
    ring.moves[at] = x;
    ring.moves[at + 1] = z;
    ring.moves[at + 2] = performance.now();
  }

  /** Undefined for a move that no player of ours sent. */
  sentAtMs(id: number, x: number, z: number): number | undefined {
    const ring = this.byId.get(id);
    if (ring === undefined) return undefined;
    const { moves, count } = ring;
    for (let index = count - 1; index >= Math.max(0, count - KEPT); index--) {
      const at = (index % KEPT) * FIELDS;
      if (moves[at] === x && moves[at + 1] === z) return moves[at + 2];
    }
    return undefined;
  }

  /** The times of a player's moves that were sent after one time and before another. */
  *between(id: number, afterMs: number, beforeMs: number): Iterable<number> {
    const moves = this.byId.get(id)?.moves ?? [];
    for (let at = 2; at < moves.length; at += FIELDS) {
      const atMs = moves[at] ?? 0;
      if (atMs > afterMs && atMs < beforeMs) yield atMs;
    }
  }

  forget(id: number): void {
    this.byId.delete(id);
  }
}
