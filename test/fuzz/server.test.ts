// The client library, against a server that sends bad frames.

import { expect } from "bun:test";
import { FakeClock } from "ninegrid";
import type { Client } from "ninegrid/client";
import { ClientError } from "../../src/client/error";
import { join } from "../../src/client/join";
import { FrameType } from "../../src/protocol/compact/frames";
import { forEachFrame } from "../support/frames";
import { type Dice, fuzz } from "./fuzz";
import { framed, liveWorld, spoil } from "./traffic";

/** Plays a recorded stream to a new client, with one frame spoiled. Returns how that ended. */
async function replay(frames, dice: Dice) {
  const clock = new FakeClock();
  const spoiled = dice.pick(dice.pick([...Map.groupBy(frames, ({ type }) => type).values()]));
  let receive: (bytes: Uint8Array) => void;
  let client: Client | undefined;
  let error: Error | undefined;
  const fail = (cause: Error) => {
    error = cause;
  };
  function dial(events) {
    receive = events.receive;
    // What it answers must be whole frames still.
    return { send: (bytes) => forEachFrame(bytes, 0, bytes.length, () => {}), close() {} };
  }
  join(dial, { reconnectMs: 0, follow: dice.pick(["spline", "linear", "raw"]) }, clock).then((joined) => {
    client = joined;
    client.on("close", fail);
  }, fail);
  await clock.advance();

  const bytes = spoil(spoiled, dice);
  for (const frame of frames) {
    for (const chunk of dice.cut(frame === spoiled ? bytes : framed(frame))) receive(chunk);
    if (frame.type !== FrameType.ping && frame !== spoiled) continue;
    await clock.advance(dice.pick([0, 50]));
    if (client?.status !== "connected") continue;
    const numbers = [client, ...client.entities.values()].flatMap(({ position }) => Object.values(position));
    const { roundTripMs, jitterMs, loss } = client.link;
    numbers.push(client.serverTime(), roundTripMs, jitterMs, loss, ...Object.values(client.zone.map));
    expect(
      numbers.filter((value) => !Number.isFinite(value)),
      `after ${bytes.toHex()}`,
    ).toEqual([]);
    client.move({ x: 170 + dice.below(20), z: 150 });
  }
  client?.close();
  await clock.advance(20_000);
  expect([error instanceof ClientError, clock.timers.length], `after ${bytes.toHex()}`).toEqual([true, 0]);
  return error.reason;
}

fuzz("a bad server gives a client finite numbers or a ClientError, and leaves it no timer", async (dice) => {
  const { recorded } = await liveWorld(dice);
  const frames = [];
  for (const { frames: bytes } of recorded.filter(({ way }) => way === "down"))
    forEachFrame(bytes, 0, bytes.length, (type, _, start, end) => {
      frames.push({ type, payload: bytes.subarray(start, end) });
    });
  const endings = new Set();
  for (let round = 0; round < 300; round++) endings.add(await replay(frames, dice));
  expect([...endings]).toEqual(expect.arrayContaining(["bad-frame", "kicked"]));
});
