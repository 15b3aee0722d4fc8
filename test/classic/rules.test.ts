import { describe, expect, test } from "bun:test";
import { act, frame, hex, move, talk } from "../support/classic";
import { simulate } from "../support/simulation";

const at = (x: number, z: number) => ({ x, y: 0, z, facing: 0 });

test("the bytes are those captured from Zinx", () => {
  const { connect, flush } = simulate({ world: { spawn: { minX: 187, maxX: 187, minZ: 171, maxZ: 171 } } });
  const first = connect();
  const written = () => {
    flush();
    return first.writes.splice(0);
  };
  expect(written()).toEqual([
    Buffer.concat([
      hex("02000000 01000000 0801"),
      hex("10000000 c8000000 0801 1002 220a 0d00003b43 1d00002b43"),
      hex("10000000 ca000000 0a0e 0801 120a 0d00003b43 1d00002b43"),
    ]),
  ]);
  first.send(talk("你好"));
  expect(written()).toEqual([hex("0c000000 c8000000 0801 1001 1a06 e4bda0e5a5bd")]);
  const second = connect();
  written();
  second.close();
  expect(written()).toEqual([hex("02000000 c9000000 0802")]);
  first.send(hex("0a000000 03000000 0d00002743 1d00000943"));
  expect(written()).toEqual([hex("10000000 c8000000 0801 1004 220a 0d00002743 1d00000943")]);
});

describe("login", () => {
  test("the newcomer gets its id, itself and its view, and only those who see it hear of it", () => {
    const { playerAt, connect, flush } = simulate();
    const near = playerAt(190, 160);
    const far = playerAt(400, 390);
    const newcomer = connect();
    flush();
    const self = { pid: 3, ...at(184.5, 158.5) };
    expect(newcomer.take()).toEqual([
      { type: "id", pid: 3 },
      { type: "appeared", ...self },
      { type: "inView", players: [{ pid: near.id, ...at(190, 160) }, self] },
    ]);
    expect(near.take()).toEqual([{ type: "appeared", ...self }]);
    expect(far.take()).toEqual([]);
  });

  test.each([
    [0, at(160, 134)],
    [1 - 2 ** -53, at(209, 183)],
  ])("a random number of %d spawns at a corner of the spawn area", (random, corner) => {
    const { connect, flush } = simulate({}, () => random);
    const client = connect();
    flush();
    expect(client.view.get(client.id)).toEqual(corner);
  });

  test("someone who comes and goes between two flushes is never shown, but is heard", () => {
    const { playerAt, connect, flush } = simulate();
    const witness = playerAt(190, 160);
    const visitor = connect();
    visitor.send(act(1), talk("bye"));
    visitor.close();
    flush();
    expect(witness.take()).toEqual([{ type: "chat", pid: 2, text: "bye" }]);
  });
});

test("chat reaches everyone, unchanged and in the order sent", () => {
  const { playerAt, flush } = simulate();
  const [a, b] = [playerAt(90, 80), playerAt(400, 390)];
  const odd = "\ufeff<b>%s{x}\n\0😀";
  a.send(talk("one"));
  b.send(talk(odd));
  a.send(talk(""));
  flush();
  const lines = [
    { type: "chat", pid: a.id, text: "one" },
    { type: "chat", pid: b.id, text: odd },
    { type: "chat", pid: a.id, text: "" },
  ];
  expect([a.take(), b.take()]).toEqual([lines, lines]);
});

describe("moves", () => {
  test("reach those in view, the mover too, and collapse into the last of a flush", () => {
    const { playerAt, flush } = simulate();
    const [mover, near, far] = [playerAt(100, 100), playerAt(120, 110), playerAt(160, 100)];
    mover.send(move(101, 101), move(102.1, 99.9, -3.5, 725));
    flush();
    const moved = { type: "moved", pid: mover.id, x: Math.fround(102.1), y: -3.5, z: Math.fround(99.9), facing: 725 };
    expect([mover.take(), near.take(), far.take()]).toEqual([[moved], [moved], []]);
  });

  test.each([
    ["past the far corner", move(1e30, 401), at(410, 400)],
    ["into the last cell's remainder", move(407, 397), at(407, 397)],
    ["to all zeros, which is an empty body", frame(3), at(85, 75)],
  ])("%s", (_, sent, place) => {
    const { playerAt, flush } = simulate();
    const mover = playerAt(200, 200);
    mover.send(sent);
    flush();
    expect(mover.take()).toEqual([{ type: "moved", pid: mover.id, ...place }]);
  });

  test("the last column does not wrap into the next row", () => {
    const { playerAt } = simulate();
    playerAt(86, 100);
    expect(playerAt(409, 80).view.size).toBe(1);
  });
});

