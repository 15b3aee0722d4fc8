import type { Position, Vector } from "../../api/position";
import { TokenBucket } from "../../base/token-bucket";
import { between } from "../../motion/predict";
import type { Waypoint } from "../../protocol/motion";

/** Covers a client clock that runs fast, and rounding. */
const SPEED_SLACK: number = 1.05;
/** For this long after a teleport, a classic client's move may be one that it sent before it heard of the teleport. */
const IN_FLIGHT_MS: number = 1000;
/** After a push, a classic move this far back along its way is taken to be from before the client got there. */
const BEHIND_PUSH: number = 1;

interface Jump {
  readonly from: Position;
  readonly reach: number;
  readonly untilMs: number;
}

/** The speed check for one player's moves. */
export class MoveGuard {
  /** Ground distance that the player has earned and not yet walked. */
  readonly credit: TokenBucket;
  private jump: Jump | undefined;
  /** A classic player's push: where it began, and then a place just behind its end. */
  private push: Jump | undefined;

  constructor(
    /** Change it only through `setTopSpeed`. */
    public topSpeed: number,
    private readonly maxLagMs: number,
  ) {
    this.credit = new TokenBucket(topSpeed * SPEED_SLACK, maxLagMs);
  }

  /** The server has moved the player since the last move that passed `predatesJump`. */
  get hasJumped(): boolean {
    return this.jump !== undefined || this.push !== undefined;
  }

  get hasLimit(): boolean {
    return this.topSpeed !== Number.POSITIVE_INFINITY;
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
  allowsPath(from: Position, corners: readonly Waypoint[], end: Position, nowMs: number): boolean {
    if (!this.hasLimit) return true;
    const points = [from, ...corners.map(({ position }: Waypoint) => position), end];
    const legs = points.slice(1).map((to: Position, index: number) => groundDistance(points[index] ?? to, to));
    const length = legs.reduce((sum: number, leg: number) => sum + leg, 0);
    return length <= this.credit.available(nowMs) && this.credit.take(length, nowMs);
  }

  /** Drops any credit beyond `lagMs` at top speed and a further distance. */
  limitCredit(lagMs: number, distance: number, nowMs: number): void {
    const { credit } = this;
    credit.spend(Math.max(0, credit.available(nowMs) - (credit.perSecond * lagMs) / 1000 - distance));
  }

  wouldAllow(from: Position, to: Position, nowMs: number): boolean {
    return !this.hasLimit || groundDistance(from, to) <= this.credit.available(nowMs);
  }

  /** Whether every step of a course would pass, given that its velocity has been clamped. */
  allowsCourseOf(durationMs: number): boolean {
    return !this.hasLimit || durationMs <= this.maxLagMs;
  }

  charge(from: Position, to: Position): void {
    if (this.hasLimit) this.credit.spend(groundDistance(from, to), 0);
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

  /** No move passes until `notePushEnd`. */
  notePush(from: Position): void {
    if (this.push?.untilMs !== Number.POSITIVE_INFINITY)
      this.push = { from, reach: Number.POSITIVE_INFINITY, untilMs: Number.POSITIVE_INFINITY };
  }

  notePushEnd(at: Position, nowMs: number): void {
    const start = this.push?.from ?? at;
    const from = between(at, start, Math.min(1, (2 * BEHIND_PUSH) / groundDistance(start, at)));
    this.push = { from, reach: Number.POSITIVE_INFINITY, untilMs: nowMs + IN_FLIGHT_MS };
  }

  /** The classic protocol acknowledges nothing, so a move from before a jump is recognised by being near the old position. */
  predatesJump(current: Position, to: Position, nowMs: number): boolean {
    const { jump, push } = this;
    if (push && (push.untilMs === Number.POSITIVE_INFINITY || predates(push, current, to, nowMs))) return true;
    if (jump && predates(jump, current, to, nowMs)) return true;
    this.jump = this.push = undefined;
    return false;
  }
}

function predates({ from, reach, untilMs }: Jump, current: Position, to: Position, nowMs: number): boolean {
  return nowMs < untilMs && groundDistance(from, to) < Math.min(reach, groundDistance(current, to));
}

/** Rounds to float32 first, since the client knows its position only to that precision. */
function groundDistance(from: Position, to: Position): number {
  return Math.hypot(Math.fround(to.x) - Math.fround(from.x), Math.fround(to.z) - Math.fround(from.z));
}
