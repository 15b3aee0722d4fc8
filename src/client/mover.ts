import type { Point, Position, Vector } from "../api/position";
import { clamp } from "../base/clamp";
import type { Cancel, Clock } from "../base/clock";
import { difference, distance, isSamePosition, STILL, shifted } from "../motion/predict";
import { Reckoner } from "../motion/reckoner";
import { stopAtWalls } from "../motion/stop-at-walls";
import { FrameType } from "../protocol/compact/frames";
import { MotionCodec, type Move } from "../protocol/compact/motion-rows";
import type { Motion } from "../protocol/motion";
import { appendVarint } from "../protocol/varint";
import type { MoveOptions, ZoneInfo } from "./api";
import type { Place, Welcome } from "./control";
import type { ClientLevel } from "./level";
import type { ServerLink } from "./server-link";

/** The most moves that may be in doubt at once, since each costs a ray on every frame. */
export const MAX_IN_DOUBT: number = 8;
/** A turn of over 60 degrees that goes by UDP is sent again this soon, since no later move would make up for its loss. */
const REPEAT_MS: number = 25;
/** Well inside the time for which others wait for a move before they show it. */
const CONFIRM_MS: number = 60;

/** The player's own position, and the decision when to tell the server of it. */
export class Mover {
  position: Position = { x: 0, y: 0, z: 0, facing: 0 };
  /**
   * On a stream, a lost packet holds up all behind it, and the silence looks like a straight course. So the client says
   * now and then that it is one.
   */
  confirmsCourses: boolean = false;
  /** The last move, if it promised that, and how much of its course has been confirmed. */
  private confirming: { readonly move: Move; confirmedMs: number } | undefined;
  private readonly codec: MotionCodec;
  private readonly reckoner: Reckoner;
  private place: number = 0;
  /** The total shift since the last Place. It is subtracted from each move that is sent. */
  private shift: Vector = STILL;
  private lastNumber: number = 0;
  /** The last move, if it went by UDP and so may not have arrived. */
  private unconfirmed: Move | undefined;
  /** Undefined if walls do not hold the player. */
  private level: ClientLevel | undefined;
  /** The places from which the server may check the next move: the last that went on the stream, and each since. */
  private origins: Position[] = [];
  private lastVelocity: Vector = STILL;
  private cancelRepeat: Cancel | undefined;
  private timer: { readonly atMs: number; readonly cancel: Cancel } | undefined;

  constructor(
    welcome: Welcome,
    private readonly link: ServerLink,
    private readonly clock: Clock,
  ) {
    this.codec = new MotionCodec(welcome.precision);
    this.reckoner = new Reckoner(welcome.tolerance, this.position, (motion: Motion) => this.asReceived(motion));
  }

  /** Forgets any move that was not yet sent, since the server would drop it. */
  putAt({ number, x, y, z, facing }: Place, level: ClientLevel | undefined): void {
    this.level = level;
    this.place = number;
    this.shift = STILL;
    this.position = Object.freeze({ x, y, z, facing });
    this.unconfirmed = this.confirming = undefined;
    this.origins = [this.position];
    this.reckoner.reset(this.position);
  }

  shiftTo(total: Vector): void {
    const to = shifted(this.position, difference(total, this.shift));
    const position = { ...to, ...this.level?.slide(this.position, to) };
    this.shift = total;
    if (isSamePosition(position, to)) this.position = Object.freeze(to);
    // The server must hear that a wall stopped the player.
    else this.goTo(position);
  }

  move(point: Point, course: MoveOptions | undefined, { map }: ZoneInfo): void {
    const { x, z, y = this.position.y, facing = this.position.facing } = point;
    if (![x, y, z, facing].every(Number.isFinite))
      throw new RangeError(`a position must be finite numbers, not x ${x}, y ${y}, z ${z}, facing ${facing}`);
    const velocity = copyOf(course?.velocity, 0);
    const destination = copyOf(course?.destination, y);
    const radius = course?.radius;
    if (radius !== undefined && !(radius >= 0 && radius < Number.POSITIVE_INFINITY))
      throw new RangeError(`a radius must be a finite number of at least 0, not ${radius}`);
    const to = { x: clamp(x, map.minX, map.maxX), y, z: clamp(z, map.minZ, map.maxZ), facing };
    const position = { ...to, ...this.level?.slide(this.position, to, radius) };
    if (isSamePosition(position, this.position)) return;
    // A course into a wall is not the one that the player takes.
    if (isSamePosition(position, to)) this.goTo(position, velocity, destination);
    else this.goTo(position);
  }

