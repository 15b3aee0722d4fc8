import { expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { defineGame, defineKind } from "ninegrid";
import { CloseSchema, HelloSchema, TransferSchema } from "../../src/gen/ninegrid/compact_pb";
import { controlFrame, FrameType } from "../../src/protocol/compact/frames";
import { cluster } from "../support/cluster";
import { forEachFrame } from "../support/frames";
import { Path, record } from "../support/network";
import { bodyOf, ECHO, numberOf, stepOf, transferring, upTo, world } from "../support/transfers";

const BEFORE_COMMIT = ["redeem", "outline", "expecting", "pull", "handover", "prepared"];

/** A player who is due to leave node 0 for node 1, and who exchanges numbered messages while time passes. */
async function leaving(settings = {}) {
  const all = await transferring(3, undefined, settings);
  const { nodes, joinAt, homeOf, wait, ownersOf } = all;
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
  const [echoes, news] = [[], []];
  let count = 0;
  ada.client.on(ECHO, (body) => echoes.push(numberOf(body)));
  ada.client.on(20, (body) => news.push(numberOf(body)));
  ada.player.isPinned = false;

  async function play(ms: number) {
    for (let elapsedMs = 0; elapsedMs < ms; elapsedMs += 20) {
      ada.client.send(ECHO, bodyOf(count));
      nodes[0].game.to([ada.client.id]).send(20, bodyOf(count++));
      for (let step = 0; step < 4; step++) {
        await wait(5);
        if (ownersOf(ada.client).length > 1) throw new Error("it has two owners");
      }
    }
    await wait(300);
  }

  const expectAllMessages = () => expect([echoes, news]).toEqual([upTo(count), upTo(count)]);
  return { ...all, ada, play, expectAllMessages, echoes };
}

/** Runs `fault` when a node first sends or is sent a step, which is lost. */
function atStep(node, step: string, fault = () => {}) {
  const trap = { hasFired: false };
  node.link.drops = (payload) => {
    if (trap.hasFired || stepOf(payload) !== step) return false;
    trap.hasFired = true;
    fault();
    return true;
  };
  return trap;
}

test.each(BEFORE_COMMIT)("if the new node dies at %s, the player plays on where it was", async (step) => {
  const { nodes, ada, play, expectAllMessages, events, ownersOf } = await leaving();
  const trap = atStep(nodes[1], step, () => {
    nodes[1].kill();
    // Or it would move on to the node that takes over.
    nodes[2].kill();
  });
  await play(6000);
  const hooks = ["handover", "prepared"].includes(step)
    ? [`out ${ada.client.id} at 0`, `in ${ada.client.id} at 0`]
    : [];
  expect([trap.hasFired, events, ada.heard, ownersOf(ada.client)]).toEqual([true, hooks, [], [0]]);
  expect(ada.player.exists).toBe(true);
  expectAllMessages();
});

test.each([...BEFORE_COMMIT, "commit", "end"])(
  "if the bus loses the %s, it is transferred all the same",
  async (step) => {
    const { nodes, ada, play, expectAllMessages, ownersOf } = await leaving();
    const trap = atStep(nodes[1], step);
    await play(16_000);
    expect([trap.hasFired, ada.heard, ownersOf(ada.client)]).toEqual([true, [], [1]]);
    expectAllMessages();
  },
);

test("a client that cannot reach the new node plays on, and the log says so ever less often", async () => {
  const { nodes, ada, play, expectAllMessages, events, warnings, wait } = await leaving();
  ada.path.resolve = () => undefined;
  await play(3000);
  await wait(60_000);
  expect([events, ada.heard]).toEqual([[], []]);
  expect(warnings()[0]).toMatchObject({
    message: "a transfer failed",
    to: nodes[1].engine.parts.settings.publicUrl[0],
  });
  expect(ada.path.onward.length).toBeWithin(3, 7);
  expectAllMessages();
});

test("a client that loses both connections at the commit resumes through its old node, and loses nothing", async () => {
  const { nodes, ada, play, expectAllMessages, ownersOf, events } = await leaving();
  nodes[1].link.drops = (payload) => {
    if (stepOf(payload) === "commit") for (const path of [ada.path, ...ada.path.onward]) path.cut("client", "server");
    return false;
  };
  await play(4000);
  expect(ada.heard.map(([event, detail]) => (event === "reconnect" ? detail : event))).toEqual(["disconnect", true]);
  expect(ownersOf(ada.client)).toEqual([1]);
  expect(events.map((event) => event.split(" ")[0])).toEqual(["out", "in", "onDisconnect", "onResume"]);
  expectAllMessages();
});

test("a client that cannot resume is transferred too", async () => {
  const { ada, play, expectAllMessages, ownersOf } = await leaving({ resumeMs: 0 });
  await play(2000);
  expect([ada.heard, ownersOf(ada.client)]).toEqual([[], [1]]);
  expectAllMessages();
});

test("a stop waits for a client that is slow to reach the new node", async () => {
  const { nodes, ada, settled, ownersOf } = await leaving();
  const slow = Object.assign(new Path(nodes[1].engine, nodes[1].clock, () => 1), { delayMs: 1200 });
  slow.stalledUntilMs = nodes[1].clock.now() + 5000;
  ada.path.resolve = () => slow;
  await settled(nodes[0].engine.stop());
  expect([ownersOf(ada.client), ada.client.status]).toEqual([[1], "connected"]);
});

test("a player who leaves after its offer is no failure, and holds no stop up", async () => {
  const { nodes, ada, until, settled, warnings, clock } = await leaving();
  await until(() => ada.path.onward.length > 0);
  ada.client.close();
  const startMs = clock.now();
  await settled(nodes[0].engine.stop());
  expect([clock.now() - startMs < 1000, warnings()]).toEqual([true, []]);
});

test("a full node takes no more", async () => {
  const { nodes, joinAt, homeOf, wait, arrives } = await transferring(2, undefined, { maxConnections: 3 });
  const [a, b] = nodes;
  const locals = [await joinAt(b), await joinAt(b)];
  const visitors = [];
  for (const _ of upTo(3)) visitors.push(await joinAt(a, { at: homeOf(b) }));
  for (const { player } of visitors) player.isPinned = false;
  await wait(10_000);
  expect(nodes.map(({ game }) => game.localPlayers().length)).toEqual([2, 3]);
  expect(visitors.flatMap(({ heard }) => heard.filter(([event]) => event !== "enter"))).toEqual([]);
  for (const { client } of locals) client.close();
  for (const visitor of visitors) await arrives(visitor, b);
});

test("a ticket works once, and only for the client that it was sent to", async () => {
  const { nodes, ada, until, wait, ownersOf } = await leaving();
  const { path } = ada;
  const tickets = [];
  const hello = () => {
    const found = [];
    for (const { way, frames } of path.packets.concat(path.onward.flatMap(({ packets }) => packets)))
      forEachFrame(frames, 0, frames.length, (type, _, start, end) => {
        if (way === "up" && type === FrameType.hello) found.push(fromBinary(HelloSchema, frames.subarray(start, end)));
        if (way === "down" && type === FrameType.transfer)
          tickets.push(fromBinary(TransferSchema, frames.subarray(start, end)).ticket);
      });
    return found[0];
  };
  async function present(node, fields) {
    const written = [];
    const write = (bytes, start, end) => written.push(bytes.slice(start, end));
    const connection = { address: "10.0.0.1", queuedBytes: 0, write, close() {}, abort() {} };
    node.engine
      .acceptCompact(connection)
      .receive(controlFrame(FrameType.hello, HelloSchema, { version: 1, ...fields }));
    await until(() => written.length > 0);
    return written[0][0] === FrameType.close && fromBinary(CloseSchema, written[0].subarray(2)).message;
  }
  path.delayMs = 50;
  await until(() => hello() && tickets.length > 0);
  const [{ client }, [ticket]] = [hello(), tickets];
  const INVALID = "The ticket is not valid.";

  expect(await present(nodes[1], { ticket, client: "another" })).toBe(INVALID);
  expect(await present(nodes[1], { ticket: ticket.with(31, ticket[31] ^ 1), client })).toBe(INVALID);
  expect(await present(nodes[1], { ticket: Uint8Array.of(1), client })).toBe(INVALID);
  await until(() => nodes[1].playerOf(ada.client));
  for (const node of nodes) expect(await present(node, { ticket, client })).toBe(INVALID);
  await wait(1000);
  expect([ada.heard, ownersOf(ada.client)]).toEqual([[], [1]]);
});

test("a newer game migrates a player's saved data, and an older one leaves it where it is", async () => {
  const versions = [
    { initial: () => ({ gold: 100 }) },
    { version: 2, initial: () => ({ coins: 0 }), migrate: ({ gold }) => ({ coins: 10 * gold }) },
  ];
  const games = versions.map((saved) => defineGame(defineKind("hero", { saved }), (game) => game.allowTransfers()));
  const { addNode, settled, wait, warnings } = await cluster(0, undefined, { world, hasUrls: true });
  const old = await addNode({}, {}, games[0]);
  const client = await settled(old.dialCompact().joining);
  const next = await addNode({}, {}, games[1]);
  await wait(1000);
  const shares = old.engine.parts.cluster.placement.sharesOf(old.game.mainZone);
  const [home, away] = shares.map(({ area }) => ({ x: (area.minX + area.maxX) / 2, z: 150 }));
  (old.playerOf(client) ?? next.playerOf(client)).teleport(away);
  await wait(3000);
  expect(next.playerOf(client).saved).toEqual({ coins: 1000 });

  next.playerOf(client).teleport(home);
  await wait(3000);
  expect([next.playerOf(client).saved, client.status]).toEqual([{ coins: 1000 }, "connected"]);
  expect(warnings()[0].detail).toContain("the data has version 2, and this game knows only up to 1");
});

test.each([true, false])(
  "a client that resumed through another node is brought to its own node's publicUrl, with transfers allowed: %p",
  async (allows) => {
    const { nodes, settled, wait, warnings } = await cluster(
      2,
      (game) => {
        if (allows) game.allowTransfers();
        game.onJoin((hero) => Object.assign(hero, { isPinned: true }));
        game.on(ECHO, (hero, body) => hero.send(ECHO, body));
      },
      { hasUrls: true },
    );
    let [entry] = nodes;
    const { path, joining } = entry.dialCompact({}, () => entry.engine);
    const client = await settled(joining);
    const heard = record(client, "disconnect", "reconnect", "close");
    const echoes = [];
    client.on(ECHO, (body) => echoes.push(numberOf(body)));
    entry = nodes[1];
    path.cut("client");
    for (const number of upTo(100)) {
      client.send(ECHO, bodyOf(number));
      if (number === 70) entry.kill();
      await wait(20);
    }
    await wait(500);
    expect([heard.map(([event]) => event), echoes, warnings()]).toEqual([["disconnect", "reconnect"], upTo(100), []]);
  },
);

test("a fault on the new node after it has admitted the player ends the session, and leaves no second owner", async () => {
  const { nodes, ada, wait, ownersOf, lines } = await leaving();
  nodes[1].engine.parts.viewHooks.catchUp = () => {
    throw new Error("broken");
  };
  await wait(2000);
  expect([ownersOf(ada.client), ada.heard.at(-1)[0]]).toEqual([[], "disconnect"]);
  expect(JSON.stringify(lines)).toContain("a transferred player could not be started");
});

test("a node that begins to stop while a client is on its way there causes no warning", async () => {
  const { nodes, ada, play, expectAllMessages, ownersOf, warnings } = await leaving();
  nodes[0].link.drops = (payload) => {
    if (stepOf(payload) === "outline") nodes[1].engine.parts.cluster.retire();
    return false;
  };
  await play(1500);
  expect(nodes[1].engine.parts.cluster.isStopping).toBe(true);
  expect([warnings(), nodes[0].engine.parts.telemetry.transfers.failed]).toEqual([[], 0]);
  expect(ownersOf(ada.client)).not.toContain(1);
  expectAllMessages();
});
