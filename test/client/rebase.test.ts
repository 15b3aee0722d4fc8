import { describe, expect, test } from "bun:test";
import { create, toBinary } from "@bufbuild/protobuf";
import { DOOR_FIELD, withDoorField } from "../../src/protocol/door-field";
import { withZoneField, ZONE_FIELD } from "../../src/protocol/zone-field";
import { BookSchema } from "../fixtures/gen/maps_pb";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { type Course, HOUR_MS, OWN_ID, scripted } from "./scripted";

const NONE = new Uint8Array();
const stats = (fields) => toBinary(StatsSchema, create(StatsSchema, fields));
const entry = (key: number) => toBinary(BookSchema, create(BookSchema, { byInt32: { [key]: "x" } }));
const inZone = (name: string) => ({ [ZONE_FIELD]: withZoneField(NONE, name) });
const resting = (kind: number, ...ids: number[]) => ids.map((id) => ({ id, x: id, atMs: 0, kind, jumps: kind % 4 }));

test.each([{}, { follow: "interpolate", interpolate: { events: true } }])(
  "with %j, the new node's state replaces the old, and only a difference is an event",
  async (options) => {
    const { a, client, clock, heard, move } = await scripted(options);
    const [name, health] = [{ 1: stats({ name: "Grub" }) }, { 2: stats({ health: 5 }) }];
    const door = { [DOOR_FIELD]: withDoorField(NONE, { minX: 1, maxX: 2, minZ: 1, maxZ: 2 }) };
    const map = (first: number, ...keys: number[]) =>
      Object.fromEntries(keys.map((key, at) => [2 ** 29 + first + at, entry(key)]));
    const both = { ...name, ...health };
    a.view(resting(1, 1, 2, 3, 4, 5, 6), {
      1: both,
      2: both,
      3: door,
      4: map(0, 1, 2),
      5: map(0, 1, 2),
      [OWN_ID]: both,
    });
    a.privateState(both);
    await clock.advance(500);
    const entities = [...client.entities.values()];
    heard.length = 0;

    a.view([], { 1: { 2: stats({ health: 6 }) } });
    const b = move(a);
    b.kinds(6);
    b.view(resting(6, 1, 2, 3, 4), { 1: { ...name, 2: stats({ health: 6 }) }, 2: health, 4: map(9, 2, 1) });
    b.view(resting(6, 5, OWN_ID, 8), { 5: map(9, 2), [OWN_ID]: both });
    b.privateState(health);
    b.leave(6);
    b.view([], { 4: { [2 ** 29 + 9]: NONE } });
    b.privateState(name);
    await clock.advance(500);

    expect(heard.map((event) => event.join(" ")).join()).toBe(
      "state 1,state 2,state 3,enter 8,state 5,ownState ,leave 6,state 4,ownState ",
    );
    for (const entity of entities.slice(0, 5)) expect(client.entities.get(entity.id)).toBe(entity);
    expect([entities[0].name, entities[1].name, entities[2].blocks, client.name]).toEqual([
      "Grub",
      "",
      undefined,
      "Grub",
    ]);
    expect([3, 4].map((at) => Object.keys(entities[at].state(BookSchema).byInt32))).toEqual([["1"], ["2"]]);
    expect(client.privateState(StatsSchema)).toMatchObject({ name: "Grub", health: 5 });
  },
);

test("an unchanged private state is no event, and an empty one clears it", async () => {
  const { a, client, heard, move } = await scripted();
  a.privateState({ 2: stats({ health: 5 }) });
  const b = move(a);
  b.privateState({ 2: stats({ health: 5 }) });
  expect(heard).toHaveLength(1);
  move(b).privateState({});
  expect([heard.length, client.privateState(StatsSchema).health]).toEqual([2, 0]);
});

test("a stale entity takes only a view row, and then goes by the new node's times and teleport count", async () => {
  const { a, client, clock, move } = await scripted({ follow: "raw" });
  await clock.advance(1000);
  a.view([{ id: 1, x: 1, atMs: 1000 }]);
  const b = move(a);
  const xs = [];
  for (const send of [
    () => b.snapshot([{ id: 1, x: 2, atMs: 1004, speed: 1 }]),
    () => b.track([{ id: 1, x: 3, atMs: 1008 }]),
    () => [b.kinds(1), b.view([{ id: 1, x: 4, atMs: 0, jumps: 2 }])],
    () => b.snapshot([{ id: 1, x: 5, atMs: 900, speed: 1, jumps: 2 }]),
  ]) {
    send();
    xs.push(client.entities.get(1).position.x);
  }
  expect(xs).toEqual([1, 1, 4, 5]);
});

