import { afterEach, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { FakeClock } from "ninegrid";
import type { Connection } from "../../src/transport/connection";
import { TcpConnection } from "../../src/transport/tcp/connection";
import { listenTcp } from "../../src/transport/tcp/listen";
import { recordLog } from "../support/logs";
import { until } from "../support/socket-client";

const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
});

/** Both ends of one real connection. The client starts paused, and never closes by itself. */
async function pair(onReceive = () => {}) {
  const clock = new FakeClock();
  const { log, lines } = recordLog();
  const accepted = Promise.withResolvers<Connection>();
  const server = { received: [] as Uint8Array[], closes: [] as string[] };
  const listener = listenTcp({ host: "127.0.0.1", port: 0, keepAliveMs: 60_000, clock, log }, (connection) => {
    accepted.resolve(connection);
    return {
      receive: (chunk) => server.received.push(chunk) && onReceive(),
      closed: (cause) => server.closes.push(cause),
    };
  });
  const socket = connect({ host: "127.0.0.1", port: listener.port, allowHalfOpen: true }).on("error", () => {});
  cleanUps.push(() => socket.destroy(), listener.stop);
  const readToEnd = () =>
    new Promise<Buffer>((resolve) => {
      const chunks: Buffer[] = [];
      socket.on("data", (chunk: Buffer) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks)));
    });
  return { connection: await accepted.promise, server, socket, clock, lines, readToEnd, port: listener.port };
}

/** Writes from one reused buffer until the kernel is full and a megabyte waits. Returns all that was written. */
function fill(connection: Connection) {
  const reused = Buffer.alloc(100_003);
  const written: Buffer[] = [];
  while (connection.queuedBytes < 1_000_000) {
    crypto.getRandomValues(reused.subarray(0, 65_536));
    connection.write(reused, 3, reused.length);
    written.push(Buffer.from(reused.subarray(3)));
  }
  return Buffer.concat(written);
}

test("a slow reader loses nothing, even when the close comes before it reads", async () => {
  const { connection, readToEnd } = await pair();
  const written = fill(connection);
  connection.close();
  connection.write(Uint8Array.of(1), 0, 1);
  expect((await readToEnd()).equals(written)).toBe(true);
  expect(connection.queuedBytes).toBe(0);
});

test("a write never passes queued bytes, even if the socket has room before it says so", () => {
  let sent = "";
  const write = (bytes: Uint8Array, start = 0, length = bytes.length) => {
    const taken = sent === "" ? 2 : length;
    sent += Buffer.from(bytes.subarray(start, start + taken));
    return taken;
  };
  const connection = new TcpConnection({ write } as never, new FakeClock());
  connection.write(Buffer.from("first "), 0, 6);
  connection.write(Buffer.from("second"), 0, 6);
  connection.handleDrain();
  expect(sent).toBe("first second");
});

test("a peer that is still sending gets the last bytes and a clean end, not a reset", async () => {
  const { connection, socket, server, readToEnd } = await pair();
  connection.write(Buffer.from("goodbye"), 0, 7);
  connection.close();
  socket.write("more");
  await until(() => server.received.length > 0);
  expect(String(await readToEnd())).toBe("goodbye");
});

test.each([
  ["never hangs up", () => {}],
  ["never reads", fill],
])("closing on a peer that %s takes a bounded time", async (_, prepare) => {
  const { connection, server, clock } = await pair();
  prepare(connection);
  connection.close();
  await clock.advance(1000);
  await until(() => server.closes.length > 0);
  expect([server.closes.length, connection.queuedBytes]).toEqual([1, 0]);
});

test.each(["end", "destroy", "resetAndDestroy"] as const)("a peer's %s is seen as one close", async (how) => {
  const { connection, server, socket } = await pair();
  socket.write("hello");
  await until(() => server.received.length > 0);
  socket[how]();
  await until(() => server.closes.length > 0);
  connection.write(Uint8Array.of(1), 0, 1);
  connection.close();
  connection.abort();
  expect([server.closes.length, connection.address]).toEqual([1, "127.0.0.1"]);
});

test("a received chunk can be kept", async () => {
  const { socket, server } = await pair();
  for (const [index, word] of ["first", "other"].entries()) {
    socket.write(word);
    await until(() => server.received.length > index);
  }
  expect(server.received.map(String)).toEqual(["first", "other"]);
});

test("an exception in the receiver costs that connection, not the process", async () => {
  const { socket, server, lines } = await pair(() => {
    throw new Error("a bug");
  });
  socket.write("x");
  await until(() => server.closes.length > 0);
  expect(lines).toMatchObject([{ level: "error", error: { message: "a bug" } }]);
});

test.skipIf(process.platform !== "linux")("the kernel's keepalive timer runs, in the unit that we think", async () => {
  const { port } = await pair();
  const local = `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const rows = readFileSync("/proc/net/tcp", "utf8")
    .split("\n")
    .map((row) => row.trim().split(/\s+/));
  const established = rows.find((row) => row[1] === local && row[3] === "01");
  const [timer, centiseconds = ""] = established?.[5]?.split(":") ?? [];
  expect(timer).toBe("02");
  expect(Number.parseInt(centiseconds, 16)).toBeWithin(3000, 6001);
});
