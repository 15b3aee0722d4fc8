// A congested server must not blame its clients for its own delays and drops.

import { expect, test } from "bun:test";
import { defineGame, FakeClock } from "ninegrid";
import { join } from "../../../src/client/join";
import { startEngine } from "../../../src/server/engine";
import { memoryStore } from "../../../src/store/memory";
import { inlineTasks } from "../../../src/tasks/task";
import { Hero } from "../../support/game";
import { recordLog, settingsWith } from "../../support/logs";
import { Path } from "../../support/network";
import { seeded } from "../../support/random";

const RATE = 32_000;

/** One client of a server whose event loop can be blocked. Its timers then run before it reads its sockets. */
async function blockable(hasUdp: boolean) {
  const real = new FakeClock();
  const random = seeded(1);
  const buffer = { loss: 0 };
  let waiting: Record<"timers" | "input", (() => void)[]> | undefined;
  const queued = (queue: "timers" | "input", task: () => void) => (waiting ? waiting[queue].push(task) : task());
  const clock = {
    now: () => real.now(),
    after(delayMs: number, task: () => void) {
      let isCancelled = false;
      real.after(delayMs, () => queued("timers", () => isCancelled || task()));
      return () => {
        isCancelled = true;
      };
    },
  };
  const environment = { clock, random, log: recordLog().log, tasks: inlineTasks(clock), store: memoryStore() };
  const engine = await startEngine({ definition: defineGame(Hero, () => {}) }, settingsWith({}), environment);
  const sockets = {
    receiveDatagram: (...args) =>
      (waiting && random() < buffer.loss) || queued("input", () => engine.receiveDatagram(...args)),
    acceptCompact(...args) {
      const receiver = engine.acceptCompact(...args);
      return { receive: (bytes) => queued("input", () => receiver.receive(bytes)), closed() {} };
    },
  };
  const path = Object.assign(new Path(sockets, real, random), { hasUdp });
  const joining = join(path.dial, { reconnectMs: 0 }, real);
  await real.advance(3000);
  await joining;
  const [player] = engine.game.localPlayers();
  const { link } = player.entity.viewer;
  const worst = { rate: RATE, wasBackedUp: false, lostUdp: false };

  function look() {
    worst.rate = Math.min(worst.rate, link.budget.bytesPerSecond);
    worst.wasBackedUp ||= link.isBackedUp(real.now());
    worst.lostUdp ||= hasUdp && !link.hasUdp;
  }

  /** Each turn of the loop sends an unreliable message, and is then blocked for `blockedMs`. */
  async function run(turns: number, blockedMs: number) {
    for (let turn = 0; turn < turns; turn++) {
      if (!link.isClosed) player.send(11, new Uint8Array(100), { reliable: false });
      await real.advance(10);
      const held = { timers: [], input: [] };
      waiting = held;
      await real.advance(blockedMs);
      waiting = undefined;
      look();
      for (const task of [...held.timers, ...held.input]) {
        task();
        look();
      }
    }
  }
  return { path, link, buffer, worst, run };
}

const UNHARMED = { rate: RATE, wasBackedUp: false, lostUdp: false };

test.each([true, false])("with UDP %p, pongs that wait for a blocked server are not late", async (hasUdp) => {
  const { run, worst } = await blockable(hasUdp);
  for (const blockedMs of [300, 900, 4000]) await run(20, blockedMs);
  expect(worst).toEqual(UNHARMED);
});

test("pongs that overflow a blocked server's receive buffer do not cost a client its UDP", async () => {
  const { run, worst, buffer } = await blockable(true);
  buffer.loss = 0.6;
  await run(300, 400);
  expect(worst).toEqual(UNHARMED);
});

test("datagrams that the server itself drops are not the client's loss", async () => {
  const { run, worst, path, link } = await blockable(true);
  path.ownDrops = 0.6;
  await run(3000, 30);
  expect([worst, link.stats.loss]).toEqual([UNHARMED, 0]);
});

test("a late server still finds a link that is really slow, or really dead", async () => {
  const slow = await blockable(false);
  slow.path.bytesPerSecond = 200;
  await slow.run(200, 150);
  expect([slow.worst.rate < RATE / 4, slow.worst.wasBackedUp]).toEqual([true, true]);

  const dead = await blockable(true);
  dead.path.blocked = ["down"];
  await dead.run(60, 150);
  expect(dead.worst).toEqual({ ...UNHARMED, lostUdp: true });
});
