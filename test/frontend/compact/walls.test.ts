import { describe, expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { CompactWriter, FrameType, KEPT_WALLS } from "../../../src/protocol/compact/frames";
import { MotionCodec } from "../../../src/protocol/compact/motion-rows";
import { withDoorField } from "../../../src/protocol/door-field";
import { StatsSchema } from "../../fixtures/gen/spells_pb";
import { move } from "../../support/classic";
import { Orc } from "../../support/game";
import { DOORWAY, levelFiles, ROOMS, SPAWN } from "../../support/levels";
import { apart, record, world } from "../../support/network";
import { seeded, seeds } from "../../support/random";
import { randomRows } from "../../support/walls";

const levelOf = levelFiles();
const level = levelOf(ROOMS, SPAWN);
const withRule = (game) => game.onMove(() => {});
const stepBy = (client, x, z) => client.move({ x: client.position.x + x, z: client.position.z + z });

/** Reports a course as a client that knows no walls would. */
function report({ path }, position, velocity = undefined) {
  const out = new CompactWriter();
  const frame = out.beginFrame(FrameType.move);
  const motion = {
    position: { y: 0, facing: 0, ...position },
    velocity: { x: 0, y: 0, z: 0, ...velocity },
    timeMs: 1e9,
    durationMs: velocity ? 1200 : 0,
  };
  new MotionCodec(1 / 32).appendMove(out, { number: 1000, place: 1, motion }, 0);
  out.endFrame(frame);
  path.toServer.receive(out.take());
}

test("a client has its zone's walls as it connects, and slides along them", async () => {
  const { joinAt, wait } = await world(undefined, { level });
  const { client, player } = await joinAt(9, 2);
  expect(client.zone.level.raycast({ x: 1, z: 1 }, { x: 20, z: 1 })).toEqual({ x: 10, y: 0, z: 1 });
  const pieces = [];
  client.zone.level.forEachWall({ minX: 9, maxX: 12, minZ: 0, maxZ: 0.5 }, (corners) => pieces.push(corners));
  expect(pieces).toEqual([[10, 0, 11, 0, 11, 1, 10, 1]]);
  client.move({ x: 12, z: 4 });
  await wait(500);
  expect([client.position.z, apart(player.position, { x: 9.97, z: 4 })]).toEqual([4, expect.closeTo(0, 1)]);
  client.move({ x: 12, z: 3 }, { radius: 0.5 });
  expect(client.position.x).toBeCloseTo(9.5, 2);
});

test("walls are sent once, also across a fresh login, until the client has had to drop them", async () => {
  const { game, joinAt, wait } = await world(undefined, { level, resumeMs: 0 });
  const { client, path } = await joinAt(2, 2);
  const zones = [game.mainZone];
  for (let index = 1; index <= KEPT_WALLS; index++)
    zones.push(await game.createZone(`cave:${index}`, { level: levelOf([`#${".".repeat(index)}`]) }));
  async function wallsSentFor(...visited) {
    for (const zone of visited) {
      game.localPlayers()[0].enter(zone);
      await wait(100);
      expect(client.zone.level.walls.bounds.maxX).toBe(zone.map.maxX);
    }
    return path.take("down", FrameType.walls).length;
  }
  expect(await wallsSentFor(zones[1], zones[0], zones[1])).toBe(1);
  path.cut("client", "server");
  await wait(5000);
  expect([client.status, client.zone.name, await wallsSentFor(zones[1])]).toEqual(["connected", "main", 0]);
  expect(await wallsSentFor(...zones.slice(2), zones[1])).toBe(KEPT_WALLS - 1);
  expect(await wallsSentFor(zones[0])).toBe(1);
});

describe.each([
  ["with no rule", undefined],
  ["with a move rule", withRule],
])("%s", (_, setUp) => {
  test("a step through a wall is corrected", async () => {
    const { joinAt, wait } = await world(setUp, { level });
    const cheat = await joinAt(9, 2);
    const heard = record(cheat.client, "place");
    report(cheat, { x: 12, z: 2 });
    await wait(200);
    expect([cheat.player.position.x, heard.length]).toEqual([9, 1]);
  });

  test("a reported velocity carries nobody into a wall, on the server or on a screen", async () => {
    const { joinAt, play } = await world(setUp, { level });
    const [cheat, watcher] = [await joinAt(9, 2), await joinAt(2, 2)];
    report(cheat, { x: 9, z: 2 }, { x: 9 });
    const seen = [];
    await play(1500, () => seen.push(cheat.player.position.x, watcher.client.entities.get(cheat.client.id).position.x));
    expect(Math.max(...seen)).toBeWithin(9.9, 10);
  });

  test.each(seeds(3))("an honest player at 200 ms, with loss, is never corrected (seed %d)", async (seed) => {
    const random = seeded(seed);
    const properties = [{ name: "collides", type: "bool", value: true }];
    const pond = { name: "", x: 4, z: 4, width: 4.3, depth: 3.1, ellipse: true, properties };
    const rows = randomRows(random, 16, 0.2).map((row, index) => (index === 2 ? ".".repeat(16) : row));
    const { game, joinAt, play, wait } = await world(setUp, {
      level: levelOf(rows, [...SPAWN, pond]),
      seed,
      topSpeed: 9,
    });
    const walker = await joinAt(2.5, 2.5, { path: { delayMs: 100, jitterMs: 60 } });
    const watcher = await joinAt(2.5, 2.5);
    const heard = record(walker.client, "place");
    walker.path.loss = 0.15;
    let [angle, walked] = [0, 0];
    await play(12_000, () => {
      if (random() < 0.04) angle = random() * 2 * Math.PI;
      if (random() < 0.005) walker.path.stalledUntilMs = game.now() + 400;
      const from = walker.client.position;
      stepBy(walker.client, 0.18 * Math.sin(angle), 0.18 * Math.cos(angle));
      walked += apart(from, walker.client.position);
      const places = [walker.player.position, watcher.client.entities.get(walker.client.id).position];
      expect(places.filter((place) => !game.mainZone.level.isWalkable(place))).toEqual([]);
    });
    await wait(1500);
    expect([heard, walked > 15]).toEqual([[], true]);
    expect(apart(walker.player.position, walker.client.position)).toBeLessThan(0.05);
  });
});

test("a classic player who stops at a wall is not drawn into it", async () => {
  const { joinAt, play, playerAt } = await world(undefined, { level });
  const [{ client }, classic] = [await joinAt(2, 2), await playerAt(3, 2.5)];
  const drawn = [];
  await play(2000, (seconds) => {
    if (Math.round(seconds * 50) % 5 === 0) classic.send(move(Math.min(9.99, 3 + 9 * seconds), 2.5));
    drawn.push(client.entities.get(classic.id)?.position.x ?? 0);
  });
  expect(Math.max(...drawn)).toBeWithin(9.9, 10);
});

test("an exempt player walks through walls, and is drawn doing so", async () => {
  const { joinAt, play, wait } = await world(undefined, { level });
  const [ghost, watcher] = [await joinAt(5, 2), await joinAt(2, 2)];
  ghost.player.ignoresWalls = true;
  await wait(200);
  const drawn = [];
  await play(2000, () => {
    stepBy(ghost.client, 0.08, 0);
    drawn.push(watcher.client.entities.get(ghost.client.id).position.x);
  });
  expect(ghost.player.position.x).toBeGreaterThan(12);
  expect(drawn.filter((x) => x > 10 && x < 11).length).toBeGreaterThan(10);
});

test("a door in view stops the client itself, and is no part of the door's state", async () => {
  const { game, joinAt, play, wait } = await world(undefined, { level });
  const door = game.mainZone.spawn(Orc, { x: 10.5, z: 5.5 }, { state: { health: 3 } });
  door.blocks = DOORWAY;
  const { client, player } = await joinAt(8, 5.5);
  const heard = record(client, "place");
  const seen = client.entities.get(door.id);
  expect([seen.blocks, seen.position.x, seen.state(StatsSchema)]).toEqual([DOORWAY, 10.5, door.state]);
  await play(1000, () => stepBy(client, 0.1, 0));
  expect(player.position.x).toBeWithin(9.9, 10);
  door.blocks = undefined;
  await play(1000, () => stepBy(client, 0.1, 0));
  await wait(500);
  expect([seen.blocks, player.position.x > 13, heard]).toEqual([undefined, true, []]);
});

test("a door that closes ahead of a course ends it, and one that closes behind corrects nobody", async () => {
  const { game, joinAt, play, wait } = await world(undefined, { level });
  const door = game.mainZone.spawn(Orc, { x: 10.5, z: 5.5 });
  const [cheat, honest] = [await joinAt(5, 5.5), await joinAt(3, 5.5)];
  report(cheat, { x: 5, z: 5.5 }, { x: 9 });
  await wait(200);
  door.blocks = DOORWAY;
  await wait(1500);
  expect(cheat.player.position.x).toBeWithin(9.9, 10);

  door.blocks = undefined;
  const heard = record(honest.client, "place");
  await play(1600, () => {
    stepBy(honest.client, 0.18, 0);
    if (honest.player.position.x > 11) door.blocks = DOORWAY;
  });
  expect([door.blocks, heard]).toEqual([DOORWAY, []]);
});

test("a conveyor that carries a player into a wall voids none of its own moves", async () => {
  const { game, joinAt, play, wait } = await world(undefined, { level });
  const { client, player } = await joinAt(8, 0.5, { path: { delayMs: 100 } });
  const stop = game.every(50, () => player.moveTo({ x: player.position.x + 0.15, z: player.position.z }));
  await play(2000, () => stepBy(client, 0.02, 0.03));
  stop();
  await wait(1000);
  expect([player.position.z, apart(player.position, client.position) < 0.1]).toEqual([expect.closeTo(3.5, 1), true]);
  expect(player.position.x).toBeWithin(9.9, 10);
});

test("a state that a client wrote cannot make its player a door", async () => {
  const { joinAt, wait } = await world(undefined, { level });
  const [forger, { client }] = [await joinAt(2, 2), await joinAt(2, 2)];
  forger.player.setState(fromBinary(StatsSchema, withDoorField(new Uint8Array(), DOORWAY)));
  await wait(300);
  expect(client.entities.get(forger.client.id).blocks).toBeUndefined();
});

test("a conveyor corrects nobody at a wall of large tiles either", async () => {
  const { game, joinAt, play, wait } = await world(undefined, { level, levelOptions: { tileSize: 32 } });
  const { client, player, path } = await joinAt(256, 16, { path: { delayMs: 100 } });
  const stop = game.every(50, () => player.moveTo({ x: player.position.x + 4.8, z: player.position.z }));
  path.packets.length = 0;
  await play(2000, () => stepBy(client, 1.5, 1));
  stop();
  await wait(1000);
  expect([player.position.z, path.take("down", FrameType.place)]).toEqual([expect.closeTo(116, 1), []]);
});

test("a player who steps just into a door that it has not yet heard of can walk away", async () => {
  const { game, joinAt, play, wait } = await world(undefined, { level });
  const door = game.mainZone.spawn(Orc, { x: 10.5, z: 5.5 });
  const { client, player } = await joinAt(9.9, 5.5, { path: { delayMs: 100 } });
  door.blocks = DOORWAY;
  client.move({ x: 10.03, z: 5.5 });
  await wait(1000);
  await play(1000, () => stepBy(client, -0.1, 0));
  await wait(1000);
  expect(player.position.x).toBeLessThan(6);
});
