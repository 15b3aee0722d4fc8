import { expect, test } from "bun:test";
import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { BATCH_HEADER_BYTES } from "../../src/cluster/batch";
import { appendMove, MAX_AGE_MS, MoveReader } from "../../src/cluster/moves";
import { DescriptionSchema } from "../../src/gen/ninegrid/entities_pb";
import { predict, restingAt, STILL } from "../../src/motion/predict";
import { ByteWriter } from "../../src/protocol/byte-writer";
import { readBatch, writeBatch } from "../support/batches";

const uint32 = fc.integer({ min: 0, max: 2 ** 32 - 1 });
/** Of each size on the wire. Adding 0 turns -0 into the 0 that is sent for it. */
const number = fc
  .oneof(
    fc.constant(0),
    fc.float({ min: -1e9, max: 1e9, noNaN: true }),
    fc.double({ min: -1e38, max: 1e38, noNaN: true }),
  )
  .map((value) => value + 0);
const plain = (fields) => fc.record(fields, { noNullPrototype: true });
const vector = plain({ x: number, y: number, z: number });
const position = plain({ x: number, y: number, z: number, facing: number });
const bytes = fc.uint8Array({ maxLength: 300, size: "max" });
const text = fc.string({ unit: "grapheme" });
/** Times are counted from the moment at which the batch is sent. */
const motion = fc.oneof(
  plain({
    position,
    velocity: vector,
    timeMs: fc.integer({ min: -MAX_AGE_MS, max: 0 }),
    durationMs: fc.double({ min: 1, max: 1200, noNaN: true }),
  }),
  position.map((at) => restingAt(at, -5)),
);
const move = fc.oneof(
  position.map((position) => ({ position, motion: undefined })),
  motion.map((motion) => ({ position: motion.position, motion })),
);
const record = (name, ...args) => fc.tuple(fc.constant(name), ...args);
const anyRecord = fc.oneof(
  record("move", uint32, move),
  record("step", uint32, position),
  record("state", uint32, bytes),
  record(
    "description",
    plain({ id: uint32, kind: text, x: number, state: bytes }).map((fields) => create(DescriptionSchema, fields)),
    move,
  ),
  record("left", uint32),
  record("gone", uint32),
  record(
    "nearby",
    uint32,
    plain({ id: uint32, body: bytes, isUnreliable: fc.boolean() }),
    fc.oneof(fc.constantFrom("all", "none"), plain({ group: text })),
  ),
  record("tell", uint32, text, bytes),
  record("envelope", bytes),
);

test("a batch is read as it was written, with no number rounded, whatever the two nodes' clocks say", () => {
  const anyBatch = plain({ node: uint32, sequence: uint32, isWhole: fc.boolean(), records: fc.array(anyRecord) });
  const time = fc.oneof(
    fc.nat(2 ** 31).map((ms) => ms * 1000),
    fc.nat(MAX_AGE_MS).map((ms) => 2 ** 40 + ms),
  );
  const onClock = (batch, nowMs) => ({
    ...batch,
    records: batch.records.map((each) =>
      each.map((arg) =>
        arg.motion ? { ...arg, motion: { ...arg.motion, timeMs: arg.motion.timeMs + nowMs }, startMs: nowMs } : arg,
      ),
    ),
  });
  fc.assert(
    fc.property(anyBatch, time, time, (batch, sentAtMs, nowMs) => {
      const amid = Uint8Array.of(9, ...writeBatch(onClock(batch, sentAtMs), sentAtMs), 9).subarray(1, -1);
      const read = readBatch(amid, nowMs);
      // What was read must not change when the socket reuses its buffer.
      amid.fill(0xaa);
      expect(read).toMatchObject(onClock(batch, nowMs));
    }),
    { seed: 1, numRuns: 200 },
  );
});

function carried(moving, writtenAtMs: number, sentAtMs: number, nowMs: number) {
  const out = new ByteWriter();
  appendMove(out, moving, writtenAtMs);
  return new MoveReader(out.contents()).move(sentAtMs, nowMs);
}

test("a mirror is as far along a motion as its owner, however long the record waited", () => {
  const small = fc.integer({ min: -30, max: 30 });
  fc.assert(
    fc.property(small, small, fc.nat(1000), fc.nat(300), fc.nat(25), (x, z, progressMs, lagMs, waitMs) => {
      fc.pre(x !== 0 || z !== 0);
      const timeMs = 5000 - progressMs - lagMs;
      const course = { position: { x: 7, y: 1, z: 9, facing: 0 }, velocity: { x, y: 0, z }, timeMs, durationMs: 1200 };
      const owner = { ...predict(course, timeMs + progressMs), motion: course };
      const { motion, startMs } = carried(owner, 5000, 5000 + waitMs, 900_000);
      expect([900_000 - startMs, startMs - motion.timeMs]).toEqual([progressMs + waitMs, lagMs]);
    }),
    { seed: 1 },
  );
});

test("an entity at rest is sent where it is, and a very old time is sent as a minute old", () => {
  const at = { x: 1.1, y: 0, z: 2, facing: 90 };
  const { motion } = carried({ ...at, motion: restingAt({ ...at, x: 5 }, 0) }, 1e12, 1e12, 70_000);
  expect(motion).toEqual({ position: at, velocity: STILL, timeMs: 10_000, durationMs: 0 });
});

test("a course on level ground takes 40 bytes, and a classic move 19", () => {
  const position = { x: 100.5, y: 0, z: 200.25, facing: 90 };
  const course = { position, velocity: { x: 3, y: 0, z: 4 }, timeMs: 0, durationMs: 1200 };
  const sizeOf = (motion) =>
    writeBatch({ node: 1, sequence: 1, isWhole: false, records: [["move", 1, { position, motion }]] }).length;
  expect([sizeOf(course) - BATCH_HEADER_BYTES, sizeOf(undefined) - BATCH_HEADER_BYTES]).toEqual([40, 19]);
});
