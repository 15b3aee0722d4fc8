import { expect, test } from "bun:test";
import { FakeClock } from "ninegrid";
import { Ticker } from "../../src/game/hooks/ticker";
import { Steps } from "../../src/game/movement/steps";
import { World } from "../../src/world/world";
import { games, Orc } from "../support/game";
import { recordLog } from "../support/logs";

const start = games();

test("the tick is fixed", async () => {
  const ticks: number[][] = [];
  const { clock } = await start((game) => game.onTick((seconds) => ticks.push([game.now(), seconds])), {
    tickRate: 10,
  });
  await clock.advance(300);
  expect(ticks).toEqual([
    [100, 0.1],
    [200, 0.1],
    [300, 0.1],
  ]);
});

test("late ticks catch up without drift, until they are more than a second behind", () => {
  let nowMs = 0;
  let next = { atMs: 0, task: () => {} };
  const clock = {
    now: () => nowMs,
    after(delayMs: number, task: () => void) {
      next = { atMs: nowMs + delayMs, task };
      return () => {};
    },
  };
  const { log, warnings } = recordLog();
  const ticks: number[] = [];
  new Ticker(clock, 50, log, (tick) => ticks.push(tick) > 0).wake();
  const deadlines = [57, 220, 220, 220, 5010].map((firesAtMs) => {
    nowMs = firesAtMs;
    next.task();
    return next.atMs;
  });
  expect([ticks, deadlines]).toEqual([
    [1, 2, 3, 4, 100],
    [100, 150, 200, 250, 5050],
  ]);
  expect(warnings()).toMatchObject([{ ticks: 95 }]);
});

test("timers fire on the first tick at or after their time, and a period does not drift", async () => {
  const { game, clock } = await start();
  await clock.advance(1010);
  const fired: Record<string, number[]> = { once: [], zero: [], every: [], fast: [], cancelled: [] };
  const note = (name: string) => () => fired[name].push(game.now() - 1000);
  game.after(60, note("once"));
  game.after(0, note("zero"));
  game.every(120, note("every"));
  const cancel = game.every(1, () => note("fast")() === 3 && cancel());
  game.after(60, note("cancelled"))();
  await clock.advance(640);
  expect(fired).toEqual({
    once: [100],
    zero: [50],
    every: [150, 250, 400, 500, 650],
    fast: [50, 100, 150],
    cancelled: [],
  });
  expect(() => game.every(0, () => {})).toThrow("at least 1");
  expect(() => game.after(Number.NaN, () => {})).toThrow("not NaN");
});

test("timers end with their owner, even within the tick that they were due in", async () => {
  const { game, clock, playerAt, server } = await start();
  const client = await playerAt(100, 100);
  const orc = game.mainZone.spawn(Orc, { x: 100, z: 100 });
  const counts = [0, 0, 0];
  game.after(100, () => orc.despawn());
  for (const [index, owner] of [orc, client.player, game].entries()) owner.every(50, () => counts[index]++);
  await clock.advance(150);
  client.close();
  await clock.advance(100);
  await server.stop();
  await clock.advance(1000);
  expect(counts).toEqual([1, 3, 5]);
});

test("an exception in the server's own part of a tick costs that tick alone, and fires no timer twice", async () => {
  const fired: string[] = [];
  const { game, clock, warnings } = await start((game) => game.onTick(() => fired.push("tick")));
  game.after(50, () => fired.push("before"));
  game.parts.timers.start(new Set(), 50, false, () => JSON.parse("{"));
  game.after(50, () => fired.push("after"));
  await clock.advance(150);
  expect([fired, warnings()]).toMatchObject([
    ["before", "after", "tick", "tick"],
    [{ error: { name: "SyntaxError" } }],
  ]);
});

test("a walk that fails in the server's own code is ended, so it costs one tick and not every tick", async () => {
  let ticks = 0;
  const { game, clock, warnings } = await start((game) => game.onTick(() => ticks++));
  const orc = game.mainZone.spawn(Orc, { x: 100, z: 100 });
  orc.walkTo({ x: 200, z: 100 }, 1);
  orc.entity.observer = { moved: () => JSON.parse("{"), changed() {} };
  await clock.advance(200);
  expect([ticks, warnings().length, orc.destination]).toEqual([3, 1, undefined]);
});

test("a timer that throws what cannot be read is logged, and the others run", async () => {
  const { game, clock, warnings } = await start();
  const { proxy, revoke } = Proxy.revocable({}, {});
  let runs = 0;
  revoke();
  game.every(50, () => {
    throw proxy;
  });
  game.every(50, () => runs++);
  await clock.advance(100);
  expect([runs, warnings()[0]]).toMatchObject([2, { message: "the game's timer failed" }]);
});

test("an exception in one player's predicted step stops no other's", async () => {
  const [clock, { log, warnings }] = [new FakeClock(), recordLog()];
  const steps = new Steps(new World(() => {}, { maxBytes: 1e6, flushNow() {} }), clock, log);
  let count = 0;
  steps.schedule({ bucket: 0, step: () => JSON.parse("{") });
  steps.schedule({ bucket: 0, step: () => ++count > 0 });
  await clock.advance(300);
  expect([count, warnings().length]).toEqual([3, 1]);
});
