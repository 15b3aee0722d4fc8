// What a client gets while so many messages are sent nearby that they wait for its rounds.

import { expect, spyOn, test } from "bun:test";
import { CompactSync } from "../../../src/frontend/compact/view/sync";
import { FrameType } from "../../../src/protocol/compact/frames";
import { HitSchema, StatsSchema } from "../../fixtures/gen/spells_pb";
import { Orc } from "../../support/game";
import { record, world } from "../../support/network";

/** A watcher with a walker in view, and a far crowd whose messages would take 12,000 writes a second. */
async function busyWorld(path = {}) {
  const simulated = await world();
  const { joinAt, game, wait } = simulated;
  const member = await joinAt(197, 147, { path: { delayMs: 1, ...path } });
  game.mainZone.spawn(Orc, { x: 185, z: 150 }).walkTo({ x: 200, z: 150 }, 0.1);
  for (let count = 0; count < 12; count++) await joinAt(380, 380, { path: { hasUdp: false } });
  const crier = game.mainZone.spawn(Orc, { x: 380, z: 380 });
  let isBusy = true;
  const cry = () => {
    crier.act(1);
    if (isBusy) simulated.clock.after(1, cry);
  };
  cry();
  await wait(1200);
  member.path.packets = [];
  return { ...simulated, ...member, calmDown: () => (isBusy = false) };
}

const packetsWith = ({ packets }, text: string) =>
  packets.filter(({ way, bytes }) => way === "down" && Buffer.from(bytes).includes(text)).length;

test("messages from nearby share a round's write while the server is busy, and go at once when it is quiet again", async () => {
  const { game, wait, client, path, calmDown } = await busyWorld({ hasUdp: false });
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  const heard = record(client, 11);
  async function sendTwenty() {
    for (let count = 0; count < 20; count++) {
      orc.sendNearby(11, Buffer.from("a blow"));
      await wait(25);
    }
  }
  await sendTwenty();
  await wait(110);
  expect(heard).toHaveLength(20);
  expect(packetsWith(path, "a blow")).toBeWithin(5, 7);
  calmDown();
  await wait(300);
  path.packets = [];
  await sendTwenty();
  expect([heard.length, packetsWith(path, "a blow")]).toEqual([40, 20]);
});

test.each([true, false])(
  "with UDP %p, order holds for a client that crosses cells, however messages are addressed",
  async (hasUdp) => {
    const { game, wait, client, player, random } = await busyWorld({ hasUdp, loss: 0.1 });
    const [orc, spy] = [0, 1].map(() => game.mainZone.spawn(Orc, { x: 213, z: 150 }));
    player.joinGroup("spies");
    spy.visibility = { group: "spies" };
    const heard: number[] = [];
    client.on(HitSchema, ({ damage }) => heard.push(damage));
    const numbers = Array.from({ length: 200 }, (_, index) => index);
    for (const damage of numbers) {
      const roll = random();
      if (roll < 0.85) (roll < 0.05 ? spy : orc).sendNearby(HitSchema, { damage });
      else (roll < 0.93 ? player : game).send(HitSchema, { damage });
      client.move({ x: damage % 30 < 15 ? 212 : 214, z: 147 });
      await wait(Math.floor(random() * 20));
    }
    await wait(1000);
    expect(heard).toEqual(numbers);
  },
);

test("a client gets the messages of the time that it was in sight, and no others", async () => {
  const { game, wait, client, player } = await busyWorld();
  const orc = game.mainZone.spawn(Orc, { x: 260, z: 150 });
  const neighbour = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  const heard = record(client, "action");
  await wait(1);
  orc.act(1);
  neighbour.act(2);
  player.moveTo({ x: 262, z: 150 });
  orc.act(3);
  neighbour.act(4);
  await wait(300);
  expect(heard.map(([, action]) => action)).toEqual([2, 3]);
});