describe("actions", () => {
  test("reach those in view, the sender too, and never collapse", () => {
    const { playerAt, flush } = simulate();
    const [actor, near, far] = [playerAt(100, 100), playerAt(120, 110), playerAt(160, 100)];
    actor.send(act(0), act(-7), act(-7));
    flush();
    const seen = [0, -7, -7].map((action) => ({ type: "action", pid: actor.id, action }));
    expect([actor.take(), near.take(), far.take()]).toEqual([seen, seen, []]);
  });

  test("arrive after the actor appears and before it leaves, for those who saw it act", () => {
    const { playerAt, flush } = simulate();
    const [actor, before, after] = [playerAt(100, 100), playerAt(100, 100), playerAt(300, 300)];
    actor.send(act(1), talk("between"), move(300, 300), act(2));
    flush();
    expect(before.take()).toMatchObject([{ action: 1 }, { text: "between" }, { type: "left" }]);
    expect(after.take()).toMatchObject([{ type: "appeared" }, { text: "between" }, { action: 2 }, { type: "moved" }]);
  });
});

test("crossing a cell tells both sides of each pair that loses or gains sight", () => {
  const { playerAt, flush } = simulate();
  const [behind, ahead, beside] = [playerAt(100, 100), playerAt(190, 100), playerAt(140, 100)];
  const walker = playerAt(148, 100);
  walker.send(move(149, 100));
  flush();
  const moved = { type: "moved", pid: walker.id, ...at(149, 100) };
  expect(behind.take()).toEqual([{ type: "left", pid: walker.id }]);
  expect(ahead.take()).toEqual([{ ...moved, type: "appeared" }, moved]);
  expect(beside.take()).toEqual([moved]);
  expect(walker.take()).toEqual([
    { type: "appeared", pid: ahead.id, ...at(190, 100) },
    moved,
    { type: "left", pid: behind.id },
  ]);
});

test("two or more appearances come behind one list of them all", () => {
  const { playerAt, flush } = simulate();
  const [a, b, walker] = [playerAt(300, 300), playerAt(301, 301), playerAt(100, 100)];
  walker.send(move(302, 302));
  flush();
  expect(walker.take()).toMatchObject([
    { type: "inView", players: [{ pid: a.id }, { pid: b.id }] },
    { type: "appeared", pid: a.id },
    { type: "appeared", pid: b.id },
    { type: "moved" },
  ]);
});

test("logout tells those in view", () => {
  const { playerAt, flush } = simulate();
  const [leaver, near, far] = [playerAt(100, 100), playerAt(120, 110), playerAt(160, 100)];
  leaver.abort();
  flush();
  expect([near.take(), far.take()]).toEqual([[{ type: "left", pid: leaver.id }], []]);
});

test("shutdown sends what was pending, says why, closes, and leaves no timer", () => {
  const { playerAt, engine, clock } = simulate();
  const [a, b] = [playerAt(100, 100), playerAt(100, 100)];
  a.send(talk("last words"), move(101, 101), move(0, 0).subarray(0, 3));
  engine.stop();
  expect(b.take()).toMatchObject([
    { text: "last words" },
    { type: "moved" },
    { pid: 0, text: "The server is shutting down." },
  ]);
  expect([a.state, b.state]).toEqual(["closed", "closed"]);
  clock.advance();
  expect(clock.pendingTimers).toBe(0);
});

test("a map of 10^14 cells costs only the cells in use", () => {
  const { playerAt, engine, flush } = simulate({
    world: { minX: -5e6, maxX: 5e6, minZ: -5e6, maxZ: 5e6, cellX: 1, cellZ: 1 },
  });
  const [a, b] = [playerAt(0, 0), playerAt(4e6, -4e6)];
  a.send(move(1e6, 1e6), move(-1e6, 2e6), move(4e6 + 1, -4e6));
  flush();
  expect([...b.view.keys()]).toEqual([b.id, a.id]);
  expect(engine.world.grid.cellCount).toBe(2);
});
