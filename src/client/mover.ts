import type { Point, Position, Vector } from "../api/position";
import { clamp } from "../base/clamp";
import type { Cancel, Clock } from "../base/clock";
import { difference, isSamePosition, restingAt, STILL, shifted } from "../motion/predict";
import { Reckoner } from "../motion/reckoner";
import { stopAtWalls } from "../motion/stop-at-walls";
import { MotionCodec } from "../protocol/compact/motion-rows";
import type { Motion } from "../protocol/motion";
import type { MoveOptions, ZoneInfo } from "./api";
import type { DashGrant, Place, Welcome } from "./control";
import { Glide } from "./glide";
import type { ClientLevel } from "./level";
import { MoveSender } from "./move-sender";
import type { ServerLink } from "./server-link";

/** A dash that rounding would take through a corner is tried again at this share of its length. */
const SHORTER: number = 0.9;
const MAX_DASH_TRIES: number = 32;

/** The player's own position, and the decision when to tell the server of it. */
export class Mover {
  readonly sender: MoveSender;
  glide: Glide | undefined;
  /** Where the player is, or where its glide ends. */
  #at: Position = { x: 0, y: 0, z: 0, facing: 0 };
  readonly #codec: MotionCodec;
  readonly #reckoner: Reckoner;
  /** The total shift since the last Place. It is subtracted from each move that is sent. */
  #shift: Vector = STILL;
  /** Undefined if walls do not hold the player. */
  #level: ClientLevel | undefined;
  #timer: { readonly atMs: number; readonly cancel: Cancel } | undefined;

