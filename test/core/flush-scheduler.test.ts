import { expect, test } from "bun:test";
import { FlushScheduler } from "../../src/core/flush-scheduler";
import { FakeClock } from "../support/fake-clock";

/** When two flushes start, if the second is asked for as soon as the first has ended. */
function twoFlushes(costMs: number, minIntervalMs = 0) {
  const clock = new FakeClock();
  const starts: number[] = [];
  const scheduler = new FlushScheduler(clock, { tickMs: 50, minIntervalMs }, () => {
    starts.push(clock.now());
    clock.spend(costMs);
  });
  for (const waitMs of [0, 1000]) {
    scheduler.request();
    scheduler.request();
    clock.advance(waitMs);
  }
  return starts;
}

test("after a cheap flush, the next does not wait", () => expect(twoFlushes(0.25)).toEqual([0, 0.25]));
test("after a costly flush, the next waits as long again", () => expect(twoFlushes(10)).toEqual([0, 20]));
test("the wait is never longer than a tick", () => expect(twoFlushes(400)).toEqual([0, 450]));
test("a minimum interval runs from start to start", () => expect(twoFlushes(10, 100)).toEqual([0, 100]));

test("a request made during a flush is kept, and waits for that flush's rest", () => {
  const clock = new FakeClock();
  const starts: number[] = [];
  const scheduler = new FlushScheduler(clock, { tickMs: 50, minIntervalMs: 0 }, () => {
    if (starts.push(clock.now()) === 1) scheduler.request();
    clock.spend(10);
  });
  scheduler.request();
  clock.advance(1000);
  expect(starts).toEqual([0, 20]);
  expect(clock.pendingTimers).toBe(0);
});
