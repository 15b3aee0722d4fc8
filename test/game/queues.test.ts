import { expect, test } from "bun:test";
import fc from "fast-check";
import { FakeClock, Refusal } from "ninegrid";
import { ChangeLog, TICKETS_PER_ANSWER } from "../../src/game/queues/change-log";
import { Pool } from "../../src/game/queues/grouping";
import { Matcher } from "../../src/game/queues/matcher";
import { failure, games } from "../support/game";

const start = games();

async function withQueue(options = {}, settings = {}) {
  const [matches, ends] = [[], []];
  const queues = [];
  const started = await start((game) => {
    game.onZoneSetup("arena", () => {});
    const hooks = {
      onMatch: (match) => {
        matches.push(match.parties.map((party) => party.map(({ id }) => id)));
        return game.createZone(`arena:${match.id}`, { type: "arena" });
      },
      onWaitEnd: (player, reason) => ends.push([player.id, reason, player.zone.type]),
    };
    for (const name of ["arena", "other"]) queues.push(game.queue(name, { maxPlayers: 2, ...hooks, ...options }));
  }, settings);
  const clients = [];
  while (clients.length < 6) clients.push(await started.server.connect());
  const [queue, other] = queues;
  return { ...started, queue, other, matches, ends, clients, players: clients.map(({ player }) => player) };
}

test("those who have waited longest are matched, and enter the zone that the game opens", async () => {
  const { queue, players, clock, matches, ends, game } = await withQueue();
  for (const player of players.slice(0, 5)) await queue.join(player);
  await clock.advance(5000);
  expect(matches).toEqual([
    [[1], [2]],
    [[3], [4]],
  ]);
  expect(ends).toEqual([1, 2, 3, 4].map((id) => [id, "matched", "arena"]));
  players[0].enter(game.mainZone);
  expect((await game.instances("arena")).map(({ zone, playerCount }) => [zone.name, playerCount])).toEqual([
    [players[1].zone.name, 1],
    [players[2].zone.name, 2],
  ]);
  expect(await game.instances("none")).toEqual([]);
});

test("a smaller match is made only after fillMs, and one who finds none times out", async () => {
  const { queue, other, players, clock, matches, ends } = await withQueue({ minPlayers: 2, maxPlayers: 4 });
  await Promise.all([queue.join(players[0]), queue.join(players.slice(1, 3)), other.join(players[3])]);
  await clock.advance(29_900);
  expect(matches).toEqual([]);
  await clock.advance(30_000);
  expect([matches, ends.length]).toEqual([[[[1], [2, 3]]], 3]);
  await clock.advance(400);
  expect(ends.at(-1)).toEqual([4, "timeout", "main"]);
});

test("a rating's range widens up to its max, and the nearest is chosen", async () => {
  const { queue, players, clock, matches } = await withQueue({ ratingRange: { initial: 50, perSecond: 10, max: 200 } });
  for (const [index, rating] of [1000, 1050, 990, 1150, 2000, 2201].entries())
    await queue.join(players[index], { rating });
  await clock.advance(4900);
  expect(matches).toEqual([[[1], [3]]]);
  await clock.advance(400);
  expect(matches.slice(1)).toEqual([[[2], [4]]]);
  await clock.advance(50_000);
  expect(matches).toHaveLength(2);
});

test("one who leaves the queue or the game takes the party out", async () => {
  const { queue, other, players, clients, clock, matches, ends, game } = await withQueue({ maxPlayers: 4 });
  for (const player of players.slice(0, 2)) player.joinGroup("red");
  await queue.join(game.group("red"));
  await queue.join(players.slice(2, 4));
  expect([await other.leave(players[1]), await queue.leave(players[1]), await queue.leave(players[0])]).toEqual([
    false,
    true,
    false,
  ]);
  await queue.join(players.slice(4));
  clients[2].close();
  await clock.advance(5000);
  expect(matches).toEqual([]);
  expect(ends.map(([id, reason]) => `${id} ${reason}`)).toEqual(["1 party-left", "2 left", "3 left", "4 party-left"]);
});

