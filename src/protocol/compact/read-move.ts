// Apart from `MotionCodec.appendMove`, which writes what this reads, so that a browser's bundle leaves it out.

import type { Position } from "../../api/position";
import type { ByteReader } from "../byte-reader";
import { MAX_CORNERS, type Move, type Waypoint } from "../motion";
import { Column, DASH_COUNT_UNIT, type MotionCodec, MoveFlag } from "./motion-rows";

/** Adding `offsetMs` to the move's time gives server time. */
export function readMove(codec: MotionCodec, source: ByteReader, offsetMs: number): Move {
  const number = source.varint();
  const place = source.varint();
  const { row } = codec;
  for (let column: number = Column.time; column <= Column.vy; column++) row[column] = source.signed();
  const move = { number, place, motion: codec.load(row, offsetMs) };
  return source.remaining > 0 ? readRest(codec, source, move) : move;
}

function readRest(codec: MotionCodec, source: ByteReader, { number, place, motion }: Move): Move {
  const read = (column: number): number => codec.coordinateOf((codec.row[column] ?? 0) + source.signed());
  function readOffset(): Position {
    const [x, z, y] = [read(Column.x), read(Column.z), read(Column.y)];
    return { x, y, z, facing: motion.position.facing };
  }
  const flags = source.varint();
  const confirmedMs = flags & MoveFlag.confirms ? 0 : undefined;
  const dash = flags & MoveFlag.dash ? { grant: source.varint(), to: readOffset() } : undefined;
  const corners: Waypoint[] = [];
  while (source.remaining > 0 && corners.length < MAX_CORNERS) {
    const timeMs = motion.timeMs - source.varint();
    corners.push({ position: readOffset(), timeMs });
  }
  const dashCount = Math.floor(flags / DASH_COUNT_UNIT);
  return { number, place, motion: { ...motion, corners, confirmedMs }, dashCount, dash };
}
