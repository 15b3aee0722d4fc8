import { expect, test } from "bun:test";
import { games, Orc } from "../support/game";
import { world } from "../support/network";

const start = games();
const PIT = { minX: 200, maxX: 201, minZ: 100, maxZ: 200 };

function watch(zone, area = PIT, heard = [], name = "") {
  const note = (what) => (entity) => heard.push(`${what} ${name || entity.kind}`);
  return Object.assign(heard, { cancel: zone.trigger(area, { onEnter: note("enter"), onLeave: note("leave") }) });
}

test("a trigger fires once on entering and once on leaving, and in order for one step across several", async () => {
  const { game, playerAt, clock } = await start();
  const client = await playerAt(190, 150);
  const heard = watch(game.mainZone, PIT, [], "near");
  watch(game.mainZone, { ...PIT, minX: 203, maxX: 204 }, heard, "far");
  for (const x of [200.2, 200.7, 202, 205, 190]) client.move({ x, z: 150 });
  await clock.advance();
  expect(heard.join()).toBe("enter near,leave near,enter far,leave far,enter far,leave far,enter near,leave near");
});

test("a jump crosses nothing on its way, and height counts only if the area has one", async () => {
  const { game, clock } = await start();
  const heard = watch(game.mainZone, { ...PIT, minY: 3 });
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 150, y: 4 });
  orc.teleport({ x: 210, z: 150 });
  orc.teleport({ x: 200.5, z: 150, y: 0 });
  await clock.advance();
  expect([...heard]).toEqual([]);
  orc.moveTo({ x: 200.5, z: 150, y: 4 });
  await clock.advance();
  expect([...heard]).toEqual(["enter orc"]);
});

test("those who are there already enter, and those who despawn, log out or change zone leave", async () => {
  const { game, playerAt, clock } = await start();
  const [quitter, traveller] = [await playerAt(200.5, 150), await playerAt(200.5, 150)];
  const heard = watch(game.mainZone);
  game.mainZone.spawn(Orc, { x: 200.5, z: 150 }).despawn();
  traveller.player.enter(await game.createZone("cave"), { x: 200.5, z: 150 });
  quitter.close();
  await clock.advance(100);
  expect(heard.join()).toBe("enter hero,enter hero,enter orc,leave orc,leave hero,leave hero");
});

test("a trigger ends when it is cancelled, and with its zone", async () => {
  const { game, clock } = await start();
  const cave = await game.createZone("cave");
  const [cancelled, destroyed] = [watch(game.mainZone), watch(cave)];
  for (const zone of [game.mainZone, cave]) zone.spawn(Orc, { x: 200.5, z: 150 });
  cancelled.cancel();
  cave.destroy();
  await clock.advance();
  expect([...cancelled, ...destroyed]).toEqual([]);
  expect(() => watch(cave)).toThrow("destroyed");
});

test("a bad area or handler throws at the call, and a failing handler stops no other", async () => {
  const { game, clock, warnings } = await start();
  expect(() => game.mainZone.trigger({ ...PIT, maxX: 0 }, {})).toThrow("no min above its max");
  expect(() => game.mainZone.trigger(PIT, { enter() {} })).toThrow("onEnter, onLeave");
  expect(() => game.mainZone.trigger(PIT, () => {})).toThrow("{ onEnter, onLeave }");
  game.mainZone.trigger(PIT, { onEnter: () => Promise.reject(new Error("oops")) });
  const heard = watch(game.mainZone);
  game.mainZone.spawn(Orc, { x: 200.5, z: 150 });
  await clock.advance();
  expect([...heard, JSON.stringify(warnings())]).toEqual(["enter orc", expect.stringContaining("trigger's onEnter")]);
});

test.each([
  ["on the timeline", () => {}],
  ["in steps", (game) => game.onMove(() => {})],
])("a predicted move, %s, that a report takes back fires nothing", async (_, setUp) => {
  const { game, joinAt, play, wait } = await world(setUp);
  const { client, player, path } = await joinAt(190, 150, { udp: false });
  const heard = watch(game.mainZone);
  let furthest = 0;
  await play(3000, (seconds) => {
    if (seconds === 0.9) path.stalledUntilMs = game.now() + 1500;
    client.move({ x: Math.min(199, 190 + 9 * seconds), z: 150 });
    furthest = Math.max(furthest, player.position.x);
  });
  expect([furthest > 201, player.position.x, ...heard]).toEqual([true, 199]);

  await play(600, (seconds) => client.move({ x: 199 + 9 * seconds, z: 150 }));
  await wait(500);
  expect([...heard]).toEqual(["enter hero", "leave hero"]);
});

test("a player who is loading its zone is not yet in a trigger", async () => {
  const { game, joinAt, wait } = await world();
  const cave = await game.createZone("cave");
  const loaded = Promise.withResolvers();
  const { player } = await joinAt(190, 150, { loadZone: ({ name }) => name === "cave" && loaded.promise });
  const heard = watch(cave);
  player.enter(cave, { x: 200.5, z: 150 });
  await wait(500);
  expect([...heard]).toEqual([]);
  loaded.resolve();
  await wait(500);
  expect([...heard]).toEqual(["enter hero"]);
});

test("a step across two triggers that share an edge leaves one before it enters the other", async () => {
  const { game, playerAt, clock } = await start();
  const client = await playerAt(190, 150);
  const heard = watch(game.mainZone, PIT, [], "west");
  watch(game.mainZone, { ...PIT, minX: 201, maxX: 202 }, heard, "east");
  watch(game.mainZone, { ...PIT, minX: 203, maxX: 203 }, heard, "line");
  for (const x of [205, 190]) client.move({ x, z: 150 });
  await clock.advance();
  const order = ["west", "east", "line", "line", "east", "west"];
  expect([...heard]).toEqual(order.flatMap((name) => [`enter ${name}`, `leave ${name}`]));
});
