import { expect, test } from "bun:test";
import { AnswerSchema, HitSchema, StatsSchema } from "../fixtures/gen/spells_pb";
import { act, move, talk } from "../support/classic";
import { cluster } from "../support/cluster";
import { failure, Orc } from "../support/game";
import { apart, record } from "../support/network";

const LARGE = { world: { minX: 0, maxX: 4096, minZ: 0, maxZ: 4096, spawn: { minX: 0, maxX: 1, minZ: 0, maxZ: 1 } } };
const sorted = (ids: Iterable<number>) => [...ids].sort((a, b) => a - b);

test("players on two nodes see, hear and lose each other, and a newcomer learns of those who stand still", async () => {
  const { nodes, addNode, wait, warnings } = await cluster(2);
  const [ada, bob] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  bob.client.take();
  ada.client.send(move(182, 151), talk("hello"), act(7));
  await wait(10);
  expect(bob.client.take()).toEqual(
    expect.arrayContaining([
      { type: "chat", pid: ada.player.id, text: "hello" },
      { type: "action", pid: ada.player.id, action: 7 },
      { type: "moved", pid: ada.player.id, x: 182, y: 0, z: 151, facing: 0 },
    ]),
  );
  await wait(60_000);
  const eve = await (await addNode()).playerAt(183, 150);
  expect(sorted(eve.client.view.keys())).toEqual(sorted([ada, bob, eve].map(({ player }) => player.id)));
  ada.client.close();
  await wait(10);
  expect([bob.client.view.has(ada.player.id), warnings()]).toEqual([false, []]);
});

test("one who crosses between sectors is never seen to leave", async () => {
  const { nodes, wait } = await cluster(2, undefined, LARGE);
  const [ada, bob] = [await nodes[0].playerAt(127, 50), await nodes[0].playerAt(129, 50)];
  const eve = await nodes[1].playerAt(128, 50);
  eve.client.take();
  for (const x of [129, 127, 129]) {
    ada.client.send(move(x, 50));
    bob.client.send(move(256 - x, 50));
    await wait(10);
  }
  expect(eve.client.take().map(({ type }) => type)).toEqual(Array(6).fill("moved"));
});

test("a node listens only near its own entities, and publishes only where another listens", async () => {
  const { nodes, wait } = await cluster(2, undefined, LARGE);
  const [ada] = [await nodes[0].playerAt(1000, 1000), await nodes[1].playerAt(3000, 3000)];
  await wait(10_000);
  const { bus } = nodes[0].engine.parts.telemetry;
  const before = bus.bytesOut;
  for (let step = 0; step < 50; step++) await Promise.all([ada.client.send(move(1000 + step / 10, 1000)), wait(1)]);
  expect(bus.bytesOut - before).toBeLessThan(100);
  expect(nodes.map(({ link }) => [...link.subjects].filter((subject) => subject.includes("sector")).length)).toEqual([
    6, 6,
  ]);
});

test("a monster sees remote players to the whole radius, with their state, and tells and kicks reach them", async () => {
  const { nodes, wait } = await cluster(
    2,
    (game) => game.onTold(HitSchema, (self, { damage }) => self.setState({ health: damage })),
    LARGE,
  );
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 127, z: 50 });
  const { player, client } = await nodes[1].playerAt(226, 50, "ada");
  player.visibility = "none";
  await wait(10);
  const [prey] = orc.nearby(100);
  expect([prey.id, prey.isPlayer, prey.account, prey.position.x, orc.canSee(prey)]).toEqual([
    player.id,
    true,
    "ada",
    226,
    false,
  ]);
  prey.tell(HitSchema, { damage: 9 });
  await wait(20);
  expect([player.state.health, prey.state.health, "setState" in prey]).toEqual([9, 9, false]);
  prey.kick("Go.");
  await wait(20);
  expect([client.linesFrom(0), prey.exists]).toEqual([["Go."], false]);
});

