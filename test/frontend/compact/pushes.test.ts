import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { move } from "../../support/classic";
import { BAD_LINK } from "../../support/fights";
import { temporaryFolders } from "../../support/folder";
import { Orc } from "../../support/game";
import { DOORWAY, levelFiles, ROOMS, SPAWN } from "../../support/levels";
import { forgeMove, stepBy } from "../../support/moves";
import { apart, record, world } from "../../support/network";
import { box, floor, glb, ramp } from "../../support/scenes";

const level = levelFiles()(ROOMS, SPAWN);
const steps = (xs) => xs.slice(1).map((x, index) => x - xs[index]);

describe.each([true, false])("with UDP %p on a bad link,", (udp) => {
  test.each([0, 200, 1190, 3000])("a push of %d ms is never drawn past its end, in any mode", async (ms) => {
    const { game, joinAt, play, wait } = await world();
    const watchers = [];
    for (const follow of ["spline", "linear", "raw", "interpolate"])
      watchers.push(await joinAt(200, 150, { path: BAD_LINK, udp, follow }));
    const { player } = await joinAt(200, 155, { path: BAD_LINK, udp });
    const pushed = [player, game.mainZone.spawn(Orc, { x: 200, z: 155 })];
    await wait(1000);
    for (const entity of pushed) entity.push({ x: 8.07, z: 1.3 }, ms);
    const views = watchers.flatMap(({ client }) => pushed.map(({ id }) => client.entities.get(id)));
    await play(ms + 1000, () => {
      for (const { position } of views) expect(Math.max(position.x - 208.07, position.z - 156.3)).toBeLessThan(0.1);
    });
    for (const { position } of [...views, ...pushed])
      expect([apart(position, { x: 208.07, z: 156.3 }) < 0.03, position.facing]).toEqual([true, 0]);
  });

  test("a running player glides to the end, is told, and runs on with no correction", async () => {
    const { joinAt, play, wait, warnings } = await world();
    const { client, player } = await joinAt(200, 150, { path: BAD_LINK, udp });
    const watcher = await joinAt(200, 150, { path: BAD_LINK, udp, follow: "interpolate" });
    player.topSpeed = 5;
    const [heard, own, seen] = [record(client, "push", "place"), [], []];
    await play(2000, (seconds) => {
      if (seconds === 0.5) player.push({ x: 8, z: 0 }, 200);
      stepBy(client, 0, 0.1);
      own.push(client.position.x);
      seen.push(watcher.client.entities.get(client.id).position.x);
    });
    await wait(700);
    expect(heard).toMatchObject([
      ["push", { x: 208 }, 200],
      ["place", { x: 208 }, false],
    ]);
    for (const step of [...steps(own), ...steps(seen)]) expect(step).toBeWithin(-0.01, 1.3);
    expect([apart(client.position, player.position) < 0.03, warnings()]).toEqual([true, []]);
  });
});

test("pushes that overlap add up, a moveTo carries one along, and a teleport or a new zone ends it", async () => {
  const { game, joinAt, wait } = await world();
  const { client, player } = await joinAt(200, 150);
  const cave = await game.createZone("cave");
  for (const entity of [player, game.mainZone.spawn(Orc, { x: 200, z: 150 })]) {
    async function endsAt(x, meanwhile) {
      entity.teleport({ x: 200, z: 150 });
      entity.push({ x: 8, z: 0 }, 400);
      await wait(150);
      expect(entity.isPushed).toBe(true);
      meanwhile();
      await wait(1000);
      expect([entity.position.x, entity.isPushed]).toEqual([expect.closeTo(x, 6), false]);
      expect([client.position, client.glide]).toEqual([player.position, undefined]);
    }
    await endsAt(205, () => entity.push({ x: -3, z: 0 }, 100));
    await endsAt(209, () => entity.moveTo({ x: entity.position.x + 1, z: 150 }));
    await endsAt(180, () => entity.teleport({ x: 180, z: 150 }));
    await endsAt(190, () => entity.enter(cave, { x: 190, z: 150 }));
  }
});

test("a push just after a teleport is drawn from where the player landed", async () => {
  const { joinAt, wait } = await world();
  const { client, player } = await joinAt(200, 150);
  const heard = record(client, "place");
  player.teleport({ x: 300, z: 150 });
  player.push({ x: 8, z: 0 }, 400);
  await wait(230);
  expect([client.position.x, client.glide]).toEqual([expect.closeTo(304, 0), "push"]);
  expect(heard).toMatchObject([["place", { x: 300 }, true]]);
});

test("a push outlasts a dropped link, and the player walks on after the resume", async () => {
  const { joinAt, wait, play } = await world();
  const { client, player, path } = await joinAt(200, 150);
  player.push({ x: 8, z: 0 }, 200);
  path.cut("client", "server");
  await wait(4000);
  await play(200, () => stepBy(client, 0.1));
  await wait(500);
  expect([client.position.x, player.position.x]).toEqual([expect.closeTo(209, 3), 209]);
});

test("a client that lands at once and walks on is held to the push, and then put right", async () => {
  const { joinAt, wait } = await world();
  const member = await joinAt(200, 150);
  member.player.push({ x: 8, z: 0 }, 400);
  await wait(200);
  forgeMove(member, { position: { x: 200, z: 150 }, place: 2 });
  await wait(600);
  forgeMove(member, { position: { x: 200, z: 150 }, place: 2, number: 1001 });
  expect(member.player.position.x).toBe(208);
});

