import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { Refusal } from "ninegrid";
import { BAD_LINK } from "../../support/fights";
import { temporaryFolders } from "../../support/folder";
import { levelFiles, ROOMS, SPAWN } from "../../support/levels";
import { forgeMove, recordRejections, stepBy } from "../../support/moves";
import { apart, record, world } from "../../support/network";
import { seeds } from "../../support/random";
import { box, floor, glb } from "../../support/scenes";

const level = levelFiles()(ROOMS, SPAWN);
const DASH = { distance: 6, durationMs: 160, cooldownMs: 600 };
const EAST = { x: 1, z: 0 };

async function granted(setUp = (_) => {}, settings = {}, options = {}, [x, z] = [200, 150]) {
  const [rejections, dashes] = [[], []];
  const all = await world((game) => {
    game.onJoin((player) => player.teleport({ x, z }));
    recordRejections(game, rejections);
    setUp(game);
    game.onDash((_, dash) => void dashes.push(dash));
  }, settings);
  const member = await all.joinAt(x, z, options);
  member.player.dash = DASH;
  await all.wait(600);
  return { ...all, ...member, member, rejections, dashes, places: record(member.client, "place") };
}

test("a dash starts on the next frame, ignores moves, and waits for its cooldown", async () => {
  const { client, player, wait, dashes, places } = await granted(undefined, { topSpeed: 0 });
  expect([client.dash({ x: 0, z: 0 }), client.dashStatus]).toEqual([false, { ...DASH, readyInMs: 0 }]);
  expect([client.dash({ x: 30, z: 0 }), client.glide]).toEqual([true, "dash"]);
  await wait(16);
  client.move({ x: 190, z: 150 });
  expect(client.position.x).toBeCloseTo(200.6, 3);
  await wait(500);
  expect([client.dash(EAST), client.position.x, player.position.x, places]).toEqual([false, 206, 206, []]);
  expect(dashes).toMatchObject([{ from: { x: 200 }, to: { x: 206 }, durationMs: 160 }]);
  await wait(100);
  expect(client.dash(EAST, { distance: 2 })).toBe(true);
  player.dash = undefined;
  await wait(1000);
  expect([client.dash(EAST), client.dashStatus, player.position.x]).toEqual([false, undefined, 208]);
  expect(() => client.dash({ x: 1 })).toThrow("a direction needs a finite x, y and z");
  expect(() => Object.assign(player, { dash: { ...DASH, durationMs: 0 } })).toThrow("from 20 to 1000");
});

describe.each([true, false])("with UDP %p on a bad link,", (udp) => {
  const rules = { "no rule": () => {}, "a rule": (game) => game.onMove(() => {}) };
  for (const [name, setUp] of Object.entries(rules))
    test.each(seeds(2))(`with ${name}, an eager dasher among walls is never corrected (seed %d)`, async (seed) => {
      const options = { path: BAD_LINK, udp, follow: "interpolate" };
      const all = await granted(setUp, { level, topSpeed: 8, seed }, options, [5, 5]);
      const { client, player, random } = all;
      let [heading, count] = [0, 0];
      await all.play(30_000, () => {
        if (random() < 0.05) heading = random() * 7;
        if (random() < 0.01) player.dash = { ...DASH, distance: 2 + 6 * random(), cooldownMs: 900 * random() };
        const [x, z] = [Math.sin(heading), Math.cos(heading)];
        if (client.dash({ x, z })) count++;
        else stepBy(client, 0.16 * x, 0.16 * z);
      });
      await all.wait(1000);
      expect([all.places, all.rejections, all.dashes.length, count > 20]).toEqual([[], [], count, true]);
      expect(apart(client.position, player.position)).toBeLessThan(0.03);
    });

  test.each(["spline", "interpolate"])("a watcher with %s never draws a dash past its end", async (follow) => {
    const { client, joinAt, play } = await granted(undefined, {}, { path: BAD_LINK, udp });
    const seen = (await joinAt(200, 150, { path: BAD_LINK, udp, follow })).client.entities.get(client.id);
    client.dash(EAST);
    await play(1000, () => expect(seen.position.x).toBeWithin(199.9, 206.1));
    expect(seen.position.x).toBeCloseTo(206, 1);
  });
});

