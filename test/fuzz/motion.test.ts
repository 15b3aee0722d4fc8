// Snapshots, a client's moves, and the moves that nodes send each other.

import { expect } from "bun:test";
import { appendMove, MoveReader } from "../../src/cluster/moves";
import { isFinitePosition } from "../../src/game/hooks/arguments";
import { ByteReader } from "../../src/protocol/byte-reader";
import { ByteWriter } from "../../src/protocol/byte-writer";
import { MotionCodec, SNAPSHOT_COLUMNS } from "../../src/protocol/compact/motion-rows";
import { readMove } from "../../src/protocol/compact/read-move";
import { readTable } from "../../src/protocol/compact/table";
import { MAX_PREDICTION_MS } from "../../src/protocol/motion";
import { appendTable } from "../support/rows";
import { attempt, type Dice, fuzz, tryMany } from "./fuzz";

const codec = new MotionCodec(1 / 32);

function anyMotion({ below }: Dice) {
  const vector = () => ({ x: below(400), y: below(3), z: below(400) });
  return {
    position: { ...vector(), facing: below(360) },
    velocity: vector(),
    timeMs: below(1e6),
    durationMs: below(999),
  };
}

function checkMotion({ position, velocity, timeMs, durationMs }) {
  const isSound = isFinitePosition(position) && isFinitePosition({ ...velocity, facing: Math.max(timeMs, 0) });
  expect([isSound, durationMs >= 0 && durationMs <= MAX_PREDICTION_MS]).toEqual([true, true]);
}

function fuzzReader<Value>(name: string, write, read: (bytes: Uint8Array) => Value, check) {
  fuzz(`${name}, or is a RangeError`, (dice) => {
    function make() {
      const out = new ByteWriter();
      write(out, dice);
      return dice.damage(out.contents());
    }
    tryMany(1500, make, ["read", "refused"], (bytes) => {
      const { value, error } = attempt(() => read(bytes));
      if (error) expect(error).toBeInstanceOf(RangeError);
      else check(value, bytes);
      return error ? "refused" : "read";
    });
  });
}

fuzzReader(
  "a snapshot gives finite motions, and no more rows than it has bits",
  (out, { some, below, pick }) => {
    let id = 0;
    const nextId = () => (id += 1 + below(pick([1, 300])));
    const rows = some(8, () => [nextId(), ...some(SNAPSHOT_COLUMNS, () => below(pick([1, 9, 2 ** 40])) - 4)]);
    appendTable(out, rows, SNAPSHOT_COLUMNS);
  },
  (bytes) => readTable(new ByteReader(bytes), SNAPSHOT_COLUMNS),
  (rows, bytes) => {
    expect(rows.length).toBeLessThanOrEqual(8 * bytes.length);
    for (const row of rows) checkMotion(codec.load(row, 0));
  },
);

fuzzReader(
  "a client's move gives a finite motion",
  (out, dice) => codec.appendMove(out, { number: dice.below(999), place: 1, motion: anyMotion(dice) }, 0),
  (bytes) => readMove(codec, new ByteReader(bytes), 0).motion,
  checkMotion,
);

fuzzReader(
  "a node's batch gives moves that clients can be sent",
  (out, dice) =>
    dice.some(4, () => {
      const motion = anyMotion(dice);
      appendMove(out, { ...motion.position, y: 0.1, motion: dice.pick([motion, undefined]) }, 1e6);
    }),
  (bytes) => {
    // Amid other bytes, as it is in a socket's buffer.
    const reader = new MoveReader(Uint8Array.of(0, ...bytes, ...new Uint8Array(120)).subarray(1, -120));
    const moves = [];
    while (reader.remaining > 0) moves.push({ ...reader.move(1e6, 0) });
    return { moves, end: reader.at };
  },
  ({ moves, end }, bytes) => {
    for (const { position, motion, startMs } of moves) {
      expect(isFinitePosition(position)).toBe(true);
      if (motion) checkMotion(motion);
      if (motion) expect(Math.max(motion.timeMs, startMs)).toBeLessThanOrEqual(0);
    }
    expect(end).toBe(bytes.length);
  },
);