test("walls and doors stop a push, and triggers on its way fire", async () => {
  const { game, joinAt, wait, warnings } = await world(undefined, { level });
  const { client, player } = await joinAt(4, 2);
  const [orc, door] = [game.mainZone.spawn(Orc, { x: 4, z: 2 }), game.mainZone.spawn(Orc, { x: 10.5, z: 5.5 })];
  const crossed = [];
  game.mainZone.trigger({ minX: 6, maxX: 6.1, minZ: 0, maxZ: 3 }, { onLeave: ({ id }) => crossed.push(id) });
  for (const entity of [player, orc]) entity.push({ x: 12, z: 0 }, 100);
  await wait(500);
  expect(crossed).toEqual([player.id, orc.id]);
  for (const { position } of [client, player, orc]) expect(position.x).toBeWithin(9.9, 10);
  for (const entity of [player, orc]) {
    entity.teleport({ x: 4, z: 5.5 });
    entity.push({ x: 12, z: 0 }, 600);
  }
  await wait(150);
  door.blocks = DOORWAY;
  await wait(1000);
  for (const { position } of [client, player, orc]) expect(position.x).toBeWithin(9.9, 10);
  expect(warnings()).toEqual([]);
});

test("in a 3D level a push follows a slope, both ways, and ends at a wall", async () => {
  const scene = glb([floor(32), box([16, 0, 0], [17, 3, 10]), ramp([2, 0, 20], [10, 4, 24])]);
  const { game, wait } = await world(undefined, { level: join(temporaryFolders()({ "a.glb": scene }), "a.glb") });
  const [climber, blocked] = [22, 5].map((z) => game.mainZone.spawn(Orc, { x: z === 5 ? 12 : 4, z }));
  climber.push({ x: 4, z: 0 }, 200);
  blocked.push({ x: 8, z: 0 }, 200);
  await wait(300);
  expect([climber.position.x, climber.position.y]).toEqual([8, expect.closeTo(3, 1)]);
  expect([blocked.position.x, blocked.position.y]).toEqual([expect.closeTo(15.97, 1), expect.closeTo(0, 1)]);
  climber.push({ x: -2, z: 0 }, 200);
  await wait(300);
  expect([climber.position.x, climber.position.y]).toEqual([6, expect.closeTo(2, 1)]);
});

describe.each(["walkTo", "navigateTo", "follow"])("a monster's %s", (how) => {
  test.each([false, true])("waits for a push and goes on after it (told again in each tick: %p)", async (repeats) => {
    const { game, wait } = await world(undefined, { level });
    const [orc, prey] = [2, how === "walkTo" ? 9 : 18].map((x) => game.mainZone.spawn(Orc, { x, z: 2 }));
    const order = () => (how === "follow" ? orc.follow(prey, { speed: 5 }) : orc[how](prey.position, 5));
    order();
    if (repeats) orc.every(50, order);
    await wait(400);
    const { x, z } = orc.position;
    orc.push({ x: 0, z: 5 }, 300);
    await wait(290);
    expect([orc.position.x, orc.position.z > z + 4.5]).toEqual([x, true]);
    await wait(6000);
    expect(apart(orc.position, prey.position)).toBeLessThan(how === "follow" ? 1.51 : 0.01);
  });
});

test("a classic player is sent steps, and its moves in flight do not undo them", async () => {
  const { game, playerAt, play, wait } = await world();
  const classic = await playerAt(200, 150);
  const [player] = game.localPlayers();
  const places = [];
  player.push({ x: 8, z: 0 }, 200);
  // The client echoes where it was told to be, 160 ms later.
  await play(600, () => {
    places.push(player.position.x);
    classic.send(move(places.at(-9) ?? 200, 150));
  });
  expect(Math.min(...steps(places))).toBeGreaterThan(-1);
  expect(player.position.x).toBe(208);
  classic.send(move(207.5, 150));
  await wait(50);
  expect(player.position.x).toBe(207.5);
});

test("a push checks its arguments, and moves a joining player at once", async () => {
  const { game, start, settled, wait, warnings } = await world((game) =>
    game.onJoin((player) => {
      player.teleport({ x: 200, z: 150 });
      player.push({ x: 8, z: 0 }, 200);
    }),
  );
  expect((await settled(start().joining)).position.x).toBe(208);
  const orc = game.mainZone.spawn(Orc, { x: 200, z: 150 });
  expect(() => orc.push({ x: Number.NaN, z: 0 }, 100)).toThrow("finite");
  expect(() => orc.push({ x: 1, z: 0 })).toThrow("a push's time in milliseconds must be a number from 0 to 60000");
  orc.push({ x: 8, z: 0 }, 200);
  orc.despawn();
  orc.push({ x: 8, z: 0 }, 200);
  await wait(400);
  expect([orc.position.x, orc.isPushed, warnings()]).toEqual([200, false, []]);
});

test("pushes that add up to a height that the wire cannot carry are refused", async () => {
  const { player } = await (await world()).joinAt(200, 150);
  const lift = () => player.push({ x: 0, y: 3e38, z: 0 }, 100);
  lift();
  expect(lift).toThrow(/finite/);
});
