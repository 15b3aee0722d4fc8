import type { Position, Vector } from "../../api/position";
import { TokenBucket } from "../../base/token-bucket";

/** Covers a client clock that runs fast, and rounding. */
const SPEED_SLACK: number = 1.05;
/** For this long after a teleport, a classic client's move may be one that it sent before it heard of the teleport. */
const IN_FLIGHT_MS: number = 1000;

interface Jump {
  readonly from: Position;
  readonly reach: number;
  readonly untilMs: number;
}

/** The speed check for one player's moves. */
export class MoveGuard {
  /** Ground distance that the player has earned and not yet walked. */
  private readonly credit: TokenBucket;
  private jump: Jump | undefined;

  constructor(
    /** Change it only through `setTopSpeed`. */
    public topSpeed: number,
    private readonly maxLagMs: number,
  ) {
    this.credit = new TokenBucket(topSpeed * SPEED_SLACK, maxLagMs);
  }

  /** The server has moved the player since the last move that passed `predatesJump`. */
  get hasJumped(): boolean {
    return this.jump !== undefined;
  }

  setTopSpeed(speed: number, nowMs: number): void {
    this.credit.setRate(speed * SPEED_SLACK, nowMs);
    this.topSpeed = speed;
  }

  /** Checks a move and charges for it. Credit builds up for at most `maxLagMs`, so moves delayed by lag may arrive together. */
  allows(from: Position, to: Position, nowMs: number): boolean {
    const isAllowed = this.wouldAllow(from, to, nowMs);
    if (isAllowed) this.charge(from, to);
    return isAllowed;
  }

  /** As `allows`, for a way that leads through some corners. */
  allowsPath(points: readonly Position[], nowMs: number): boolean {
    const legs = points.slice(1).map((to: Position, index: number) => groundDistance(points[index] ?? to, to));
    const length = legs.reduce((sum: number, leg: number) => sum + leg, 0);
    if (this.topSpeed === Number.POSITIVE_INFINITY) return true;
    return length <= this.credit.available(nowMs) && this.credit.take(length, nowMs);
  }

  wouldAllow(from: Position, to: Position, nowMs: number): boolean {
    return this.topSpeed === Number.POSITIVE_INFINITY || groundDistance(from, to) <= this.credit.available(nowMs);
  }

  /** Whether every step of a course would pass, given that its velocity has been clamped. */
  allowsCourseOf(durationMs: number): boolean {
    return this.topSpeed === Number.POSITIVE_INFINITY || durationMs <= this.maxLagMs;
  }

  charge(from: Position, to: Position): void {
    if (this.topSpeed !== Number.POSITIVE_INFINITY) this.credit.spend(groundDistance(from, to), 0);
  }

  /** Limits a velocity that a client reports to the top speed. */
  clampVelocity(velocity: Vector): Vector {
    const excess = Math.sqrt(velocity.x ** 2 + velocity.z ** 2) / (this.topSpeed * SPEED_SLACK);
    return excess > 1 ? { x: velocity.x / excess, y: velocity.y, z: velocity.z / excess } : velocity;
  }

  /** The server moved the player away from `from`. A move to within `reach` of there may have been sent before that. */
  noteJump(from: Position, reach: number, nowMs: number): void {
    const oldest = this.jump && nowMs < this.jump.untilMs ? this.jump : { from, reach };
    this.jump = { ...oldest, untilMs: nowMs + IN_FLIGHT_MS };
  }

  /** The classic protocol acknowledges nothing, so a move from before a jump is recognised by being near the old position. */
  predatesJump(current: Position, to: Position, nowMs: number): boolean {
    if (this.jump === undefined) return false;
    const fromOldPlace = groundDistance(this.jump.from, to);
    if (nowMs < this.jump.untilMs && fromOldPlace < Math.min(this.jump.reach, groundDistance(current, to))) return true;
    this.jump = undefined;
    return false;
  }
}

/** Rounds to float32 first, since the client knows its position only to that precision. */
function groundDistance(from: Position, to: Position): number {
  return Math.hypot(Math.fround(to.x) - Math.fround(from.x), Math.fround(to.z) - Math.fround(from.z));
}
