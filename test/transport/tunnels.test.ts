import { expect, test } from "bun:test";
import { stallable } from "../support/stalling";
import { tunnelNodes } from "../support/tunnels";

async function tunnel() {
  const { clock, nodes } = tunnelNodes();
  const client = { received: [] as Buffer[], ending: "" };
  const wire = {
    address: "192.0.2.1",
    write: (bytes, start, end) => client.received.push(Buffer.from(bytes.subarray(start, end))),
    close: () => Object.assign(client, { ending: "closed" }),
    abort: () => Object.assign(client, { ending: "aborted" }),
  };
  const { promise, resolve } = Promise.withResolvers();
  nodes[1].accept = (connection) => {
    resolve(connection);
    return { receive() {}, charge() {}, closed() {} };
  };
  const entry = stallable(wire, (connection) => nodes[0].open(1, connection), clock);
  await clock.advance(5);
  return { clock, client, entry, exit: await promise };
}

const LARGE = Uint8Array.from({ length: 1_000_000 }, (_, index) => index % 251);

test("a tunnel counts what is on its way, copies only a little for a slow reader, and closes after the rest", async () => {
  const { clock, client, entry, exit } = await tunnel();
  entry.stall();
  exit.write(LARGE, 0, LARGE.length, true);
  expect(exit.queuedBytes).toBe(LARGE.length);
  await clock.advance(1000);
  expect([exit.queuedBytes, exit.queue.peek().buffer === LARGE.buffer]).toEqual([LARGE.length, true]);
  expect(entry.connection.queuedBytes).toBeLessThanOrEqual(32_768);
  exit.close();
  entry.read();
  await clock.advance(500);
  expect([Buffer.concat(client.received).equals(LARGE), client.ending]).toEqual([true, "closed"]);
});

test("a tunnel to a client that never reads ends soon after its close", async () => {
  const { clock, client, entry, exit } = await tunnel();
  entry.stall();
  exit.write(LARGE, 0, LARGE.length);
  exit.close();
  await clock.advance(1100);
  expect([exit.queuedBytes, exit.queue.length, client.ending]).toEqual([0, 0, "aborted"]);
});

/** Clients at node 0 that read all at once, with their sessions at node 1. */
async function many(count: number, values = {}) {
  const { clock, bus, nodes } = tunnelNodes(values);
  const exits = [];
  nodes[1].accept = (connection) => {
    const exit = { connection, receivedBytes: 0, chargedBytes: 0 };
    exits.push(exit);
    return {
      receive: ({ length }) => (exit.receivedBytes += length),
      charge: (bytes) => (exit.chargedBytes += bytes),
      closed() {},
    };
  };
  const entries = Array.from({ length: count }, () => {
    const entry = { address: "192.0.2.1", transport: "tcp", queuedBytes: 0, text: "", ending: "" };
    return Object.assign(entry, {
      write: (bytes) => (entry.text += Buffer.from(bytes)),
      close: () => (entry.ending = "closed"),
      abort: () => (entry.ending = "aborted"),
      receiver: nodes[0].open(1, entry),
    });
  });
  await clock.advance(5);
  return { clock, bus, nodes, entries, exits };
}

test("a round of writes to a thousand tunnels is one message on the bus", async () => {
  const { clock, bus, entries, exits } = await many(1000);
  bus.sentCount = 0;
  for (const { connection } of exits) connection.write(Buffer.from("round"), 0, 5);
  await clock.advance(5);
  expect([bus.sentCount, new Set(entries.map(({ text }) => text))]).toEqual([1, new Set(["round"])]);
});

test("an idle tunnel stays open, and the loss of its last write is noticed", async () => {
  const { clock, bus, entries, exits } = await many(1);
  await clock.advance(60_100);
  expect(entries[0].ending).toBe("");
  bus.loses = () => true;
  exits[0].connection.write(Buffer.from("lost"), 0, 4);
  await clock.advance(5);
  bus.loses = () => false;
  await clock.advance(1100);
  expect(entries[0]).toMatchObject({ text: "", ending: "aborted" });
});

test("input outside the stream is charged at the exit, and a flood stays off the bus", async () => {
  const { clock, entries, exits } = await many(1, { maxBytesPerSecond: 10_000, resumeMs: 10_000 });
  entries[0].receiver.charge(64);
  for (let chunk = 0; chunk < 1000; chunk++) entries[0].receiver.receive(new Uint8Array(10_000));
  await clock.advance(1100);
  expect([exits[0].chargedBytes, exits[0].receivedBytes, entries[0].ending]).toEqual([64, 310_000, "aborted"]);
});

test("a stopping worker waits for the last words of another worker's session", async () => {
  const { clock, bus, nodes, entries, exits } = await many(1);
  bus.areSiblings = true;
  const closed = nodes[0].close();
  await clock.advance(2000);
  exits[0].connection.write(Buffer.from("goodbye"), 0, 7);
  exits[0].connection.close();
  await Promise.all([nodes[1].close(), clock.advance(5), closed]);
  expect(entries[0]).toMatchObject({ text: "goodbye", ending: "closed" });
});
