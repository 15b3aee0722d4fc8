import { describe, expect, test } from "bun:test";
import { CompactWriter, FrameType } from "../../../src/protocol/compact/frames";
import { appendSight } from "../../../src/protocol/compact/sight";
import { cluster } from "../../support/cluster";
import { BAD_LINK, dodger } from "../../support/fights";
import { Orc } from "../../support/game";
import { levelFiles, ROOMS, SPAWN } from "../../support/levels";
import { apart, world } from "../../support/network";

const SHOT = 5000;
const levelOf = levelFiles();
const shoot = (client) => client.send(SHOT, new Uint8Array());
const p99 = (errors) => errors.sort((a, b) => a - b)[Math.floor(errors.length * 0.99)];
const judgeInto = (seen) => (game) => game.on(SHOT, (player) => seen.push(player.positionSeen(player.nearby(60)[0])));

describe.each([
  ["spline", undefined],
  ["linear", undefined],
  ["raw", undefined],
  ["interpolate", undefined],
  ["interpolate", { within: 3 }],
])("for %s %j,", (follow, interpolate) => {
  test.each([true, false])("with UDP %p, the server knows where a dodging player was drawn", async (udp) => {
    const [seen, drawn] = [[], []];
    const { joinAt, play, random, wait } = await world(judgeInto(seen));
    const options = { path: BAD_LINK, udp, follow, interpolate };
    const [target, { client }] = [await joinAt(200, 150, options), await joinAt(200, 150, options)];
    const step = dodger(target.client, random);
    await play(20_000, (seconds) => {
      step();
      const { position } = client.entities.get(target.client.id);
      if (Math.round(seconds * 50) % 3 === 0 && drawn.push(position)) shoot(client);
    });
    await wait(1000);
    expect(p99(drawn.map((position, index) => apart(position, seen[index])).slice(10))).toBeLessThan(0.15);
  });
});

test.each(["spline", "interpolate"])("for %s, it knows that of another node's player too", async (follow) => {
  const [seen, drawn] = [[], []];
  const { nodes, wait, settled, random } = await cluster(2, judgeInto(seen));
  const [target, client] = await settled(
    Promise.all(nodes.map((node) => node.dialCompact({ follow, udp: false }).joining)),
  );
  for (const each of [target, client]) each.move({ x: 200, z: 150 });
  await wait(1500);
  const step = dodger(target, random);
  for (let frame = 0; frame < 400; frame++) {
    await wait(20);
    step();
    drawn.push(client.entities.get(target.id).position);
    shoot(client);
  }
  await wait(200);
  expect(p99(drawn.map((position, index) => apart(position, seen[index])).slice(30))).toBeLessThan(0.15);
  if (follow === "interpolate")
    expect(Math.max(...drawn.slice(1).map((at, index) => apart(at, drawn[index])))).toBeLessThan(0.4);
});

test.each([
  [5, 750, 350],
  [300, 400, 400],
])("a liar %d ms away, with maxRewindMs %d, gets at most %d ms", async (delayMs, maxRewindMs, boundMs) => {
  const seen = [];
  const { game, engine, joinAt, wait } = await world(judgeInto(seen), { maxRewindMs });
  const { path } = await joinAt(200, 150, { follow: "interpolate", path: { delayMs } });
  const orc = game.mainZone.spawn(Orc, { x: 180, z: 150 });
  orc.walkTo({ x: 220, z: 150 }, 10);
  await wait(2500);
  const out = new CompactWriter();
  const frame = out.beginFrame(FrameType.sight);
  const longAgoMs = game.now() - engine.links.epochMs - 1800;
  appendSight(out, { drawnAtMs: longAgoMs, timelineMs: longAgoMs, rounds: [], views: [] });
  out.endFrame(frame);
  out.appendMessage(FrameType.message, 0, SHOT, new Uint8Array());
  path.toServer.receive(out.take());
  // A server entity is itself shown a tick late.
  expect((orc.position.x - seen[0].x) * 100).toBeWithin(200, boundMs + 60);
});

