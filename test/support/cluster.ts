// Several real engines on one fake clock, joined by a bus that a test can delay, cut and make lossy.

import { defineGame, type Game, type GameDefinition } from "ninegrid";
import { createVerifier } from "../../src/accounts/tokens";
import { StoppableClock } from "../../src/base/clock";
import { EitherKeyValue } from "../../src/bus/either-key-value";
import { Hub, HubChannel } from "../../src/bus/hub";
import { join } from "../../src/client/join";
import { startEngine } from "../../src/server/engine";
import { SharedStore } from "../../src/store/shared";
import { inlineTasks } from "../../src/tasks/task";
import { FakeClock } from "../../src/testing/fake-clock";
import { CheckingClient } from "./checking-client";
import { Hero } from "./game";
import { recordLog, settingsWith } from "./logs";
import { Path } from "./network";
import { seeded } from "./random";
import { flakyStore } from "./stores";

const LEASE_MS = 4000;

type SetUp = (game: Game<typeof Hero>, index: number) => unknown;
export type SimulatedNode = Awaited<ReturnType<Awaited<ReturnType<typeof cluster>>["addNode"]>>;

export async function cluster(
  count: number,
  setUp: SetUp | GameDefinition = () => {},
  { seed = 1, maxPayloadBytes = 1 << 20, verify = undefined, hasUrls = false, ...common } = {},
) {
  const clock = new FakeClock();
  const random = seeded(seed);
  const hub = new Hub(clock, LEASE_MS);
  const spareHub = new Hub(clock, LEASE_MS);
  const flaky = flakyStore();
  const store = new SharedStore(flaky.store);
  const { log, lines, warnings } = recordLog();
  const nodes: SimulatedNode[] = [];
  const clients: CheckingClient[] = [];

  async function wait(ms = 0) {
    await clock.advance(ms);
    const faults = clients.flatMap((client) => client.faults.map((fault) => `client ${client.id}: ${fault}`));
    if (faults.length > 0) throw new Error(faults.join("\n"));
  }

  async function settled<Value>(promise: Promise<Value>) {
    let isSettled = false;
    void Promise.allSettled([promise]).then(() => {
      isSettled = true;
    });
    while (!isSettled) await wait(5);
    return promise;
  }

  function connectBus() {
    const link = {
      isCut: false,
      /** The buckets that it cannot use, as in an election, though publishing works. */
      awayBuckets: [] as ("leases" | "spare" | "claims")[],
      loss: 0,
      delayMs: 1,
      subjects: new Set<string>(),
      drops: (_payload: Uint8Array) => false,
      /** Of what it publishes. */
      alter: (payload: Uint8Array) => payload,
    };
    const inOrder = () => {
      const queue = [];
      // Whichever timer fires takes the oldest.
      return (task) => queue.push(task) && clock.after(link.delayMs, () => queue.shift()());
    };
    const [up, down] = [inOrder(), inOrder()];
    const passes = (payload) => !link.isCut && !link.drops(payload) && (link.loss === 0 || random() >= link.loss);
    const seat = hub.join((messages) => down(() => channel.deliver(messages.filter(([, payload]) => passes(payload)))));
    const channel = new HubChannel<Uint8Array>((orders) => {
      for (const [verb, subject] of orders)
        if (verb !== "publish") link.subjects[verb === "subscribe" ? "add" : "delete"](subject);
      const passed = orders.filter(([verb, , payload]) => verb !== "publish" || passes(payload));
      up(() => seat.send(passed));
    }, queueMicrotask);
    const bucket = (name, inner) => {
      const isAway = () => link.isCut || link.awayBuckets.includes(name);
      const reach = () =>
        new Promise<void>((resolve, reject) => up(() => (isAway() ? reject(new Error("cut")) : resolve())));
      return {
        read: (key) => reach().then(() => inner.read(key)),
        write: (...args) => reach().then(() => inner.write(...args)),
      };
    };
    const bus = {
      publish(subject, payload) {
        if (payload.length > maxPayloadBytes) throw new Error("too large for the bus");
        channel.publish(subject, link.alter(payload));
      },
      subscribe: channel.subscribe.bind(channel),
      maxPayloadBytes,
      leaseMs: LEASE_MS,
      leases: new EitherKeyValue(bucket("leases", seat.leases), bucket("spare", spareHub.join(() => {}).leases)),
      claims: bucket("claims", seat.claims),
      close: async () => {},
    };
    return { link, bus };
  }

  async function startNode(index: number, values = {}, parts = {}, own = setUp) {
    const { link, bus } = connectBus();
    const ownClock = new StoppableClock(clock);
    const settings = settingsWith({ ...(hasUrls && { publicUrl: `ws://node${index}.test` }), ...common, ...values });
    const definition = typeof own === "function" ? defineGame(Hero, (game) => own(game, index)) : own;
    const environment = {
      clock: ownClock,
      random,
      log,
      tasks: inlineTasks(clock),
      store: store.share(),
      bus,
      verify: verify ?? createVerifier(settings, log),
      ...parts,
    };
    const engine = await startEngine({ definition }, settings, environment);
    const game = engine.game as Game<typeof Hero>;
    const playerOf = ({ id }: { id: number }) => game.localPlayers().find((player) => player.id === id);

    function dial(account?: string) {
      const identity = account === undefined ? undefined : { account, claims: {} };
      const client = new CheckingClient((connection) => engine.acceptClassic(connection, { identity }));
      clients.push(client);
      return client;
    }

    return {
      engine,
      game,
      link,
      clock: ownClock,
      dial,
      playerOf,
      isDead: false,
      /** A classic player standing at a spot, whom all have had time to see. */
      async playerAt(x: number, z: number, account?: string) {
        const client = dial(account);
        while (client.id === 0 && client.state === "open") await wait(5);
        const player = playerOf(client);
        player?.teleport({ x, z });
        await wait(50);
        return { client, player };
      },
      dialCompact(options = {}, route = () => engine) {
        const through = {
          acceptCompact: (...args) => route().acceptCompact(...args),
          receiveDatagram: (...args) => route().receiveDatagram(...args),
        };
        const path = new Path(through, clock, random);
        path.resolve = (url) =>
          nodes.find((node) => !node.isDead && node.engine.parts.settings.publicUrl.includes(url))?.engine;
        return { path, joining: join(path.dial, options, clock) };
      },
      /** As kill -9 would. */
      kill() {
        this.isDead = link.isCut = true;
        ownClock.stop();
      },
    };
  }

  let started = 0;
  async function addNode(values = {}, parts = {}, ownGame = setUp) {
    const node = await settled(startNode(started++, values, parts, ownGame));
    nodes.push(node);
    return node;
  }

  nodes.push(...(await settled(Promise.all(Array.from({ length: count }, () => startNode(started++))))));
  await wait(50);
  return { nodes, addNode, hub, spareHub, clock, wait, settled, random, flaky, lines, warnings };
}
