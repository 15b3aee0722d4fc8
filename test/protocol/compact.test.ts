import { expect, test } from "bun:test";
import { create, fromBinary, getOption, toBinary } from "@bufbuild/protobuf";
import fc from "fast-check";
import { AngleQuantizer, Quantizer } from "ninegrid";
import { ClientCipher } from "../../src/client/cipher";
import * as control from "../../src/client/control";
import { CLOSE_REASONS, FAILURE_REASONS } from "../../src/client/error";
import { decodePlain, encodePlain } from "../../src/client/plain-protobuf";
import * as compact from "../../src/gen/ninegrid/compact_pb";
import { Failure_Reason, FailureSchema } from "../../src/gen/ninegrid/failure_pb";
import { id as idOption } from "../../src/gen/ninegrid/options_pb";
import { ActionSchema, BroadCastSchema, TalkSchema } from "../../src/gen/pb/classic_pb";
import { ByteReader } from "../../src/protocol/byte-reader";
import { DatagramSeal } from "../../src/protocol/compact/datagram";
import { CompactWriter, controlFrame, FrameType } from "../../src/protocol/compact/frames";
import { appendPing, MAX_PING_BYTES, readPong } from "../../src/protocol/compact/ping";
import { CompactReader } from "../../src/protocol/compact/reader";
import { readTable } from "../../src/protocol/compact/table";
import { declaredId } from "../../src/protocol/message-ids";
import { cipher } from "../support/cipher";
import { appendTable } from "../support/rows";

const check = (...args: Parameters<typeof fc.property>) => fc.assert(fc.property(...args), { seed: 1, numRuns: 300 });
const between = (min: number, max: number) => fc.double({ min, max, noNaN: true });

test("a quantizer keeps its bound, its range and zero, on any range", () => {
  const steps = fc.integer({ min: 2, max: 2 ** 20 });
  check(fc.integer({ min: -1e4, max: 1e4 }), between(0.01, 1e5), steps, fc.nat(1000), (min, span, count, part) => {
    const quantizer = new Quantizer(min, min + span, count);
    const value = min + (span * part) / 1000;
    expect(Math.abs(quantizer.decode(quantizer.encode(value)) - value)).toBeLessThanOrEqual(quantizer.maxError + 1e-9);
    expect([quantizer.encode(-Infinity), quantizer.encode(1e99)]).toEqual([0, count - 1]);
    if (min <= 0 && min + span >= 0) expect(quantizer.decode(quantizer.encode(-0))).toBe(0);
  });
  const wide = new Quantizer(-10_000, 10_000, 65_535);
  expect([wide.maxError < 0.153, wide.encode(0), wide.decode(0), wide.decode(65_534)]).toEqual([
    true,
    32_767,
    -10_000,
    10_000,
  ]);
});

test("angles wrap, and a quantizer names a bad argument", () => {
  const angles = new AngleQuantizer(256);
  expect([-90, 360, 359.9, 450, -1e-20].map((degrees) => angles.decode(angles.encode(degrees)))).toEqual([
    270, 0, 0, 90, 0,
  ]);
  expect(() => new Quantizer(1, 1, 10)).toThrow("below its max");
  expect(() => new Quantizer(0, 1, 1.5)).toThrow("whole number of steps");
  expect(() => new Quantizer(0, 1, 10).encode(Number.NaN)).toThrow("cannot quantize");
  expect(() => angles.decode(256)).toThrow("from 0 to 255");
});

test("a table comes back whole, at any width, and a short one throws", () => {
  const value = fc.oneof(
    fc.constant(0),
    fc.integer({ min: -9, max: 9 }),
    fc.integer({ min: -(2 ** 50), max: 2 ** 50 }),
  );
  check(fc.array(fc.tuple(fc.integer({ min: 1, max: 2 ** 24 }), value, value, fc.constant(5))), (gapped) => {
    let id = 0;
    const rows = gapped.map(([gap, ...rest]) => {
      id += gap;
      return [id, ...rest];
    });
    const out = new CompactWriter();
    appendTable(out, rows, 4);
    const source = new ByteReader(out.contents());
    expect([readTable(source, 4), source.remaining]).toEqual([rows, 0]);
    expect(readTable(new ByteReader(out.contents()), 1).map(([id]) => id)).toEqual(rows.map(([id]) => id));
    expect(() => readTable(new ByteReader(out.bytes, 0, out.length - 1), 4)).toThrow(RangeError);
  });
  expect(() => readTable(new ByteReader(Uint8Array.of(0xff, 0xff, 0xff, 0x7f, 1, 0)), 11)).toThrow("repeats an id");
});