test("the first shot, and one from a client that says nothing, are estimated", async () => {
  const seen = [];
  const { game, joinAt, wait, playerAt } = await world(judgeInto(seen));
  const orc = game.mainZone.spawn(Orc, { x: 180, z: 150 });
  const { client } = await joinAt(200, 150, { path: { delayMs: 75 } });
  orc.walkTo({ x: 220, z: 150 }, 9);
  await wait(1230);
  const { position } = client.entities.get(orc.id);
  shoot(client);
  await wait(100);
  expect(apart(position, seen[0])).toBeLessThan(0.5);
  const classic = await playerAt(200, 150);
  expect(
    game
      .localPlayers()
      .find(({ id }) => id === classic.id)
      .positionSeen(orc),
  ).toEqual(orc.position);
});

test("until a game asks, nothing is recorded or sent for it", async () => {
  const { engine, joinAt, play, random } = await world((game) => game.on(SHOT, () => {}));
  const [target, { client, path }] = [await joinAt(200, 150), await joinAt(200, 150)];
  const step = dodger(target.client, random);
  await play(1000, () => step() && shoot(client));
  const { packets } = path;
  const count = (way, type) => Object.assign(path, { packets: [...packets] }).take(way, type).length;
  expect([count("down", FrameType.track), count("up", FrameType.sight), engine.parts.replicas.isRecording]).toEqual([
    0,
    0,
    false,
  ]);
});

test("queries by radius and by ray go by the screen, and respect walls and visibility", async () => {
  const found = {};
  const setUp = (game) =>
    game.on(SHOT, (player) => {
      const ray = (z, options) => player.raycastSeen({ x: 20, z }, options);
      Object.assign(found, {
        near: player.nearbySeen(4).map(({ id }) => id),
        ahead: ray(2),
        past: ray(2, { canHit: () => false }),
        aside: ray(-9),
      });
    });
  const { game, joinAt, wait, play } = await world(setUp, { level: levelOf(ROOMS, SPAWN) });
  const { client } = await joinAt(8, 2, { follow: "interpolate", path: { delayMs: 150 } });
  const spawn = (x, z, options) => game.mainZone.spawn(Orc, { x, z }, options);
  const [runner, behind] = [spawn(9.2, 0), spawn(6, 2)];
  spawn(11.5, 2);
  spawn(8.6, 2, { visibility: "none" });
  await wait(500);
  runner.walkTo({ x: 9.2, z: 12 }, 12);
  let hasShot = false;
  await play(1500, () => {
    if (hasShot || client.entities.get(runner.id).position.z < 1.9) return;
    hasShot = true;
    shoot(client);
  });
  expect(found.near).toEqual([runner.id, behind.id]);
  expect([found.ahead.entity.id, found.past, found.aside]).toEqual([
    runner.id,
    { point: { x: 10, y: 0, z: 2 }, entity: undefined },
    { point: expect.anything(), entity: undefined },
  ]);
});

test("a ray, like a bolt, does not hit one who stands just behind the shooter", async () => {
  const { game, joinAt, wait } = await world();
  const { player } = await joinAt(200, 150);
  const [, ahead] = [199.7, 205].map((x) => game.mainZone.spawn(Orc, { x, z: 150 }));
  await wait(500);
  expect(player.raycastSeen({ x: 220, z: 150 }).entity.id).toBe(ahead.id);
});

test.each([
  [2, /options second/],
  [null, /options second/],
  [{ canHit: 3 }, /canHit callback must be a function/],
])("a ray refuses the options %j, though it meets nothing", async (options, message) => {
  const { player } = await (await world()).joinAt(200, 150);
  expect(() => player.raycastSeen({ x: 220, z: 150 }, options)).toThrow(message);
});

test("a ray names the mistake in an entity for its point, and in an async filter", async () => {
  const { game, joinAt, wait } = await world();
  const { player } = await joinAt(200, 150);
  const orc = game.mainZone.spawn(Orc, { x: 205, z: 150 });
  await wait(500);
  expect(() => player.raycastSeen(orc)).toThrow("give the entity's `position`");
  expect(() => player.raycastSeen(orc.position, { canHit: async () => false })).toThrow("must not be async");
});