test("a reference to one who has gone out of range still works, and catches up when it is read", async () => {
  const { nodes, wait, settled } = await cluster(2, undefined, LARGE);
  const [ada, bob] = [await nodes[0].playerAt(50, 50), await nodes[1].playerAt(51, 50, "bob")];
  const [ref] = ada.player.nearby(5);
  bob.player.teleport({ x: 3000, z: 3000 });
  await wait(1000);
  ref.announce("far");
  expect(ref.exists).toBe(true);
  await wait(10);
  expect([ref.position.x, bob.client.linesFrom(0)]).toEqual([3000, ["far"]]);
  const { game } = nodes[0];
  const found = await settled(
    Promise.all([game.find(ref.id), game.findAccount("bob"), game.find(ref.id + 99), game.find(-1)]),
  );
  expect(found.map((each) => each && each === ref)).toEqual([true, true, undefined, undefined]);
  bob.client.close();
  await wait(1000);
  void ref.exists;
  await wait(10);
  expect(ref.exists).toBe(false);
});

test("messages keep the order of the calls however they are addressed, even when they are too large for the bus", async () => {
  const { nodes, wait, settled } = await cluster(2, undefined, { maxPayloadBytes: 1024 });
  const [ada, bob] = [await nodes[0].playerAt(180, 150), await nodes[1].playerAt(181, 150)];
  const group = "any text: *.> \n";
  bob.player.joinGroup(group);
  await wait(10);
  const { game } = nodes[0];
  const senders = [
    game,
    game.group(group),
    game.mainZone,
    game.to([ada.player, bob.player.id]),
    ada.player.nearby(5)[0],
    { send: (...args) => ada.player.sendNearby(...args) },
  ];
  bob.client.take();
  for (const [index, sender] of [...senders, ...senders].entries())
    sender.send(11, new Uint8Array(index * 500).fill(index));
  await wait(10);
  expect(bob.client.take().map(({ body }) => body)).toEqual(
    Array.from({ length: 12 }, (_, index) => new Uint8Array(index * 500).fill(index)),
  );
  const lists = await settled(Promise.all([game.group(group).players(), game.mainZone.players()]));
  expect(lists.map((list) => list.map(({ id }) => id))).toEqual([[bob.player.id], [ada.player.id, bob.player.id]]);
});

test("a message about an entity comes after it appears and before it leaves", async () => {
  const { nodes, wait } = await cluster(2);
  await nodes[0].playerAt(100, 100);
  const { client } = await nodes[1].playerAt(180, 150);
  client.take();
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 181, z: 150 });
  orc.act(1);
  await wait(10);
  orc.act(2);
  orc.teleport({ x: 400, z: 400 });
  orc.act(3);
  await wait(10);
  expect(client.take().map(({ type, action }) => action ?? type)).toEqual(["appeared", 1, 2, "left"]);
});

test("the hidden stay hidden and unheard, except to their group", async () => {
  const { nodes, wait } = await cluster(2);
  const [friend, stranger] = [await nodes[1].playerAt(180, 150), await nodes[1].playerAt(180, 150)];
  const spy = await nodes[0].playerAt(400, 400);
  friend.player.joinGroup("red");
  spy.player.visibility = { group: "red" };
  await wait(10);
  stranger.client.take();
  spy.player.teleport({ x: 181, z: 150 });
  spy.player.act(1);
  spy.player.say("all");
  spy.player.say("zone", nodes[0].game.mainZone);
  spy.player.say("you", nodes[0].game.to([friend.player.id, stranger.player.id]));
  await wait(10);
  expect([
    stranger.client.take(),
    friend.client.view.has(spy.player.id),
    friend.client.linesFrom(spy.player.id),
  ]).toEqual([[], true, ["all", "zone", "you"]]);
});