test.each(["spline", "interpolate"])(
  "by %s, an entity that changed zone meanwhile is there at once",
  async (follow) => {
    const { a, client, clock, move } = await scripted({ follow });
    a.view(resting(1, 1, 2), { 1: inZone("main"), 2: inZone("main") });
    await clock.advance(500);
    const b = move(a);
    b.kinds(1);
    b.view([{ id: 1, x: 900, atMs: 500 }, ...resting(1, 2)], { 1: inZone("cave") });
    b.track([{ id: 1, x: 1, atMs: 400 }]);
    b.control("Place", { number: 2, zone: { name: "hall" } });
    expect([...client.entities.values()].map(({ zone, position }) => [zone, position.x])).toEqual([
      ["cave", 900],
      ["hall", 2],
    ]);
  },
);

const SPEED = 10;
const FRAME_MS = 8;
const ROUND_MS = 48;
const MOVED_AT_MS = 1000;

/** Gives each frame's step over the true one, around a transfer. The new node's rounds leave the longest gap. */
async function stepsAcross({ options, shiftMs, isBolt = false, lags = [152, 152], skewMs = 4, endMs = 9999 }) {
  const { a, client, clock, move, heard } = await scripted(options);
  let [node, kind, lagMs, jumps, skew] = [a, isBolt ? 2 : 1, lags[0], 0, 0];
  const course = (): Course => {
    const atMs = clock.now() >= endMs ? endMs : isBolt ? 0 : Math.floor(clock.now() / 400) * 400;
    return {
      id: 1,
      x: (SPEED * atMs) / 1000,
      atMs: atMs + skew,
      speed: atMs === endMs ? 0 : SPEED,
      kind,
      lagMs,
      jumps,
    };
  };
  a.kinds(1, lagMs);
  a.view([course()], { 1: inZone("main") });
  const xs = [];
  for (let nextRoundMs = 0; clock.now() < 1600; await clock.advance(FRAME_MS)) {
    if (clock.now() === MOVED_AT_MS) {
      node = move(a, undefined, shiftMs);
      [kind, lagMs, jumps, skew, nextRoundMs] = [kind + 4, lags[1], 3, skewMs, MOVED_AT_MS + ROUND_MS];
      node.kinds(5, lagMs);
      node.view([course()], { 1: inZone("main") });
      node.ping({});
    }
    if (clock.now() === nextRoundMs) {
      nextRoundMs += ROUND_MS;
      if (course().speed === 0) node.view([course()]);
      if (isBolt || options.follow === "interpolate") node.track([course()]);
      else node.snapshot([course()]);
    }
    if (clock.now() > 600 && client.entities.has(1)) xs.push(client.entities.get(1).position.x);
  }
  const steps = xs.slice(1).map((x, index) => (x - xs[index]) / ((SPEED * FRAME_MS) / 1000));
  return { steps, xs, least: Math.min(...steps), most: Math.max(...steps), events: heard.map(([name]) => name).join() };
}

const INTERPOLATING = [{ follow: "interpolate" }, { follow: "interpolate", interpolate: { events: true } }];
const ALL = [{ follow: "spline" }, { follow: "linear" }, { follow: "raw" }, ...INTERPOLATING];