test.each([
  ["pushed", (orc) => orc.push({ x: 40, z: 0 }, 100)],
  ["teleported", (orc) => orc.teleport({ x: 241, z: 150 })],
])("queries find one that was drawn near, though it has been %s far since", async (_, remove) => {
  let found = [];
  const { game, joinAt, wait } = await world((game) =>
    game.on(SHOT, (player) => {
      found = [player.nearbySeen(3)[0]?.id, player.raycastSeen({ x: 202, z: 150 })?.entity.id];
    }),
  );
  const { client } = await joinAt(200, 150, { follow: "interpolate", path: { delayMs: 75 } });
  const orc = game.mainZone.spawn(Orc, { x: 201, z: 150 });
  await wait(500);
  shoot(client);
  await wait(500);
  remove(orc);
  await wait(60);
  expect(client.entities.get(orc.id).position.x).toBe(201);
  shoot(client);
  await wait(300);
  expect(found).toEqual([orc.id, orc.id]);
});

describe("a player aims from where its own screen had it", () => {
  async function worstError(reliable, start, frame) {
    const [eyes, own] = [[], []];
    const { joinAt, wait, play } = await world((game) => game.on(SHOT, (self) => eyes.push(self.positionSeen(self))));
    const { client, player } = await joinAt(150, 150, { path: { delayMs: 75 } });
    player.dash = { distance: 6, durationMs: 150, cooldownMs: 500 };
    await wait(300);
    start(client);
    await play(1500, (seconds) => {
      frame(client, seconds);
      own.push(client.position);
      client.send(SHOT, new Uint8Array(), { reliable });
    });
    await wait(300);
    expect(eyes).toHaveLength(own.length);
    return Math.max(...eyes.map((eye, index) => apart(eye, own[index])));
  }
  const stand = () => {};

  test.each([true, false])("in mid-dash, with reliable %p", async (reliable) => {
    expect(await worstError(reliable, (client) => client.dash({ x: 1, z: 0 }), stand)).toBeLessThan(0.15);
  });

  test("for an unreliable message, which no move goes with", async () => {
    const walk = (client) => client.move({ x: client.position.x + 0.18, z: 150 });
    expect(await worstError(false, stand, walk)).toBeLessThan(0.5);
  });

  test("for a reliable one just after it stops, which the server has yet to hear of", async () => {
    const walk = (client, seconds) => seconds < 1 && client.move({ x: client.position.x + 0.18, z: 150 });
    expect(await worstError(true, stand, walk)).toBeLessThan(0.05);
  });
});

test.each(["spline", "interpolate"])("for %s, queries find one that spawns once the client has it", async (follow) => {
  const [found, had] = [[], []];
  const { game, joinAt, wait, play } = await world((game) =>
    game.on(SHOT, (player) => found.push(player.nearbySeen(3).length, player.raycastSeen({ x: 205, z: 150 }) ? 1 : 0)),
  );
  const { client, player } = await joinAt(200, 150, { follow, path: { delayMs: 75 } });
  const passerBy = game.mainZone.spawn(Orc, { x: 190, z: 160 });
  player.positionSeen(passerBy);
  passerBy.walkTo({ x: 220, z: 160 }, 5);
  await wait(503);
  await play(1000, (seconds) => {
    if (seconds === 0.4) game.mainZone.spawn(Orc, { x: 201, z: 150 });
    had.push(client.entities.size - 1, client.entities.size - 1);
    shoot(client);
  });
  await wait(200);
  expect([found, had.at(-1)]).toEqual([had, 1]);
});

test.each(["spline", "linear", "raw", "interpolate"])(
  "for %s, the first queries find one that stands",
  async (follow) => {
    const found = [];
    const { game, joinAt, wait, play } = await world((game) =>
      game.on(SHOT, (player) => found.push(player.nearbySeen(3).length)),
    );
    const { client, player } = await joinAt(200, 150, { follow });
    game.mainZone.spawn(Orc, { x: 201, z: 150 });
    // So that it comes with the player's own frames, and not in a round.
    player.send(SHOT, new Uint8Array());
    await wait(1000);
    await play(60, () => shoot(client));
    await wait(200);
    expect(found).toEqual([1, 1, 1]);
  },
);
