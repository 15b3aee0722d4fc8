import { describe, expect, test } from "bun:test";
import { FrameType } from "../../../src/protocol/compact/frames";
import { StatsSchema } from "../../fixtures/gen/spells_pb";
import { move } from "../../support/classic";
import { BAD_LINK, distanceToPath, dodger } from "../../support/fights";
import { Orc } from "../../support/game";
import { apart, record, world } from "../../support/network";

const follow = "interpolate";

describe.each([true, false])("with UDP %p, at 150 ms with jitter and loss,", (udp) => {
  test("a dodging player is drawn on its true path, with no jump, and comes to rest where it is", async () => {
    const { joinAt, play, random, wait } = await world();
    const options = { path: BAD_LINK, udp, follow };
    const [target, { client }] = [await joinAt(200, 150, options), await joinAt(200, 150, options)];
    const [path, drawn, step] = [[target.client.position], [], dodger(target.client, random)];
    const entity = client.entities.get(target.client.id);
    await play(20_000, () => {
      path.push(step());
      drawn.push(entity.position);
      expect(distanceToPath(drawn.at(-1), path.slice(-50))).toBeLessThan(0.15);
      expect(apart(drawn.at(-1), drawn.at(-2) ?? drawn[0])).toBeLessThan(0.6);
    });
    await wait(1500);
    expect(apart(entity.position, target.client.position)).toBeLessThan(0.03);
  });
});

// At 0.58 s a routine move comes just after the turn, so it is the next move that tells of it, and that has no corner.
test.each([
  [0.8, [0, 1]],
  [0.58, [1]],
])("a sharp turn at %d s is drawn, though the datagrams %j after it are lost", async (turnAt, lost) => {
  const { joinAt, play } = await world();
  const [target, { client }] = [await joinAt(200, 150, { follow }), await joinAt(200, 150, { follow })];
  const { path } = target;
  const drawn = [];
  await play(2000, (seconds) => {
    if (seconds < turnAt) path.packets = [];
    const sent = path.packets.filter(({ way, isDatagram }) => way === "up" && isDatagram);
    path.blocked = seconds >= turnAt && lost.includes(sent.length) ? ["up"] : [];
    target.client.move({ x: 210 - 9 * Math.abs(seconds - turnAt), z: 150 });
    drawn.push(client.entities.get(target.client.id).position.x);
  });
  expect(Math.max(...drawn)).toBeWithin(209.7, 210.15);
});

test("the delay follows the link's jitter, up and down", async () => {
  const { game, joinAt, play } = await world();
  const { client, path } = await joinAt(200, 150, { follow });
  const orc = game.mainZone.spawn(Orc, { x: 200, z: 150 });
  orc.walkTo({ x: 400, z: 150 }, 0.5);
  async function delayMsWith(jitterMs) {
    path.jitterMs = jitterMs;
    await play(13_000, () => client.entities.get(orc.id)?.position);
    return (orc.position.x - client.entities.get(orc.id).position.x) * 2000;
  }
  const [calm, rough, calmAgain] = [await delayMsWith(0), await delayMsWith(90), await delayMsWith(0)];
  expect([calm < 250, rough > calm + 30, calmAgain < calm + 30]).toEqual([true, true, true]);
});

test("over a gap an entity waits, and then catches up along its path", async () => {
  const { game, joinAt, play } = await world();
  const { client, path } = await joinAt(200, 150, { follow, udp: false });
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  orc.walkTo({ x: 230, z: 150 }, 9);
  await play(1000, () => client.entities.get(orc.id)?.position);
  const lastSentX = orc.position.x;
  path.stalledUntilMs = game.now() + 600;
  orc.walkTo({ x: 180, z: 150 }, 9);
  const drawn = [];
  await play(2500, () => drawn.push(client.entities.get(orc.id).position.x));
  expect(Math.max(...drawn)).toBeWithin(lastSentX - 0.5, lastSentX + 0.15);
  expect(Math.max(...drawn.slice(1).map((x, index) => Math.abs(x - drawn[index])))).toBeLessThan(0.5);
  expect(drawn.at(-1)).toBeCloseTo(180, 1);
});

test("a classic player who turns and stops is drawn on its path too", async () => {
  const { joinAt, play, playerAt } = await world();
  const [{ client }, classic] = [await joinAt(200, 150, { follow }), await playerAt(200, 150)];
  const drawn = [];
  await play(6000, (seconds) => {
    const step = Math.round(seconds * 50) / 5;
    if (Number.isInteger(step) && step <= 45) classic.send(move(200 + 0.9 * (5 - Math.abs((step % 10) - 5)), 150));
    if (seconds > 0.5) drawn.push(client.entities.get(classic.id).position.x);
  });
  expect([Math.min(...drawn), Math.max(...drawn)]).toEqual([expect.closeTo(200, 0.6), expect.closeTo(204.5, 0.6)]);
});

test("a teleport is drawn as a jump, after the steps before it", async () => {
  const { game, joinAt, play } = await world();
  const { client } = await joinAt(200, 150, { follow });
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  orc.walkTo({ x: 230, z: 150 }, 9);
  orc.after(500, () => orc.teleport({ x: 215, z: 150 }));
  const drawn = [];
  await play(1200, () => drawn.push(client.entities.get(orc.id)?.position.x ?? 190));
  expect(Math.max(...drawn.filter((x) => x < 215))).toBeWithin(193.9, 195.1);
  expect(drawn.at(-1)).toBe(215);
});

