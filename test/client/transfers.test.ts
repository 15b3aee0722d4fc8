import { describe, expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { PongSchema } from "../../src/gen/ninegrid/compact_pb";
import { ByteReader } from "../../src/protocol/byte-reader";
import { FrameType } from "../../src/protocol/compact/frames";
import { readMove } from "../../src/protocol/compact/read-move";
import { readSight } from "../../src/protocol/compact/sight";
import { appendVarint } from "../../src/protocol/varint";
import { GearSchema } from "../fixtures/gen/spells_pb";
import { failure } from "../support/game";
import { codec, HOUR_MS, ORIGIN_MS, scripted, UDP } from "./scripted";

const bodies = (wire) => wire.numbered.flatMap(({ name, payload }) => (name === "message" ? payload.at(-1) : []));

test.each([120_000, 0])(
  "with reconnectMs %d, messages go once each way, and the program is told nothing",
  async (reconnectMs) => {
    const welcome = reconnectMs ? {} : { resumeSecret: undefined };
    const { a, client, heard, offer } = await scripted({ reconnectMs, welcome, token: "secret" });
    const got = [];
    for (const id of [5001, 5002, 5003]) client.on(id, () => got.push(id));
    a.ping({ roundTripMs: 40 });
    client.send(5000, Uint8Array.of(1));
    const replying = client.request(GearSchema, GearSchema, {});
    const b = offer(a, undefined, HOUR_MS);
    expect([a.hello.followsTransfers, b.hello.ticket, b.hello.client, b.hello.token]).toEqual([
      true,
      Uint8Array.of(1),
      a.hello.client,
      "",
    ]);

    const timeMs = client.serverTime();
    b.ping({ roundTripMs: 999 }, 2);
    const { received } = fromBinary(PongSchema, b.last("pong"));
    a.message(5001);
    client.send(5000, Uint8Array.of(2));
    expect([received, bodies(a), b.names]).toEqual([5, [1, 2], ["hello", "pong"]]);

    b.takeOver({ received: 1, maxMessageBytes: 8 });
    b.write(FrameType.sequence, (out) => appendVarint(out, received + 1));
    for (const id of [5001, 5002]) b.message(id);
    expect(client.serverTime()).toBe(timeMs);
    b.rebase(a);
    b.message(5003);
    b.message(2005, 1);
    b.ping();
    await replying;
    expect(b.numbered.map(({ name }) => name)).toEqual(["ticketed", "message", "rebase"]);
    expect([a.isClosed, a.names.includes("close"), got, heard]).toEqual([true, false, [5001, 5002, 5003], []]);
    expect([client.status, client.link.roundTripMs, client.serverTime()]).toEqual(["connected", 40, timeMs]);
    expect(() => client.send(5000, new Uint8Array(9))).toThrow("maxFrameBytes, 8");
  },
);

test.each([5 * HOUR_MS, -5 * HOUR_MS])(
  "moves and sights are in the old time until a Rebase of %d ms",
  async (shiftMs) => {
    const { a, client, clock, offer } = await scripted();
    a.track([]);
    const b = offer(a, undefined, shiftMs);
    b.takeOver();
    async function times(x: number) {
      await clock.advance(400);
      client.move({ x, z: 100 });
      client.send(5000, new Uint8Array());
      const sight = readSight(new ByteReader(b.last("sight")));
      const { motion } = readMove(codec, new ByteReader(b.last("move")), 0);
      return [motion.timeMs, sight.drawnAtMs, sight.rounds[0].of].map((ms) => ms - ORIGIN_MS);
    }
    expect(await times(101)).toEqual([400, 400, 0]);
    b.rebase(a);
    expect(await times(110)).toEqual([800 + shiftMs, 800 + shiftMs, shiftMs]);
  },
);

test("a move that went only by UDP is repeated, and no datagram goes to the new node before its first write has come", async () => {
  const { a, client, clock, offer } = await scripted({ welcome: { udp: UDP } });
  a.ping({ udp: true });
  const b = offer(a);
  b.ping();
  client.move({ x: 101, z: 100 }, { velocity: { x: 5, z: 0 } });
  expect(a.names).not.toContain("move");
  b.takeOver({ udp: UDP });
  expect(readMove(codec, new ByteReader(b.last("move")), 0).motion.position.x).toBe(101);
  await clock.advance(1000);
  b.rebase(a);
  expect(b.datagrams).toEqual([]);
  b.ping();
  expect(b.datagrams).toHaveLength(1);
});

test.each([
  ["tls://given", ["wss://b", "tcp://b", "tls://b", "tls://c"], "tls://b"],
  ["tls://given", ["tcp://b", "ws://b", "wss://b"], "wss://b"],
  ["ws://given", ["kcp://b", "tls://b", "tcp://b"], "tls://b"],
  ["ws://given", ["wss://b", "ws://b"], "ws://b"],
  ["wss://given", ["ws://b", "tcp://b"], undefined],
  ["ws://given", ["ws://["], undefined],
  ["ws://given", [], undefined],
])("from %s, of %j it picks %p", async (url, urls, picked) => {
  const { a, offer, heard } = await scripted({ url });
  expect([offer(a, urls)?.url, a.names.includes("transfer"), heard]).toEqual([picked, !picked, []]);
});

test("once encrypted, it stays so", async () => {
  const { a, move, offer } = await scripted({ url: "ws://given" });
  expect(offer(move(a, ["wss://b"]), ["ws://c", "tls://c"]).url).toBe("tls://c");
});

test.each([
  ["is cut", (b) => b.client.closed("cut")],
  ["is refused", (b) => b.control("Close", { reason: 2 })],
  ["is sent nonsense", (b) => b.message(1)],
  ["is welcomed as a new session", (b) => b.welcome()],
  ["has no Welcome for 10 s", (_, clock) => clock.advance(10_000)],
])("if the second connection %s, the client says so and plays on", async (_, fail) => {
  const { a, client, clock, heard, offer, move } = await scripted();
  const b = offer(a);
  b.ping();
  await fail(b, clock);
  client.send(5000, Uint8Array.of(1));
  expect([b.isClosed, a.numbered.map(({ name }) => name), heard]).toEqual([true, ["transfer", "message"], []]);
  expect(move(a).names).toContain("rebase");
});

test("a newer Transfer replaces an attempt only until its Ping", async () => {
  const { a, offer } = await scripted();
  const [b, c] = [offer(a), offer(a, ["tls://c"])];
  c.ping();
  expect([offer(a), b.isClosed, c.isClosed, b.names, a.numbered]).toEqual([undefined, true, false, ["hello"], []]);
});

test("a Transfer that came after the Ping is followed if that attempt fails", async () => {
  const { a, offer, wires } = await scripted();
  const b = offer(a);
  b.ping();
  offer(a, ["tls://c"]);
  expect(wires.length).toBe(2);
  b.client.closed("cut");
  expect([wires.length, wires.at(-1).names]).toEqual([3, ["hello"]]);
});

describe("if the first connection is lost", () => {
  test("after the Ping, the Welcome is waited for", async () => {
    const { a, client, clock, heard, offer, wires } = await scripted();
    const b = offer(a);
    b.ping();
    a.client.closed("cut");
    client.send(5000, Uint8Array.of(1));
    await clock.advance(5000);
    expect(client.status).toBe("connected");
    b.takeOver();
    b.ping();
    expect([bodies(b), heard, wires.length]).toEqual([[1], [], 2]);
  });

  test.each([true, false])("and the attempt ends (pinged: %p), the session is resumed", async (isPinged) => {
    const { a, clock, heard, offer, wires } = await scripted();
    const b = offer(a);
    if (isPinged) b.ping();
    a.client.closed("cut");
    if (isPinged) b.client.closed("cut");
    await clock.advance(200);
    const again = wires[2];
    expect([b.isClosed, b.names.includes("close"), again.url]).toEqual([true, false, "tls://given"]);
    expect(Buffer.from(again.hello.resume.secret).toString()).toBe("tls://given");
    again.welcome({ isResumed: true });
    again.ping();
    expect(heard.map(([name, first]) => [name, first.reason ?? first])).toEqual([
      ["disconnect", "lost"],
      ["reconnect", true],
    ]);
  });

  test("to a kick, the client closes at once", async () => {
    const { a, client, offer } = await scripted();
    const b = offer(a);
    b.ping();
    a.control("Close", { reason: 3 });
    expect([client.status, b.isClosed]).toEqual(["closed", true]);
  });
});

test("if the new node needs a frame that was dropped, the next Hello says so", async () => {
  const { a, client, clock, offer, wires } = await scripted();
  const b = offer(a);
  b.ping();
  for (let count = 0; count < 70; count++) client.send(5000, new Uint8Array(4000));
  b.takeOver();
  await clock.advance(200);
  expect([b.names, b.isClosed, wires[2].url]).toEqual([["hello", "pong"], true, "tls://b"]);
  expect(wires[2].hello.resume.dropped).toBeGreaterThan(0);
});

test.each(["close", "pause"])("a %s during an attempt sends Close on both", async (way) => {
  const { a, link, offer } = await scripted();
  const b = offer(a);
  link[way](new Error("left"));
  expect([a, b].map((wire) => [wire.names.at(-1), wire.isClosed])).toEqual(Array(2).fill(["close", true]));
});

test("a reconnect tries the machine and the given address in turn, until a fresh login at the given one", async () => {
  const { a, move, cut, client } = await scripted();
  const { originMs } = move(a);
  const timeOn = async (wire, fields) => {
    Object.assign(wire, { originMs }).welcome({ isResumed: true, ...fields });
    wire.ping();
  };
  const tries = [await cut(), await cut(), await cut(), await cut()];
  expect(Buffer.from(tries[0].hello.resume.secret).toString()).toBe("tls://b");
  await timeOn(tries[3], {});
  tries.push(await cut(), await cut());
  tries[5].logIn();
  tries.push(await cut(), await cut());
  expect(tries.map(({ url }) => url.slice(6)).join()).toBe("b,given,b,given,b,given,given,given");
  expect(client.status).toBe("reconnecting");
});

test("a resume that replays a Rebase keeps server time steady", async () => {
  const { a, cut, client, clock, heard } = await scripted();
  const startMs = client.serverTime();
  const b = Object.assign(await cut(), { originMs: HOUR_MS });
  b.takeOver();
  expect(client.serverTime() - clock.now()).toBe(startMs);
  b.rebase(a);
  b.ping({});
  expect([client.serverTime() - clock.now(), heard.map(([name]) => name)]).toEqual([
    startMs,
    ["disconnect", "reconnect"],
  ]);
});

test("added lag delays the second connection too", async () => {
  const { a, client, clock, wires, heard } = await scripted();
  client.addedLagMs = 200;
  a.control("Transfer", { urls: ["tls://b"], ticket: Uint8Array.of(1) });
  await clock.advance(199);
  const b = wires[1];
  expect(b.names).toEqual([]);
  await clock.advance(1);
  b.ping();
  a.client.closed("closed");
  b.takeOver();
  b.rebase(a);
  await clock.advance(200);
  expect([b.names, heard]).toEqual([["hello", "pong", "rebase"], []]);
});

test("a zone that is loading is reported to the new node, and a push runs on", async () => {
  const loads = [];
  const loadZone = ({ name }) => (name === "main" ? undefined : new Promise((resolve) => loads.push(resolve)));
  const { a, client, clock, move } = await scripted({ loadZone });
  a.control("Place", { number: 2, x: 110, z: 100, push: { x: 100, z: 100, durationMs: 1000 } });
  await clock.advance(400);
  const b = move(a);
  await clock.advance(100);
  expect([client.glide, client.position.x]).toEqual(["push", 105]);
  b.control("Place", { number: 3, isTeleport: true, zone: { name: "cave" } });
  await clock.advance();
  const c = move(b, ["tls://c"]);
  loads[0]();
  await clock.advance();
  expect([c.names.at(-1), [...c.last("loaded")], loads.length]).toEqual(["loaded", [8, 3], 1]);
});

describe("a password", () => {
  const reasonOf = async (client) => (await failure(client.addPassword("ada", "hunter2"))).reason;

  test("is refused during and after a transfer to a plain address", async () => {
    const { a, client, offer } = await scripted({ url: "tcp://localhost" });
    const b = offer(a, ["tcp://b"]);
    expect(await reasonOf(client)).toBe("insecure");
    b.takeOver();
    expect([await reasonOf(client), a.numbered, b.numbered]).toEqual(["insecure", [], []]);
  });

  test("that has no answer yet is never resent to one", async () => {
    const { a, client, offer, move, cut } = await scripted({ url: "tcp://given" });
    const b = move(a, ["tcp://localhost"]);
    const replying = failure(client.addPassword("ada", "hunter2"));
    expect([offer(b, ["tcp://c"]), b.names.slice(-2)]).toEqual([undefined, ["ticketed", "transfer"]]);
    const tries = [await cut(), await cut()];
    expect(tries.map(({ url }) => url)).toEqual(Array(2).fill("tcp://localhost"));
    tries[1].welcome({ isResumed: true });
    tries[1].message(99_902, 1);
    await replying;
    expect(offer(tries[1], ["tcp://c"]).url).toBe("tcp://c");
  });
});
