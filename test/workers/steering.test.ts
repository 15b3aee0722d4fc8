import { expect, test } from "bun:test";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { FakeClock } from "ninegrid";
import { LocalTally } from "../../src/base/tally";
import { Relay } from "../../src/workers/relay";
import { attachProgram, createSteeringMemory, Steering } from "../../src/workers/steering";
import { recordLog } from "../support/logs";

const HOST = "127.0.0.1";
const WORKERS = [0, 1, 2, 3];

test.skipIf(process.platform !== "linux")(
  "datagrams come to reach their own workers, in whatever order those bind, and again after one is replaced",
  async () => {
    const [clock, memory, { log, lines }] = [new FakeClock(), createSteeringMemory(WORKERS.length), recordLog()];
    const client = createSocket("udp4");
    const sockets = [];
    let port = 0;
    let arrived: (worker: number) => void;
    let attaching: Promise<void>;
    const attach = (numbers) => (attaching = attachProgram(HOST, port, numbers));
    const steerings = WORKERS.map((worker) => new Steering(memory, worker, attach, clock, log));

    async function bind(worker: number) {
      const socket = createSocket({ type: "udp4", reusePort: true }).on("message", () => arrived(worker));
      await once(socket.bind(port, HOST), "listening");
      port = socket.address().port;
      sockets[worker] = socket;
    }

    /** Sends a datagram for each worker, and returns who got it. */
    async function round() {
      const receivers = [];
      for (const owner of WORKERS) {
        client.send(Uint8Array.of(owner, 7, 7, 7), port, HOST);
        const receiver = await new Promise<number>((resolve) => (arrived = resolve));
        if (receiver !== owner) steerings[receiver].correct(owner);
        await attaching;
        await clock.advance(250);
        receivers.push(receiver);
      }
      return receivers;
    }

    async function expectToLearn() {
      expect(await round()).not.toEqual(WORKERS);
      for (const _ of WORKERS) await round();
      expect(await round()).toEqual(WORKERS);
    }

    try {
      for (const worker of [2, 0, 3, 1]) await bind(worker);
      await expectToLearn();
      await new Promise((closed) => sockets[0].close(closed));
      await bind(0);
      await expectToLearn();
      expect(lines).toEqual([]);
    } finally {
      for (const socket of [client, ...sockets]) socket.close();
    }
  },
);

test("a burst of stray datagrams makes one change, and a refusal is logged once", async () => {
  const [clock, { log, lines }] = [new FakeClock(), recordLog()];
  const attached = [];
  const attach = async (sockets) => {
    if (attached.push(sockets) === 3) throw new Error("not permitted");
  };
  const steering = new Steering(createSteeringMemory(2), 0, attach, clock, log);
  for (let burst = 0; burst < 5; burst++) {
    for (let count = 0; count < 3; count++) steering.correct(1);
    await clock.advance(250);
  }
  expect(attached.map(String)).toEqual(["0,1", "1,0", "0,1"]);
  expect(lines).toMatchObject([{ level: "warn", detail: "not permitted" }]);
});

test("an empty datagram, as a port scan sends, does not change the steering", () => {
  const [tally, corrected] = [new LocalTally(), []];
  const channel = { publish() {}, subscribe: () => () => {} };
  const steering = { correct: (owner) => corrected.push(owner) };
  const receive = new Relay(1, tally, channel, steering, recordLog().log).datagramsTo(() => {});
  tally.add("worker 0", 1);
  for (const length of [0, 4]) receive(new Uint8Array(length), { host: HOST, port: 1 });
  expect(corrected).toEqual([0]);
});
