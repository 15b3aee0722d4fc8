// Bad clients of a running server, beside two honest ones.

import { expect } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { CloseSchema, HelloSchema, WelcomeSchema } from "../../src/gen/ninegrid/compact_pb";
import { ActionSchema, PositionSchema, TalkSchema } from "../../src/gen/pb/classic_pb";
import { DatagramSeal } from "../../src/protocol/compact/datagram";
import { controlFrame, FrameType } from "../../src/protocol/compact/frames";
import { AskSchema } from "../fixtures/gen/spells_pb";
import { cipher } from "../support/cipher";
import { frame } from "../support/classic";
import { forEachFrame } from "../support/frames";
import { fuzz } from "./fuzz";
import { twist } from "./messages";
import { framed, liveWorld, spoil } from "./traffic";

const PEER = { host: "127.0.0.1", port: 6000 };

/** A compact connection with no client behind it. */
function dialRaw({ engine }) {
  const said: Record<number, Uint8Array> = {};
  const close = () => Object.assign(raw, { isClosed: true });
  const write = (bytes, start, end) =>
    forEachFrame(bytes, start, end, (type, _, from, to) => Object.assign(said, { [type]: bytes.slice(from, to) }));
  const receiver = engine.acceptCompact(
    { address: PEER.host, queuedBytes: 0, write, close, abort: close },
    { socket: { port: 9002, send() {} }, cipher },
  );
  const read = (type: number, schema) => said[type] && fromBinary(schema, said[type]);
  const raw = {
    isClosed: false,
    send: (bytes: Uint8Array) => receiver.receive(bytes),
    welcome: () => read(FrameType.welcome, WelcomeSchema),
    close: () => read(FrameType.close, CloseSchema),
  };
  return raw;
}

async function joinRaw(live) {
  const raw = dialRaw(live);
  raw.send(controlFrame(FrameType.hello, HelloSchema, { version: 1 }));
  await live.wait();
  const { udp, id } = raw.welcome();
  const seal = new DatagramSeal(udp.session, udp.clientKey, udp.serverKey, cipher);
  return { raw, seal, player: live.game.localPlayers().find((player) => player.id === id) };
}

fuzz("a bad handshake ends in a welcome, or in a close that says why", async (dice) => {
  const live = await liveWorld(dice);
  const [hello] = live.samples.up.find(([{ type }]) => type === FrameType.hello);
  const callers = Array.from({ length: 300 }, () => dialRaw(live));
  for (const caller of callers) {
    const rest = dice.chance(0.1) ? framed(live.sample("up")) : [];
    for (const chunk of dice.cut(Uint8Array.of(...spoil(hello, dice), ...rest))) caller.send(chunk);
  }
  await live.wait(live.engine.parts.settings.handshakeTimeoutMs + 1);
  const waiting = callers.filter((caller) => !caller.isClosed && !caller.welcome());
  expect([waiting, callers.filter((caller) => caller.close()?.message === "")]).toEqual([[], []]);
  expect([callers.some(({ welcome }) => welcome()), callers.some(({ close }) => close())]).toEqual([true, true]);
  for (const player of live.game.localPlayers().slice(2)) player.kick();
  await live.checkUnharmed();
});

fuzz("bad compact frames, on the stream or under a true seal, harm only their sender", async (dice) => {
  const live = await liveWorld(dice);
  for (let round = 0; round < 100; round++) {
    const { raw, seal, player } = await joinRaw(live);
    for (let count = 0; count < 8 && !raw.isClosed; count++) {
      const bytes = spoil(live.sample("up"), dice);
      if (round % 2) live.engine.receiveDatagram(seal.seal(bytes.subarray(0, 1000)).slice(), PEER);
      else for (const chunk of dice.cut(bytes)) raw.send(chunk);
      await live.wait(dice.pick([0, 0, 110]));
      live.checkPositions();
    }
    player.kick();
  }
  expect(live.engine.parts.incidents.counts["bad-frame"]).toBeGreaterThan(0);
  await live.checkUnharmed();
});

fuzz("a datagram that is changed in any way is a stray, and costs its session nothing", async (dice) => {
  const live = await liveWorld(dice);
  const { raw, seal, player } = await joinRaw(live);
  const strays = () => live.engine.parts.incidents.counts["stray-datagram"] ?? 0;
  for (let round = 0; round < 500; round++) {
    const sound = seal.seal(framed({ type: FrameType.padding, payload: dice.noise() })).slice();
    const changed = dice.damage(sound);
    if (Buffer.compare(changed, sound) === 0) continue;
    const before = strays();
    const counts = [changed, sound, sound].map((datagram) => {
      live.engine.receiveDatagram(datagram.slice(), PEER);
      return strays() - before;
    });
    expect(counts).toEqual([1, 1, 2]);
  }
  expect(raw.isClosed).toBe(false);
  player.kick();
  await live.checkUnharmed();
});

fuzz("bad classic frames harm only their sender, who is dropped for no body, only for a header", async (dice) => {
  const live = await liveWorld(dice);
  const BODIES = [
    [2, TalkSchema],
    [3, PositionSchema],
    [3, PositionSchema],
    [4, ActionSchema],
    [2003, AskSchema],
    [200, TalkSchema],
  ];
  for (let round = 0; round < 60; round++) {
    const client = live.connect();
    for (let count = 0; count < 8; count++) {
      const [id, schema] = dice.pick(BODIES);
      const body = twist(schema, undefined, dice).subarray(0, 2000);
      client.send(frame(id, dice.chance(0.5) ? dice.damage(body) : body));
    }
    await live.wait(110);
    expect(client.state).toBe("open");
    for (const chunk of dice.cut(dice.damage(frame(3, twist(PositionSchema, undefined, dice))))) client.send(chunk);
    await live.wait();
    live.checkPositions();
    client.close();
  }
  expect(live.engine.parts.incidents.counts["malformed-message"]).toBeGreaterThan(0);
  await live.checkUnharmed();
});
