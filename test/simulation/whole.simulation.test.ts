// Random play on three nodes, by every transport and both protocols, while the networks and the nodes fail.
//
//   SEEDS=2000 bun test test/simulation      more seeds
//   SEED=17 bun test test/simulation         one again, exactly as it went

import { expect, test } from "bun:test";
import { seeds } from "../support/random";
import { simulateWhole } from "./run";

const TIMEOUT_MS = 180_000;

test.each(seeds(4))(
  "seed %d: views converge, messages come in order and once, and queues keep their bounds",
  async (seed) => void (await simulateWhole(seed)),
  TIMEOUT_MS,
);

test(
  "a seed replays to the last byte and millisecond",
  async () => {
    const [seed] = seeds(1);
    expect(await simulateWhole(seed)).toEqual(await simulateWhole(seed));
  },
  TIMEOUT_MS,
);

// Any change to the server's bytes or timing sends a seed another way, so no one seed is counted on.
test.skipIf(process.env.SEED !== undefined)(
  "the mishaps reach what they are meant to",
  async () => {
    let unseen: string[] | undefined;
    for (let seed = 1; seed <= 40 && unseen?.length !== 0; seed++) {
      const { happened } = await simulateWhole(seed);
      unseen = (unseen ?? Object.keys(happened)).filter((name) => happened[name] === 0);
    }
    expect(unseen).toEqual([]);
  },
  TIMEOUT_MS,
);
