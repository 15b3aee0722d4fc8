// What holds a transfer up, and what follows a player through one.

import { expect, test } from "bun:test";
import { UInt32ValueSchema } from "@bufbuild/protobuf/wkt";
import { decodeData, encodeData } from "../../src/game/transfer/copy-data";
import { Hero, Orc } from "../support/game";
import { DOORWAY, levelFiles, ROOMS, SPAWN } from "../support/levels";
import { bodyOf, ECHO, numberOf, stepOf, transferring } from "../support/transfers";

const SLOW = 12;
const levelOf = levelFiles();

test("a pinned player stays until it is unpinned", async () => {
  const { nodes, joinAt, arrives, homeOf, wait, events } = await transferring(2);
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  await wait(10_000);
  expect(events).toEqual([]);
  expect(() => Object.assign(ada.player, { isPinned: 1 })).toThrow("isPinned must be true or false");
  expect((await arrives(ada, nodes[1])).isPinned).toBe(false);
});

test.each(["handler", "onTold handler", "timer"])("a player waits for its running %s", async (what) => {
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  const work = async (hero) => {
    await released;
    hero.data.score++;
    hero.send(ECHO, bodyOf(1));
  };
  const { nodes, joinAt, arrives, homeOf, wait, events, warnings } = await transferring(2, (game) => {
    game.on(SLOW, work);
    game.onTold(UInt32ValueSchema, work);
  });
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  const { client, player } = ada;
  const echoes = [];
  client.on(ECHO, (body) => echoes.push(numberOf(body)));
  if (what === "handler") client.send(SLOW, bodyOf(0));
  else if (what === "timer") player.after(0, () => work(player));
  else player.tell(UInt32ValueSchema, {});
  await wait(100);
  player.isPinned = false;
  await wait(8000);
  expect(events).toEqual([]);

  release();
  expect((await arrives(ada, nodes[1])).data.score).toBe(1);
  expect([echoes, ada.heard, warnings()]).toEqual([[1], [], []]);
});

test.each(["onZoneChange", "onStateChange", "onSavedChange", "onEnterView"])(
  "a player waits for its running %s hook",
  async (name) => {
    const { promise: released, resolve: release } = Promise.withResolvers<void>();
    const work = async (hero) => {
      await released;
      hero.data.score++;
    };
    const { nodes, joinAt, arrives, wait, settled, events } = await transferring(2, (game) =>
      ["onZoneChange", "onStateChange"].includes(name) ? game[name](Hero, work) : game[name](work),
    );
    await settled(nodes[1].game.createZone("cave"));
    const ada = await joinAt(nodes[0]);
    const cave = nodes[0].game.zone("cave");
    ada.player.enter(cave);
    ada.player.setState({ health: 1 });
    await ada.player.updateSaved((saved) => void saved.gold++);
    cave.spawn(Orc, ada.player.position);
    ada.player.isPinned = false;
    await wait(2000);
    expect(events).toEqual([]);

    release();
    expect((await arrives(ada, nodes[1])).data.score).toBe(1);
  },
);

test("trades that are made on any node all through two players' transfers commit, and conserve gold", async () => {
  const { nodes, joinAt, homeOf, wait, settled, playerOf, events, warnings } = await transferring(3);
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
  const bob = await joinAt(nodes[1], { at: homeOf(nodes[2]), account: "bob" });
  const find = ({ game }) => Promise.all([game.find(ada.client.id), game.find(bob.client.id)]);
  const pairs = await settled(Promise.all(nodes.map(find)));
  ada.player.isPinned = bob.player.isPinned = false;
  let count = 0;
  for (; count < 90; count++) {
    const { game } = nodes[count % 3];
    const [from, ref] = pairs[count % 3];
    const parties = { from: count % 6 === 0 ? ada.player : from, to: count % 2 ? game.character("bob") : ref };
    await settled(game.transact(parties, ({ from, to }) => void [from.gold--, to.gold++]));
    await wait(7);
  }

  expect(events.filter((event) => event.startsWith("in")).sort()).toEqual(
    [`in ${ada.client.id} at 1`, `in ${bob.client.id} at 2`].sort(),
  );
  expect([playerOf(ada.client).saved.gold, playerOf(bob.client).saved.gold]).toEqual([100 - count, 100 + count]);
  expect(warnings()).toEqual([]);
});