  constructor(
    welcome: Welcome,
    link: ServerLink,
    private readonly clock: Clock,
  ) {
    this.#codec = new MotionCodec(welcome.precision);
    this.sender = new MoveSender(this.#codec, link, clock);
    this.#reckoner = new Reckoner(welcome.tolerance, this.#at, (motion: Motion) => this.#asReceived(motion));
  }

  get position(): Position {
    return this.glide?.positionBefore(this.#at) ?? this.#at;
  }

  /** `onPushEnd` is called if the place is the end of a push, and the player gets there. */
  putAt(place: Place, level: ClientLevel | undefined, onPushEnd: () => void): void {
    const { number, x, y, z, facing, push, isTeleport } = place;
    const from = this.position;
    this.glide?.cancel();
    this.glide = undefined;
    this.#level = level;
    this.#shift = STILL;
    this.#at = Object.freeze({ x, y, z, facing });
    this.sender.restart(number, this.#at, level !== undefined);
    this.#reckoner.reset(this.#at);
    if (push)
      this.#startGlide("push", isTeleport || level?.raycast(from, this.#at) ? push : from, push.durationMs, onPushEnd);
  }

  shiftTo(total: Vector): void {
    const to = shifted(this.#at, difference(total, this.#shift));
    const position = { ...to, ...this.#level?.slide(this.#at, to) };
    this.#shift = total;
    if (isSamePosition(position, to) || this.glide) this.#at = Object.freeze(position);
    // The server must hear that a wall stopped the player.
    else this.#goTo(position);
  }

  move(point: Point, course: MoveOptions | undefined, zone: ZoneInfo): void {
    const { x, z, y = this.#at.y, facing = this.#at.facing } = point;
    if (![x, y, z, facing].every(Number.isFinite))
      throw new RangeError(`a position must be finite numbers, not x ${x}, y ${y}, z ${z}, facing ${facing}`);
    const velocity = course?.velocity && checkVector("velocity", course.velocity);
    const destination = course?.destination && checkVector("destination", course.destination, y);
    const to = onMap({ x, y, z, facing }, zone);
    const radius = checkLength("radius", course?.radius);
    const position = { ...to, ...this.#level?.slide(this.#at, to, radius) };
    if (this.glide || isSamePosition(position, this.#at)) return;
    // A course into a wall is not the one that the player takes.
    if (isSamePosition(position, to)) this.#goTo(position, velocity, destination);
    else this.#goTo(position);
  }

  /** Returns false if walls leave no way to go. */
  dash(by: Vector, radius: number | undefined, grant: DashGrant, zone: ZoneInfo): boolean {
    const from = this.#at;
    const reckoner = this.#reckoner;
    const { sender, clock } = this;
    const end = this.#dashEnd(by, radius, zone);
    if (end === undefined || isSamePosition(this.#codec.rounded(end), this.#codec.rounded(from))) return false;
    const { number, durationMs } = grant;
    const timeMs = clock.now();
    const velocity = difference(end, from, 1000 / durationMs);
    const corners = reckoner.take(timeMs)?.corners;
    const motion = { position: this.#unshifted(from), velocity, timeMs, durationMs, corners };
    sender.send(motion, { grant: number, to: this.#unshifted(end) });
    this.#at = Object.freeze(end);
    reckoner.reset(this.#unshifted(end));
    this.#startGlide("dash", from, durationMs, (): void => {
      reckoner.reset(this.#unshifted(this.#at));
      sender.send(restingAt(this.#unshifted(this.#at), timeMs + durationMs));
    });
    return true;
  }

  /** Writes the latest position ahead of a reliable message, so that the game handles the message at that position. */
  appendLatest(): void {
    this.sender.appendForStream(this.#reckoner.take(this.clock.now()));
  }

  /** Makes the next position be sent, even if the last move predicts it. */
  refresh(): void {
    this.#reckoner.expire();
  }

  stop(): void {
    this.sender.stop();
    this.glide?.cancel();
    this.#timer?.cancel();
  }

  #dashEnd(by: Vector, radius: number | undefined, zone: ZoneInfo): Position | undefined {
    const at = this.#at;
    const level = this.#level;
    for (let tries = 0; tries < MAX_DASH_TRIES; tries++) {
      const to = onMap(shifted(at, by, SHORTER ** tries), zone);
      const end = { ...to, ...level?.slide(at, to, radius) };
      if (!level?.raycast(this.#onServer(this.#unshifted(at)), this.#onServer(this.#unshifted(end)))) return end;
    }
    return undefined;
  }

  #startGlide(cause: Glide["cause"], from: Vector, durationMs: number, onEnd: () => void): void {
    this.glide = new Glide(cause, difference(from, this.#at), durationMs, this.clock, (): void => {
      this.glide = undefined;
      onEnd();
    });
  }

  #goTo(position: Position, velocity?: Vector, destination?: Vector): void {
    const reckoner = this.#reckoner;
    const { sender, clock } = this;
    const unshifted = this.#unshifted(position);
    if (this.#turnsCorner(unshifted)) sender.sendOnStream(reckoner.take(clock.now()));
    this.#at = Object.freeze(position);
    reckoner.observe(unshifted, clock.now(), { velocity, destination: destination && this.#unshifted(destination) });
    this.#sendIfDue();
    sender.confirmIfDue(reckoner.confirmedToMs);
  }

  #unshifted<Place extends Vector>(place: Place): Place {
    return shifted(place, this.#shift, -1);
  }

  /** Where the server takes a reported position to be. */
  #onServer(reported: Position): Position {
    return shifted(this.#codec.rounded(reported), this.#shift);
  }

  /** Whether the server could find a wall between this position and the last that it has. */
  #turnsCorner(position: Position): boolean {
    return this.sender.origins.some((from: Position) =>
      this.#level?.raycast(this.#onServer(from), this.#onServer(position)),
    );
  }

  /** The server ends a course at the first wall, and goes by its rounded numbers. */
  #asReceived(motion: Motion): Motion {
    if (this.#level === undefined) return motion;
    const { position, velocity } = this.#codec.asSent(motion);
    const stopped = stopAtWalls({ ...motion, position: shifted(position, this.#shift), velocity }, this.#level.walls);
    return { ...stopped, position };
  }

  #sendIfDue(): void {
    const nowMs = this.clock.now();
    const motion = this.#reckoner.poll(nowMs);
    if (motion) this.sender.send(motion);
    const atMs = this.#reckoner.dueAtMs;
    // A timer that is set too early does no harm, so keep it and spare a new timer on each frame.
    if (atMs >= (this.#timer?.atMs ?? Number.POSITIVE_INFINITY)) return;
    this.#timer?.cancel();
    const cancel = this.clock.after(Math.max(1, atMs - nowMs), (): void => {
      this.#timer = undefined;
      this.#sendIfDue();
    });
    this.#timer = { atMs, cancel };
  }
}

function onMap({ x, y, z, facing }: Position, { map }: ZoneInfo): Position {
  return { x: clamp(x, map.minX, map.maxX), y, z: clamp(z, map.minZ, map.maxZ), facing };
}

export function checkLength(name: string, length: number | undefined): number | undefined {
  if (length === undefined || (length >= 0 && length < Number.POSITIVE_INFINITY)) return length;
  throw new RangeError(`a ${name} must be a finite number of at least 0, not ${length}`);
}

export function checkVector(name: string, vector: Point, defaultY: number = 0): Vector {
  const { x, y = defaultY, z } = vector;
  if ([x, y, z].every(Number.isFinite)) return { x, y, z };
  throw new RangeError(`a ${name} needs a finite x, y and z, not ${x}, ${y} and ${z}`);
}
