// A transfer gives a client nothing that it had not earned, and takes nothing away.

import { expect, test } from "bun:test";
import { FrameType } from "../../src/protocol/compact/frames";
import { bodyOf, ECHO, stepOf, transferring, upTo } from "../support/transfers";

test.each(["onOut", "the bus"])("a player at top speed is not blamed for a pause that %s causes", async (cause) => {
  const rejected = [];
  const { nodes, joinAt, homeOf, wait, ownersOf } = await transferring(2, (game) => {
    game.onMoveRejected((_, { reason }) => rejected.push(reason));
    return { onOut: () => cause === "onOut" && new Promise((resolve) => game.after(1500, resolve)) };
  });
  const at = homeOf(nodes[1]);
  const { client, player, heard } = await joinAt(nodes[0], { at });
  let commitCount = 0;
  nodes[1].link.drops = (payload) => cause === "the bus" && stepOf(payload) === "commit" && commitCount++ === 0;
  player.topSpeed = 10;
  for (const frame of upTo(300)) {
    if (frame === 50) player.isPinned = false;
    client.move({ x: at.x + 10 * Math.sin(frame / 50), z: at.z + 10 - 10 * Math.cos(frame / 50) });
    await wait(20);
  }
  expect([ownersOf(client), rejected, heard]).toEqual([[1], [], []]);
});

test("a move whose number does not fit 32 bits cannot make a transfer fail", async () => {
  const { nodes, joinAt, arrives, homeOf, warnings } = await transferring(2);
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  // The number 2 ** 35, a place that is void, and a row of zeros.
  const move = [0x80, 0x80, 0x80, 0x80, 0x80, 1, 99, ...Array(9).fill(0)];
  ada.path.toServer.receive(Uint8Array.of(FrameType.move, move.length, ...move));
  await arrives(ada, nodes[1]);
  expect(warnings()).toEqual([]);
});

test("a client that has used up its burst of messages gets no new one", async () => {
  const { nodes, joinAt, arrives, homeOf, wait } = await transferring(2, undefined, { maxMessagesPerSecond: 50 });
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  const flood = () => upTo(450).map((number) => ada.client.send(ECHO, bodyOf(number)));
  flood();
  await arrives(ada, nodes[1]);
  expect(ada.heard).toEqual([]);
  flood();
  await wait(100);
  expect(JSON.stringify(ada.heard)).toContain("rate-limit");
});

test("players who arrive together keep their right to a burst of actions", async () => {
  let count = 0;
  const settings = { maxActionsPerSecond: 2 };
  const { nodes, joinAt, homeOf, wait, until } = await transferring(
    2,
    (game) => game.onAction(() => void count++),
    settings,
  );
  const all = [];
  for (const _ of upTo(8)) all.push(await joinAt(nodes[0], { at: homeOf(nodes[1]) }));
  await wait(10_000);
  for (const { player } of all) player.isPinned = false;
  await until(() => nodes[1].game.localPlayers().length === all.length);
  for (const { client } of all) for (const _ of upTo(15)) client.act(1);
  await wait(200);
  expect(count).toBe(15 * all.length);
});

test("a ticket works only at the machine that it was issued for", async () => {
  const { nodes, joinAt, homeOf, wait, events, ownersOf } = await transferring(3);
  const { client, player, path, heard } = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  path.resolve = () => nodes[2].engine;
  player.isPinned = false;
  await wait(10_000);
  expect([events, heard, ownersOf(client)]).toEqual([[], [], [0]]);
});

/** Keeps back what the client writes to the stream. */
function holdStream({ toServer }) {
  const [held, receive] = [[], toServer.receive.bind(toServer)];
  toServer.receive = (bytes) => held.push(bytes.slice());
  return { releaseOne: () => receive(held.shift()) };
}

test("a silence that the old node saw excuses the late moves that the new node gets", async () => {
  const { nodes, joinAt, homeOf, wait, ownersOf } = await transferring(2, undefined, { topSpeed: 8 });
  const at = homeOf(nodes[1]);
  const { client, player, path, heard } = await joinAt(nodes[0], { at, udp: false });
  const stream = holdStream(path);
  for (let ms = 0; ms < 3000; ms += 20) {
    client.move({ x: at.x + 8 * Math.sin(ms / 1000), z: at.z + 8 - 8 * Math.cos(ms / 1000) });
    if (ms === 1500) player.isPinned = false;
    if (ms === 1500) stream.releaseOne();
    await wait(20);
  }
  expect([ownersOf(client), heard]).toEqual([[1], []]);
});

test("a move by UDP is in the new node's time, though it overtakes the client's rebase frame", async () => {
  const { nodes, addNode, joinAt, homeOf, wait, until } = await transferring(1);
  await wait(9000);
  await addNode();
  await wait(2000);
  const at = homeOf(nodes[1]);
  const { client, player, path } = await joinAt(nodes[0], { at, udp: true });
  const watcher = await joinAt(nodes[1], { at });
  player.isPinned = false;
  await until(() => nodes[1].playerOf(client));
  holdStream(path.onward[0]);
  await until(() => client.link.udp && nodes[1].playerOf(client).link.udp);
  await wait(100);
  for (let ms = 0; ms < 400; ms += 20) {
    client.move({ x: at.x + ms / 200, z: at.z });
    await wait(20);
  }
  expect(watcher.client.entities.get(client.id).position.x).toBeCloseTo(client.position.x, 0);
});
