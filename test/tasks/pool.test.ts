import { afterEach, expect, test } from "bun:test";
import { createServer, defineGame, type Server } from "ninegrid";
import * as functions from "../fixtures/tasks";
import { failure, games } from "../support/game";

const start = games();
const MODULE = import.meta.resolve("../fixtures/tasks.ts");
let server: Server | undefined;
afterEach(() => server?.stop());

/** On the real clock, and so on real threads. */
async function pool(settings = {}) {
  const tasks = {} as Record<keyof typeof functions, (...args: unknown[]) => Promise<unknown>>;
  const game = defineGame((game) => {
    for (const [name, run] of Object.entries(functions))
      tasks[name] = game.task(MODULE, run, name === "hang" ? { timeoutMs: 50 } : {});
  });
  server = await createServer({ game, log: () => {}, ...settings });
  return tasks;
}

test("tasks run off the main thread, on a few threads that live on", async () => {
  const { thread } = await pool({ taskThreads: 2 });
  const threads = new Set(await Promise.all(Array.from({ length: 20 }, () => thread())));
  expect([threads.size, threads.has(0)]).toEqual([2, false]);
});

test("a task that throws, hangs, exits or cannot be copied fails alone", async () => {
  const { echo, fail, hang, exit, uncopyable } = await pool({ taskThreads: 1 });
  const calls = [fail(), echo(1), hang(), echo(2), exit(), echo(3), uncopyable(), echo(() => {}), echo(4)];
  expect(await Promise.all(calls.map((call) => call.catch((error) => error)))).toMatchObject([
    { name: "RangeError", message: "no path", stack: expect.stringMatching(/fixtures.tasks\.ts:9/) },
    1,
    { name: "TimeoutError" },
    2,
    { message: "the task's thread exited" },
    3,
    { name: "DataCloneError" },
    { name: "DataCloneError" },
    4,
  ]);
}, 30_000);

test("the queue is bounded, and holds arguments as they were at the call", async () => {
  const { echo } = await pool({ taskThreads: 1, maxQueuedTasks: 1 });
  const list = [1];
  const calls = Promise.all([echo(list), echo(list), failure(echo(list))]);
  list.push(2);
  expect(await calls).toMatchObject([[1], [1], { message: "more than maxQueuedTasks (1) tasks are waiting" }]);
});

test("stopping rejects what is running and what is waiting", async () => {
  const { echo } = await pool({ taskThreads: 1 });
  const calls = Promise.all([failure(echo(1)), failure(echo(2))]);
  await server?.stop();
  expect(await calls).toMatchObject(Array(2).fill({ message: "the server has stopped" }));
});

test("on a fake clock a task runs in place, on copies", async () => {
  let echo = functions.echo;
  await start((game) => {
    echo = game.task(MODULE, functions.echo);
  });
  const value = { deep: [1] };
  expect(await echo(value)).toEqual(value);
  expect(await echo(value)).not.toBe(value);
});

test.each([
  [MODULE, "must be exported by"],
  ["./tasks.ts", "must be a URL"],
])("a function that a worker could not find fails at start-up (%#)", async (module, message) => {
  expect((await failure(start((game) => game.task(module, () => {})))).message).toContain(message);
});
