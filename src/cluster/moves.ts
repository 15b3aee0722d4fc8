// The moves in a batch. They are encoded by hand, since there are thousands. All little-endian:
//
//   id: u32 | type: u8 | x y z facing: f64 | for TURNED, the motion
//
// A motion's time is sent as its age, so that the nodes' clocks need not agree.

import type { Position, Vector } from "../api/position";
import { clamp } from "../base/clamp";
import type { ByteWriter } from "../protocol/byte-writer";
import { MAX_PREDICTION_MS, type Motion } from "../protocol/motion";

/** TURNED carries a compact player's new motion. COASTING means that the player still follows its last motion. */
export const MoveType = { plain: 0, coasting: 3, turned: 4 } as const;
const FOUR_BYTES: number = 4 * 8;
const PLAIN_BYTES: number = 5 + FOUR_BYTES;
const LONGEST_BYTES: number = PLAIN_BYTES + 2 * FOUR_BYTES + 8;

export interface Move {
  readonly id: number;
  readonly type: number;
  readonly position: Position;
  readonly motion?: Motion;
}

export function appendMove(out: ByteWriter, { id, type, position, motion }: Move, nowMs: number): void {
  out.reserve(LONGEST_BYTES);
  out.view.setUint32(out.length, id, true);
  out.view.setUint8(out.length + 4, type);
  out.length += 5;
  appendFour(out, position, position.facing);
  if (type !== MoveType.turned || !motion) return;
  appendFour(out, motion.position, motion.position.facing);
  appendFour(out, motion.velocity, motion.durationMs);
  appendDouble(out, nowMs - motion.timeMs);
}

/** Throws if a move is truncated, or holds a number that cannot be sent to clients. */
export function forEachMove(bytes: Uint8Array, nowMs: number, take: (move: Move) => void): void {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let at = 0; at < bytes.length; ) {
    const type = view.getUint8(at + 4);
    const more = at + PLAIN_BYTES;
    let motion: Motion | undefined;
    if (type === MoveType.turned) {
      motion = {
        position: fourAt(view, more),
        velocity: vectorAt(view, more + FOUR_BYTES),
        durationMs: clamp(doubleAt(view, more + FOUR_BYTES + 24), 0, MAX_PREDICTION_MS),
        // Never in the future, or clients would treat every later motion as stale.
        timeMs: nowMs - Math.max(0, doubleAt(view, more + 2 * FOUR_BYTES)),
      };
    }
    take({ id: view.getUint32(at, true), type, position: fourAt(view, at + 5), motion });
    at += motion ? LONGEST_BYTES : PLAIN_BYTES;
  }
}

function fourAt(view: DataView, at: number): Position {
  return {
    x: coordinateAt(view, at),
    y: coordinateAt(view, at + 8),
    z: coordinateAt(view, at + 16),
    facing: coordinateAt(view, at + 24),
  };
}

function vectorAt(view: DataView, at: number): Vector {
  return { x: coordinateAt(view, at), y: coordinateAt(view, at + 8), z: coordinateAt(view, at + 16) };
}

/** A coordinate must fit the float32 that classic clients are sent. */
function coordinateAt(view: DataView, at: number): number {
  const value = view.getFloat64(at, true);
  if (Number.isFinite(Math.fround(value))) return value;
  throw new RangeError(`a move holds the coordinate ${value}`);
}

function doubleAt(view: DataView, at: number): number {
  const value = view.getFloat64(at, true);
  if (Number.isFinite(value)) return value;
  throw new RangeError(`a move holds ${value}`);
}

function appendFour(out: ByteWriter, { x, y, z }: Vector, fourth: number): void {
  appendDouble(out, x);
  appendDouble(out, y);
  appendDouble(out, z);
  appendDouble(out, fourth);
}

function appendDouble(out: ByteWriter, value: number): void {
  out.view.setFloat64(out.length, value, true);
  out.length += 8;
}
