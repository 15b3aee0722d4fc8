import { expect } from "bun:test";
import { FRAME_LAYOUTS } from "../../src/config/choices";
import { FrameReader } from "../../src/protocol/classic/frame-reader";
import { FrameWriter } from "../../src/protocol/classic/frames";
import { CompactWriter } from "../../src/protocol/compact/frames";
import { CompactReader } from "../../src/protocol/compact/reader";
import { forEachFrame } from "../support/frames";
import { attempt, type Dice, fuzz, tryMany } from "./fuzz";

const LIMIT = 200;

/** Each gives the header at the front of some bytes, or nothing if it is not all there. */
function classicHeader(bytes: Buffer, layout: string) {
  if (bytes.length < 8) return undefined;
  return layout === "little-endian"
    ? { size: 8, length: bytes.readUInt32LE(0), id: bytes.readUInt32LE(4) }
    : { size: 8, length: bytes.readUInt32BE(4), id: bytes.readUInt32BE(0) };
}

function compactHeader(bytes: Buffer) {
  const digits = [...bytes.subarray(1, 6)];
  const count = digits.findIndex((byte) => byte < 0x80) + 1;
  if (count === 0) return digits.length === 5 ? { length: Infinity } : undefined;
  const length = digits.slice(0, count).reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
  return { size: 1 + count, length, id: bytes[0] };
}

/** The plainest reading of a whole stream. */
function readSlowly(stream: Uint8Array, headerOf) {
  const frames = [];
  for (let rest = Buffer.from(stream); rest.length > 0; ) {
    const { size, length, id } = headerOf(rest) ?? { size: Infinity, length: 0 };
    if (length > LIMIT) return { frames, ending: "oversized" };
    if (size + length > rest.length) return { frames, ending: "unfinished" };
    frames.push([id, rest.toString("hex", size, size + length)]);
    rest = rest.subarray(size + length);
  }
  return { frames, ending: "whole" };
}

function streamsOf(newWriter, { some, below, noise, chance, damage }: Dice) {
  return () => {
    const out = newWriter();
    some(6, () => out.appendFrame(below(256), noise(chance(0.2) ? LIMIT + 2 : 12)));
    return chance(0.8) ? damage(out.contents()) : out.contents();
  };
}

const collect = (frames) => (id, bytes, start, end) => frames.push([id, bytes.subarray(start, end).toHex()]);

const FRAMINGS = [
  ...FRAME_LAYOUTS.map((layout) => [
    layout,
    () => new FrameWriter(layout),
    (sink) => new FrameReader(layout, LIMIT, sink),
    (bytes) => classicHeader(bytes, layout),
  ]),
  ["compact", () => new CompactWriter(), (sink) => new CompactReader(LIMIT, sink), compactHeader],
];

for (const [name, newWriter, newReader, headerOf] of FRAMINGS)
  fuzz(`a ${name} stream gives the same frames however it is cut, and holds no more than one`, (dice) => {
    tryMany(1000, streamsOf(newWriter, dice), ["whole", "unfinished", "oversized"], (stream) => {
      const [frames, faults] = [[], []];
      const reader = newReader({ frame: collect(frames), oversized: () => faults.push("oversized") });
      for (const chunk of dice.cut(stream)) reader.push(chunk);
      const ending = faults.join() || (reader.isMidFrame ? "unfinished" : "whole");
      expect({ frames, ending }).toEqual(readSlowly(stream, headerOf));
      expect(reader.unfinished?.length ?? 0).toBeLessThan(8 + LIMIT);
      return ending;
    });
  });

fuzz("a datagram's frames are a stream's, and one that is not whole is a RangeError", (dice) => {
  const make = streamsOf(() => new CompactWriter(), dice);
  tryMany(1000, make, ["whole", "unfinished"], (stream) => {
    const expected = readSlowly(stream, compactHeader);
    if (expected.ending === "oversized") return "over the stream's limit";
    const frames = [];
    const datagram = Uint8Array.of(1, ...stream, ...dice.noise());
    const { error } = attempt(() => forEachFrame(datagram, 1, 1 + stream.length, collect(frames)));
    expect([frames, error?.name]).toEqual([expected.frames, expected.ending === "whole" ? undefined : "RangeError"]);
    return expected.ending;
  });
});
