import { describe, expect, test } from "bun:test";
import { FakeClock } from "ninegrid";
import { Health } from "../../src/admin/health";
import { NodeReporter } from "../../src/admin/reporter";
import { blockableServers } from "../support/blockable";
import { cluster } from "../support/cluster";
import { openServers } from "../support/servers";
import { until } from "../support/socket-client";

const SLOW = 60_000;
const serve = openServers();
const post = (body: object) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
});

function twoWorkers() {
  const clock = new FakeClock();
  const workers = [0, 1].map(() => ({
    blocked: undefined as PromiseWithResolvers<void> | undefined,
    tickOverdueMs: 0,
    players: 0,
    load: {},
    async heartbeat() {
      await this.blocked?.promise;
      const { tickOverdueMs, players, load } = this;
      return { tickOverdueMs, players, load, isInTouch: true, nodeCount: 2 };
    },
  }));
  const state = { isStopping: false, isWritable: true };
  const health = new Health(
    { reporters: () => workers as never, isStopping: () => state.isStopping, isStoreWritable: () => state.isWritable },
    clock,
  );
  async function after(ms: number) {
    await clock.advance(ms);
    return [health.notReady, health.isHealthy, health.silentWorkers()];
  }
  return { workers, state, after, health };
}

test("one stuck worker fails neither check, and all stuck fail readiness before health", async () => {
  const { workers, after } = twoWorkers();
  workers[0].blocked = Promise.withResolvers();
  expect(await after(20_000)).toEqual([[], true, 1]);
  workers[1].blocked = Promise.withResolvers();
  expect(await after(1900)).toEqual([[], true, 1]);
  expect(await after(400)).toEqual([["stuck"], true, 2]);
  expect(await after(2000)).toEqual([["stuck"], false, 2]);
  workers[0].blocked.resolve();
  expect(await after(0)).toEqual([[], true, 1]);
});

test("a server that is busy, stopping, replacing its workers or without its store stays healthy", async () => {
  const { workers, state, after } = twoWorkers();
  for (const worker of workers) worker.tickOverdueMs = 1200;
  expect(await after(60_000)).toEqual([[], true, 0]);
  state.isWritable = false;
  expect(await after(60_000)).toEqual([["store"], true, 0]);
  for (const worker of workers) worker.blocked = Promise.withResolvers();
  state.isStopping = true;
  expect(await after(60_000)).toEqual([["stopping"], true, 2]);
  Object.assign(state, { isStopping: false, isWritable: true });
  workers.length = 0;
  expect(await after(60_000)).toEqual([["stuck"], true, 2]);
});

test("the plots' past stays as it was when a worker stalls or ends", async () => {
  const { workers, after, health } = twoWorkers();
  const column = (field: string) => health.history.samples.map((sample) => sample[field]);
  Object.assign(workers[0], { players: 1, load: { bytesOut: 10, tick: 3 } });
  Object.assign(workers[1], { players: 10, load: { bytesOut: 100, tick: 2 } });
  await after(2000);
  workers[1].players = 20;
  await after(1000);
  workers[1].blocked = Promise.withResolvers();
  await after(4000);
  expect(health.condition.overloadMs).toBe(0);
  workers[1].blocked.resolve();
  await after(1000);
  workers.pop();
  await after(2000);
  expect(column("players")).toEqual([11, 11, 21, 21, 21, 21, 21, 21, 1, 1]);
  expect(column("loopLagMs")).toEqual([0, 0, 0, 750, 1750, 2750, 3750, 0, 0, 0]);
  expect(column("bytesOut")).toEqual([440, 440, 440, 140, 40, 40, 40, 440, 140, 40]);
  expect(new Set(column("tickMs"))).toEqual(new Set([3]));
});

test("three slow seconds in a row are an overload, and two are not", async () => {
  const { workers, after, health } = twoWorkers();
  workers[1].load = { overloadMs: 150 };
  await after(2000);
  expect(health.condition.overloadMs).toBe(0);
  await after(1000);
  expect(health.condition.overloadMs).toBe(150);
  workers[1].load = {};
  await after(2000);
  expect(health.condition.overloadMs).toBe(0);
});

