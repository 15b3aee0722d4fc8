import { describe, expect, spyOn, test } from "bun:test";
import { SendBatch } from "../../src/transport/send-batch";
import { UdpPort } from "../../src/transport/udp";
import { hex } from "../support/classic";
import { HOME, kcpNetwork as network } from "../support/kcp-network";
import { seeded } from "../support/random";
import { until } from "../support/socket-client";

describe("a session starts", () => {
  test.each(["hello", ""])("once its peer has answered, and its opening (%j) is not lost", async (opening) => {
    const { client, clock, players } = network();
    const alice = client(1, opening);
    expect(players).toEqual([]);
    await clock.advance(500);
    expect([alice.heard, players]).toMatchObject([
      "welcome",
      [{ heard: opening, connection: { address: "192.0.2.7" } }],
    ]);
  });

  test("not for an address that never answers, which is sent no more than it sent", async () => {
    const { client, clock, players, sent } = network();
    const spoofed = client(1, "");
    spoofed.vanish();
    await clock.advance(60_000);
    expect([players, sent.map(({ length }) => length), spoofed.sent.map(({ length }) => length)]).toEqual([
      [],
      [24],
      [24],
    ]);
  });

  test.each([
    ["nothing", ""],
    ["noise", "ab".repeat(100)],
    ["a short segment", "01000000 51 00 2000 00000000 00000000 00000000 05000000 68"],
    ["data from mid-stream", "01000000 51 00 2000 00000000 05000000 00000000 01000000 68"],
    ["data from one who has heard a stream", "01000000 51 00 2000 00000000 00000000 03000000 01000000 68"],
    ["a guessed echo", "01000000 52 00 2000 78563412 000000c0 00000000 00000000"],
  ])("not for %s, which gets no answer", async (_, stray) => {
    const { endpoint, clock, players, sent } = network();
    endpoint.receive(hex(stray), HOME);
    await clock.advance(1000);
    expect([players, sent]).toEqual([[], []]);
  });

  test("not for an echo from another address", async () => {
    const { client, clock, endpoint, players } = network();
    const alice = client(1);
    await clock.advance(500);
    for (const datagram of alice.sent) endpoint.receive(datagram, { ...HOME, port: 5001 });
    expect(players).toHaveLength(1);
  });

  test.each([0, 5000, 60_000])(
    "not for late copies of an ended one's datagrams, %d ms on, nor for its living peer",
    async (lateMs) => {
      const { client, clock, endpoint, players } = network();
      const alice = client(1);
      await clock.advance(500);
      players[0].connection.close();
      await clock.advance(lateMs);
      for (const datagram of [...alice.sent]) endpoint.receive(datagram, HOME);
      alice.kcp.send(Buffer.from("anyone?"));
      await clock.advance(5000);
      expect(players).toMatchObject([{ closed: "connection closed" }]);
    },
  );
});

describe("an address's conversation", () => {
  test.each([2, 1])("is replaced by a proven new one, numbered %d", async (conv) => {
    const { client, clock, players } = network();
    client(1);
    await clock.advance(500);
    const restarted = client(conv, "again");
    await clock.advance(500);
    expect([restarted.heard, players]).toMatchObject([
      "welcome",
      [{ closed: expect.stringContaining("replaced") }, { heard: "again" }],
    ]);
  });

  test("is not disturbed by an unproven one, or by late copies of its own or an older one's datagrams", async () => {
    const { client, clock, endpoint, players } = network();
    const older = client(1);
    await clock.advance(500);
    const current = client(2);
    await clock.advance(500);
    const unproven = hex("09000000 51 00 2000 00000000 00000000 00000000 01000000 68");
    for (const datagram of [unproven, ...older.sent, ...current.sent]) endpoint.receive(datagram, HOME);
    current.kcp.send(Buffer.from(" still"));
    await clock.advance(500);
    expect(players.map(({ heard, closed }) => [heard, closed !== undefined])).toEqual([
      ["hello", true],
      ["hello still", false],
    ]);
    expect(current.heard).toBe("welcome");
  });
});