describe.each([5 * HOUR_MS, -5 * HOUR_MS])("with server time shifted by %d ms,", (shiftMs) => {
  test.each(ALL.filter(({ follow }) => follow !== "raw"))("a walker keeps its pace with %j", async (options) => {
    for (const skewMs of [-4, 0, 4]) {
      const { least, most, events } = await stepsAcross({ options, shiftMs, skewMs });
      expect([least > 0.85, most < 1.15, events]).toEqual([true, true, "enter"]);
    }
  });

  test("a raw walker never steps back", async () => {
    expect((await stepsAcross({ options: { follow: "raw" }, shiftMs, skewMs: -4 })).least).toBe(0);
  });

  test.each(INTERPOLATING)("another lag changes the pace only for a moment with %j", async (options) => {
    for (const lags of [
      [152, 192],
      [192, 152],
      [52, 92],
      [92, 52],
    ]) {
      const { least, most } = await stepsAcross({ options, shiftMs, lags });
      expect([lags, least > 0.45, most < 1.9]).toEqual([lags, true, true]);
    }
  });

  test.each(ALL)("a bolt flies on, and is drawn to its end and no further, with %j", async (options) => {
    for (const lags of [
      [52, 92],
      [92, 52],
    ])
      for (const endMs of [940, 980, 1020, 1160]) {
        const { xs, steps, most, events } = await stepsAcross({ options, shiftMs, isBolt: true, lags, endMs });
        const endX = (SPEED * endMs) / 1000;
        const inFlight = steps.slice(0, xs.findIndex((x) => x > endX - 0.01) - 1);
        expect(Math.min(...inFlight)).toBeGreaterThan(0.5);
        expect(most).toBeLessThan(1.8);
        for (const x of [Math.max(...xs), xs.at(-1)]) expect(x).toBeCloseTo(endX);
        expect(events).toBe("enter,leave");
      }
  });
});

test.each(["spline", "linear"])("by %s, a short course that is repeated is not drawn again", async (follow) => {
  const { a, client, clock, move } = await scripted({ follow });
  const hop = { id: 1, x: 1, atMs: 0, speed: 10, durationMs: 100 };
  a.view([hop]);
  await clock.advance(300);
  const b = move(a);
  b.kinds(1);
  b.view([{ ...hop, atMs: 4 }]);
  for (let frame = 0; frame < 10; frame++) {
    await clock.advance(16);
    expect(client.entities.get(1).position.x).toBeCloseTo(2);
  }
});

test("a spent bolt ends where it hit, though the new node has yet to hear of that", async () => {
  const { a, client, clock, move } = await scripted();
  const flying = { id: 1, x: 0, atMs: 0, speed: 10, kind: 2 };
  a.view([flying]);
  await clock.advance(200);
  a.view([{ id: 1, x: 2, atMs: 200, kind: 2 }]);
  a.track([flying]);
  const b = move(a);
  b.kinds(1, 92);
  b.view([flying]);
  const xs = [];
  for (; client.entities.has(1) && clock.now() < 1000; await clock.advance(8)) {
    b.track([flying]);
    xs.push(client.entities.get(1).position.x);
  }
  expect([Math.max(...xs), xs.at(-1), client.entities.size]).toEqual([2, 2, 0]);
});

test("a course that the new node has dated afresh gets its true lag with no jump", async () => {
  const { a, client, clock, move } = await scripted({ follow: "interpolate" });
  const from = (atMs: number, lagMs: number) => [{ id: 1, x: atMs / 100, atMs, speed: 10, lagMs }];
  a.view(from(0, 52));
  let [node, rows, lastX] = [a, from(0, 52), 0];
  for (; clock.now() < 1100; await clock.advance(8)) {
    if (clock.now() === 760) {
      [node, rows] = [move(a), from(600, 92)];
      node.kinds(1);
      node.view(rows);
    }
    if (clock.now() % 48 === 0 && clock.now() !== 768) node.track(rows);
    const { x } = client.entities.get(1).position;
    if (clock.now() > 600) expect(x - lastX).toBeWithin(0.03, 0.1);
    lastX = x;
  }
});

test.each([1, 2])("kind %d, which stopped during a long handover, gets there with no step back", async (kind) => {
  const { a, client, clock, move } = await scripted({ follow: "interpolate" });
  a.view([{ id: 1, x: 10, atMs: 0, speed: 10, kind }]);
  const xs = [];
  for (; clock.now() <= 1500; await clock.advance(20)) {
    if (client.entities.has(1)) xs.push(client.entities.get(1).position.x);
    if (clock.now() <= 500 && clock.now() % 100 === 0) a.track([]);
    if (clock.now() !== 900) continue;
    const b = move(a);
    b.kinds(1);
    b.view([{ id: 1, x: 15, atMs: 500, kind }]);
  }
  for (const [index, x] of xs.slice(1).entries()) expect(x - xs[index]).toBeWithin(0, 0.41);
  expect(xs.at(-1)).toBe(15);
});