test.each([
  ["an overdue tick fails both checks", true, [503, 503]],
  ["a ticker that sleeps fails neither", false, [200, 200]],
])("%s", async (_, hasTicks, statuses) => {
  const clock = new FakeClock();
  const { admin } = await serve({ clock }, (game) => hasTicks && game.onTick(() => {}));
  await clock.advance(100);
  // Time passes, and no timer fires.
  const now = clock.now();
  clock.now = () => now + 6000;
  while ((await (await admin("/api/status")).json()).history.length === 0);
  expect([(await admin("/healthz")).status, (await admin("/readyz")).status]).toEqual(statuses);
});

test("a node tells of the others in its cluster, and of losing touch with them", async () => {
  const { nodes, clock, wait } = await cluster(3);
  const [{ engine, link }] = nodes;
  const reporters = [new NodeReporter(engine.parts, clock)];
  const health = new Health(
    { reporters: () => reporters, isStopping: () => false, isStoreWritable: () => true },
    clock,
  );
  await wait(1000);
  expect(health.condition).toMatchObject({ otherNodes: 2, isInTouch: true });
  link.isCut = true;
  while (engine.parts.cluster.isInTouch) await wait(500);
  await wait(500);
  expect([health.condition.isInTouch, health.isHealthy]).toEqual([false, true]);
});

describe.skipIf(process.platform !== "linux")("--workers", () => {
  const start = blockableServers();

  test(
    "with every worker blocked both checks fail, and they pass again after",
    async () => {
      const { admin, block, unblock, checkHealth } = await start(2);
      const text = async (path: string) => (await admin(path)).text();
      const untilStatus = async (path: string, status: number) => {
        while ((await admin(path)).status !== status) await Bun.sleep(20);
      };
      block(0);
      while (!(await text("/metrics")).includes("ninegrid_silent_workers 1"));
      expect([await text("/healthz"), await text("/readyz")]).toEqual(["ok\n", "ready\n"]);
      block(1);
      await untilStatus("/readyz", 503);
      await untilStatus("/healthz", 503);
      expect(await text("/readyz")).toBe("not ready: the game is stuck\n");
      expect(await checkHealth()).toMatchObject({ code: 1, stderr: expect.stringContaining("the game is stuck") });
      for (const path of ["/api/commands", "/api/zone", "/api/players/1"]) expect((await admin(path)).status).toBe(503);
      expect((await admin("/api/commands/announce", post({ text: "hi" }))).status).toBe(503);
      unblock();
      await untilStatus("/readyz", 200);
      await untilStatus("/healthz", 200);
    },
    SLOW,
  );

  test(
    "a key reaches its own player on any worker, and nobody once that worker is silent or replaced",
    async () => {
      const { admin, clients, block, unblock, crash, joinWorker, log } = await start(2);
      const keyOf = async ({ id }) => (await (await admin(`/api/players/${id}`)).json()).key;
      const pair = async (a: unknown, b: unknown) => {
        const response = await admin("/api/commands/pair", post({ a, b }));
        return [response.status, await response.json()];
      };
      const [a, b] = await Promise.all(clients.map(keyOf));
      const ids = clients.map(({ id }) => id);
      const gone = [400, { error: expect.stringContaining('"b" is no longer here') }];
      expect(await pair(a, b)).toEqual([200, { result: ids }]);
      expect(await pair(ids[1], a)).toEqual([200, { result: ids.toReversed() }]);
      expect(await pair(a, `${ids[1]}-000000000000`)).toEqual(gone);

      block(1);
      while ((await admin(`/api/players/${b}`)).status !== 503);
      expect(await pair(a, b)).toEqual([503, { error: expect.stringContaining("may be on it. Nothing was done") }]);
      unblock();
      crash(1);
      await until(() => log().some(({ message }) => message.includes("is being replaced")));
      while ((await (await admin("/api/status")).json()).silentWorkers > 0);
      const newcomer = await joinWorker(1);
      expect(await pair(a, b)).toEqual(gone);
      expect(await pair(a, await keyOf(newcomer))).toEqual([200, { result: [ids[0], newcomer.id] }]);
    },
    SLOW,
  );
});