  /** Writes the latest position ahead of a reliable message, so that the game handles the message at that position. */
  appendLatest(): void {
    const motion = this.reckoner.take(this.clock.now());
    const move = motion ? this.numbered(motion) : this.unconfirmed;
    this.unconfirmed = undefined;
    if (move === undefined) return;
    this.append(move);
    this.origins = [move.motion.position];
  }

  /** Makes the next position be sent, even if the last move predicts it. */
  refresh(): void {
    this.reckoner.expire();
  }

  stop(): void {
    this.cancelRepeat?.();
    this.timer?.cancel();
  }

  private goTo(position: Position, velocity?: Vector, destination?: Vector): void {
    const unshifted = shifted(position, this.shift, -1);
    if (this.turnsCorner(unshifted)) this.sendLatest();
    this.position = Object.freeze(position);
    const course = { velocity, destination: destination && shifted(destination, this.shift, -1) };
    this.reckoner.observe(unshifted, this.clock.now(), course);
    this.sendIfDue();
    this.confirmIfDue();
  }

  private confirmIfDue(): void {
    const { confirming, link } = this;
    const confirmedMs = (this.reckoner.confirmedToMs ?? 0) - (confirming?.move.motion.timeMs ?? 0);
    if (confirming === undefined || this.reckoner.confirmedToMs === undefined || link.status !== "connected") return;
    if (confirmedMs < confirming.confirmedMs + CONFIRM_MS) return;
    confirming.confirmedMs = confirmedMs;
    const frame = link.out.beginFrame(FrameType.confirm);
    for (const number of [confirming.move.number, Math.floor(confirmedMs)]) appendVarint(link.out, number);
    link.out.endFrame(frame);
    link.sendOnStream();
  }

  /** Whether the server could find a wall between this position and the last that it has. */
  private turnsCorner(position: Position): boolean {
    const { level } = this;
    const onServer = (place: Position): Position => shifted(this.codec.rounded(place), this.shift);
    return (
      level !== undefined && this.origins.some((from: Position) => level.raycast(onServer(from), onServer(position)))
    );
  }

  /** The server ends a course at the first wall, and goes by its rounded numbers. */
  private asReceived(motion: Motion): Motion {
    if (this.level === undefined) return motion;
    const { position, velocity } = this.codec.asSent(motion);
    const stopped = stopAtWalls({ ...motion, position: shifted(position, this.shift), velocity }, this.level.walls);
    return { ...stopped, position };
  }

  private sendLatest(): void {
    this.appendLatest();
    if (this.link.out.length > 0) this.link.sendOnStream();
  }

  private sendIfDue(): void {
    const nowMs = this.clock.now();
    const motion = this.reckoner.poll(nowMs);
    if (motion) this.send(this.numbered(motion));
    const atMs = this.reckoner.dueAtMs;
    // A timer that is set too early does no harm, so keep it and spare a new timer on each frame.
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
    this.unconfirmed = this.link.sendUnreliably() ? move : undefined;
    const { velocity, corners } = move.motion;
    const isSharp = corners !== undefined && distance(velocity, this.lastVelocity) > distance(velocity, STILL);
    this.lastVelocity = velocity;
    if (this.unconfirmed && isSharp) this.cancelRepeat = this.clock.after(REPEAT_MS, () => this.repeat(move));
    if (this.unconfirmed === undefined || this.level === undefined) this.origins = [];
    this.origins.push(move.motion.position);
    // No move follows a stop, so it is repeated on the stream. The UDP copy is for speed.
    if (move.motion.durationMs === 0 || this.origins.length > MAX_IN_DOUBT) this.sendLatest();
  }

  private repeat(move: Move): void {
    if (move !== this.unconfirmed) return;
    this.append(move);
    this.link.sendUnreliably();
  }

  private numbered(motion: Motion): Move {
    const confirms = this.confirmsCourses && motion.durationMs > 0 && !this.link.stats.udp;
    const move = {
      number: ++this.lastNumber,
      place: this.place,
      motion: confirms ? { ...motion, confirmedMs: 0 } : motion,
    };
    this.confirming = confirms ? { move, confirmedMs: 0 } : undefined;
    return move;
  }

  private append(move: Move): void {
    const { out, clockOffsetMs } = this.link;
    const frame = out.beginFrame(FrameType.move);
    this.codec.appendMove(out, move, clockOffsetMs);
    out.endFrame(frame);
  }
}

function copyOf(vector: MoveOptions["velocity"], defaultY: number): Vector | undefined {
  if (vector === undefined) return undefined;
  const { x, y = defaultY, z } = vector;
  if ([x, y, z].every(Number.isFinite)) return { x, y, z };
  throw new RangeError(`a velocity or a destination needs a finite x, y and z, not ${x}, ${y} and ${z}`);
}
