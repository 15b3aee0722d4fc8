// Where an entity is and how it moves, as a batch carries it. All little-endian:
//
//   0 | x y z facing                                                        moved by hand, with no known course
//   1 | x y z facing | velocity's x y z, duration | time: u32 | start: u32    a motion, which may be one of rest
//   2 | as 0                                                                  a classic client's own move
//   3 | as 1 | count of corners, time confirmed or -1, 0, 0 | for each corner: x y z, its age
//
// Four numbers are a byte, with two bits for the size of each, and then each as nothing (0), a float32 or a float64.
// So no number is rounded. Times are the sender's milliseconds. The receiver uses only their age when the batch was
// sent, so the nodes' clocks need not agree.

import type { Position, Vector } from "../api/position";
import { clamp } from "../base/clamp";
import { progressMs, STILL } from "../motion/predict";
import { ByteReader } from "../protocol/byte-reader";
import type { ByteWriter } from "../protocol/byte-writer";
import { MAX_CORNERS, MAX_PREDICTION_MS, type Motion, type Waypoint } from "../protocol/motion";

/** An older time is sent as this old. A motion has long ended by then, and the age cannot overflow. */
export const MAX_AGE_MS: number = 60_000;
const LONGEST_BYTES: number = 1 + 2 * (1 + 4 * 8) + 2 * 4;
const MAX_FLOAT32: number = (2 - 2 ** -23) * 2 ** 127;
const Form = { placed: 0, motion: 1, reported: 2, motionWithTrail: 3 } as const;
const Size = { zero: 0, float32: 1, float64: 2 } as const;

/** Where an entity is now, and the motion by which others may predict it. */
export interface Moving extends Position {
  readonly motion: Motion | undefined;
  readonly movesItself?: boolean;
}

export interface Move {
  /** Where the motion starts, if there is one. */
  position: Position;
  motion: Motion | undefined;
  /** When the owner's copy of the entity set out on the motion. A player's does so later than its client. */
  startMs: number;
  movesItself: boolean;
}

export function appendMove(out: ByteWriter, moving: Moving, nowMs: number): void {
  const { motion } = moving;
  const isUnderWay = motion !== undefined && motion.durationMs > 0;
  const position = isUnderWay ? motion.position : moving;
  out.reserve(LONGEST_BYTES);
  const hasTrail = Boolean(motion?.corners?.length) || motion?.confirmedMs !== undefined;
  const motionForm = hasTrail ? Form.motionWithTrail : Form.motion;
  out.view.setUint8(out.length++, motion ? motionForm : moving.movesItself ? Form.reported : Form.placed);
  appendFour(out, position, position.facing);
  if (motion === undefined) return;
  appendFour(out, isUnderWay ? motion.velocity : STILL, motion.durationMs);
  out.view.setUint32(out.length, Math.round(clamp(motion.timeMs, nowMs - MAX_AGE_MS, nowMs)), true);
  out.view.setUint32(out.length + 4, Math.round(nowMs - (isUnderWay ? progressMs(motion, moving) : 0)), true);
  out.length += 8;
  if (hasTrail) appendTrail(out, motion);
}

function appendTrail(out: ByteWriter, { corners = [], confirmedMs = -1, timeMs }: Motion): void {
  out.reserve(LONGEST_BYTES * (1 + corners.length));
  appendFour(out, { x: corners.length, y: confirmedMs, z: 0 }, 0);
  for (const corner of corners) appendFour(out, corner.position, Math.round(timeMs - corner.timeMs));
}

function appendFour(out: ByteWriter, { x, y, z }: Vector, fourth: number): void {
  const at = out.length++;
  const sizes = appendNumber(out, x) | (appendNumber(out, y) << 2) | (appendNumber(out, z) << 4);
  out.view.setUint8(at, sizes | (appendNumber(out, fourth) << 6));
}

/** Returns its size's code. A steep walk's velocity may be beyond a float32, and the reader would refuse the batch. */
function appendNumber(out: ByteWriter, number: number): number {
  if (number === 0) return Size.zero;
  const value = clamp(number, -MAX_FLOAT32, MAX_FLOAT32);
  const size = Math.fround(value) === value ? Size.float32 : Size.float64;
  if (size === Size.float32) out.view.setFloat32(out.length, value, true);
  else out.view.setFloat64(out.length, value, true);
  out.length += 4 * size;
  return size;
}

/** Throws a RangeError if a move is cut short, or holds a number that cannot be sent to clients. */
export class MoveReader extends ByteReader {
  private readonly view: DataView = new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
  private readonly last: Move = {
    position: { x: 0, y: 0, z: 0, facing: 0 },
    motion: undefined,
    startMs: 0,
    movesItself: false,
  };
  /** The sizes of the numbers that are left of a group of four. */
  private sizes: number = 0;

  /** The result is reused by the next call, but its position and motion may be kept. */
  move(sentAtMs: number, nowMs: number): Move {
    const { last } = this;
    const form = this.byte();
    this.sizes = this.byte();
    last.position = { x: this.number(), y: this.number(), z: this.number(), facing: this.number() };
    last.motion = undefined;
    last.movesItself = form === Form.reported;
    if (form === Form.placed || form === Form.reported) return last;
    this.sizes = this.byte();
    const velocity = { x: this.number(), y: this.number(), z: this.number() };
    const durationMs = clamp(this.number(), 0, MAX_PREDICTION_MS);
    last.motion = { position: last.position, velocity, timeMs: nowMs - this.age(sentAtMs), durationMs };
    last.startMs = nowMs - this.age(sentAtMs);
    if (form === Form.motionWithTrail) last.motion = this.withTrail(last.motion);
    return last;
  }

  protected uint32(): number {
    return this.view.getUint32(this.skip(4), true);
  }

  private withTrail(motion: Motion): Motion {
    this.sizes = this.byte();
    const [count, confirmedMs] = [this.number(), this.number(), this.number(), this.number()];
    if (count > MAX_CORNERS) throw new RangeError(`a move has ${count} corners`);
    const corners: Waypoint[] = [];
    while (corners.length < count) {
      this.sizes = this.byte();
      const position = { x: this.number(), y: this.number(), z: this.number(), facing: motion.position.facing };
      corners.push({ position, timeMs: motion.timeMs - clamp(this.number(), 0, MAX_AGE_MS) });
    }
    return { ...motion, corners, confirmedMs: confirmedMs < 0 ? undefined : Math.min(confirmedMs, MAX_PREDICTION_MS) };
  }

  /** Never negative, or clients would treat every later motion as stale. */
  private age(sentAtMs: number): number {
    return clamp((sentAtMs - this.uint32()) | 0, 0, MAX_AGE_MS);
  }

  /** A number must fit the float32 that classic clients are sent. */
  private number(): number {
    const { view } = this;
    const size = this.sizes & 3;
    this.sizes >>= 2;
    if (size === Size.zero) return 0;
    const value = size === Size.float32 ? view.getFloat32(this.skip(4), true) : view.getFloat64(this.skip(8), true);
    if (Number.isFinite(Math.fround(value))) return value;
    throw new RangeError(`a move holds the number ${value}`);
  }
}
