import type { Position, Vector } from "../api/position";
import type { Cancel, Clock } from "../base/clock";
import { distance, STILL } from "../motion/predict";
import { FrameType } from "../protocol/compact/frames";
import type { MotionCodec } from "../protocol/compact/motion-rows";
import type { DashEnd, Motion, Move } from "../protocol/motion";
import { appendVarint } from "../protocol/varint";
import type { ServerLink } from "./server-link";

/** The most moves that may be in doubt at once, since each costs a ray on every frame. */
export const MAX_IN_DOUBT: number = 8;
/** A turn of over 60 degrees that goes by UDP is sent again, since no later move would make up for its loss. */
const REPEATS: number = 2;
const REPEAT_MS: number = 15;
/** Well inside the time for which others wait for a move before they show it. */
const CONFIRM_MS: number = 60;

/** Numbers the player's moves, and chooses the channel for each. */
export class MoveSender {
  /**
   * On a stream, a lost packet holds up all behind it, and the silence looks like a straight course. So the client says
   * now and then that it is one.
   */
  confirmsCourses: boolean = false;
  /** The places from which the server may check the next move: the last that went on the stream, and each since. */
  origins: Position[] = [];
  /** The last move, if it promised confirmations, and how much of its course has been confirmed. */
  #confirming: { readonly move: Move; confirmedMs: number } | undefined;
  /** The last move, if it went by UDP and so may not have arrived. */
  #unconfirmed: Move | undefined;
  #place: number = 0;
  #hasWalls: boolean = false;
  #lastNumber: number = 0;
  #dashCount: number = 0;
  #lastVelocity: Vector = STILL;
  #cancelRepeat: Cancel | undefined;

  constructor(
    private readonly codec: MotionCodec,
    private readonly link: ServerLink,
    private readonly clock: Clock,
  ) {}

  /** Forgets any move that may not have arrived, since the server would drop it. */
  restart(place: number, position: Position, hasWalls: boolean): void {
    this.#place = place;
    this.#hasWalls = hasWalls;
    this.#dashCount = 0;
    this.#unconfirmed = this.#confirming = undefined;
    this.origins = [position];
  }

  send(motion: Motion, dash?: DashEnd): void {
    const move = this.#numbered(motion, dash);
    const { velocity, position, durationMs } = motion;
    this.#append(move);
    this.#unconfirmed = this.link.sendUnreliably() ? move : undefined;
    const isSharp = distance(velocity, this.#lastVelocity) > distance(velocity, STILL);
    this.#lastVelocity = velocity;
    if (this.#unconfirmed && isSharp) this.#repeat(move, REPEATS);
    if (this.#unconfirmed === undefined || !this.#hasWalls) this.origins = [];
    this.origins.push(position);
    // No later move makes up for a stop or a dash, so it is repeated on the stream. The UDP copy is for speed.
    if (durationMs === 0 || dash || this.origins.length > MAX_IN_DOUBT) this.sendOnStream(undefined);
  }

  /** Writes a new motion for the stream, or else the last one if that may have been lost. */
  appendForStream(motion: Motion | undefined): void {
    const move = motion ? this.#numbered(motion) : this.#unconfirmed;
    this.#unconfirmed = undefined;
    if (move === undefined) return;
    this.#append(move);
    this.origins = [move.motion.position];
  }

  sendOnStream(motion: Motion | undefined): void {
    this.appendForStream(motion);
    if (this.link.out.length > 0) this.link.sendOnStream();
  }

  /** The last move was still right at that time. */
  confirmIfDue(timeMs: number | undefined): void {
    const confirming = this.#confirming;
    const { link } = this;
    if (confirming === undefined || timeMs === undefined || link.status !== "connected") return;
    const confirmedMs = timeMs - confirming.move.motion.timeMs;
    if (confirmedMs < confirming.confirmedMs + CONFIRM_MS) return;
    confirming.confirmedMs = confirmedMs;
    const frame = link.out.beginFrame(FrameType.confirm);
    for (const number of [confirming.move.number, Math.floor(confirmedMs)]) appendVarint(link.out, number);
    link.out.endFrame(frame);
    link.sendOnStream();
  }

  stop(): void {
    this.#cancelRepeat?.();
  }

  #repeat(move: Move, count: number): void {
    this.#cancelRepeat = this.clock.after(REPEAT_MS, (): void => {
      if (move !== this.#unconfirmed) return;
      this.#append(move);
      this.link.sendUnreliably();
      if (count > 1) this.#repeat(move, count - 1);
    });
  }

  #numbered(motion: Motion, dash?: DashEnd): Move {
    const confirms = this.confirmsCourses && motion.durationMs > 0 && !dash && !this.link.stats.udp;
    if (dash) this.#dashCount++;
    const move = {
      number: ++this.#lastNumber,
      place: this.#place,
      motion: confirms ? { ...motion, confirmedMs: 0 } : motion,
      dashCount: this.#dashCount,
      dash,
    };
    this.#confirming = confirms ? { move, confirmedMs: 0 } : undefined;
    return move;
  }

  #append(move: Move): void {
    const { out, clockOffsetMs } = this.link;
    const frame = out.beginFrame(FrameType.move);
    this.codec.appendMove(out, move, clockOffsetMs);
    out.endFrame(frame);
  }
}