test.each([0, 1, 2])("a query, a transaction and a kick on node %d find a player who is on no node", async (index) => {
  const { nodes, joinAt, homeOf, until, settled, wait, ownersOf, playerOf } = await transferring(3);
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
  const { id } = ada.client;
  const { game } = nodes[index];
  ada.player.joinGroup("red");
  const ref = await settled(game.find(id));
  nodes[1].link.delayMs = 10;
  ada.player.isPinned = false;
  await until(() => ownersOf(ada.client).length === 0);

  const lists = [game.mainZone.players(), game.group("red").players(), game.group("blue").players()];
  const paying = game.transact({ ada: ref }, ({ ada }) => void ada.gold++);
  const found = await settled(Promise.all([game.find(id), game.findAccount("ada"), ...lists, paying]));
  const isRef = (each) => each === ref;
  expect(found.slice(0, 5).map((each) => [each].flat().map(isRef))).toEqual([[true], [true], [true], [true], []]);
  expect(playerOf(ada.client).saved.gold).toBe(101);

  await wait(2500);
  playerOf(ada.client).teleport(homeOf(nodes[0]));
  await until(() => ownersOf(ada.client).length === 0);
  if (index === 2) game.kickAccount("ada", "bye");
  else ref.kick("bye");
  await wait(500);
  expect([ada.heard.at(-1)[1].message, ownersOf(ada.client)]).toEqual(["bye", []]);
});

test.each([0, 1, 2])(
  "after a transfer, a login on node %d replaces the session and has its latest data",
  async (index) => {
    const { nodes, joinAt, arrives, homeOf } = await transferring(3);
    const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
    await (await arrives(ada, nodes[1])).updateSaved((saved) => void Object.assign(saved, { gold: 5 }));
    const again = await joinAt(nodes[index], { account: "ada" });
    expect([ada.heard.at(-1)[1].reason, again.player.saved.gold]).toEqual(["replaced", 5]);
  },
);

