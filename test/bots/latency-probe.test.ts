import { afterEach, expect, spyOn, test } from "bun:test";
import { LatencyProbe } from "../../src/bots/latency-probe";
import { Measurements, percentileMs } from "../../src/bots/measurements";
import { SentMoves } from "../../src/bots/sent-moves";

let now: ReturnType<typeof spyOn>;
afterEach(() => now.mockRestore());

/** A watcher hears nothing from 1,000 ms to 2,000 ms, while bot 7 moves at 1,100, 1,500 and 1,950 ms. */
function afterSilence() {
  now = spyOn(performance, "now");
  const at = (ms: number) => now.mockReturnValue(ms);
  const [moves, measured] = [new SentMoves(), new Measurements()];
  const probe = new LatencyProbe(moves);
  at(1000);
  probe.hearBytes(measured, 1);
  for (const ms of [1100, 1500, 1950]) {
    at(ms);
    moves.note(7, ms, 0);
  }
  at(2000);
  probe.hearBytes(measured, 1);
  const hear = (sentAtMs: number) => probe.hearMove(measured, 7, sentAtMs);
  const timed = () => ({ count: measured.delays.count, maxMs: Math.round(percentileMs(measured.delays, 100)) });
  return { at, probe, hear, timed };
}

test("the moves that a stall swallowed are timed, and no move is timed twice", () => {
  const { at, hear, timed } = afterSilence();
  hear(1950);
  at(2100);
  hear(1950);
  expect(timed()).toEqual({ count: 3, maxMs: 900 });
});

test("the moves that a bot made before it came into view are not timed", () => {
  const { at, probe, hear, timed } = afterSilence();
  probe.noteEntry(7);
  hear(1950);
  at(2100);
  hear(2060);
  expect(timed()).toEqual({ count: 1, maxMs: 40 });
});