test("a compact client follows a remote one as closely, and in as few bytes, as a local one", async () => {
  const { nodes, wait, settled } = await cluster(2, (game) =>
    game.onJoin((player) => player.teleport({ x: 200, z: 150 })),
  );
  const [mover, near, far] = await settled(Promise.all([0, 0, 1].map((index) => nodes[index].dialCompact().joining)));
  const orc = nodes[0].game.mainZone.spawn(Orc, { x: 200, z: 150 }, { state: { name: "Grok" } });
  orc.walkTo({ x: 220, z: 160 }, 3);
  await wait(1000);
  const [leaves, errors, before] = [record(far, "leave"), [0, 0], [near, far].map(({ link }) => link.bytesReceived)];
  for (let frame = 0; frame < 400; frame++) {
    mover.move({ x: 200 + 20 * Math.sin(frame / 100), z: 150 });
    await wait(20);
    for (const [index, client] of [near, far].entries())
      errors[index] += apart(client.entities.get(mover.id).position, mover.position);
  }
  await wait(2000);
  const [local, remote] = [near, far].map(({ link }, index) => link.bytesReceived - before[index]);
  expect([errors[1] < errors[0] * 1.2, remote < local * 1.2, leaves]).toEqual([true, true, []]);
  const [seenMover, seenOrc] = [far.entities.get(mover.id), far.entities.get(orc.id)];
  expect([seenMover.isPlayer, seenOrc.isPlayer, seenOrc.state(StatsSchema).name]).toEqual([true, false, "Grok"]);
  expect(Math.max(apart(seenMover.position, mover.position), apart(seenOrc.position, orc.position))).toBeLessThan(0.05);
});

test("a zone that two nodes create at once is set up once, and lasts while any node has a player in it", async () => {
  let setUps = 0;
  const { nodes, wait, settled, addNode } = await cluster(2, (game) =>
    game.onZoneSetup("cave", (zone) => zone.spawn(Orc, { x: 180, z: 150 }, { state: { health: ++setUps } })),
  );
  const create = ({ game }) => game.createZone("cave", { destroyWhenEmptyMs: 5000 });
  await settled(Promise.all(nodes.map(create)));
  const late = await addNode();
  const { player, client } = await late.playerAt(180, 150);
  player.enter(late.game.zone("cave"), { x: 181, z: 150 });
  await wait(20_000);
  const [orc] = player.nearby(5);
  expect([setUps, client.view.size, orc.is(Orc) && orc.state.health]).toEqual([1, 2, 1]);
  player.enter(late.game.mainZone);
  await wait(4900);
  expect(nodes.map(({ game }) => game.zone("cave")?.exists)).toEqual([true, true, true]);
  await wait(1200);
  expect(nodes.map(({ game }) => game.zone("cave")?.exists)).toEqual([undefined, undefined, undefined]);

  await settled(create(nodes[0]));
  await wait(10);
  player.enter(late.game.zone("cave"));
  nodes[1].game.zone("cave").destroy();
  const again = await settled(create(nodes[1]));
  await wait(3000);
  expect([setUps, again.exists, player.zone.name, late.game.zone("cave").exists]).toEqual([3, true, "main", true]);
});

test("a zone whose set-up fails is free to be tried again", async () => {
  const { nodes, settled } = await cluster(2, (game, index) =>
    game.onZoneSetup("cave", () => index === 0 && JSON.parse("{")),
  );
  expect((await settled(failure(nodes[0].game.createZone("cave")))).message).toContain("could not be set up");
  expect((await settled(nodes[1].game.createZone("cave"))).exists).toBe(true);
});

test("a node whose map differs is refused, with the difference named", async () => {
  const { addNode } = await cluster(1);
  expect(await failure(addNode({ world: { maxX: 500 } }))).toMatchObject({
    name: "StartupError",
    message: expect.stringContaining("world.maxX is 500 here and 410 there"),
  });
});

test("an operator's command finds a player on any node, and chat keeps to one budget", async () => {
  const { nodes, wait, settled } = await cluster(2, undefined, {
    chatBytesPerSecond: 10_000,
    maxChatLinesPerSecond: 1000,
  });
  const [ada, bob] = [await nodes[0].playerAt(100, 100), await nodes[1].playerAt(400, 400)];
  for (const { client } of [ada, bob]) client.send(...Array(30).fill(talk("x".repeat(1000))));
  await wait(2000);
  expect(ada.client.events.filter(({ type }) => type === "chat").length).toBeWithin(20, 27);
  nodes[0].game.send(AnswerSchema, {});
  await settled(nodes[0].engine.parts.commands.run("kick", { player: bob.player.id }));
  await wait(10);
  expect(bob.client.state).toBe("closed");
});