test("an entity that lives for one tick is shown for its message, as it was then, unless it has been hidden", async () => {
  const { game, wait, client } = await busyWorld();
  const heard: unknown[] = [];
  client.on("enter", (entity) => heard.push(["enter", entity.position.x, entity.state(StatsSchema).health]));
  client.on("leave", () => heard.push("leave"));
  client.on(11, () => heard.push("message"));
  heard.length = 0;
  const endings = [(bolt) => bolt.despawn(), (bolt) => bolt.teleport({ x: 90, z: 380 })];
  for (const [index, end] of [...endings, ...endings].entries()) {
    const bolt = game.mainZone.spawn(Orc, { x: 190, z: 150 }, { state: { health: 7 } });
    bolt.sendNearby(11, Uint8Array.of(1), { reliable: index < 2 });
    await wait(2);
    end(bolt);
    bolt.setState({ health: 8 });
    await wait(137);
  }
  expect(heard).toEqual(
    Array(4)
      .fill([["enter", 190, 7], "message", "leave"])
      .flat(),
  );

  heard.length = 0;
  const thief = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  thief.sendNearby(11, Uint8Array.of(1));
  thief.visibility = "none";
  await wait(300);
  expect(heard).toEqual([]);
});

test("a burst that is too large for a cell to hold still arrives whole and in order", async () => {
  const { game, wait, client } = await busyWorld();
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  const heard = record(client, 11);
  const sizes = Array.from({ length: 600 }, (_, index) => (index % 100 === 50 ? 70_000 : 1 + (index % 40)));
  for (const size of sizes) orc.sendNearby(11, new Uint8Array(size));
  await wait(300);
  expect(heard.map(([, body]) => body.length)).toEqual(sizes);
});

test("a kind is named again only when none of it stayed in view", async () => {
  const { joinAt, game, wait } = await world();
  const { path, client } = await joinAt(197, 147);
  async function kindsNamedBySpawning() {
    path.packets = [];
    const orc = game.mainZone.spawn(Orc, { x: 190, z: 150 });
    await wait(200);
    expect(client.entities.get(orc.id).kind).toBe("orc");
    return path.take("down", FrameType.kind).length;
  }
  expect([await kindsNamedBySpawning(), await kindsNamedBySpawning()]).toEqual([1, 0]);
});

test.each(["zone", "kick", "hide", "shutdown"])("a message that waits is not lost to a later %s", async (event) => {
  const { game, wait, client, player, engine } = await busyWorld();
  const cave = await game.createZone("cave");
  const heard = record(client, "enter", "zone", 11);
  heard.length = 0;
  const portal = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  portal.sendNearby(11, Uint8Array.of(1));
  await wait(2);
  expect(heard).toEqual([]);
  if (event === "zone") player.enter(cave);
  if (event === "kick") player.kick("bye");
  if (event === "hide") portal.visibility = "none";
  if (event === "shutdown") void engine.stop();
  await wait(300);
  expect(heard.map(([topic]) => topic)).toEqual(event === "zone" ? ["enter", "zone", 11] : ["enter", 11]);
});

test("a player that misses every round by crossing an edge still gets its messages", async () => {
  const { game, wait, client, player, engine } = await busyWorld({ hasUdp: false });
  const [orc] = [214, 210].map((x) => game.mainZone.spawn(Orc, { x, z: 150 }));
  const heard = record(client, 11);
  const { world } = engine.parts;
  // As if each round found it in the other cell.
  const rounds = spyOn(CompactSync.prototype, "serveViewer").mockReturnValue(true);
  for (let count = 0; count < 20; count++) {
    orc.sendNearby(11, Uint8Array.of(1));
    world.step(player.entity, { x: count % 2 ? 212.9 : 213.1, y: 0, z: 147, facing: 0 });
    await wait(50);
  }
  rounds.mockRestore();
  expect(heard.length).toBeGreaterThan(17);
});

test.each([
  [false, 32_000, 400, 10],
  [true, 4000, 12, 5],
])(
  "messages from nearby (reliable: %p) take nothing from the view's budget",
  async (reliable, viewBytesPerSecond, size, gapMs) => {
    const { joinAt, game, wait, clock } = await world(() => {}, { viewBytesPerSecond });
    const { path } = await joinAt(197, 147);
    const orcs = Array.from({ length: 20 }, () => game.mainZone.spawn(Orc, { x: 190, z: 150 }));
    game.every(50, () => {
      for (const orc of orcs)
        orc.moveTo({ x: 190 + 3 * Math.cos(clock.now() / 100), z: 150 + 3 * Math.sin(clock.now() / 100) });
    });
    await wait(1000);
    path.packets = [];
    for (let ms = 0; ms < 4000; ms += gapMs) {
      orcs[0].sendNearby(11, new Uint8Array(size), { reliable });
      await wait(gapMs);
    }
    expect(path.take("down", FrameType.snapshot).length).toBeWithin(38, 42);
  },
);
