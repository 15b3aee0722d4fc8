import { expect } from "bun:test";
import { type DescMessage, fromBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import * as control from "../../src/client/control";
import { decodePlain } from "../../src/client/plain-protobuf";
import * as compact from "../../src/gen/ninegrid/compact_pb";
import { PositionSchema } from "../../src/gen/pb/classic_pb";
import { ByteReader } from "../../src/protocol/byte-reader";
import { moveDecoder } from "../../src/protocol/classic/move";
import { StateLog } from "../../src/protocol/compact/state-log";
import { StateCopy } from "../../src/protocol/compact/state-patch";
import { protobufDecoder } from "../../src/protocol/decoder";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { attempt, type Dice, fuzz, tryMany } from "./fuzz";
import { twist } from "./messages";

const ENDINGS = ["read", "refused"];

/** Two messages in a row are one, with its fields repeated and out of order. */
function bodiesOf(schema: DescMessage, dice: Dice) {
  return () => {
    const sound = Uint8Array.from(dice.some(4, () => [...twist(schema, undefined, dice)]).flat());
    return dice.chance(0.7) ? dice.damage(sound) : sound;
  };
}

const decodeWhole = (schema: DescMessage, body: Uint8Array) => protobufDecoder(schema)(body, 0, body.length);

fuzz("the server reads a move as the generated code does, whatever lies around it", (dice) => {
  const decodeMove = moveDecoder();
  tryMany(1500, bodiesOf(PositionSchema, dice), ENDINGS, (body) => {
    const amidOthers = Uint8Array.of(0x0d, 0x0d, ...body, 0x0d, 1, 2, 3, 4);
    const { value } = attempt(() => decodeWhole(PositionSchema, body));
    expect(attempt(() => decodeMove(amidOthers, 2, 2 + body.length)).value).toEqual(
      value && { x: value.X, y: value.Y, z: value.Z, facing: value.V },
    );
    return value ? "read" : "refused";
  });
});

const inLayout = (layout, message) =>
  message &&
  Object.fromEntries(
    Object.entries(layout).map(([name, [, type]]) => [
      name,
      typeof type === "string" ? message[name] : inLayout(type, message[name]),
    ]),
  );

for (const name of ["Welcome", "Close", "Ping", "Place", "Shift", "Kind", "Transfer", "Rebase"])
  fuzz(`the client reads and refuses a ${name} as the generated code does, and refuses NaN and Infinity`, (dice) => {
    const [layout, schema] = [Reflect.get(control, name.toUpperCase()), Reflect.get(compact, `${name}Schema`)];
    tryMany(400, bodiesOf(schema, dice), ENDINGS, (body) => {
      const { value } = attempt(() => decodeWhole(schema, body));
      const { value: read, error } = attempt(() => decodePlain(layout, body));
      if (value && error instanceof RangeError) {
        // A later part of the message may have replaced the number.
        expect(Math.fround(Number(error.message.split(" is ")[1]))).toBeOneOf([Number.NaN, Infinity, -Infinity]);
        return "not finite";
      }
      expect(read).toEqual(inLayout(layout, value));
      return value ? "read" : "refused";
    });
  });

fuzz("a Hello is read only if each field has its own wire type, in a map's entries too", ({ pick }) => {
  const { Varint, Bit32, LengthDelimited, StartGroup, EndGroup } = WireType;
  const anyType = () => pick([Varint, Bit32, LengthDelimited, LengthDelimited, LengthDelimited, StartGroup]);
  function field(number: number, type: WireType, inner = Uint8Array.of(0x78, 0)) {
    const out = new BinaryWriter().tag(number, type);
    if (type === Varint) out.uint32(0);
    else if (type === Bit32) out.fixed32(3);
    else if (type === StartGroup) out.raw(inner).tag(number, EndGroup);
    else out.bytes(inner);
    return out.finish();
  }
  // A parameter's key and value, and a resume's secret.
  const make = () => ({
    numbers: pick([
      [3, 1],
      [3, 2],
      [5, 1],
    ]),
    types: [anyType(), anyType()],
  });
  tryMany(300, make, ENDINGS, ({ numbers, types }) => {
    const { value } = attempt(() =>
      decodeWhole(compact.HelloSchema, field(numbers[0], types[0], field(numbers[1], types[1]))),
    );
    expect(value !== undefined).toBe(types.every((type) => type === LengthDelimited));
    return value ? "read" : "refused";
  });
});

fuzz("any state that can be read is the same after patches", (dice) => {
  const [log, copy] = [new StateLog(new Uint8Array(), 0), new StateCopy()];
  let revision = 0;
  tryMany(600, bodiesOf(StatsSchema, dice), ENDINGS, (body) => {
    if (attempt(() => decodeWhole(StatsSchema, body)).error) return "refused";
    log.update(body, revision + 1);
    const patch = log.patchSince(revision++);
    if (patch) copy.applyPatch(new ByteReader(patch));
    expect(fromBinary(StatsSchema, copy.message(), { readUnknownFields: false })).toEqual(
      decodeWhole(StatsSchema, body),
    );
    return "read";
  });
});
