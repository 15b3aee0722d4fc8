// What a client that is transferred between real engines draws and is told.

import { expect, test } from "bun:test";
import { defineKind } from "ninegrid";
import { BookSchema } from "../fixtures/gen/maps_pb";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { BAD_LINK } from "../support/fights";
import { Orc } from "../support/game";
import { levelFiles } from "../support/levels";
import { apart, record } from "../support/network";
import { bodyOf, ECHO, numberOf, transferring, upTo } from "../support/transfers";

const Bolt = defineKind("bolt", { state: StatsSchema });
const Board = defineKind("board", { state: BookSchema, seenFrom: "world" });
const level = levelFiles()(Array(60).fill(".".repeat(240)));
const SPEED = 5;
const FRAME_MS = 16;
const MODES = [
  { follow: "spline" },
  { follow: "linear" },
  { follow: "interpolate" },
  { follow: "interpolate", interpolate: { events: true } },
];

/** The second node starts later, so its server time is less. The watcher stands in the area of the node that it did not join. */
async function watching(from: number, options, settings = {}) {
  const all = await transferring(1, undefined, settings);
  await all.wait(3013);
  await all.addNode();
  await all.wait(2000);
  const to = all.nodes[1 - from];
  const at = all.homeOf(to);
  return { ...all, to, at, watcher: await all.joinAt(all.nodes[from], { at, ...options }) };
}

test.each(MODES.flatMap((options) => [0, 1].map((from) => [options, from] as const)))(
  "with %j, all that moves on either node keeps its pace as the watcher leaves node %d",
  async (options, from) => {
    const { nodes, to, at, watcher, joinAt, wait, warnings } = await watching(from, options);
    const players = [await joinAt(nodes[0], { at, ...options }), await joinAt(nodes[1], { at, ...options })];
    const spawn = (z: number) =>
      nodes.map(({ game }, index) => game.mainZone.spawn(Orc, { x: at.x, z: z + 3 * index }));
    const [walkers, steppers] = [spawn(at.z - 20), spawn(at.z - 10)];
    for (const orc of walkers) orc.walkTo({ x: at.x + 100, z: orc.position.z }, SPEED);
    const bolts = spawn(at.z + 5).map((orc) =>
      orc.shoot(Bolt, { toward: { x: at.x + 50, z: orc.position.z }, speed: SPEED, range: 40, onHit() {} }),
    );
    const ids = [...bolts, ...walkers, ...steppers, ...players.map(({ client }) => client)].map(({ id }) => id);
    const frames = [];
    for (let frame = 0; frame < 200; frame++) {
      const x = at.x + (SPEED * frame * FRAME_MS) / 1000;
      for (const { client } of players) client.move({ x, z: at.z });
      if (frame % 3 === 0) for (const orc of steppers) orc.moveTo({ x, z: orc.position.z });
      if (frame === 110) watcher.heard.length = 0;
      if (frame === 110) watcher.player.isPinned = false;
      await wait(FRAME_MS);
      if (frame >= 110) frames.push(ids.map((id) => watcher.client.entities.get(id).position.x));
    }

    for (const index of ids.keys()) {
      const paces = frames
        .slice(1)
        .map((xs, frame) => (xs[index] - frames[frame][index]) / ((SPEED * FRAME_MS) / 1000));
      // Another node's projectile is drawn 40 ms later than the node's own.
      const [least, most] = index < bolts.length ? [0.5, 1.8] : [0.75, 1.25];
      for (const pace of [Math.min(...paces), Math.max(...paces)]) expect(pace).toBeWithin(least, most);
    }
    expect([to.playerOf(watcher.client)?.id, watcher.heard, warnings()]).toEqual([watcher.client.id, [], []]);
    expect(Math.abs(watcher.client.serverTime() - to.game.now())).toBeLessThan(4);
  },
);

test.each([MODES[0], MODES[3]])(
  "with %j, doors, large maps and what is seen from afar are no news",
  async (options) => {
    const { nodes, to, at, watcher, arrives, wait } = await watching(0, options, { level });
    const { client } = watcher;
    const friends = (...numbers: number[]) =>
      Object.fromEntries(numbers.map((number) => [`f${number}`, { name: "x" }]));
    const boards = nodes.map(({ game }) => game.mainZone.spawn(Board, { x: 5, z: 5 }));
    const door = nodes[0].game.mainZone.spawn(Orc, { x: at.x + 3, z: at.z });
    const doorway = { minX: at.x + 2, maxX: at.x + 4, minZ: at.z - 1, maxZ: at.z + 1 };
    door.blocks = doorway;
    // The nodes come to number the entries differently.
    for (const count of [40, 20, 30]) {
      for (const board of boards)
        board.setState({ friends: friends(...upTo(count).map((number) => 50 - number - count)) });
      await wait(400);
    }
    const heard = record(client, "state", "ownState", "leave");

    await arrives(watcher, to);
    expect([heard, client.entities.get(door.id).blocks]).toEqual([[], doorway]);

    for (const board of boards) board.setState({ friends: friends(...upTo(25)) });
    await wait(500);
    for (const { id, state } of boards) expect(client.entities.get(id).state(BookSchema)).toEqual(state);
  },
);

test.each([true, false])("on a bad link with UDP %p, a client that dashes to and fro loses nothing", async (hasUdp) => {
  const { nodes, joinAt, homeOf, wait, playerOf, events, warnings } = await transferring(2);
  const { client, path, player, heard } = await joinAt(nodes[0], { udp: hasUdp });
  Object.assign(path, BAD_LINK);
  Object.assign(player, { isPinned: false, topSpeed: 8, dash: { distance: 2, durationMs: 200, cooldownMs: 300 } });
  const echoes = [];
  client.on(ECHO, (body) => echoes.push(numberOf(body)));
  await wait(3000);

  for (const frame of upTo(1200)) {
    if (frame % 200 === 0) playerOf(client).teleport(homeOf(nodes[1 - ((frame / 200) % 2)]));
    const { x, z } = client.position;
    const sign = frame % 50 < 25 ? 1 : -1;
    if (!client.dash({ x: sign, z: 0 })) client.move({ x, z: z + sign / 10 });
    if (frame % 5 === 0) client.send(ECHO, bodyOf(frame / 5));
    await wait(20);
  }
  await wait(1500);

  expect([events.length, echoes, warnings()]).toEqual([12, upTo(240), []]);
  expect(heard.map(([name, , isTeleport]) => [name, isTeleport])).toEqual(Array(6).fill(["place", true]));
  expect(apart(playerOf(client).position, client.position)).toBeLessThan(0.1);
  expect(client.link.udp).toBe(hasUdp);
});