test("frames come out the same wherever the stream is cut", () => {
  const frames = fc.array(fc.tuple(fc.nat(255), fc.uint8Array({ maxLength: 300, size: "max" })));
  check(frames, fc.infiniteStream(fc.nat(200)), (sent, cuts) => {
    const out = new CompactWriter();
    for (const [type, payload] of sent) out.appendFrame(type, payload);
    const got = [];
    const reader = new CompactReader(300, {
      frame: (type, bytes, start, end) => got.push([type, bytes.slice(start, end)]),
    });
    for (let at = 0, end = 0; at < out.length; at = end) {
      end = Math.min(out.length, at + cuts.next().value);
      reader.push(out.bytes.subarray(at, end));
    }
    expect([got, reader.isMidFrame]).toEqual([sent, false]);
  });
});

test("the server's cipher and the client's each open what the other seals, and refuse any changed bit", () => {
  const ciphers = [cipher, new ClientCipher()];
  const keys = fc.uint8Array({ minLength: 32, maxLength: 32 });
  check(keys, fc.uint8Array({ maxLength: 1176, size: "max" }), fc.nat(), fc.nat(1), (key, frames, pick, way) => {
    const [sender, receiver] = [way, 1 - way].map((index) => new DatagramSeal(pick, key, key, ciphers[index]));
    const datagram = sender.seal(frames).slice();
    const at = (pick >> 3) % datagram.length;
    expect(receiver.accept(datagram.with(at, datagram[at] ^ (1 << (pick & 7))))).toBe(false);
    expect([receiver.accept(datagram), datagram.subarray(8, -16)]).toEqual([true, frames]);
  });
});

test("nothing is sealed once the counter has run out, so no nonce repeats", () => {
  const seal = new DatagramSeal(1, new Uint8Array(32), new Uint8Array(32), cipher);
  seal.sealedCount = 2 ** 32 - 2;
  const counters = [1, 2, 3].map(() => seal.seal(Uint8Array.of(1))?.subarray(4, 8).toHex());
  expect(counters).toEqual(["ffffffff", undefined, undefined]);
});

test("a datagram is accepted once, in any order, unless 32 later ones came first", () => {
  const key = new Uint8Array(32);
  const sender = new DatagramSeal(1, key, key, cipher);
  const datagrams = Array.from({ length: 100 }, () => sender.seal(Uint8Array.of(1)).slice());
  check(fc.array(fc.nat(99), { size: "large" }), (order) => {
    const receiver = new DatagramSeal(1, key, key, cipher);
    const accepted: number[] = [];
    for (const index of order) {
      const isDue = !accepted.includes(index) && Math.max(-1, ...accepted) - index < 32;
      expect(receiver.accept(datagrams[index].slice())).toBe(isDue);
      if (isDue) accepted.push(index);
    }
  });
});

const uint32s = fc.oneof(fc.constantFrom(0, 127, 128, 2 ** 32 - 1), fc.nat());

test("the server's own Ping is the generated one", () => {
  const figure = fc.oneof(fc.constant(0), between(1e-3, 1e9));
  const link = fc.record({
    roundTripMs: figure,
    jitterMs: figure,
    loss: figure,
    clockOffsetMs: figure,
    udp: fc.boolean(),
  });
  check(uint32s, fc.option(link, { nil: undefined }), uint32s, (id, link, received) => {
    const out = new CompactWriter();
    appendPing(out, id, link, received);
    expect(out.take()).toEqual(controlFrame(FrameType.ping, compact.PingSchema, { id, link, received }));
  });
  const longest = { roundTripMs: 1, jitterMs: 1, loss: 1, clockOffsetMs: 1, udp: true };
  const ping = { id: 2 ** 32 - 1, link: longest, received: 2 ** 32 - 1 };
  expect(controlFrame(FrameType.ping, compact.PingSchema, ping)).toHaveLength(MAX_PING_BYTES);
});