test("a player waits in one queue and one party at a time", async () => {
  const { queue, other, players, clients, clock, game } = await withQueue();
  await queue.join(players[0]);
  clients[5].close();
  await clock.advance();
  const joins = [
    other.join(players[0]),
    queue.join([players[1], players[0]]),
    queue.join(players.slice(1, 4)),
    queue.join([players[1], players[5]]),
    queue.join(game.group("nobody")),
  ];
  const errors = await Promise.all(joins.map(failure));
  expect(errors.every((error) => error instanceof Refusal)).toBe(true);
  expect(errors.map(({ message }) => message)).toEqual([
    "You are already in a queue.",
    "One of the party is already in a queue.",
    "A party may have at most 2 players.",
    "A player is no longer here.",
    "The party is empty.",
  ]);
  await queue.join([players[1], players[1]]);
});

test("it is too late to leave once the game has the match", async () => {
  const opening = Promise.withResolvers<void>();
  const { queue, players, clock, ends } = await withQueue({ onMatch: () => opening.promise, maxWaitMs: 2000 });
  await queue.join(players.slice(0, 2));
  await clock.advance(5000);
  const left = queue.leave(players[0]);
  opening.resolve();
  expect([await left, ends.map(([, reason]) => reason)]).toEqual([false, ["matched", "matched"]]);
});

test.each([
  ["throws", () => Promise.reject(new Error("no room"))],
  ["hangs", () => new Promise(() => {})],
])("if onMatch %s, that is logged and the players are free again", async (_, onMatch) => {
  const { queue, players, clock, ends, warnings } = await withQueue({ onMatch }, { setupTimeoutMs: 1000 });
  await queue.join(players.slice(0, 2));
  await clock.advance(5000);
  expect(ends.map(([, reason]) => reason)).toEqual(["failed", "failed"]);
  expect(warnings()).toMatchObject([{ message: `the game's onMatch hook of the queue "arena" failed` }]);
  await queue.join(players[0]);
});

test.each([
  [{ maxPlayers: undefined }, "maxPlayers must be a number from 1 to 1000"],
  [{ maxPlayers: 2.5 }, "whole number"],
  [{ minPlayers: 3 }, "minPlayers must be a number from 1 to 2"],
  [{ fillMs: 60_000 }, "fillMs must be a number from 0 to 59000"],
  [{ ratingRange: 100 }, "ratingRange.initial"],
  [{ onMatch: undefined }, "must be a function"],
  [{ size: 2 }, `"size" is not one of`],
])("bad options stop start-up: %j", async (options, message) => {
  expect((await failure(withQueue(options))).message).toContain(message);
});

test("a mistake in a call is named", async () => {
  const [plain, rated] = [await withQueue(), await withQueue({ ratingRange: { initial: 1 } })];
  const message = async (call) => (await failure(call)).message;
  expect(await message(plain.queue.join(plain.players[0], { rating: 5 }))).toContain("has no ratingRange");
  expect(await message(rated.queue.join(rated.players[0]))).toContain("needs a finite rating");
  expect(await message(plain.queue.join("red"))).toContain("join takes a player");
  expect(await message(plain.queue.leave(await plain.game.find(1)))).toContain("not a reference");
  expect(() => plain.game.queue("late", {})).toThrow("too late");
});

