// Seeded bad input, for every parser that is written by hand here.
//
//   SEEDS=500 bun test test/fuzz      more seeds
//   SEED=17 bun test test/fuzz        one again

import { test } from "bun:test";
import { seededEntropy } from "../support/entropy";
import { pickWith, seeded, seeds } from "../support/random";

const TIMEOUT_MS = 120_000;
const EDGE_BYTES = [0, 1, 0x7f, 0x80, 0xff];
/** As lengths, counts and floats: the ends of their ranges, NaN and Infinity. */
const EDGE_RUNS = [
  "00000000",
  "ffffffff",
  "ffffff7f",
  "0000807f",
  "ffffffff0f",
  "ffffffffffffff0f",
  "ffffffffffffffffff01",
  "ffffffffffffef7f",
  "000000000000f07f",
].map((text) => Uint8Array.fromHex(text));

export type Dice = ReturnType<typeof diceOf>;

function diceOf(seed: number) {
  const random = seeded(seed);
  const pick = pickWith(random);
  const below = (limit: number) => Math.floor(random() * limit);
  const chance = (share: number) => random() < share;
  const byte = () => (chance(0.4) ? pick(EDGE_BYTES) : below(256));
  const some = <Item>(limit: number, make: () => Item) => Array.from({ length: below(limit) }, make);
  const noise = (limit = 40) => Uint8Array.from(some(limit, byte));

  /** A sound input with a few faults in it, or now and then mere noise. */
  function damage(sound: Uint8Array) {
    if (chance(0.1)) return noise();
    const bytes = [...sound];
    do {
      const at = below(bytes.length);
      const run = pick(EDGE_RUNS);
      pick([
        () => bytes.splice(at, 1, byte()),
        () => bytes.splice(at, 1, bytes[at] ^ (1 << below(8))),
        () => bytes.splice(at, 1, bytes[at] + pick([1, -1])),
        () => bytes.splice(at, run.length, ...run),
        () => bytes.splice(at, 1, ...run),
        () => bytes.splice(at, 0, ...noise(6)),
        () => bytes.splice(at, 0, ...sound.subarray(below(sound.length)).subarray(0, 40)),
        () => bytes.splice(at, 1 + below(4)),
        () => bytes.splice(at),
      ])();
    } while (chance(0.4));
    return Uint8Array.from(bytes);
  }

  /** As a network might cut it. */
  function cut(stream: Uint8Array) {
    const ends = [...some(8, () => below(stream.length)).sort((a, b) => a - b), stream.length];
    return ends.map((end, index) => stream.slice(ends[index - 1], end));
  }

  const damageText = (text: string) => Buffer.from(damage(Buffer.from(text))).toString("latin1");
  return { seed, random, pick, below, chance, byte, some, noise, damage, damageText, cut };
}

/** One test for each seed. */
export function fuzz(name: string, run: (dice: Dice) => unknown) {
  test.each(seeds(1))(
    `seed %d: ${name}`,
    async (seed) => {
      using _ = seededEntropy(seed);
      await run(diceOf(seed));
    },
    TIMEOUT_MS,
  );
}

/** Checks many inputs, and names the one that fails. Each check returns how it ended, and all of `endings` must occur. */
export function tryMany<Input>(count: number, make: () => Input, endings: string[], check: (input: Input) => string) {
  const unseen = new Set(endings);
  for (let index = 0; index < count; index++) {
    const input = make();
    try {
      unseen.delete(check(input));
    } catch (error) {
      console.error("The input was:", input instanceof Uint8Array ? input.toHex() : input);
      throw error;
    }
  }
  if (unseen.size > 0) throw new Error(`no input ended as ${[...unseen].join(" or ")}`);
}

export function attempt<Value>(read: () => Value): { value?: Value; error?: Error } {
  try {
    return { value: read() };
  } catch (error) {
    return { error };
  }
}