test("a game can interpolate some kinds, or those nearby, and change its mind", async () => {
  const { game, joinAt, play } = await world();
  const all = await joinAt(200, 150, { follow });
  const players = await joinAt(200, 150, { follow, interpolate: { kinds: ["hero"] } });
  const near = await joinAt(200, 150, { follow, interpolate: { within: 8 } });
  const orc = game.mainZone.spawn(Orc, { x: 180, z: 150 });
  const isBehind = ({ client }) => orc.position.x - client.entities.get(orc.id).position.x > 0.5;
  orc.walkTo({ x: 230, z: 150 }, 9);
  await play(800, () => {});
  expect([all, players, near].map(isBehind)).toEqual([true, false, false]);
  await play(1400, () => {});
  all.client.follow = "spline";
  expect([all, players, near].map(isBehind)).toEqual([false, false, true]);
});

test.each([true, false])("with events %p, a hit and its state are shown when the sword lands", async (events) => {
  const { game, joinAt, play } = await world();
  const { client } = await joinAt(200, 150, { follow, interpolate: { events } });
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  const heard = [];
  for (const event of [5000, "state", "leave"])
    client.on(event, () => heard.push([event, client.entities.get(orc.id)?.position.x > 198.5]));
  await play(300, () => {});
  orc.walkTo({ x: 199, z: 150 }, 9, () => {
    orc.setState({ health: 1 });
    orc.sendNearby(5000, new Uint8Array());
    orc.after(300, () => orc.despawn());
  });
  await play(2000, () => client.entities.get(orc.id)?.position);
  expect(heard.flat()).toEqual(["state", events, 5000, events, "leave", false]);
});

test("events that wait are not lost to a change of zone or a close, and keep their order", async () => {
  const { game, joinAt, wait } = await world();
  const { client, player } = await joinAt(200, 150, { follow, interpolate: { events: true } });
  const heard = record(client, "enter", "chat", "zone", "leave", "close");
  const cave = await game.createZone("cave");
  const orc = game.mainZone.spawn(Orc, { x: 200, z: 150 }, { state: { health: 3 } });
  player.announce("first");
  await wait(40);
  expect(heard).toEqual([]);
  player.enter(cave);
  await wait(40);
  expect(heard.map(([event]) => event)).toEqual(["enter", "chat", "zone", "leave"]);
  cave.spawn(Orc, player.position, { state: { health: 4 } });
  player.announce("last");
  await wait(40);
  client.on("enter", (entity) => heard.push([entity.state(StatsSchema).health]));
  client.close();
  expect([orc.exists, ...heard.slice(4).map(([event]) => event)]).toEqual([true, "enter", 4, "chat", "leave", "close"]);
});

test("only a client that interpolates is sent tracks, and none learns where an entity was before it came into view", async () => {
  const { game, joinAt, play } = await world();
  const [plain, { client }] = [await joinAt(200, 150), await joinAt(200, 150, { follow })];
  const witness = await joinAt(300, 300, { follow });
  const orc = game.mainZone.spawn(Orc, { x: 300, z: 300 });
  orc.walkTo({ x: 330, z: 300 }, 9);
  await play(600, () => witness.client.entities.get(orc.id)?.position);
  orc.teleport({ x: 200, z: 150 });
  orc.walkTo({ x: 210, z: 150 }, 9);
  await play(600, () => expect(client.entities.get(orc.id)?.position.z ?? 150).toBe(150));
  expect(plain.path.take("down", FrameType.track)).toEqual([]);
});

describe.each(["spline", "linear", "interpolate"])("no motion is invented for %s", (mode) => {
  test.each([0, 75])("a knock of 8 in four steps, seen from %d ms away, ends at 8", async (delayMs) => {
    const { game, joinAt, play, playerAt } = await world();
    const { client } = await joinAt(200, 150, { follow: mode, path: { delayMs } });
    const compact = await joinAt(190, 150);
    const classic = await playerAt(190, 150);
    const walker = game.mainZone.spawn(Orc, { x: 187, z: 150 });
    const stroll = walker.every(50, () => walker.moveTo({ x: walker.position.x + 0.1, z: 150 }));
    await play(1500, () => {});
    stroll();
    const knocked = [game.mainZone.spawn(Orc, { x: 190, z: 150 }), walker, compact.player];
    knocked.push(game.localPlayers().find(({ id }) => id === classic.id));
    for (const entity of knocked)
      for (const ms of [50, 100, 150, 200]) entity.after(ms, () => entity.moveTo({ x: entity.position.x + 2, z: 150 }));
    const furthest = knocked.map(() => 0);
    await play(1500, () => {
      for (const [index, { id }] of knocked.entries())
        furthest[index] = Math.max(furthest[index], client.entities.get(id)?.position.x ?? 0);
    });
    expect(furthest).toEqual(knocked.map(({ position }) => expect.closeTo(position.x, 1)));
  });
});

test("a client that vouches for its course far ahead is still seen to move", async () => {
  const { game, joinAt, play, wait } = await world();
  const [cheat, { client }] = [await joinAt(200, 150, { follow, udp: false }), await joinAt(200, 150, { follow })];
  const step = () => cheat.client.move({ x: cheat.client.position.x + 0.1, z: 150 });
  await play(500, step);
  const [number] = cheat.path.take("up", FrameType.move).at(-1).payload;
  cheat.path.stalledUntilMs = game.now() + 5000;
  await wait(400);
  cheat.path.toServer.receive(Uint8Array.of(FrameType.confirm, 4, number, 0xff, 0xff, 0x7f));
  cheat.player.teleport({ x: 190, z: 150 });
  await play(1500, () => client.entities.get(cheat.client.id).position);
  expect(client.entities.get(cheat.client.id).position.x).toBe(190);
});

test("bad options are refused", async () => {
  const { start } = await world();
  for (const interpolate of [{ kind: ["orc"] }, { kinds: "orc" }, { kinds: [] }, { within: 0 }])
    expect(start({ follow, interpolate }).joining).rejects.toThrow("interpolate");
});
