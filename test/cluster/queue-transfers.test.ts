import { expect, test } from "bun:test";
import { Refusal } from "ninegrid";
import { pickWith, seeds } from "../support/random";
import { bodyOf, ECHO, stepOf, transferring } from "../support/transfers";

/** Three nodes with a pinned player each. */
async function withQueue(options = {}, settings = {}) {
  const [matches, ends, queues] = [[], [], []];
  const listener = { onMatch: (_match, _host): unknown => undefined, onWaitEnd: (_player, _queue) => {} };
  const world = await transferring(
    3,
    (game, index) => {
      game.onZoneSetup("arena", () => {});
      queues[index] = game.queue("arena", {
        maxPlayers: 3,
        async onMatch(match) {
          matches.push(match.parties.map((party) => party.map(({ id }) => id)));
          await listener.onMatch(match, index);
          return game.createZone(`arena:${match.id}`, { type: "arena" });
        },
        onWaitEnd(player, reason) {
          ends.push({ id: player.id, reason, at: index, zone: player.zone.name });
          listener.onWaitEnd(player, queues[index]);
        },
        ...options,
      });
    },
    settings,
  );
  const { nodes, joinAt, playerOf, homeOf, ownersOf } = world;
  const trio = [await joinAt(nodes[0]), await joinAt(nodes[1]), await joinAt(nodes[2])];
  const sendTo = ({ client }, node) => Object.assign(playerOf(client), { isPinned: false }).teleport(homeOf(node));

  /** Starts a transfer, and resolves while no node has the player. The step is lost, so that the transfer fails or is slow. */
  async function between(person, node, lostStep?: string) {
    let lossCount = 0;
    node.link.drops = (payload) => lostStep !== undefined && stepOf(payload) === lostStep && lossCount++ === 0;
    sendTo(person, node);
    await world.until(() => ownersOf(person.client).length === 0);
  }

  async function stop(node) {
    await world.settled(node.engine.stop());
    node.kill();
  }

  const reasons = () => trio.map(({ client }) => ends.flatMap(({ id, reason }) => (id === client.id ? reason : [])));
  const waitingCounts = () => nodes.map(({ engine }) => engine.parts.queues.waits.playerCount);
  const ids = trio.map(({ client }) => client.id);
  return { ...world, matches, ends, queues, listener, trio, ids, sendTo, between, stop, reasons, waitingCounts };
}

const ALL_MATCHED = [["matched"], ["matched"], ["matched"]];

test("a party that is joined and parted by transfers keeps its ticket, and its match gathers on one node", async () => {
  const world = await withQueue({ ratingRange: { initial: 10 } });
  const { nodes, trio, ids, queues, settled, sendTo, wait, waitingCounts, ownersOf, matches } = world;
  const [ada, bob, cy] = trio;
  const [refs, echoes] = [[], []];
  world.listener.onMatch = ({ players }) => refs.push(...players);
  for (const { client } of trio) client.on(ECHO, () => echoes.push(client.id));
  await settled(queues[0].join([ada.player, bob.player], { rating: 1500 }));
  sendTo(ada, nodes[1]);
  await wait(7000);
  expect(waitingCounts()).toEqual([0, 2, 0]);
  sendTo(bob, nodes[0]);
  await queues[2].join(cy.player, { rating: 1000 });
  await wait(7000);
  expect([waitingCounts(), world.ends, matches]).toEqual([[1, 1, 1], [], []]);

  await queues[2].leave(cy.player);
  await queues[2].join(cy.player, { rating: 1505 });
  cy.player.isPinned = false;
  await wait(4000);
  expect(matches).toEqual([[ids.slice(0, 2), [ids[2]]]]);
  expect(world.reasons()).toEqual([["matched"], ["matched"], ["left", "matched"]]);
  expect(trio.map(({ client }) => ownersOf(client))).toEqual([[1], [1], [1]]);
  for (const ref of refs) ref.send(ECHO, bodyOf(1));
  await wait(200);
  expect([echoes.sort(), world.warnings()]).toEqual([ids.toSorted(), []]);
});

test.each([
  ["succeeds", undefined, 1],
  ["fails", "handover", 0],
])("a wait times out when it would have, if a transfer %s", async (_, lostStep, at) => {
  const { nodes, trio, queues, wait, between, ends, clock, joinAt } = await withQueue({ maxWaitMs: 8000 });
  const [ada, bob] = trio;
  const dueAtMs = clock.now() + 8000;
  await queues[0].join(ada.player);
  await wait(2000);
  // A younger wait is ahead of it on either node.
  await queues[at].join(at === 1 ? bob.player : (await joinAt(nodes[0])).player);
  await between(ada, nodes[1], lostStep);
  ada.player.isPinned = true;
  await wait(dueAtMs - clock.now() - 1);
  expect(ends).toEqual([]);
  await wait(251);
  expect(ends).toMatchObject([{ id: ada.client.id, reason: "timeout", at }]);
});