test("duplicates are charged to their sender", async () => {
  const { client, clock, endpoint, players } = network();
  client(1);
  await clock.advance(500);
  const before = players[0].charged;
  endpoint.receive(hex("01000000 51 00 2000 00000000 00000000 01000000 05000000 68656c6c6f"), HOME);
  expect([players[0].charged - before, players[0].heard]).toEqual([64 + 5, "hello"]);
});

test("a stopping endpoint starts no session", async () => {
  const { client, clock, endpoint, players } = network();
  await endpoint.stop();
  client(1);
  await clock.advance(500);
  expect(players).toEqual([]);
});

test("once the last session has ended and its echoes have expired, no timer runs", async () => {
  const { client, clock, players } = network();
  const alice = client(1);
  await clock.advance(500);
  alice.vanish();
  players[0].connection.abort();
  await clock.advance(12_000);
  const timers = spyOn(clock, "after");
  await clock.advance(60_000);
  expect(timers).not.toHaveBeenCalled();
});

test("a silent live peer stays for an hour, and a vanished one times out", async () => {
  const { client, clock, players, sent } = network();
  client(1);
  const doomed = client(2, "hello", { ...HOME, port: 5001 });
  await clock.advance(500);
  doomed.vanish();
  await clock.advance(19_000);
  expect(players[1].closed).toBeUndefined();
  await clock.advance(2000);
  expect(players[1].closed).toContain("timed out");
  await clock.advance(3_600_000);
  expect([players[0].closed, sent.length < 1000]).toEqual([undefined, true]);
});

test("one peer's departure never costs another a datagram", async () => {
  const received: number[] = [];
  const open = () =>
    Bun.udpSocket({ hostname: "127.0.0.1", socket: { data: (_, bytes) => void received.push(bytes[0]) } });
  const [live, gone] = [await open(), await open()];
  const [toLive, toGone] = [live, gone].map(({ port }) => ({ host: "127.0.0.1", port }));
  gone.close();
  const server = await UdpPort.open({ host: "127.0.0.1", port: 0, log() {} }, () => {});
  for (let count = 0; count < 200; count++) {
    for (let dead = 0; dead < count % 4; dead++) server.send(Uint8Array.of(0), toGone);
    server.send(Uint8Array.of(count), toLive);
  }
  await until(() => received.length === 200);
  expect(received.sort((a, b) => a - b)).toEqual(Array.from({ length: 200 }, (_, count) => count));
  for (const socket of [server, live]) socket.close();
});

test("an address that always fails is given up on", () => {
  let attempts = 0;
  const batch = new SendBatch(() => {
    throw new Error(`attempt ${++attempts}`);
  });
  batch.add(Uint8Array.of(1), HOME);
  batch.flush();
  expect(attempts).toBe(16);
});

test.each([
  ["returns 0", () => 0],
  [
    "throws",
    () => {
      throw Object.assign(new Error("full"), { code: "ENOBUFS" });
    },
  ],
])("a send that %s for a full buffer is not tried again, and the next batch goes out", (_, full) => {
  const offered: number[] = [];
  const batch = new SendBatch((packets) => (offered.push(packets.length / 3) === 2 ? full() : 1));
  const dropped: number[] = [];
  for (let count = 0; count < 10; count++)
    batch.add(Uint8Array.of(count), { ...HOME, dropped: () => dropped.push(count) });
  batch.flush();
  batch.add(Uint8Array.of(1), HOME);
  batch.flush();
  expect(offered).toEqual([10, 9, 1]);
  expect(dropped).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test("batches of any sizes, sent in any parts, give each recipient its own datagram", () => {
  const random = seeded(1);
  const [added, sent] = [[], []];
  const batch = new SendBatch((packets) => {
    const count = 1 + Math.floor((random() * packets.length) / 3);
    for (let at = 0; at < count * 3; at += 3) sent.push([packets[at].toHex(), packets[at + 1]]);
    return count;
  });
  for (let port = 1; port <= 2000; port++) {
    const datagram = new Uint8Array([1, 2, 300, 2048][Math.floor(random() * 4)]).fill(port);
    added.push([datagram.toHex(), port]);
    batch.add(datagram, { host: HOME.host, port });
    if (random() < 0.02) batch.flush();
  }
  batch.flush();
  expect(sent).toEqual(added);
});