test.each([true, false])("with UDP %p, dashes that a stalled stream has bunched together pass", async (udp) => {
  const { game, client, player, path, play, wait, places, dashes } = await granted(undefined, { topSpeed: 8 }, { udp });
  path.stalledUntilMs = game.now() + 2000;
  // The first dash's datagram is lost, so all later ones overtake it.
  path.blocked = ["up"];
  await play(3000, () => {
    if (!client.dash(EAST)) stepBy(client, 0.16);
    path.blocked = [];
  });
  await wait(1000);
  expect([places, dashes.length, apart(client.position, player.position) < 0.03]).toEqual([[], 5, true]);
});

test("a dash that is not granted, too long or too early is corrected", async () => {
  const { member, player, wait, rejections, dashes, places } = await granted();
  let number = 1000;
  async function forge(grant, distance) {
    const { position } = player;
    const dash = { grant, to: { ...position, x: position.x + distance } };
    forgeMove(member, { position, dash, dashCount: 1, number: number++, place: places.length + 1 });
    await wait(250);
  }
  await forge(7, 6);
  await forge(1, 7);
  expect([rejections.splice(0).flat(), player.position.x]).toEqual([["dash", 206, "dash", 207], 200]);
  // Each is dated as far back as can be.
  for (let tries = 0; tries < 24; tries++) await forge(1, tries % 2 ? 1 : -1);
  expect([dashes.length, rejections.length]).toEqual([11, 13]);
  player.dash = undefined;
  await wait(1000);
  await forge(1, 1);
  await forge(2, 1);
  expect(dashes.length).toBe(11);
});

test.each([
  ["returns false", () => false],
  ["refuses later", async () => Promise.reject(new Refusal("Too tired."))],
])("an onDash rule that %s puts the client back", async (_, rule) => {
  const { client, player, wait, rejections } = await granted((game) => game.onDash(rule));
  client.dash(EAST);
  await wait(600);
  expect([client.position.x, player.position.x, rejections]).toEqual([200, 200, [["rule", 206]]]);
});

test("move rules judge a dash's steps and its end", async () => {
  const { client, player, wait, rejections } = await granted((game) => game.onMove((_, { x }) => x < 205 && undefined));
  client.dash(EAST);
  await wait(600);
  expect([client.position.x < 205, client.position, rejections]).toEqual([true, player.position, [["rule", 206]]]);
});

test("a push takes over from a dash, and a conveyor does not", async () => {
  const { client, player, wait, rejections } = await granted(undefined, { topSpeed: 8 });
  client.dash(EAST);
  await wait(80);
  player.push({ x: 0, z: 4 }, 200);
  await wait(800);
  expect([client.position.z, client.position]).toEqual([154, player.position]);
  const { x } = client.position;
  client.dash(EAST);
  await wait(80);
  player.moveTo({ x: player.position.x, z: 155 });
  await wait(800);
  for (const { position } of [client, player]) expect(apart(position, { x: x + 6, z: 155 })).toBeLessThan(0.03);
  expect(rejections).toEqual([]);
});

test("in a 3D level, whose walls the client lacks, the server stops a dash at one", async () => {
  const scene = glb([floor(32), box([16, 0, 0], [17, 3, 32])]);
  const hall = join(temporaryFolders()({ "hall.glb": scene }), "hall.glb");
  const all = await granted(undefined, { level: hall, topSpeed: 8 }, { path: BAD_LINK }, [7, 5]);
  for (const x of [13, 15.97]) {
    all.client.dash(EAST);
    await all.play(800, () => expect(all.player.position.x).toBeLessThan(16));
    for (const { position } of [all.client, all.player]) expect(position.x).toBeCloseTo(x, 1);
  }
  expect(all.rejections).toEqual([["wall", 19]]);
});
