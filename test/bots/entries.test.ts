import { expect, test } from "bun:test";
import { inSightForMs } from "../../bench/load/entries";

const MAP = { minX: 0, maxX: 320, minZ: 0, maxZ: 320, cellX: 32, cellZ: 16 };
const watcher = { placeAt: () => ({ x: 16, z: 8 }) };
/** At 10 units a second. It crosses into the watcher's nine cells at 1,000 ms. */
const comer = { placeAt: (ms: number) => ({ x: 74 - ms / 100, z: 8 }) };

test.each([
  ["not yet in sight", 0, 900, 0, 0],
  ["in sight", 0, 1151, 0, 150],
  ["since it last left the view", 1100, 1151, 0, 50],
  ["half a unit deep", 0, 1151, 0.5, 100],
])("the benchmark times an entry: %s", (_, sinceMs, nowMs, margin, expectedMs) => {
  expect(inSightForMs(MAP, watcher, comer, sinceMs, nowMs, margin)).toBe(expectedMs);
});
