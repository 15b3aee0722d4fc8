import { expect, test } from "bun:test";
import { Refusal } from "ninegrid";
import { ByteReader } from "../../../src/protocol/byte-reader";
import { FrameType } from "../../../src/protocol/compact/frames";
import { readTable } from "../../../src/protocol/compact/table";
import { move } from "../../support/classic";
import { Orc } from "../../support/game";
import { apart, type Member, record, world } from "../../support/network";

const drawn = ({ client }: Member, { id }: { id: number }) => client.entities.get(id).position;
const rowsAbout = ({ path }: Member, id: number) =>
  path
    .take("down", FrameType.snapshot)
    .flatMap(({ payload }) => readTable(new ByteReader(payload), 11).filter((row) => row[0] === id));

test.each([true, false])(
  "with UDP %p, a walker is drawn where it is, for two updates a second and none at rest",
  async (hasUdp) => {
    const { joinAt, play, wait } = await world();
    const path = { delayMs: 50, hasUdp };
    const [walker, watcher] = [await joinAt(150, 150, { path }), await joinAt(170, 150, { path })];
    const errors: number[] = [];
    walker.path.packets = [];
    await play(5000, (seconds) => {
      walker.client.move({ x: 150 + 9 * seconds, z: 150 });
      if (seconds > 0.5) errors.push(apart(drawn(watcher, walker.client), walker.client.position));
    });
    const moves = walker.path.take("up", FrameType.move);
    expect(Math.max(...errors)).toBeLessThan(0.06);
    expect(watcher.client.entities.get(walker.client.id).velocity.x).toBeCloseTo(9, 0);
    expect(moves.length).toBeWithin(10, 13);
    expect(moves.every(({ isDatagram }) => isDatagram === hasUdp)).toBe(true);

    await play(1000, () => walker.client.move({ x: 195, z: 150 }));
    expect(walker.path.take("up", FrameType.move).map(({ isDatagram }) => isDatagram)).toEqual(
      hasUdp ? [true, false] : [false],
    );
    expect([drawn(watcher, walker.client).x, walker.player.position.x]).toEqual([195, 195]);
    watcher.path.packets = [];
    await play(3000, () => walker.client.move({ x: 195, z: 150 }));
    await wait(100);
    expect([walker.path.take("up", FrameType.move), rowsAbout(watcher, walker.client.id)]).toEqual([[], []]);
  },
);

test("hard turns are sent up to ten times a second, and never more", async () => {
  const { joinAt, play } = await world();
  const { client, path } = await joinAt(180, 150);
  await play(3000, (seconds) =>
    client.move({ x: 180 + 3 * Math.sin(9 * seconds), z: 147 + 3 * Math.cos(9 * seconds) }),
  );
  expect(path.take("up", FrameType.move).length).toBeWithin(27, 31);
});

test("slow drift, a turn on the spot and a single hop all arrive, with no overshoot", async () => {
  const { joinAt, play, wait } = await world();
  const [mover, watcher] = [await joinAt(180, 150), await joinAt(170, 150)];
  await play(6000, (seconds) => {
    mover.client.move({ x: 180 + 0.04 * seconds, z: 150 });
    expect(apart(drawn(watcher, mover.client), mover.client.position)).toBeLessThan(0.05);
  });
  mover.client.move({ x: 180.25, z: 150, facing: -5 });
  await wait(600);
  expect(drawn(watcher, mover.client)).toEqual({ x: 180.25, y: 0, z: 150, facing: 355 });
  for (const x of [160, 200]) {
    mover.client.move({ x, z: 150 });
    await play(60, () => expect(drawn(watcher, mover.client).x).toBeWithin(159.9, 200.1));
  }
  await play(1000, () => expect(drawn(watcher, mover.client).x).toBeWithin(155, 205));
  expect(drawn(watcher, mover.client).x).toBe(200);
});

test("prediction stops in a bounded time when a sender goes quiet", async () => {
  const { joinAt, play, wait, clock } = await world();
  const [walker, watcher] = [await joinAt(150, 150), await joinAt(170, 150)];
  await play(1000, (seconds) => walker.client.move({ x: 150 + 9 * seconds, z: 150 }));
  Object.assign(walker.path, { blocked: ["up"], stalledUntilMs: clock.now() + 8000 });
  await wait(7000);
  expect(walker.player.position.x).toBeWithin(159, 159 + 9 * 1.2);
  expect(apart(drawn(watcher, walker.client), walker.player.position)).toBeLessThan(0.02);
  await wait(2000);
  expect([drawn(watcher, walker.client).x, walker.player.position.x]).toEqual([159, 159]);
});

