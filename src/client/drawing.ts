import type { Position, Vector } from "../api/position";
import type { Clock } from "../base/clock";
import { lengthOf } from "../level/walls";
import { between, difference, distance } from "../motion/predict";
import { type Follow, interpolatedShare, Smoother } from "../motion/smoother";
import { interpolate, type Key, MIN_LAG_MS, mix, prune, shownAtMs } from "../motion/track";
import { Column, type MotionCodec, TIME_STEP_MS, TrackColumn, TrackFlag } from "../protocol/compact/motion-rows";
import type { Row } from "../protocol/compact/table";
import type { Kind } from "./control";
import type { ClientLevel } from "./level";
import { Seam } from "./seam";
import type { Timeline } from "./timeline";

/** Two nodes' times for one course differ by no more than this, from rounding. */
const SAME_COURSE_MS: number = 2 * TIME_STEP_MS;

/** What the drawings of one view share. */
export interface Canvas {
  readonly clock: Clock;
  readonly codec: MotionCodec;
  readonly timeline: Timeline;
  readonly intervalMs: number;
  readonly follow: Follow;
  readonly zone: string;
  readonly level: ClientLevel | undefined;
  readonly clockOffsetMs: number;
  /** Where the client's own player is. */
  readonly eye: Position;
}

/** One entity's rows, and where they put it on the screen. */
export class Drawing {
  private readonly smoother: Smoother;
  /** In server time. */
  private readonly keys: Key[] = [];
  /** The newest stamp when it left the view. Later ones say nothing of it. */
  private lastStampMs: number | undefined;
  /** It is a spent projectile that no row may move. */
  private hasEnded: boolean = false;
  private seam: Seam | undefined;
  /** Only an entity that is seen from every zone names its own. Its rows before `sinceMs` were on another map. */
  private ownZone: { readonly name: string; readonly sinceMs: number } | undefined;

  constructor(
    /** The last row that dead reckoning took. */
    private row: Row,
    private readonly kind: Kind,
    private readonly canvas: Canvas,
  ) {
    this.smoother = new Smoother(canvas.codec.load(row, canvas.clockOffsetMs));
    this.addKey(row, kind.lagMs || MIN_LAG_MS, false, false);
    this.restart();
  }

  /** How much of its position is interpolated. A projectile's always is, since only that ends where it hit. */
  get share(): number {
    const { canvas, kind } = this;
    const range = (): number => lengthOf(this.smoother.positionAt(canvas.clock.now()), canvas.eye);
    return kind.isProjectile ? 1 : interpolatedShare(canvas.follow, kind.name, range);
  }

  get zone(): string {
    return this.ownZone?.name ?? this.canvas.zone;
  }

  get lagMs(): number {
    return this.keys.at(-1)?.lagMs ?? MIN_LAG_MS;
  }

  get isOnCourse(): boolean {
    return (this.row[Column.duration] ?? 0) > 0;
  }

  get isProjectile(): boolean {
    return this.kind.isProjectile;
  }

  get isSpent(): boolean {
    return this.isProjectile && !this.isOnCourse;
  }

  /** When a projectile is drawn as far as it is known to have gone. */
  get endMs(): number {
    return this.isOnCourse ? (this.lastStampMs ?? this.canvas.timeline.horizonMs) : shownAtMs(this.keys.at(-1) as Key);
  }

  get position(): Position {
    const { canvas, smoother, share } = this;
    // Its end came before its start, and it must not go back there.
    this.hasEnded ||= this.isSpent && this.keys.length === 1;
    const timeMs = this.timeOnTrack(canvas.timeline.read());
    const shown = share > 0 ? interpolate(this.keys, timeMs) : undefined;
    const reckoned = shown && share === 1 ? shown : smoother.positionAt(canvas.clock.now());
    const drawn = shown && share < 1 ? mix(reckoned, shown, share) : reckoned;
    const level = this.zone === canvas.zone ? canvas.level : undefined;
    return level ? { ...drawn, ...level.keepOut(drawn, smoother.motion) } : drawn;
  }

  get velocity(): Vector {
    const { canvas, keys, share } = this;
    const reckoned = this.smoother.velocityAt(canvas.clock.now());
    if (share === 0) return reckoned;
    const timeMs = canvas.timeline.read();
    const isJumping = keys.some((key: Key) => key.isJump && Math.abs(key.motion.timeMs + key.lagMs - timeMs) <= 1);
    const shown = difference(interpolate(keys, timeMs), interpolate(keys, timeMs - 1), isJumping ? 0 : 1000);
    return between(reckoned, shown, share);
  }

