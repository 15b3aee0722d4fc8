import { expect, test } from "bun:test";
import fc from "fast-check";
import { BotLevels } from "../../src/bots/levels";
import { LightBots } from "../../src/bots/light-bot";
import { SentMoves } from "../../src/bots/sent-moves";
import { SharedClock } from "../../src/bots/shared-clock";
import { join } from "../../src/client/join";
import { PingSchema, PlaceSchema, RebaseSchema, ShiftSchema, WelcomeSchema } from "../../src/gen/ninegrid/compact_pb";
import { BASIC_SHAPES, encodeWallMap } from "../../src/level/wall-map";
import { COMPACT_VERSION, CompactWriter, controlFrame, FrameType } from "../../src/protocol/compact/frames";
import { FakeClock } from "../../src/testing/fake-clock";

const ZONE = { name: "main", minX: -999, maxX: 999, minZ: -999, maxZ: 999, cellX: 32, cellZ: 16 };
const WELCOME = {
  version: COMPACT_VERSION,
  id: 7,
  precision: 1 / 32,
  tolerance: 0.4,
  timeoutMs: 1e6,
  maxMessageBytes: 99,
};

/** A pillar on every third tile. */
const PILLARS = {
  ...{ minX: -97.5, minZ: -97.5, tileSize: 1, columns: 200, rows: 200, shapes: BASIC_SHAPES },
  tiles: Uint16Array.from({ length: 200 * 200 }, (_, at) =>
    Number((at % 200) % 3 === 0 && Math.floor(at / 200) % 3 === 0),
  ),
};

/** Plays a script to one client, and returns what it sent after its Hello. */
async function sentBy(connect, script, walls, trail) {
  const clock = new FakeClock();
  const sent: string[] = [];
  let receive = (_: Uint8Array) => {};
  const joining = connect(clock, (events) => {
    receive = events.receive;
    return { send: (bytes) => sent.push(bytes.toHex()), close() {} };
  });
  await clock.advance(0);
  receive(controlFrame(FrameType.welcome, WelcomeSchema, WELCOME));
  const out = new CompactWriter();
  if (walls) out.appendFrame(FrameType.walls, encodeWallMap(walls));
  receive(out.take());
  receive(controlFrame(FrameType.place, PlaceSchema, { number: 1, zone: { ...ZONE, walls: walls && "hash" } }));
  receive(controlFrame(FrameType.ping, PingSchema, { id: 1 }));
  const client = await joining;
  let heading = 0;
  for (const [step, { turn, event }] of script.entries()) {
    // At this pace a move is due at a step, and never between two, where only the library has a timer.
    await clock.advance(100);
    // The exception is the move that follows a corner.
    if (walls) client.poll?.();
    await clock.advance(15);
    const { x, z } = client.position;
    heading += turn / 10;
    const to = { x: x + 0.9 * Math.cos(heading), y: 0, z: z + 0.9 * Math.sin(heading), facing: 0 };
    // The library slides along walls, and a light bot is given a walk that does.
    client.move(trail[step] ?? to);
    // A step that goes nowhere would leave a move due between two steps.
    if (client.position.x === x && client.position.z === z) client.move({ ...to, x: 2 * x - to.x, z: 2 * z - to.z });
    trail[step] = client.position;
    if (event === "message") client.send(1001, Uint8Array.of(step));
    if (event === "ping") receive(controlFrame(FrameType.ping, PingSchema, { id: step + 2 }));
    if (event === "place") receive(controlFrame(FrameType.place, PlaceSchema, { number: step + 2, x: step }));
    if (event === "rebase") receive(controlFrame(FrameType.rebase, RebaseSchema, { shiftMs: 4000 * step }));
    if (event === "shift" && !walls) receive(controlFrame(FrameType.shift, ShiftSchema, { z: step }));
  }
  for (let ms = 0; ms < 1000; ms++) {
    await clock.advance(1);
    client.poll?.();
  }
  client.close();
  return sent.slice(1);
}

test.each([
  ["in the open", undefined],
  ["among walls", PILLARS],
])("%s, a light bot sends the same bytes as the client library", async (_, walls) => {
  const options = { name: "", sentMoves: new SentMoves(), levels: new BotLevels(), corrected() {} };
  const event = fc.constantFrom("", "", "", "", "message", "ping", "place", "shift", "rebase");
  const scripts = fc.array(fc.record({ turn: fc.integer({ min: -6, max: 6 }), event }), {
    minLength: 30,
    maxLength: 60,
  });
  const isSame = async (script) => {
    const trail = [];
    const real = await sentBy((clock, dial) => join(dial, {}, clock), script, walls, trail);
    expect(real.length).toBeGreaterThan(5);
    expect(await sentBy((clock, dial) => new LightBots(clock, true).join(dial, options), script, walls, trail)).toEqual(
      real,
    );
  };
  await fc.assert(fc.asyncProperty(scripts, isSame), { seed: 1, numRuns: 20, endOnFailure: true });
});

test("the latest hundred moves can be timed", () => {
  const moves = new SentMoves();
  for (let x = 0; x < 250; x++) moves.note(1, x, -x);
  const known = [0, 149, 150, 249, 250].map((x) => moves.sentAtMs(1, x, -x) !== undefined);
  expect(known).toEqual([false, false, true, true, false]);
  expect([moves.sentAtMs(2, 249, -249), [...moves.between(1, 0, 1e12)].length]).toEqual([undefined, 100]);
});

test("a shared timer runs all its tasks but the cancelled ones", async () => {
  const clock = new SharedClock();
  const ran: number[] = [];
  const cancels = [0, 1, 2].map((task) => clock.after(1, () => ran.push(task)));
  cancels[1]();
  await new Promise((resolve) => clock.after(5, resolve));
  expect(ran).toEqual([0, 2]);
});