test("every match keeps the rules, and no match is left unmade", () => {
  const candidate = fc.record({
    size: fc.integer({ min: 1, max: 4 }),
    rating: fc.nat(30),
    sinceMs: fc.nat(10_000),
    readyIn: fc.tuple(fc.boolean(), fc.boolean(), fc.boolean()),
    isPooled: fc.constant(false),
  });
  const sizes = fc.tuple(fc.integer({ min: 4, max: 9 }), fc.nat(3));
  fc.assert(
    fc.property(fc.array(candidate, { maxLength: 28, size: "max" }), sizes, (candidates, [maxPlayers, slack]) => {
      const ratingRange = { initial: 2, perSecond: 2, max: 15 };
      const rules = { maxPlayers, minPlayers: maxPlayers - slack, fillMs: 5000, ratingRange };
      const left = new Set();
      const leastFor = (first) => (first.sinceMs <= 5000 ? rules.minPlayers : maxPlayers);
      const reaches = (first, other) =>
        Math.abs(first.rating - other.rating) <= Math.min(15, 2 + (2 * (10_000 - first.sinceMs)) / 1000);
      function fullestFor(first) {
        let sums = [first.size];
        for (const other of left)
          if (other !== first && reaches(first, other))
            sums = [...new Set([...sums, ...sums.map((sum) => sum + other.size)])];
        return Math.max(...sums.filter((sum) => sum <= maxPlayers));
      }
      const pool = new Pool(rules);
      // Over three passes some arrive, some leave, and some come back after a match that was aborted.
      for (const pass of [0, 1, 2]) {
        const isReady = ({ readyIn }) => readyIn[pass];
        left.clear();
        for (const each of candidates.filter(isReady)) left.add(each);
        pool.update(
          isReady,
          [...left].filter(({ isPooled }) => !isPooled),
        );
        let lastSinceMs = 0;
        for (const match of pool.takeMatches(10_000, Number.POSITIVE_INFINITY)) {
          const total = match.reduce((sum, { size }) => sum + size, 0);
          expect(total).toBe(fullestFor(match[0]));
          expect(total).toBeGreaterThanOrEqual(leastFor(match[0]));
          expect(match.every((each) => left.delete(each) && reaches(match[0], each))).toBe(true);
          expect(match[0].sinceMs).toBeGreaterThanOrEqual(lastSinceMs);
          lastSinceMs = match[0].sinceMs;
        }
        for (const first of left) expect(fullestFor(first)).toBeLessThan(leastFor(first));
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("the matcher learns of a crowd over several answers, and of each end at once", () => {
  const waits = new Map();
  const log = new ChangeLog(waits);
  for (let count = 0; count < 2 * TICKETS_PER_ANSWER + 2; count++) {
    waits.set(`${count}`, { ticket: { id: `${count}` }, players: [count], sinceMs: 0 });
    log.noteNew(`${count}`);
  }
  const answers = [log.since(0, 0)];
  for (const id of ["0", `${TICKETS_PER_ANSWER}`]) {
    waits.delete(id);
    log.note(id);
  }
  while (answers.length < 4) answers.push(log.since(answers.at(-1).version, 0));
  // The matcher lost an answer.
  answers.push(log.since(0, 0));
  expect(answers.map(({ isWhole, waiting, ended }) => [isWhole, waiting.length, waiting[0]?.ticket.id, ended])).toEqual(
    [
      [true, TICKETS_PER_ANSWER, "0", []],
      [false, TICKETS_PER_ANSWER, `${TICKETS_PER_ANSWER + 1}`, ["0"]],
      [false, 1, `${2 * TICKETS_PER_ANSWER + 1}`, []],
      [false, 0, undefined, []],
      [true, TICKETS_PER_ANSWER, "1", []],
    ],
  );
});

test("a player can wait from onJoined on, and is told so in onJoin", async () => {
  const results = [];
  const { server, clock } = await start((game) => {
    const queue = game.queue("arena", { maxPlayers: 2, onMatch() {} });
    const join = async (player) => void results.push(await queue.join(player).catch(({ message }) => message));
    game.onJoin(join);
    game.onJoined(join);
  });
  await server.connect();
  await clock.advance();
  expect(results).toEqual(["A player is still joining the game.", undefined]);
});

test("a party is not given up while its other node still has tickets to tell of", async () => {
  const clock = new FakeClock();
  const ticket = (id, ...players) => ({ id, queue: "", rating: 0, players });
  const own = new ChangeLog(new Map([["party", { ticket: ticket("party", 1, 2), players: [1], sinceMs: 0 }]]));
  let waiting = Array.from({ length: TICKETS_PER_ANSWER }, (_, id) => ({
    ticket: ticket(`${id}`, 2),
    waitedMs: 0,
    playerCount: 1,
  }));
  const drops = [];
  async function ask(node, topic) {
    if (topic.case === "drop") drops.push([node, topic.value.ticket]);
    return { answer: { changes: { version: 1, waiting, ended: [] } } };
  }
  const link = { node: 1, nodes: [1, 2], nodesOf: (player) => [player], ask };
  const matcher = new Matcher(clock, new Map(), link, (version) => own.since(version, clock.now()));
  async function passes(count) {
    for (let pass = 0; pass < count; pass++) {
      matcher.pass();
      await clock.advance(250);
    }
  }
  await passes(30);
  expect(drops).toEqual([]);
  waiting = [];
  await passes(2);
  expect(drops).toEqual([[1, "party"]]);
});
