// Snapshots, a client's moves, and the moves that nodes send each other.

import { expect } from "bun:test";
import { appendMove, forEachMove, MoveType } from "../../src/cluster/moves";
import { isFinitePosition } from "../../src/game/hooks/arguments";
import { ByteReader } from "../../src/protocol/byte-reader";
import { ByteWriter } from "../../src/protocol/byte-writer";
import { MotionCodec, SNAPSHOT_COLUMNS } from "../../src/protocol/compact/motion-rows";
import { appendTable, readTable } from "../../src/protocol/compact/table";
import { MAX_PREDICTION_MS } from "../../src/protocol/motion";
import { flatRows } from "../support/rows";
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
    appendTable(out, flatRows(rows), SNAPSHOT_COLUMNS);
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
  (bytes) => codec.readMove(new ByteReader(bytes), 0).motion,
  checkMotion,
);

fuzzReader(
  "a node's batch gives moves that clients can be sent",
  (out, dice) =>
    dice.some(4, () => {
      const motion = anyMotion(dice);
      const stride = { destination: motion.velocity, speed: 5 };
      appendMove(
        out,
        { id: 7, type: dice.pick(Object.values(MoveType)), position: motion.position, stride, motion },
        0,
      );
    }),
  (bytes) => {
    const moves = [];
    // Amid other bytes, as it is in an envelope.
    forEachMove(Uint8Array.of(0, ...bytes, ...new Uint8Array(120)).subarray(1, -120), 0, (move) => moves.push(move));
    return moves;
  },
  (moves, bytes) => {
    const again = new ByteWriter();
    for (const move of moves) {
      const { position, stride, motion } = move;
      expect(isFinitePosition(position)).toBe(true);
      if (stride)
        expect([isFinitePosition({ ...stride.destination, facing: 0 }), stride.speed >= 0]).toEqual([true, true]);
      if (motion) checkMotion(motion);
      appendMove(again, move, 0);
    }
    expect(again.length).toBe(bytes.length);
  },
);