const OUTCOMES = [
  ["arrives", undefined],
  ["arrives late", "commit"],
  ["is taken back", "handover"],
];

test.each(OUTCOMES)("a party is queued, from any node, while a member is between nodes and %s", async (_, lostStep) => {
  for (const asker of [0, 1, 2])
    for (const isGroup of [false, true]) {
      const { nodes, trio, ids, queues, between, settled, wait, matches, reasons } = await withQueue();
      for (const { player } of trio) player.joinGroup("red");
      await between(trio[0], nodes[1], lostStep);
      await settled(queues[asker].join(isGroup ? nodes[asker].game.group("red") : trio.map(({ player }) => player)));
      await wait(3000);
      expect([matches.map(([party]) => party.toSorted()), reasons()]).toEqual([[ids.toSorted()], ALL_MATCHED]);
    }
});

test.each(OUTCOMES)("a member who is between nodes and %s hears that its party has left", async (_, lostStep) => {
  const { nodes, trio, queues, between, settled, wait, reasons, waitingCounts } = await withQueue({ maxPlayers: 4 });
  const party = trio.map(({ player }) => player);
  await settled(queues[2].join(party));
  await between(trio[0], nodes[1], lostStep);
  trio[2].player.kick();
  await wait(1500);
  expect(reasons()).toEqual([["party-left"], ["party-left"], ["left"]]);
  expect(waitingCounts()).toEqual([0, 0, 0]);
});

test.each(OUTCOMES)("an old handle takes a player out who is between nodes and %s", async (_, lostStep) => {
  const { nodes, trio, queues, between, settled, reasons } = await withQueue();
  const [ada, , cy] = trio;
  await settled(queues[0].join([ada.player, cy.player]));
  await between(ada, nodes[1], lostStep);
  expect(await settled(queues[0].leave(ada.player))).toBe(true);
  expect(reasons()).toEqual([["left"], [], ["party-left"]]);
  expect(await settled(queues[0].leave(ada.player))).toBe(false);
});

test("a player who has left the game since its transfer is refused as gone", async () => {
  const { nodes, trio, queues, sendTo, arrives, settled, wait } = await withQueue();
  sendTo(trio[0], nodes[1]);
  (await arrives(trio[0], nodes[1])).kick();
  await wait(20);
  for (const queue of queues)
    expect(await settled(queue.join(trio[0].player).catch(({ message }) => message))).toContain("no longer here");
});

test.each([0, 1, 2])("when node %d stops, its players wait on elsewhere", async (index) => {
  const { nodes, trio, ids, queues, settled, wait, stop, joinAt, matches, reasons } = await withQueue({
    maxPlayers: 4,
  });
  await settled(queues[0].join([trio[0].player, trio[1].player]));
  await wait(100);
  await queues[2].join(trio[2].player);
  await wait(1000);
  trio[index].player.isPinned = false;
  await stop(nodes[index]);
  await wait(7000);
  const next = (index + 1) % 3;
  const dee = await joinAt(nodes[next]);
  await queues[next].join(dee.player);
  await wait(2000);
  expect([matches, reasons()]).toEqual([[[ids.slice(0, 2), [ids[2]], [dee.client.id]]], ALL_MATCHED]);
});

test.each([
  ["its host", 0],
  ["a player's node", 1],
])("a slow match is finished though %s stops", async (_, index) => {
  const { nodes, trio, queues, listener, clock, until, stop, wait, matches, reasons, playerOf } = await withQueue();
  listener.onMatch = () => new Promise((resolve) => clock.after(7000, resolve));
  for (const [at, { player }] of trio.entries()) await Promise.all([queues[at].join(player), wait(20)]);
  await until(() => matches.length > 0);
  trio[index].player.isPinned = false;
  await stop(nodes[index]);
  await wait(2000);
  expect([matches.length, reasons()]).toEqual([1, ALL_MATCHED]);
  expect(trio.map(({ client }) => playerOf(client).zone.type)).toEqual(["arena", "arena", "arena"]);
});