  /** Call it with the row that took it there. It is drawn there at once, so that its zone and its position always agree. */
  enterZone(name: string): void {
    const { keys, row, canvas } = this;
    const sinceMs = this.ownZone ? canvas.codec.load(row, 0).timeMs : Number.NEGATIVE_INFINITY;
    this.ownZone = { name, sinceMs };
    while (keys.length > 1 && (keys[0] as Key).motion.timeMs < sinceMs) keys.shift();
  }

  /** Takes a new node's first row, whose time and teleport count have nothing to do with the old node's. */
  renew(row: Row, { lagMs }: Kind, zone: string | undefined): void {
    const { codec, zone: viewZone } = this.canvas;
    const [old, next] = [codec.load(this.row, 0), codec.load(row, 0)];
    const hasJumped = (zone ?? viewZone) !== this.zone;
    // Taken again, a short course would be drawn from its start. A node that is behind will soon send the newer one.
    const newAfterMs = old.timeMs + (distance(old.velocity, next.velocity) === 0 ? SAME_COURSE_MS : -SAME_COURSE_MS);
    const isNews = hasJumped || next.durationMs === 0 || next.timeMs > newAfterMs;
    this.hasEnded ||= this.isSpent;
    if (this.hasEnded) return;
    this.row = row;
    this.seam = hasJumped ? undefined : new Seam();
    if (hasJumped) this.keys.length = 0;
    this.ownZone = zone ? { name: zone, sinceMs: hasJumped ? next.timeMs : Number.NEGATIVE_INFINITY } : undefined;
    if (isNews) this.reckon(row, hasJumped);
    if (isNews || lagMs) this.addKey(row, lagMs || this.lagMs, hasJumped, false);
  }

  noteLeave(): void {
    this.lastStampMs = this.canvas.timeline.horizonMs;
  }

  /** Starts dead reckoning afresh, in the client's present mode. */
  restart(): void {
    const { follow, intervalMs, clock } = this.canvas;
    this.smoother.setMode(follow.mode, intervalMs, clock.now());
  }

  /** Reads the last row again, with the offset to server time as it is now. */
  retime(): void {
    this.reckon(this.row, false);
  }

  /** Only a view frame may teleport. Any other row with a different teleport count is dropped. */
  takeRow(row: Row, mayJump: boolean): void {
    if (this.hasEnded) return;
    const hasJumped = row[Column.jumps] !== this.row[Column.jumps];
    if (hasJumped ? !mayJump : (row[Column.time] ?? 0) <= (this.row[Column.time] ?? 0)) return;
    this.reckon(row, hasJumped);
    this.addKey(row, this.lagMs, hasJumped, false);
  }

  takeTrackRow(row: Row): void {
    const flags = row[TrackColumn.flags] ?? 0;
    if (this.hasEnded) return;
    if ((flags & TrackFlag.extra) === 0) this.takeRow(row, false);
    this.addKey(row, this.canvas.codec.lagOf(row), (flags & TrackFlag.jump) > 0, true);
  }

  private timeOnTrack(timeMs: number): number {
    return this.isProjectile && this.isOnCourse ? Math.min(timeMs, this.endMs) : timeMs;
  }

  private reckon(row: Row, snaps: boolean): void {
    const { codec, clockOffsetMs, clock } = this.canvas;
    this.row = row;
    this.smoother.update(codec.load(row, clockOffsetMs), snaps, clock.now());
  }

  /** A row that came outside a track frame has only a guess at its lag, which a track frame's replaces. */
  private addKey(row: Row, lagMs: number, isJump: boolean, isFromTrack: boolean): void {
    const { keys, canvas, seam } = this;
    const given = { motion: canvas.codec.load(row, 0), lagMs, isJump };
    if (this.ownZone && given.motion.timeMs < this.ownZone.sinceMs) return;
    const added = seam ? seam.fit(given, keys.at(-1) as Key, canvas.timeline, isFromTrack) : given;
    if (added === undefined) return;
    const { motion } = added;
    const before = keys.findLastIndex((key: Key) => key.motion.timeMs < motion.timeMs);
    const isKnown = keys[before + 1]?.motion.timeMs === motion.timeMs;
    if (isFromTrack || !isKnown || added !== given) keys.splice(before + 1, +isKnown, added);
    prune(keys, canvas.timeline.serverMs);
  }
}
