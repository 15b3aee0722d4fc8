// Lag compensation. The server has each row that a client was sent, and the client says when it got them and when it
// drew. So the server can draw again what the client drew. All times here are server time.

import type { LinkStats } from "../../api/link-stats";
import type { Position } from "../../api/position";
import { clamp } from "../../base/clamp";
import { lengthOf } from "../../level/walls";
import { interpolatedShare, Smoother } from "../../motion/smoother";
import { interpolate, mix } from "../../motion/track";
import type { Receipt, Sight } from "../../protocol/compact/sight";
import type { Entity } from "../../world/entity";
import type { Entry, History } from "./view/history";
import type { Tracking, Write } from "./view/tracking";

/** A message may be sent this long after the frame that the player acted on. */
const FRAME_SLACK_MS: number = 100;
const JITTERS: number = 4;
/** A client may draw this many snapshot intervals behind its frames, which covers one that is lost. */
const DELAY_INTERVALS: number = 2;
/** A client that could claim to have lost every round could aim at a course long out of date. */
const MAX_LOST_ROUNDS: number = 2;
/** How much later a view frame comes if its datagram was lost, and none followed it. */
const REPAIR_MS: number = 500;

export interface RewindLimits {
  readonly maxRewindMs: number;
  readonly intervalMs: number;
}

interface Delivery {
  readonly write: Write;
  readonly arrivedAtMs: number;
  /** The revision of the round before, whose rows this one did not repeat. */
  readonly since: number;
}

/** One client's screen, at the moment when it sent one message. */
export class Rewind {
  private readonly drawnAtMs: number;
  private readonly timelineMs: number;
  /** Those that had arrived, in the order in which they did. */
  private readonly deliveries: Delivery[] = [];
  /** The newest revision that the client had. */
  private readonly revision: number;

  /** The client's word is taken only as far as its link can explain it, which allows for one retransmission. */
  constructor(
    sight: Sight | undefined,
    arrivedAtMs: number,
    private readonly tracking: Tracking,
    { roundTripMs, jitterMs, udp }: LinkStats,
    private readonly limits: RewindLimits,
  ) {
    const { maxRewindMs, intervalMs } = limits;
    const oneWayMs = roundTripMs / 2;
    const slowestMs = oneWayMs + roundTripMs + JITTERS * jitterMs + FRAME_SLACK_MS;
    const drawnAtMs = sight?.drawnAtMs ?? arrivedAtMs - oneWayMs;
    const timelineMs = sight?.timelineMs ?? drawnAtMs - oneWayMs - intervalMs;
    const furthestMs = Math.min(slowestMs + oneWayMs + DELAY_INTERVALS * intervalMs, maxRewindMs);
    this.drawnAtMs = clamp(drawnAtMs, arrivedAtMs - Math.min(slowestMs, maxRewindMs), arrivedAtMs);
    this.timelineMs = clamp(timelineMs, arrivedAtMs - furthestMs, this.drawnAtMs);

    const overdueMs = Math.max(arrivedAtMs - furthestMs, this.drawnAtMs - slowestMs);
    let [since, mayLose] = [tracking.revision, udp ? MAX_LOST_ROUNDS : 0];
    for (const write of tracking.writes) {
      const { sentAtMs, frames, revision } = write;
      const claimedMs = (sight && arrivalOf(write, sight)) ?? sentAtMs + oneWayMs;
      const isLost = claimedMs === Number.POSITIVE_INFINITY && frames === undefined;
      const isBelieved = sentAtMs >= overdueMs || (isLost && mayLose-- > 0);
      const at = isBelieved ? claimedMs : Math.min(claimedMs, sentAtMs + slowestMs + (frames && udp ? REPAIR_MS : 0));
      if (at <= this.drawnAtMs) this.deliveries.push({ write, arrivedAtMs: at, since });
      if (frames === undefined) since = revision;
    }
    this.deliveries.sort((a: Delivery, b: Delivery) => a.arrivedAtMs - b.arrivedAtMs);
    this.revision = Math.max(tracking.revision, ...this.deliveries.map(({ write }: Delivery) => write.revision));
  }

  /** Whether the client had been told of an entity that was first sent at that revision. */
  had(firstRevision: number): boolean {
    return firstRevision <= Math.max(this.revision, this.tracking.viewRevision);
  }

  positionOf({ kind, isProjectile }: Entity, { entries }: History, eye: Position): Position {
    const share = isProjectile
      ? 1
      : interpolatedShare(this.tracking.follow, kind, () => lengthOf(this.reckon(entries), eye));
    if (share === 0) return this.reckon(entries);
    const had = entries.filter(({ revision }: Entry, index: number) => index === 0 || revision <= this.revision);
    const shown = interpolate(had, this.timelineMs);
    return share === 1 ? shown : mix(this.reckon(entries), shown, share);
  }

  private reckon(entries: readonly Entry[]): Position {
    const { tracking, limits } = this;
    const newest = (revision: number): Entry | undefined =>
      entries.findLast((entry: Entry) => !entry.isExtra && entry.revision <= revision);
    let taken = newest(tracking.revision) ?? (entries[0] as Entry);
    const smoother = new Smoother(taken.motion);
    smoother.setMode(tracking.follow.mode, limits.intervalMs, this.deliveries[0]?.arrivedAtMs ?? this.drawnAtMs);
    for (const { write, arrivedAtMs, since } of this.deliveries) {
      const entry = newest(write.revision);
      if (entry === undefined || entry.revision <= taken.revision) continue;
      const passed = entries.filter(({ revision }: Entry) => revision > taken.revision && revision <= entry.revision);
      const hasJumped = passed.some(({ isJump }: Entry) => isJump);
      const hasLanded = hasJumped || passed.some(({ isExtra, motion }: Entry) => !isExtra && motion.durationMs === 0);
      // A track frame has rows at rest too, and repeats a lost round's.
      const isInRound = tracking.interpolates || (entry.revision > since && entry.motion.durationMs > 0);
      if (write.frames ? !hasLanded : hasJumped || !isInRound) continue;
      smoother.update(entry.motion, hasJumped, arrivedAtMs);
      taken = entry;
    }
    return smoother.positionAt(this.drawnAtMs);
  }
}

/** When the client says that it got a write: Infinity for never, and undefined if its lists do not go back so far. */
function arrivalOf({ sentAtMs, frames }: Write, { rounds, views }: Sight): number | undefined {
  const [first, last] = frames ?? [Math.floor(sentAtMs), Math.floor(sentAtMs)];
  const receipts = frames ? views : rounds;
  const receipt = receipts.find(({ of }: Receipt) => of >= first && of <= last);
  return receipt?.arrivedAtMs ?? (last < (receipts[0]?.of ?? 0) ? undefined : Number.POSITIVE_INFINITY);
}