test("a node that is handing over begins no match, and keeps nobody else from one", async () => {
  const { nodes, trio, ids, queues, wait, matches } = await withQueue({ maxPlayers: 2 });
  void nodes[0].engine.handOver();
  for (const [at, { player }] of trio.entries()) await Promise.all([queues[at].join(player), wait(300)]);
  await wait(1000);
  expect(matches).toEqual([[[ids[1]], [ids[2]]]]);
});

test("a wait fails on the old node if the new one lacks the queue, even in a game that queues it again", async () => {
  const world = await withQueue();
  const { nodes, trio, queues, addNode, wait, settled, sendTo, ownersOf, listener } = world;
  const [ada, bob] = trio;
  const refusals = [];
  await addNode({}, {}, (game) => game.allowTransfers());
  await wait(2000);
  await settled(queues[0].join([ada.player, bob.player]));
  listener.onWaitEnd = (player, queue) => queue.join(player).catch(({ message }) => refusals.push(message));
  sendTo(ada, nodes[3]);
  await wait(2000);
  expect([ownersOf(ada.client), world.reasons()]).toEqual([[3], [["failed"], ["failed"], []]]);
  expect(refusals).toEqual(["That queue is not open to every player."]);
  expect(JSON.stringify(world.warnings())).toContain("lacks the queue");
});

test.each(seeds(3))("with transfers at random moments and a stop, each wait has one end (seed %d)", async (seed) => {
  const world = await withQueue({ minPlayers: 2, maxPlayers: 4, fillMs: 1500, maxWaitMs: 5000 }, { seed });
  const { nodes, random, wait, joinAt, playerOf, ownersOf, queues, ends, matches, listener, clock } = world;
  const pick = pickWith(random);
  const people = [...world.trio];
  while (people.length < 12) people.push(await joinAt(nodes[people.length % 3]));
  const faults = [];
  const [joined, parties, joining] = [[], new Set(), new Set<unknown[]>()];
  const keyOf = (party) => String(party.map(({ id }) => id).sort());
  listener.onMatch = (match) => {
    for (const party of match.parties) if (!parties.has(keyOf(party))) faults.push("a party was split");
    return new Promise((resolve) => clock.after(random() * 300, resolve));
  };
  for (const { player } of people) player.isPinned = false;
  let [staying, stopped] = [[0, 1, 2], undefined];
  // A stopping node gives a player up whose transfers fail, so the losses end well before the stop.
  const lossyUntilMs = clock.now() + 9000;
  const isLost = () => clock.now() < lossyUntilMs && random() < 0.03;
  for (const { link } of nodes) {
    link.delayMs = 1 + Math.floor(random() * 30);
    link.drops = (payload) => ["handover", "prepared"].includes(stepOf(payload)) && isLost();
  }

  for (let step = 0; step < 400; step++) {
    const [person, roll] = [pick(people), random()];
    const [at] = ownersOf(person.client);
    // One who leaves during its party's join is told of an end, though the join may be refused.
    const mayLeave = staying.includes(at) && ![...joining].flat().includes(person.player);
    if (roll < 0.4) {
      const party = [...new Set([person, ...(roll < 0.2 ? [pick(people)] : [])])].map(({ player }) => player);
      parties.add(keyOf(party));
      joining.add(party);
      queues[pick(staying)]
        .join(party)
        .finally(() => joining.delete(party))
        .then(
          () => joined.push(...party.map(({ id }) => id)),
          (error) => (error instanceof Refusal && error.message.includes("already")) || faults.push(String(error)),
        );
    } else if (roll < 0.5 && mayLeave) void queues[at].leave(playerOf(person.client));
    else if (at !== undefined)
      playerOf(person.client).enter(nodes[at].game.mainZone, world.homeOf(nodes[pick(staying)]));
    if (step === 250) staying = staying.filter((index) => index !== seed % 3);
    if (step === 280) stopped = nodes[seed % 3].engine.stop().then(() => nodes[seed % 3].kill());
    await wait(random() * 120);
  }
  await world.settled(stopped);
  await wait(7000);
  await world.until(() => people.every(({ client }) => playerOf(client)));

  const idsEnded = (...reasons) => ends.flatMap(({ id, reason }) => (reasons.includes(reason) ? id : [])).sort();
  expect([faults, idsEnded("failed")]).toEqual([[], []]);
  expect(idsEnded("matched", "timeout", "left", "party-left")).toEqual(joined.sort());
  expect(idsEnded("matched")).toEqual(matches.flat(2).sort());
  expect(world.events.filter((event) => event.startsWith("onLeave"))).toEqual([]);
  expect(matches.length).toBeGreaterThan(5);
  expect(world.events.filter((event) => event.startsWith("in")).length).toBeGreaterThan(15);
});
