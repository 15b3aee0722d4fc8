import { describe, expect, test } from "bun:test";
import { isSet, PAGE_SIDE, PAGE_WORDS, setBits, setSpan, transposed } from "../../src/level/paths/bits";
import { measureLandmarks, STRAIGHT } from "../../src/level/paths/landmarks";
import { MinHeap } from "../../src/level/paths/min-heap";
import { eightWayDistances } from "../support/paths";
import { seeded, seeds } from "../support/random";
import { randomRows, wallMapOf } from "../support/walls";

const places = [...Array(PAGE_SIDE).keys()];

describe.each(seeds(4))("seed %d", (seed) => {
  test("spans and words set just their own bits, and a transposed page has them mirrored", () => {
    const random = seeded(seed);
    const page = new Int32Array(PAGE_WORDS);
    const model = places.map((line) => {
      const [first, last, start] = [0, 0, 0].map(() => Math.floor(random() * 220) - 45);
      const word = (random() * 2 ** 32) | 0;
      setSpan(page, line, first, last);
      setBits(page, line, start, word);
      const isInWord = (at) => at >= start && at < start + 32 && ((word >>> (at - start)) & 1) === 1;
      return places.map((at) => (at >= first && at <= last) || isInWord(at));
    });
    const mirrored = transposed(page);
    expect(places.map((line) => places.map((at) => isSet(page, at, line)))).toEqual(model);
    expect(places.map((line) => places.map((at) => isSet(mirrored, line, at)))).toEqual(model);
  });

  test("a heap gives its least item", () => {
    const random = seeded(seed);
    const [heap, model] = [new MinHeap(), []];
    for (let round = 0; round < 500; round++) {
      const item = Math.floor(random() * 50);
      if (model.length > 0 && random() < 0.45) expect(heap.pop()).toBe(model.sort((a, b) => b - a).pop());
      else {
        heap.push(item, item / 3);
        model.push(item);
      }
    }
  });

  test("each part of a map has landmarks, with the distances that Dijkstra's algorithm gives", () => {
    const rows = randomRows(seeded(seed), 20, 0.35);
    const isFree = Array.from(rows.join(""), (sign) => sign === ".");
    const { count, distances, unit } = measureLandmarks(wallMapOf(rows));
    for (let landmark = 0; landmark < count; landmark++) {
      const measured = isFree.map((_, tile) => (distances[tile * count + landmark] * unit) / STRAIGHT);
      const models = measured.flatMap((distance, tile) =>
        distance === 0 && isFree[tile] ? [eightWayDistances(20, isFree, tile)] : [],
      );
      const errorAt = (tile) => Math.abs(measured[tile] - Math.min(...models.map((model) => model[tile])));
      expect([...isFree.keys()].filter((tile) => isFree[tile] && !(errorAt(tile) < 0.01))).toEqual([]);
    }
  });
});