test("its reading of a Pong is the generated one, also for fields that are repeated, unknown or cut short", () => {
  const pong = fc.record({ id: uint32s, clockMs: fc.double(), received: uint32s, datagrams: uint32s });
  const tail = fc.constantFrom([], [], [0x08, 5], [0xf8, 1, 9], [0x20, 0xff, 0xff, 0xff, 0xff, 0x1f]);
  const outcome = (read) => {
    try {
      const { id, clockMs, received, datagrams } = read();
      return { id, clockMs, received, datagrams };
    } catch {
      return "malformed";
    }
  };
  check(pong, tail, fc.constantFrom(0, 0, 1, 5), (fields, more, cut) => {
    const whole = Uint8Array.of(...toBinary(compact.PongSchema, create(compact.PongSchema, fields)), ...more);
    const bytes = whole.subarray(0, whole.length - cut);
    expect(outcome(() => readPong(whole, 0, bytes.length))).toEqual(
      outcome(() => fromBinary(compact.PongSchema, bytes)),
    );
  });
});

const SCALARS = {
  uint32: fc.nat(),
  fixed32: fc.nat(),
  int32: fc.integer(),
  bool: fc.boolean(),
  float: fc.integer({ min: -999, max: 999 }),
  double: between(1e-9, 1e15),
  string: fc.string({ unit: "grapheme" }),
  bytes: fc.uint8Array({ minLength: 1 }),
};
const valuesOf = (layout) =>
  fc.record(
    Object.fromEntries(Object.entries(layout).map(([name, [, type]]) => [name, SCALARS[type] ?? valuesOf(type)])),
    { noNullPrototype: true },
  );

test.each(["Welcome", "Close", "Ping", "Pong", "Place", "Shift", "Dash", "Loaded", "Kind"])(
  "the client's %s is the generated one",
  (name) => {
    const [layout, schema] = [Reflect.get(control, name.toUpperCase()), Reflect.get(compact, `${name}Schema`)];
    check(valuesOf(layout), (value) => {
      const bytes = toBinary(schema, create(schema, value));
      expect([encodePlain(layout, value), decodePlain(layout, Uint8Array.of(...bytes, 0xf8, 1, 9))]).toEqual([
        bytes,
        value,
      ]);
    });
  },
);

test("so are its other messages, its reasons and its reading of the id option", () => {
  const hello = { version: 1, token: "t", loadsZones: true };
  const bytes = encodePlain(control.HELLO, {
    ...hello,
    params: [
      { key: "a", value: "" },
      { key: "b", value: "2" },
    ],
  });
  expect(fromBinary(compact.HelloSchema, bytes)).toMatchObject({ ...hello, params: { a: "", b: "2" } });
  expect(fromBinary(TalkSchema, encodePlain(control.TALK, { text: "hi" })).Content).toBe("hi");
  expect(fromBinary(ActionSchema, encodePlain(control.ACTION, { action: -1 })).ActionData).toBe(-1);
  const broadcast = encodePlain(control.BROADCAST, { from: 7, type: 3, action: 5 });
  expect(fromBinary(BroadCastSchema, broadcast)).toMatchObject({
    Pid: 7,
    Tp: 3,
    Data: { case: "ActionData", value: 5 },
  });

  const names = (values: object) =>
    Object.keys(values)
      .filter((name) => /^[A-Z]/.test(name))
      .map((name) => name.toLowerCase().replaceAll("_", "-").replace("unspecified", "unknown"));
  expect([CLOSE_REASONS, FAILURE_REASONS]).toEqual([names(compact.Close_Reason), names(Failure_Reason)]);
  expect([control.FAILURE_ID, declaredId(FailureSchema)]).toEqual([getOption(FailureSchema, idOption), 99_900]);
});
