// The moves in a batch, by hand since there are thousands. All little-endian:
//
//   id: u32 | gait: u8 | x y z facing: f64 | for WALKING, the destination and speed | for TURNED, the motion
//
// A motion's time goes as its age, so that nodes need not agree on the time.

import { ByteReader } from "../wire/byte-reader";
import type { ByteWriter } from "../wire/byte-writer";
import type { Motion, Position, Vector } from "../wire/position";
import type { Stride } from "../world/entity";

/** A compact player is COASTING while it keeps to the motion that it last TURNED to. */
export const Gait = { plain: 0, stopped: 1, walking: 2, coasting: 3, turned: 4 } as const;
const LONGEST_BYTES: number = 5 + 13 * 8;

export interface Move {
  readonly id: number;
  readonly gait: number;
  readonly position: Position;
  readonly stride?: Stride;
  readonly motion?: Motion;
}

export function appendMove(out: ByteWriter, { id, gait, position, stride, motion }: Move, nowMs: number): void {
  out.reserve(LONGEST_BYTES);
  out.view.setUint32(out.length, id, true);
  out.view.setUint8(out.length + 4, gait);
  out.length += 5;
  appendVector(out, position, position.facing);
  if (gait === Gait.walking && stride) appendVector(out, stride.destination, stride.speed);
  if (gait !== Gait.turned || !motion) return;
  appendVector(out, motion.position, motion.position.facing);
  appendVector(out, motion.velocity, motion.durationMs);
  appendDouble(out, nowMs - motion.timeMs);
}

/** Throws at one that is cut short or not finite. */
export function forEachMove(bytes: Uint8Array, nowMs: number, take: (move: Move) => void): void {
  const source = new ByteReader(bytes);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  function double(): number {
    const value = view.getFloat64(source.skip(8), true);
    if (Number.isFinite(value)) return value;
    throw new RangeError(`a move holds ${value}`);
  }
  const vector = (): Vector => ({ x: double(), y: double(), z: double() });
  const place = (): Position => ({ x: double(), y: double(), z: double(), facing: double() });
  while (source.remaining > 0) {
    const id = view.getUint32(source.skip(4), true);
    const gait = source.byte();
    const position = place();
    const stride = gait === Gait.walking ? { destination: vector(), speed: double() } : undefined;
    const motion =
      gait === Gait.turned
        ? { position: place(), velocity: vector(), durationMs: double(), timeMs: nowMs - double() }
        : undefined;
    take({ id, gait, position, stride, motion });
  }
}

function appendVector(out: ByteWriter, { x, y, z }: Vector, fourth: number): void {
  appendDouble(out, x);
  appendDouble(out, y);
  appendDouble(out, z);
  appendDouble(out, fourth);
}

function appendDouble(out: ByteWriter, value: number): void {
  out.view.setFloat64(out.length, value, true);
  out.length += 8;
}