test("onOut may be async and change the player. Its timers end there, and onIn starts them again", async () => {
  const ticks = [];
  const { nodes, joinAt, arrives, homeOf, wait } = await transferring(2, (game, index) => {
    const startTimer = (hero) => hero.every(100, () => ticks.push(index));
    game.onJoin(startTimer);
    const onOut = async (hero) => {
      await hero.updateSaved((saved) => void saved.gold++);
      await hero.save();
      hero.data.score = 3;
    };
    return { onOut, onIn: startTimer };
  });
  const moved = await arrives(await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" }), nodes[1]);
  ticks.length = 0;
  await wait(1000);
  expect([moved.saved.gold, moved.data.score, ticks]).toEqual([101, 3, Array(10).fill(1)]);
});

test("tells and other nodes' transactions wait from onOut on, so a popular player still gets away", async () => {
  const told = [];
  const { nodes, joinAt, arrives, homeOf, settled, events, warnings } = await transferring(3, (game, index) => {
    game.onTold(UInt32ValueSchema, () => told.push(index));
    return {
      onOut(hero) {
        hero.tell(UInt32ValueSchema, {});
        return new Promise((resolve) => game.after(200, resolve));
      },
    };
  });
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
  let paid = 0;
  const paying = nodes.slice(1).map(async ({ game, link }) => {
    const ref = await game.find(ada.client.id);
    link.delayMs = 15;
    for (; events.length < 2; paid++) await game.transact({ ada: ref }, ({ ada }) => void ada.gold++);
  });
  const moved = await arrives(ada, nodes[1]);
  await settled(Promise.all(paying));
  expect([told, moved.saved.gold, events.length, warnings()]).toEqual([[1], 100 + paid, 2, []]);
});

test("onLeaveView runs for what went while the player was on no node", async () => {
  const views = [];
  const { nodes, joinAt, homeOf, until, wait, ownersOf } = await transferring(2, (game, index) => {
    game.onEnterView((_, { kind }) => views.push(`sees ${kind} at ${index}`));
    game.onLeaveView((_, { kind }) => views.push(`loses ${kind} at ${index}`));
  });
  const at = homeOf(nodes[1]);
  const orc = nodes[1].game.mainZone.spawn(Orc, at);
  const ada = await joinAt(nodes[0], { at });
  ada.player.isPinned = false;
  await until(() => ownersOf(ada.client).length === 0);
  orc.despawn();
  await wait(500);
  expect(views).toEqual(["sees orc at 0", "loses orc at 1"]);
});

test("a handler's limit and a dash's cooldown are not reset", async () => {
  let count = 0;
  const { nodes, joinAt, arrives, homeOf, wait } = await transferring(2, (game) =>
    game.on(SLOW, () => count++, { perSecond: 0.01 }),
  );
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  ada.player.dash = { distance: 5, durationMs: 100, cooldownMs: 60_000 };
  ada.client.send(SLOW, bodyOf(0));
  await wait(100);
  expect(ada.client.dash({ x: 1, z: 0 })).toBe(true);
  await wait(200);
  const moved = await arrives(ada, nodes[1]);
  ada.client.send(SLOW, bodyOf(0));
  await wait(100);
  expect(count).toBe(1);
  expect(moved.dashGuard.readyAtMs - nodes[1].game.now()).toBeWithin(57_000, 60_000);
});

test("no node's trigger sees a transfer as a crossing, and each sees the player leave afterwards", async () => {
  const calls = [];
  const handlers = (name) => ({
    kind: Hero,
    onEnter: (_, count) => calls.push(`${name} enter ${count}`),
    onLeave: (_, count) => calls.push(`${name} leave ${count}`),
  });
  const everywhere = { minX: 0, maxX: 1200, minZ: 100, maxZ: 200 };
  const { nodes, joinAt, arrives, homeOf, wait, settled } = await transferring(3, (game) =>
    game.mainZone.trigger(everywhere, handlers("defined")),
  );
  for (const [index, { game }] of nodes.entries()) game.mainZone.trigger(everywhere, handlers(index));
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  calls.length = 0;
  const moved = await arrives(ada, nodes[1]);
  moved.isPinned = true;
  await settled(nodes[0].engine.stop());
  await wait(500);
  expect(calls).toEqual([]);
  moved.teleport({ x: moved.position.x, z: 10 });
  await wait(100);
  expect(calls.sort()).toEqual(["1 leave 0", "2 leave 0", "defined leave 0"]);
});

test("a player is put out of a door that closed while it was on no node", async () => {
  const level = levelOf(ROOMS, SPAWN);
  const { nodes, joinAt, until, wait, ownersOf, playerOf } = await transferring(2, undefined, {
    level,
    world: undefined,
  });
  const at = { x: (DOORWAY.minX + DOORWAY.maxX) / 2, z: (DOORWAY.minZ + DOORWAY.maxZ) / 2 };
  const ada = await joinAt(nodes[0], { at });
  nodes[1].link.delayMs = 20;
  ada.player.isPinned = false;
  void nodes[0].engine.parts.cluster.handOver();
  await until(() => ownersOf(ada.client).length === 0);
  nodes[1].game.mainZone.spawn(Orc, at).blocks = DOORWAY;
  await wait(1000);
  const { position, walls } = playerOf(ada.client);
  expect([ownersOf(ada.client), walls.isWalkable(position, 0)]).toEqual([[1], true]);
  expect(ada.client.position.x).toBeCloseTo(position.x, 1);
});

test("a monster goes on following a player who has left its node", async () => {
  const { nodes, joinAt, arrives, homeOf, wait } = await transferring(2);
  const at = homeOf(nodes[1]);
  const ada = await joinAt(nodes[0], { at });
  const orc = nodes[0].game.mainZone.spawn(Orc, at);
  orc.follow(ada.player, { speed: 20 });
  (await arrives(ada, nodes[1])).teleport({ x: at.x + 20, z: at.z });
  await wait(3000);
  expect(orc.position.x).toBeGreaterThan(at.x + 17);
});

test("an instance's players gather on its node, and it is not destroyed while its only player is on neither", async () => {
  const { nodes, joinAt, arrives, settled, wait, until } = await transferring(2);
  const [a, b] = nodes;
  const ada = await joinAt(a);
  await settled(b.game.createZone("cave", { destroyWhenEmptyMs: 300 }));
  await until(() => a.game.zone("cave"));
  ada.player.enter(a.game.zone("cave"));
  let commitCount = 0;
  b.link.drops = (payload) => stepOf(payload) === "commit" && commitCount++ === 0;
  const moved = await arrives(ada, b);
  await wait(2000);
  expect([moved.zone.name, moved.zone.exists, commitCount]).toEqual(["cave", true, 2]);
});

test("a player who paces across a border is not passed to and fro", async () => {
  const { nodes, joinAt, areaOf, wait, events } = await transferring(2);
  const { minX, maxX } = areaOf(nodes[0]);
  const border = minX || maxX;
  const ada = await joinAt(nodes[0]);
  ada.player.isPinned = false;
  await wait(1000);
  for (let round = 0; round < 20; round++) {
    ada.client.move({ x: border + (round % 2 ? 20 : -20), z: 150 });
    await wait(3000);
  }
  expect(events).toEqual([]);
});

test("data that cannot be copied keeps the player where it is, with one log line, until it can be", async () => {
  class Bag {}
  const { nodes, joinAt, arrives, homeOf, wait, events, warnings } = await transferring(2);
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  Object.assign(ada.player, { data: { items: [new Bag()] }, isPinned: false });
  await wait(120_000);
  expect(events).toEqual([]);
  expect(warnings()).toMatchObject([
    {
      message: "a player stays on this node, since its data cannot be copied",
      player: ada.client.id,
      detail: "data.items[0] is an instance of Bag",
    },
  ]);
  ada.player.data = { items: [] };
  expect((await arrives(ada, nodes[1])).data).toEqual({ items: [], score: 0 });
});

test("data that onOut spoils keeps the player too, and onIn runs where it is", async () => {
  const { nodes, joinAt, homeOf, wait, events, warnings } = await transferring(2, () => ({
    onOut: (hero) => Object.assign(hero.data, { undo: () => {} }),
  }));
  const { client, player, heard } = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  player.isPinned = false;
  await wait(30_000);
  expect([events, heard]).toEqual([[`out ${client.id} at 0`, `in ${client.id} at 0`], []]);
  expect(warnings()).toMatchObject([{ detail: "data.undo is a function" }]);
});

class Inventory extends Map {}
test.each([
  [{ a: new Inventory() }, "is an instance of Inventory"],
  [{ a: new (class List extends Array {})() }, "is an instance of List"],
  [{ a: Buffer.from("x") }, "is an instance of Buffer"],
  [{ a: new Map([["k", Promise.resolve()]]) }, /Promise/],
  [{ a: new WeakMap() }, "data.a is an instance of WeakMap"],
  [{ a: Symbol() }, "data.a is a symbol"],
  [{ [Symbol()]: 1 }, "has a symbol"],
  [{ a: Object.assign([1], { owner: 2 }) }, 'the property "owner" of some Array'],
  [{ a: Object.assign(new Map(), { owner: 2 }) }, 'the property "owner" of some Map'],
  [Object.defineProperty({}, "secret", { value: 1 }), 'the property "secret" of some Object'],
  [{ a: Object.defineProperty({}, "total", { get: () => 1, enumerable: true }) }, '"total" in data has a getter'],
  [{ a: "x".repeat(2 ** 20) }, "data is over"],
])("%# is refused, and says why", (data, why) => {
  expect(() => encodeData(data)).toThrow(why);
});

test("plain data is copied whole, with its cycles and its own fields named like built-in ones", () => {
  const data = { n: [Number.NaN, -0, Number.POSITIVE_INFINITY], bytes: Uint8Array.of(1), constructor: 5, self: {} };
  Object.assign(data, { self: data, at: new Date(5), name: /a/, seen: new Set([1]), bag: new Map([["k", [1]]]) });
  const copy = decodeData(encodeData(data), {});
  expect(copy).toEqual(data);
  expect(copy.self).toBe(copy);
  expect(decodeData(encodeData(undefined), undefined)).toBeUndefined();
});
