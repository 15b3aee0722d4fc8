import { BURST_MS, TokenBucket } from "../../base/token-bucket";

/** The shared pool refills at the rate of this many players. */
const POOL_PLAYERS: number = 10;
const POOL_BURST_MS: number = 2000;

/**
 * Limits the rate of each player's actions. An action goes to every neighbour, so if each new connection
 * got a full burst, a client could flood them by reconnecting. So a player's own bucket starts empty, and
 * until it has had time to fill, the player also draws on one pool that all new players share.
 */
export class ActionLimits {
  private readonly pool: TokenBucket;

  constructor(private readonly perSecond: number) {
    this.pool = new TokenBucket(perSecond * POOL_PLAYERS, POOL_BURST_MS);
  }

  forPlayer(joinedAtMs: number): ActionLimit {
    return new ActionLimit(this.perSecond, this.pool, joinedAtMs);
  }
}

/** One player's part of `ActionLimits`. */
export class ActionLimit {
  private readonly own: TokenBucket;
  private poolUntilMs: number;

  constructor(
    perSecond: number,
    private readonly pool: TokenBucket,
    joinedAtMs: number,
  ) {
    this.own = new TokenBucket(perSecond);
    this.own.setAvailable(0, joinedAtMs);
    this.poolUntilMs = joinedAtMs + BURST_MS;
  }

  /** Returns whether the player may act now. */
  take(nowMs: number): boolean {
    return this.own.take(1, nowMs) || (nowMs < this.poolUntilMs && this.pool.take(1, nowMs));
  }

  available(nowMs: number): number {
    return this.own.available(nowMs);
  }

  /** For a transferred player, who is not new. */
  setAvailable(actions: number, atMs: number): void {
    this.own.setAvailable(actions, atMs);
    this.poolUntilMs = atMs;
  }
}
