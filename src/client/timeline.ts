import { clamp } from "../base/clamp";
import type { Cancel, Clock } from "../base/clock";
import { MAX_RECEIPTS, type Receipt, type Sight } from "../protocol/compact/sight";

/** The delay covers the latest of this many frames. */
const MEASURED_FRAMES: number = 100;
/** It does not try to cover a frame that is later than the recent best by more than this many intervals. */
const COVERED_INTERVALS: number = 1.5;
const RECENT_FRAMES: number = 10;
const MARGIN_MS: number = 8;
/** Over a gap, the timeline runs on for only this long. */
const EXTRAPOLATION_MS: number = 12;
/** It closes a difference from its target at this rate each millisecond, but runs at 0.9 to 2 times real time. */
const GAIN: number = 1 / 400;
const JUMP_MS: number = 1000;
/** A position that was read longer ago than this is not what the screen shows. */
const STALE_FRAME_MS: number = 100;
const POLL_MS: number = 8;

interface ServerClock {
  readonly clockOffsetMs: number;
  readonly stats: { readonly roundTripMs: number };
}

/** The moment of the past, in server time, at which interpolated entities are drawn, and the events that wait for it. */
export class Timeline {
  /** The stamp of the newest track frame. Up to there, every course that the client has is certain. */
  horizonMs: number = Number.NEGATIVE_INFINITY;
  /** Some interpolated entity is on a course, so frames must keep coming, and the timeline may not pass them. */
  isBounded: boolean = false;
  private timeMs: number = Number.NEGATIVE_INFINITY;
  private advancedAtMs: number = 0;
  /** For each frame, the delay that would have just lasted until it came. */
  private needs: number[] = [];
  private delayMs: number | undefined;
  private rounds: Receipt[] = [];
  private views: Receipt[] = [];
  private drawn: Pick<Sight, "drawnAtMs" | "timelineMs"> | undefined;
  private readonly waiting: { readonly atMs: number; readonly run: () => void }[] = [];
  /** These keep no order, and hold nothing up. */
  private readonly alarms: Set<{ readonly atMs: () => number; readonly run: () => void }> = new Set();
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly link: ServerClock,
    private readonly intervalMs: number,
  ) {}

  get serverMs(): number {
    return this.clock.now() + this.link.clockOffsetMs;
  }

  /** What the screen shows. Undefined until the server has sent a track frame, and so has a use for it. */
  get sight(): Sight | undefined {
    const { drawn, rounds, views, serverMs } = this;
    if (rounds.length === 0) return undefined;
    if (drawn && serverMs - drawn.drawnAtMs < STALE_FRAME_MS) return { ...drawn, rounds, views };
    return { drawnAtMs: serverMs, timelineMs: this.advance(), rounds, views };
  }

  /** How far it has come, with nothing drawn. */
  get nowMs(): number {
    return this.advance();
  }

  /** The time to draw at. */
  read(): number {
    // This runs for each position that is read, and a browser's clock is slow.
    const nowMs = this.clock.now();
    this.drawn = { drawnAtMs: nowMs + this.link.clockOffsetMs, timelineMs: this.advance(nowMs) };
    return this.timeMs;
  }

  noteFrame(stampMs: number): void {
    const { serverMs, horizonMs, intervalMs } = this;
    if (stampMs <= horizonMs) return;
    this.advance();
    this.horizonMs = stampMs;
    this.rounds = this.withReceipt(this.rounds, stampMs);
    const followsOn = this.isBounded && stampMs - horizonMs < JUMP_MS;
    this.needs = [...this.needs.slice(1 - MEASURED_FRAMES), serverMs - (followsOn ? horizonMs : stampMs - intervalMs)];
    const limitMs = Math.min(...this.needs.slice(-RECENT_FRAMES)) + COVERED_INTERVALS * intervalMs;
    this.delayMs = Math.max(...this.needs.filter((needMs: number) => needMs <= limitMs)) + MARGIN_MS;
  }

  noteView(frameNumber: number): void {
    this.views = this.withReceipt(this.views, frameNumber);
  }

  /** A new node begins with every entity's present course. That is as good as a stamp, and its first round may be far off. */
  noteRebase(): void {
    this.advance();
    this.horizonMs = Math.max(this.horizonMs, this.serverMs - this.link.stats.roundTripMs / 2);
  }

  /** The offset to server time has changed, so all that was measured with the old one is void. */
  reset(): void {
    this.needs = [];
    this.delayMs = this.drawn = undefined;
  }

  /** Runs `run` once the timeline is `lagMs` past the moment at which the server sent what is now being read. */
  schedule(lagMs: number, run: () => void, notBeforeMs: number = 0): void {
    this.waiting.push({ atMs: Math.max(this.serverMs - this.link.stats.roundTripMs / 2 + lagMs, notBeforeMs), run });
    this.poll();
  }

  /** Runs `run` once the timeline is `holdMs` past now and past a time, which may still change. */
  setAlarm(timeMs: () => number, holdMs: number, run: () => void): void {
    const nowMs = this.advance();
    this.alarms.add({ atMs: (): number => Math.max(timeMs(), nowMs) + holdMs, run });
    this.poll();
  }

  /** Runs all that waits, at once. */
  drain(): void {
    for (let next = this.waiting.shift(); next; next = this.waiting.shift()) next.run();
    for (const alarm of this.alarms) if (this.alarms.delete(alarm)) alarm.run();
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }

  private withReceipt(receipts: readonly Receipt[], of: number): Receipt[] {
    return [...receipts.slice(1 - MAX_RECEIPTS), { of, arrivedAtMs: this.serverMs }];
  }

  private poll(): void {
    this.cancelTimer ??= this.clock.after(POLL_MS, (): void => {
      const { waiting, alarms, serverMs } = this;
      const timeMs = this.advance();
      // A time in the far future comes from before a jump of the clock.
      const isDue = (atMs: number): boolean => atMs <= timeMs || atMs > serverMs + JUMP_MS;
      while (waiting[0] && isDue(waiting[0].atMs)) waiting.shift()?.run();
      for (const alarm of alarms) if (isDue(alarm.atMs()) && alarms.delete(alarm)) alarm.run();
      this.cancelTimer = undefined;
      if (waiting.length + alarms.size > 0) this.poll();
    });
  }

  private advance(nowMs: number = this.clock.now()): number {
    const { timeMs, isBounded } = this;
    const elapsedMs = nowMs - this.advancedAtMs;
    const serverMs = nowMs + this.link.clockOffsetMs;
    const targetMs = serverMs - (this.delayMs ?? this.link.stats.roundTripMs / 2 + this.intervalMs + MARGIN_MS);
    const behindMs = targetMs - (timeMs + elapsedMs);
    const changeMs = clamp(behindMs * Math.min(1, GAIN * elapsedMs), -elapsedMs / 10, elapsedMs);
    const nextMs = Math.abs(behindMs) > JUMP_MS ? targetMs : timeMs + elapsedMs + changeMs;
    const limitMs = isBounded ? Math.max(this.horizonMs + EXTRAPOLATION_MS, timeMs) : nextMs;
    this.advancedAtMs += elapsedMs;
    this.timeMs = Number.isFinite(limitMs) ? Math.min(nextMs, limitMs) : nextMs;
    return this.timeMs;
  }
}