test.each([3, 8.9, 40])("a server entity at speed %d is never drawn past its destination", async (speed) => {
  const { joinAt, play, game } = await world();
  const watcher = await joinAt(170, 150, { path: { delayMs: 100 }, follow: "linear" });
  const orc = game.mainZone.spawn(Orc, { x: 150, z: 150 });
  await play(400, () => {});
  orc.walkTo({ x: 190, z: 150 }, speed);
  await play((40 / speed) * 1000, (seconds) => {
    expect(drawn(watcher, orc).x).toBeLessThan(190.04);
    if (seconds > 0.5) expect(apart(drawn(watcher, orc), orc.position)).toBeLessThan(0.15 + speed * 0.05);
  });
  expect(rowsAbout(watcher, orc.id).length).toBeWithin((2 * 40) / speed - 1, (2.3 * 40) / speed + 4);
  await play(600, () => expect(drawn(watcher, orc).x).toBeLessThan(190.04));
  expect(drawn(watcher, orc)).toEqual({ x: 190, y: 0, z: 150, facing: 90 });
});

test("a client that names its destination is not drawn past it either", async () => {
  const { joinAt, play } = await world();
  const [walker, watcher] = [await joinAt(150, 150), await joinAt(170, 150, { follow: "linear" })];
  await play(3000, (seconds) => {
    walker.client.move({ x: Math.min(150 + 9 * seconds, 170), z: 150 }, { destination: { x: 170, y: 0, z: 150 } });
    expect(Math.max(drawn(watcher, walker.client).x, walker.player.position.x)).toBeLessThan(170.04);
  });
  expect(drawn(watcher, walker.client).x).toBe(170);
});

test("a classic player is reckoned for compact clients, however unevenly its moves arrive", async () => {
  const { joinAt, playerAt, wait, random } = await world();
  const watcher = await joinAt(170, 150);
  const classic = await playerAt(150, 150);
  await wait(1000);
  let meanError = 0;
  for (let step = 1, lateMs = 0; step <= 50; step++) {
    const nowLateMs = random() * 40;
    await wait(100 + nowLateMs - lateMs);
    lateMs = nowLateMs;
    classic.send(move(150 + 0.9 * step, 150));
    if (step > 10) meanError += Math.abs(drawn(watcher, classic).x - (150 + 0.9 * step)) / 40;
  }
  expect(meanError).toBeLessThan(0.45);
  expect(rowsAbout(watcher, classic.id).length).toBeWithin(10, 20);
  await wait(1000);
  expect(drawn(watcher, classic).x).toBe(195);
});

test("a classic client gets ordinary moves of a compact player, ten a second", async () => {
  const { joinAt, playerAt, play, wait } = await world();
  const walker = await joinAt(150, 150);
  const classic = await playerAt(170, 150);
  await play(5000, (seconds) => walker.client.move({ x: 150 + 9 * seconds, z: 150 }));
  const xs = classic.take().flatMap((event) => (event.type === "moved" ? [event.x] : []));
  expect(xs.length).toBeWithin(48, 56);
  for (const [index, x] of xs.entries()) expect(x - (xs[index - 1] ?? 150)).toBeWithin(0, 1);
  await wait(1000);
  expect(classic.view.get(walker.client.id).x).toBe(195);
});

test("moves in flight do not undo a teleport, and others see it snap", async () => {
  const { joinAt, play } = await world();
  const path = { delayMs: 150, jitterMs: 200 };
  const [walker, watcher] = [await joinAt(150, 150, { path }), await joinAt(170, 150)];
  const places = record(walker.client, "place");
  const zigzag = (seconds: number) =>
    places.length === 0 && walker.client.move({ x: 150 + 2 * Math.sin(10 * seconds), z: 150 });
  await play(1000, zigzag);
  walker.player.teleport({ x: 190, z: 150 });
  await play(2000, (seconds) => {
    zigzag(seconds);
    const { x } = drawn(watcher, walker.client);
    expect([walker.player.position.x, x === 190 || x < 160]).toEqual([190, true]);
  });
  expect([places, drawn(watcher, walker.client).x]).toEqual([
    [["place", { x: 190, y: 0, z: 150, facing: 0 }, true]],
    190,
  ]);
});

