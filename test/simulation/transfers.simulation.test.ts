// Transfers between three nodes, with real clients.
//
//   SEEDS=198 bun test test/simulation/transfers      every mishap at every step
//   SEED=17 bun test test/simulation/transfers        one again, exactly as it went

import { expect, test } from "bun:test";
import { seeds } from "../support/random";
import { aimOf, MISHAPS, simulateAimed } from "./aimed";
import { simulateMarch } from "./march";
import { simulateRoaming } from "./roaming";
import { STEPS } from "./steps";

const TIMEOUT_MS = 180_000;

const titleOf = (seed: number) => `at a transfer's ${aimOf(seed).step}, ${aimOf(seed).mishap.name}`;

test.each(seeds(2 * STEPS.length).map((seed) => [seed, titleOf(seed)]))(
  "seed %d: %s",
  (seed) => simulateAimed(seed),
  TIMEOUT_MS,
);

// A run fails unless its mishap strikes at its step.
test("198 seeds in a row aim every mishap at every step", () => {
  const titles = new Set(Array.from({ length: 198 }, (_, index) => titleOf(index + 1)));
  expect(titles.size).toBe(STEPS.length * MISHAPS.length);
});

test.each(seeds(2))(
  "seed %d: a company marches over every border, and notices nothing",
  (seed) => simulateMarch(seed),
  TIMEOUT_MS,
);

test.each(seeds(3))(
  "seed %d: players who leap from node to node get every message once and in order",
  (seed) => simulateRoaming(seed),
  TIMEOUT_MS,
);
