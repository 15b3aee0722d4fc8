import { clamp } from "../base/clamp";
import type { Cancel, Clock } from "../base/clock";
import { type Course, Reckoner } from "../motion/reckoner";
import { FrameType } from "../wire/compact-frames";
import { MotionCodec, type Move } from "../wire/motion-rows";
import type { Motion, Point, Position, Vector } from "../wire/position";
import type { ZoneInfo } from "./api";
import type { Place, Welcome } from "./control";
import type { ServerLink } from "./server-link";

/** The player's own position, and the decision when to tell the server of it. */
export class Mover {
  position: Position = { x: 0, y: 0, z: 0, facing: 0 };
  private readonly codec: MotionCodec;
  private readonly reckoner: Reckoner;
  private place: number = 0;
  private lastNumber: number = 0;
  /** The last move, if it went by UDP and so may not have arrived. */
  private unsure: Move | undefined;
  private timer: { readonly atMs: number; readonly cancel: Cancel } | undefined;

  constructor(
    welcome: Welcome,
    private readonly link: ServerLink,
    private readonly clock: Clock,
  ) {
    this.codec = new MotionCodec(welcome.precision);
    this.reckoner = new Reckoner(welcome.tolerance, this.position);
  }

  /** Forgets any move that was not yet sent, since the server would drop it. */
  putAt({ number, x, y, z, facing }: Place): void {
    this.place = number;
    this.position = Object.freeze({ x, y, z, facing });
    this.unsure = undefined;
    this.reckoner.reset(this.position);
  }

  move(point: Point, course: Course | undefined, { map }: ZoneInfo): void {
    const { x, z, y = this.position.y, facing = this.position.facing } = point;
    if (![x, y, z, facing].every(Number.isFinite))
      throw new RangeError(`a position must be finite numbers, not x ${x}, y ${y}, z ${z}, facing ${facing}`);
    const checked = course && { velocity: copyOf(course.velocity), destination: copyOf(course.destination) };
    this.position = Object.freeze({ x: clamp(x, map.minX, map.maxX), y, z: clamp(z, map.minZ, map.maxZ), facing });
    this.reckoner.observe(this.position, this.clock.now(), checked);
    this.sendIfDue();
  }

  /** Puts the latest position ahead of a reliable message, so that the game handles that where the player sent it. */
  appendLatest(): void {
    const motion = this.reckoner.take(this.clock.now());
    const move = motion ? this.numbered(motion) : this.unsure;
    this.unsure = undefined;
    if (move) this.append(move);
  }

  stop(): void {
    this.timer?.cancel();
  }

  private sendIfDue(): void {
    const nowMs = this.clock.now();
    const motion = this.reckoner.poll(nowMs);
    if (motion) this.send(this.numbered(motion));
    const atMs = this.reckoner.dueAtMs;
    // A timer that is set too early does no harm, so each frame need not set a new one.
    if (atMs >= (this.timer?.atMs ?? Number.POSITIVE_INFINITY)) return;
    this.timer?.cancel();
    const cancel = this.clock.after(Math.max(1, atMs - nowMs), (): void => {
      this.timer = undefined;
      this.sendIfDue();
    });
    this.timer = { atMs, cancel };
  }

  private send(move: Move): void {
    this.append(move);
    this.unsure = undefined;
    // Nothing follows a resting place, so it must not be lost.
    if (move.motion.durationMs === 0) this.link.sendOnStream();
    else if (this.link.sendUnreliably()) this.unsure = move;
  }

  private numbered(motion: Motion): Move {
    return { number: ++this.lastNumber, place: this.place, motion };
  }

  private append(move: Move): void {
    const { out, clockOffsetMs } = this.link;
    const frame = out.beginFrame(FrameType.move);
    this.codec.appendMove(out, move, clockOffsetMs);
    out.endFrame(frame);
  }
}

function copyOf(vector: Vector | undefined): Vector | undefined {
  if (vector === undefined) return undefined;
  const { x, y, z } = vector;
  if ([x, y, z].every(Number.isFinite)) return { x, y, z };
  throw new RangeError(`a velocity or a destination needs a finite x, y and z, not ${x}, ${y} and ${z}`);
}