test("a velocity gets nobody through a wall, and only a client that really went in is corrected", async () => {
  const { joinAt, play } = await world((game) => game.onMove((_, to) => (to.x > 200 ? { x: 200, z: to.z } : to)));
  const [honest, blind] = [await joinAt(190, 150), await joinAt(190, 152)];
  const places = [record(honest.client, "place"), record(blind.client, "place")];
  await play(3000, (seconds) => {
    honest.client.move({ x: Math.min(190 + 9 * seconds, 200), z: 150 });
    if (seconds < 2) blind.client.move({ x: blind.client.position.x + 0.18, z: 152 });
    expect(Math.max(honest.player.position.x, blind.player.position.x)).toBeLessThanOrEqual(200);
  });
  expect([places[0], places[1][0]]).toEqual([[], ["place", { x: 200, y: 0, z: 152, facing: 0 }, false]]);
  expect([blind.client.position.x, drawn(honest, blind.client).x]).toEqual([200, 200]);
});

test("a rule that follows the ground does not pull a walking client back", async () => {
  const { joinAt, play } = await world((game) => game.onMove(async (_, to) => ({ ...to, y: to.x / 10 })));
  const { client, player } = await joinAt(150, 150);
  const places = record(client, "place");
  await play(2000, (seconds) => client.move({ x: 150 + 10 * seconds, z: 150 }));
  expect(places).toEqual([]);
  await play(600, () => {});
  expect([client.position.y, player.position.y]).toEqual([17, 17]);
});

test("top speed lets a weaving client be, and holds one that lies about its velocity", async () => {
  const { joinAt, play, warnings, random } = await world(
    (game) =>
      game.onJoin((player) => {
        player.teleport({ x: 250, z: 250 });
        player.topSpeed = 9;
      }),
    { maxLagMs: 1000 },
  );
  const honest = await joinAt(250, 250, { path: { loss: 0.05, jitterMs: 40 } });
  let heading = 0;
  await play(20_000, () => {
    const { x, z } = honest.client.position;
    heading += random() < 0.03 ? Math.PI : random() - 0.5;
    honest.client.move({ x: x + 0.18 * Math.cos(heading), z: z + 0.18 * Math.sin(heading) });
  });
  expect(warnings()).toEqual([]);

  const { client, player } = await joinAt(250, 250);
  const velocity = { x: 9, y: 0, z: 0 };
  await play(8000, (seconds) => {
    // A small true step with a full velocity, and then a leap that it knows will be corrected to wherever that led.
    const phase = Math.round(seconds * 50) % 40;
    if (phase < 30) client.move({ x: client.position.x + 0.001, z: 250 }, { velocity });
    if (phase === 30) client.move({ x: 400, z: 250 });
    expect(player.position.x - 250).toBeLessThan(9 * 1.05 * (seconds + 1));
  });
});

test("a rooted player may turn, and its velocity moves it in nobody's eyes", async () => {
  const { joinAt, play, wait, warnings } = await world();
  const [{ client, player }, watcher] = [await joinAt(180, 150), await joinAt(170, 150)];
  player.teleport({ x: 181.01, z: 150 });
  player.topSpeed = 0;
  await wait(500);
  await play(2000, (seconds) => {
    client.move({ ...client.position, facing: 60 * seconds }, { velocity: { x: 300, z: 0 } });
    expect([drawn(watcher, client).x, player.position.x]).toEqual([181, expect.closeTo(181, 1)]);
  });
  await wait(600);
  expect([drawn(watcher, client).facing, warnings()]).toEqual([120, []]);
});

test("a player can walk on a conveyor, at its own top speed, and stand on it in silence", async () => {
  const { joinAt, play, wait, warnings } = await world();
  const [{ client, player, path }, watcher] = [
    await joinAt(150, 150, { path: { delayMs: 80 } }),
    await joinAt(170, 150),
  ];
  player.topSpeed = 9;
  const stop = player.every(50, () => player.moveTo({ x: player.position.x, z: player.position.z + 0.1 }));
  await play(4000, () => client.move({ x: client.position.x + 0.18, z: client.position.z }));
  await wait(500);
  path.packets = [];
  await play(1500, () => client.move(client.position));
  stop();
  await wait(600);
  expect([path.take("up", FrameType.move), warnings()]).toEqual([[], []]);
  for (const position of [client.position, player.position, drawn(watcher, client)])
    expect(apart(position, { x: 186, z: 162 })).toBeLessThan(0.15);
});

