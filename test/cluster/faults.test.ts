import { expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { defineRecords } from "ninegrid";
import { Hub } from "../../src/bus/hub";
import { IdAllocator } from "../../src/cluster/ids";
import { EnvelopeSchema } from "../../src/gen/ninegrid/cluster_pb";
import { FakeClock } from "../../src/testing/fake-clock";
import { move } from "../support/classic";
import { cluster } from "../support/cluster";
import { failure, Orc } from "../support/game";

const Bank = defineRecords("banks", { initial: () => ({ gold: 0 }) })("town");
const bodyOf = (payload: Uint8Array) => fromBinary(EnvelopeSchema, payload).body;

/** Keeps one orc in the world and one in a cave. Each lives a second, and is replaced by way of a game timer. */
function herding(game) {
  const spawn = (zone) => {
    const orc = zone.spawn(Orc, { x: 180, z: 150 });
    orc.after(1000, () => game.after(0, () => [orc.despawn(), spawn(zone)]));
  };
  game.onZoneSetup("cave", spawn);
  game.onWorldSetup(async () => {
    await game.createZone("cave");
    spawn(game.mainZone);
  });
}
const orcsOf = (nodes) =>
  nodes
    .filter(({ isDead }) => !isDead)
    .flatMap(({ game }) => game.localNpcs(Orc).map(({ zone }) => zone.name))
    .sort();
const ownerOf = (nodes) => nodes.find(({ game }) => game.localNpcs(Orc).length > 0);

test("a dead node's entities vanish within 5 s, and its set-up runs again on exactly one other", async () => {
  const { nodes, wait } = await cluster(3, herding);
  expect(orcsOf(nodes)).toEqual(["cave", "main"]);
  const owner = ownerOf(nodes);
  const [victim, witness] = [
    await owner.playerAt(180, 150),
    await nodes.find((node) => node !== owner).playerAt(180, 150),
  ];
  const [ref] = witness.player.nearby(5).filter(({ isPlayer }) => isPlayer);
  owner.kill();
  await wait(5000);
  expect([witness.client.view.has(victim.player.id), ref.exists, orcsOf(nodes)]).toEqual([
    false,
    false,
    ["cave", "main"],
  ]);
  await wait(10_000);
  expect([witness.client.view.size, orcsOf(nodes)]).toEqual([2, ["cave", "main"]]);
});

test("a node that stops hands over at once", async () => {
  const { nodes, wait, settled } = await cluster(2, herding);
  const owner = ownerOf(nodes);
  await settled(owner.engine.stop());
  owner.kill();
  await wait(600);
  expect(orcsOf(nodes)).toEqual(["cave", "main"]);
});

test("a node that is cut off gives up its set-up before another takes it, and plays on without logins", async () => {
  const { nodes, wait, settled } = await cluster(2, herding);
  const owner = ownerOf(nodes);
  const other = nodes.find((node) => node !== owner);
  const [ada, bob] = [await owner.playerAt(180, 150), await other.playerAt(180, 150)];
  const pet = owner.game.mainZone.spawn({ ...Orc, name: "pet" }, { x: 180, z: 150 });
  owner.link.isCut = true;
  for (let step = 0; step < 100; step++) {
    await wait(100);
    expect(new Set(orcsOf(nodes)).size).toBe(orcsOf(nodes).length);
  }
  const [guest, account] = [await owner.playerAt(181, 150), await owner.playerAt(181, 150, "eve")];
  expect([orcsOf([owner]), orcsOf([other]), [...ada.client.view.keys()]]).toEqual([
    [],
    ["cave", "main"],
    [ada.player.id, pet.id, guest.player.id],
  ]);
  expect(account.client.linesFrom(0)).toEqual([expect.stringContaining("cut off")]);
  expect((await settled(failure(owner.game.createZone("new")))).message).toContain("cut off");

  owner.link.isCut = false;
  await wait(5000);
  expect([ada.client.view.size, bob.client.view.size, orcsOf(nodes)]).toEqual([5, 5, ["cave", "main"]]);
  expect((await owner.playerAt(181, 150, "eve")).client.state).toBe("open");
});

test.each([
  [1, "leases"],
  [3, "leases"],
  [3, "spare"],
])("with %d node(s), an election for the claims and the %s bucket changes nothing", async (count, bucket) => {
  let setUps = 0;
  const { nodes, wait, settled, warnings } = await cluster(count, (game) =>
    game.onWorldSetup(() => game.mainZone.spawn(Orc, { x: 180 + ++setUps, z: 150 })),
  );
  const { client } = await nodes.at(-1).playerAt(180, 150);
  client.take();
  for (const { link } of nodes) link.awayBuckets = [bucket, "claims"];
  const creating = Promise.all(nodes.map(({ game }) => game.createZone("cave")));
  await wait(15_000);
  expect((await nodes[0].playerAt(400, 400, "eve")).client.state).toBe("open");
  for (const { link } of nodes) link.awayBuckets = [];
  const zones = await settled(creating);
  await wait(10_000);
  const comings = client.take().filter(({ pid }) => pid !== nodes[0].game.localPlayers().at(-1).id);
  expect([setUps, new Set(zones.map(({ id }) => id)).size, comings, warnings()]).toEqual([1, 1, [], []]);
});

test("a node that starts while the claims have no leader waits for one, but not for ever", async () => {
  const { nodes, addNode, hub, clock } = await cluster(1, herding);
  const { write } = hub.claims;
  const electFor = (ms) => {
    hub.claims.write = () => Promise.reject(new Error("no leader"));
    clock.after(ms, () => Object.assign(hub.claims, { write }));
  };
  electFor(12_000);
  await addNode();
  expect([nodes[1].engine.parts.cluster.nodeCount, orcsOf(nodes)]).toEqual([2, ["cave", "main"]]);
  electFor(60_000);
  await expect(addNode()).rejects.toThrow("cannot join the cluster: no leader");
});

test("an owner that reaches no bucket gives up before another takes over, though publishing works", async () => {
  const { nodes, wait } = await cluster(3, herding);
  const owner = ownerOf(nodes);
  owner.link.awayBuckets = ["leases", "spare", "claims"];
  for (let step = 0; step < 100; step++) {
    await wait(50);
    expect(new Set(orcsOf(nodes)).size).toBe(orcsOf(nodes).length);
  }
  expect([orcsOf([owner]), orcsOf(nodes)]).toEqual([[], ["cave", "main"]]);
});

test.each(["leases", "spare"])("an owner that cannot reach the %s bucket is not taken for dead", async (bucket) => {
  const { nodes, wait } = await cluster(2, herding);
  const owner = ownerOf(nodes);
  Object.assign(owner.link, { awayBuckets: [bucket], loss: 1 });
  await wait(15_000);
  expect([orcsOf([owner]), orcsOf(nodes)]).toEqual([
    ["cave", "main"],
    ["cave", "main"],
  ]);
});

test("a dead node's monsters go before a new node's come, even if its lease ends before it is missed", async () => {
  const { nodes, addNode, hub, spareHub, wait } = await cluster(2, (game) =>
    game.onWorldSetup(() => game.mainZone.spawn(Orc, { x: 180, z: 150 })),
  );
  const owner = ownerOf(nodes);
  const { client } = await nodes.find((node) => node !== owner).playerAt(180, 150);
  owner.kill();
  await wait(10);
  for (const { leases } of [hub, spareHub]) leases.entries.clear();
  await addNode();
  await wait(1100);
  expect([client.view.size, orcsOf(nodes)]).toEqual([2, ["main"]]);
});

test("a zone destroyed while a node was away does not come back with it", async () => {
  const { nodes, wait, settled } = await cluster(2);
  await settled(nodes[0].game.createZone("cave"));
  await wait(10);
  nodes[1].link.isCut = true;
  nodes[0].game.zone("cave").destroy();
  await wait(10_000);
  nodes[1].link.isCut = false;
  await wait(5000);
  expect(nodes.map(({ game }) => game.zone("cave"))).toEqual([undefined, undefined]);
});

test("a lost batch is noticed and repaired, even if it was the last", async () => {
  const { nodes, wait } = await cluster(2);
  const [ada, bob] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  nodes[0].link.isCut = true;
  ada.client.send(move(185, 150));
  await wait(10);
  nodes[0].link.isCut = false;
  expect(bob.client.view.get(ada.player.id).x).toBe(180);
  await wait(1100);
  expect([bob.client.view.get(ada.player.id).x, nodes[1].engine.parts.cluster.gapCount]).toEqual([185, 1]);
});

test("an account is online once, and the next node waits for the last one's save", async () => {
  const { nodes, wait } = await cluster(2, (game) =>
    game.onLeave(async (player) => {
      await new Promise((done) => game.after(5000, done));
      await player.updateSaved((saved) => saved.gold++);
    }),
  );
  const first = await nodes[0].playerAt(180, 150, "ada");
  const second = await nodes[1].playerAt(180, 150, "ada");
  expect([first.client.state, second.player.saved.gold]).toEqual(["closed", 101]);
  nodes[0].game.kickAccount("ada");
  await wait(10);
  expect(second.client.state).toBe("closed");
});

const pay = (game, from, to) =>
  game.transact({ from, to, bank: Bank }, ({ from, to, bank }) => {
    from.gold -= 10;
    to.gold += 9;
    bank.gold += 1;
  });

test("trades in both directions at once, between three nodes, all go through", async () => {
  const { nodes, settled } = await cluster(3);
  const players = [];
  for (const [index, node] of nodes.entries())
    players.push((await node.playerAt(180, 150, index ? `p${index}` : undefined)).player);
  const trades = nodes.flatMap(({ game }, index) =>
    players[index].nearby(5).flatMap((other) => [1, 2, 3].map(() => pay(game, players[index], other))),
  );
  const [one, two] = players[0].nearby(5);
  await settled(Promise.all([...trades, pay(nodes[0].game, one, two), pay(nodes[0].game, two, one)]));
  expect([players.map(({ saved }) => saved.gold), await nodes[1].game.read(Bank)]).toEqual([
    [94, 93, 93],
    { gold: 20 },
  ]);
  expect((await settled(failure(pay(nodes[0].game, one, one)))).message).toContain("both sides");
});

test.each([
  ["the outcome is lost", true],
  ["the trader dies before the commit", false],
  ["the commit comes too late", true],
])("when %s, the other player's node learns the truth from the store", async (fault, isTraded) => {
  const { nodes, wait, settled, flaky } = await cluster(2);
  const [ada, bob] = [await nodes[0].playerAt(180, 150, "ada"), await nodes[1].playerAt(180, 150, "bob")];
  const slow = Promise.withResolvers();
  if (fault.includes("lost"))
    nodes[0].link.drops = (payload) => payload[0] !== 0 && bodyOf(payload).value.topic?.case === "unlock";
  else flaky.gate = slow.promise;
  void pay(nodes[0].game, ada.player, ada.player.nearby(5)[0]).catch(() => {});
  await wait(100);
  const spending = bob.player.updateSaved((saved) => saved.items.push(`had ${saved.gold}`));
  if (fault.includes("dies")) nodes[0].kill();
  await wait(2500);
  slow.resolve();
  await settled(spending.then(() => wait(500)).then(() => bob.player.save()));
  const stored = JSON.parse((await flaky.inner.claim("bob", "")).character.json);
  const gold = isTraded ? 109 : 100;
  expect([bob.player.saved, ada.player.saved.gold, await nodes[1].game.read(Bank)]).toEqual([
    stored,
    isTraded ? 90 : 100,
    { gold: Number(isTraded) },
  ]);
  expect(stored).toEqual({ gold, items: [fault.includes("lost") ? "had 109" : "had 100"] });
});

test("no id is given twice within an hour, by a node that spawns without end or by one that comes after it", async () => {
  const clock = new FakeClock();
  const { claims } = new Hub(clock, 1).join(() => {});
  const lost = [];
  const idsOf = (holder) =>
    new IdAllocator(holder, claims, 1000, {
      isAnnounced: () => false,
      changed() {},
      lost: (block) => lost.push([holder, block]),
    });
  const [first, second, third] = ["a", "b", "c"].map(idsOf);
  const seen = new Set();
  for (let round = 0; round < 300; round++) {
    await first.topUp();
    for (let count = 0; count < 1000; count++) seen.add(first.next());
  }
  await first.renew(new Set([0]));
  await clock.advance(70 * 60_000);
  await second.topUp();
  expect([seen.size, seen.has(0), seen.has(second.next()), [...first.blocks]]).toEqual([300_000, false, false, [0, 2]]);
  await clock.advance(10 * 60_000);
  await third.topUp();
  await first.renew(new Set([0]));
  expect([third.next(), lost]).toEqual([1, [["a", 0]]]);
});

test("a node that joins after the bus has lost its claims takes no living node's ids", async () => {
  const { nodes, addNode, hub, wait } = await cluster(2);
  for (const node of nodes) await node.playerAt(180, 150);
  hub.claims.entries.clear();
  const { client } = await (await addNode()).playerAt(180, 150);
  await wait(2000);
  const ids = nodes.flatMap(({ game }) => game.localPlayers().map(({ id }) => id));
  expect([new Set(ids).size, new Set(client.view.keys())]).toEqual([3, new Set(ids)]);
});

test("a zone that its owner destroys during a short outage goes everywhere", async () => {
  const { nodes, wait, settled } = await cluster(2);
  await settled(nodes[0].game.createZone("cave"));
  await wait(10);
  nodes[0].link.isCut = true;
  nodes[0].game.zone("cave").destroy();
  await wait(300);
  nodes[0].link.isCut = false;
  await wait(3000);
  expect(nodes[1].game.zone("cave")).toBeUndefined();
});

test("a zone whose owner missed its destruction comes back on every node, not only on the destroyer's", async () => {
  const { nodes, wait, settled } = await cluster(3);
  await settled(nodes[0].game.createZone("cave"));
  await wait(2000);
  nodes[0].link.isCut = true;
  nodes[1].game.zone("cave").destroy();
  await wait(10);
  expect(nodes.map(({ game }) => game.zone("cave")?.name)).toEqual(["cave", undefined, undefined]);
  nodes[0].link.isCut = false;
  await wait(3000);
  expect(nodes.map(({ game }) => game.zone("cave")?.name)).toEqual(["cave", "cave", "cave"]);
});

test("a set-up that fails after a take-over is cleared away and tried again, and a player's timers outlast it", async () => {
  let tries = 0;
  const { nodes, wait } = await cluster(2, (game) =>
    game.onWorldSetup(() => {
      game.mainZone.spawn(Orc, { x: 180, z: 150 });
      for (const player of game.localPlayers()) player.after(1500, () => player.announce("later"));
      if ([2, 3].includes(++tries)) throw new Error("the database is away");
    }),
  );
  const owner = ownerOf(nodes);
  const { client } = await nodes.find((node) => node !== owner).playerAt(180, 150);
  owner.kill();
  await wait(20_000);
  expect([tries, orcsOf(nodes), client.linesFrom(0).length]).toEqual([4, ["main"], 3]);
});

test("one who hid in a lost batch is not seen to act", async () => {
  const { nodes, wait } = await cluster(2);
  const [spy, { client }] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  nodes[0].link.isCut = true;
  spy.player.visibility = "none";
  await wait(10);
  nodes[0].link.isCut = false;
  client.take();
  spy.player.act(7);
  await wait(10);
  expect(client.take()).toEqual([{ type: "left", pid: spy.player.id }]);
});

test("trades with a remote player keep the order of the calls, and zones keep to their limit", async () => {
  const { nodes, settled } = await cluster(2, undefined, { maxZones: 5 });
  const [{ player }] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(180, 150)];
  const { game } = nodes[0];
  const indexes = Array.from({ length: 30 }, (_, index) => index);
  const trades = indexes.map(() => game.transact({ other: player.nearby(5)[0] }, ({ other }) => other.gold++ - 100));
  expect(await settled(Promise.all(trades))).toEqual(indexes);
  const zones = await settled(Promise.allSettled(indexes.map((index) => game.createZone(`zone ${index}`))));
  expect(zones.filter(({ status }) => status === "fulfilled")).toHaveLength(4);
});

test("a world whose first set-up fails starts on no node", async () => {
  const starting = cluster(2, (game) => game.onWorldSetup(() => JSON.parse("{")));
  await expect(starting).rejects.toThrow("the game's onWorldSetup hook failed");
});