test.each([0.03, 5])("a client that a shift carries %d off the map is put back", async (overshoot) => {
  const { joinAt, wait } = await world(() => {}, { world: { minX: 0, maxX: 50, minZ: 0, maxZ: 50 } });
  const { client, player } = await joinAt(25, 25);
  client.move({ x: 35, z: 25 });
  player.moveTo({ x: 40 + overshoot, z: 25 });
  await wait(2000);
  expect([client.position.x, player.position.x]).toEqual([50, 50]);
});

test.each([0, 10, 20, 40, 60, 80])("a knockback %d ms on is not lost behind an async rule", async (afterMs) => {
  const simulated = await world((game) =>
    game.onMove(() => new Promise((resolve) => simulated.clock.after(30, resolve))),
  );
  const { client, player } = await simulated.joinAt(150, 150);
  const walk = () => client.move({ x: client.position.x + 0.18, z: client.position.z });
  await simulated.play(1000 + afterMs, walk);
  player.moveTo({ x: player.position.x, z: 160 });
  await simulated.play(1000, walk);
  expect([client.position.z, player.position.z]).toEqual([160, 160]);
});

test("rules are told which moves are predicted, and those overshoot a stop by a quarter of a second at most", async () => {
  const furthest = { true: 0, false: 0 };
  const { joinAt, play, clock } = await world((game) =>
    game.onMove((_, { x }, isPredicted) => {
      furthest[isPredicted] = Math.max(furthest[isPredicted], x);
    }),
  );
  const { client, path } = await joinAt(150, 150);
  path.stalledUntilMs = clock.now() + 3000;
  await play(3000, (seconds) => client.move({ x: Math.min(150 + 9 * seconds, 163.5), z: 150 }));
  expect(furthest.false).toBe(163.5);
  expect(furthest.true).toBeWithin(162, 163.5 + 9 / 4);
});

test.each([
  [179.9, []],
  [181, ["Keep out."]],
])("a player who stops at %p, with a rule that refuses past 180, is told %j", async (stopX, lines) => {
  let refusedSteps = 0;
  const { joinAt, play, clock } = await world((game) =>
    game.onMove((_, { x }, isPredicted) => {
      if (x <= 180) return;
      refusedSteps += Number(isPredicted);
      throw new Refusal("Keep out.");
    }),
  );
  const { client, path, player } = await joinAt(170, 150);
  const heard = new Set();
  client.on("chat", (text) => heard.add(text));
  await play(1000, (seconds) => client.move({ x: 170 + 9 * seconds, z: 150 }));
  path.stalledUntilMs = clock.now() + 400;
  await play(400, () => client.move({ x: stopX, z: 150 }));
  await play(2000, () => {});
  expect([[...heard], refusedSteps > 0, player.position.x <= 180]).toEqual([lines, stopX < 180, true]);
});

test("four teleports in one round still snap", async () => {
  const { joinAt, play, game, wait } = await world();
  const watcher = await joinAt(170, 150);
  const orc = game.mainZone.spawn(Orc, { x: 150, z: 150 });
  await wait(500);
  for (const x of [160, 170, 180, 190]) orc.teleport({ x, z: 150 });
  await play(300, () => expect([150, 190]).toContain(drawn(watcher, orc).x));
});

test.each([
  [1e9, 1 / 32],
  [1e9, 0.001],
  [100, 0.5],
])("on a map out to ±%d, positions keep a precision of %d, and zero stays zero", async (edge, positionPrecision) => {
  const map = { minX: -edge, maxX: edge, minZ: -edge, maxZ: edge, cellX: 64, cellZ: 64 };
  const { joinAt, wait } = await world(() => {}, { world: map, positionPrecision });
  const [mover, watcher] = [await joinAt(edge - 10.3, 0), await joinAt(edge, 0)];
  expect(Math.abs(drawn(watcher, mover.client).x - (edge - 10.3))).toBeLessThanOrEqual(positionPrecision / 2);
  mover.client.move({ x: 2 * edge, y: -0.0001, z: -0 });
  await wait(600);
  expect(drawn(watcher, mover.client)).toEqual({ x: edge, y: 0, z: 0, facing: 0 });
});

test("the way of following can be changed in play, and a bad move throws", async () => {
  const { joinAt, play } = await world();
  const [walker, watcher] = [await joinAt(150, 150), await joinAt(170, 150, { follow: "raw" })];
  await play(1300, (seconds) => walker.client.move({ x: 150 + 9 * seconds, z: 150 }));
  expect(apart(drawn(watcher, walker.client), walker.client.position)).toBeGreaterThan(0.4);
  watcher.client.follow = "spline";
  expect(apart(drawn(watcher, walker.client), walker.client.position)).toBeLessThan(0.06);
  expect(() => walker.client.move({ x: Number.NaN, z: 0 })).toThrow("finite");
  expect(() => walker.client.move({ x: 1, z: 0 }, { velocity: { x: 1 } })).toThrow("finite");
});

test("a classic client that arrives in mid-course gets steps from then on", async () => {
  const { joinAt, playerAt, play, game } = await world();
  const walker = await joinAt(150, 150);
  const classic = await playerAt(380, 380);
  const orc = game.mainZone.spawn(Orc, { x: 150, z: 151 });
  orc.walkTo({ x: 170, z: 151 }, 1);
  await play(600, (seconds) => walker.client.move({ x: 150 + seconds, z: 150 }));
  classic.send(move(160, 150));
  await play(300, (seconds) => walker.client.move({ x: 150.6 + seconds, z: 150 }));
  const moves = classic.take().filter(({ type }) => type === "moved");
  expect(moves.filter(({ pid }) => pid === walker.client.id).length).toBeWithin(3, 5);
  expect(moves.filter(({ pid }) => pid === orc.id)).toHaveLength(6);
});

test("a chaser that is given a new walk in every tick is sent only a few times a second, and drawn right", async () => {
  const { joinAt, play, game, clock } = await world();
  const watcher = await joinAt(170, 150);
  const orc = game.mainZone.spawn(Orc, { x: 150, z: 140 });
  orc.every(50, () => orc.walkTo({ x: 200, z: 150 + 8 * Math.sin(clock.now() / 900) }, 6));
  await play(500, () => {});
  watcher.path.packets = [];
  await play(5000, () => expect(apart(drawn(watcher, orc), orc.position)).toBeLessThan(0.8));
  expect(rowsAbout(watcher, orc.id).length).toBeWithin(10, 16);
  expect(orc.position.x).toBeWithin(180, 183);
});

test("a player on a course stands still while its handler waits, and stops when it is rooted", async () => {
  const xs: number[] = [];
  const simulated = await world((game) =>
    game.on(11, async (player) => {
      xs.push(player.position.x);
      await new Promise((resolve) => simulated.clock.after(300, resolve));
      xs.push(player.position.x);
    }),
  );
  const { client, player } = await simulated.joinAt(150, 150);
  const walk = () => client.move({ x: client.position.x + 0.18, z: 150 });
  await simulated.play(1000, walk);
  client.send(11, Uint8Array.of(1));
  await simulated.play(1000, walk);
  expect(xs).toEqual([159, 159]);
  expect(player.position.x).toBeWithin(166.5, 168.1);
  player.topSpeed = 0;
  const { x } = player.position;
  await simulated.play(1000, walk);
  expect(player.position.x).toBeCloseTo(x, 1);
});

test("a player that an async rule puts back where its course began is not drawn walking on", async () => {
  let lastGood = { x: 0, z: 0 };
  const { joinAt, wait } = await world((game) =>
    game.onMove(async (player, to) => {
      await null;
      if (to.x <= 200.2) lastGood = to;
      else player.moveTo(lastGood);
      return to.x <= 200.2;
    }),
  );
  const [watcher, { client, player }] = [await joinAt(190, 140), await joinAt(199, 150)];
  client.move({ x: 200, z: 150 }, { velocity: { x: 6, y: 0, z: 0 } });
  await wait(3000);
  expect([player.position.x, drawn(watcher, client).x]).toEqual([200, 200]);
});

test("a walker's new walk and its stop send a classic client no move between ticks", async () => {
  const { playerAt, wait, game } = await world();
  const classic = await playerAt(190, 150);
  const orc = game.mainZone.spawn(Orc, { x: 190, z: 150 });
  orc.walkTo({ x: 200, z: 150 }, 2);
  for (const change of [() => orc.walkTo({ x: 190, z: 160 }, 2), () => orc.stop()]) {
    await wait(210);
    expect(classic.take().length).toBeGreaterThan(3);
    change();
    await wait(5);
    expect(classic.take()).toEqual([]);
  }
});
