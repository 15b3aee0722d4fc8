// Real engines on one clock and one bus, and real clients that reach them through memory.

import { fromBinary } from "@bufbuild/protobuf";
import { defineGame, type Game, type Player } from "ninegrid";
import type { Client } from "ninegrid/client";
import { type Delivery, Hub, HubChannel, type HubCommand } from "../../src/bus/hub";
import { dialAt } from "../../src/client/addresses";
import { join } from "../../src/client/join";
import type { ClientSocketEvents, Dial } from "../../src/client/socket";
import { isBatch } from "../../src/cluster/batch";
import { TO_ALL } from "../../src/cluster/exchange";
import { resolveSettings } from "../../src/config/resolve";
import { EnvelopeSchema } from "../../src/gen/ninegrid/cluster_pb";
import { type Engine, startEngine } from "../../src/server/engine";
import { memoryStore } from "../../src/store/memory";
import { inlineTasks } from "../../src/tasks/task";
import { overMemory } from "../../src/testing/memory-socket";
import type { Place } from "../walker";
import { BatchingClock } from "./batching-clock";

export interface Count {
  messages: number;
  bytes: number;
}

export class Nodes {
  readonly clock: BatchingClock = new BatchingClock();
  readonly hub: Hub = new Hub(this.clock, resolveSettings([]).leaseMs);
  readonly engines: Engine[] = [];
  /** The subject that every node listens on. */
  subjectOfAll: string | undefined;
  /** What the bus has delivered to all nodes together, by the sort of message. It is counted only while it is set. */
  delivered: Map<string, Count> | undefined;

  private constructor(
    private readonly allowsTransfers: boolean,
    private readonly random: () => number,
  ) {}

  static async start(
    count: number,
    world: object,
    allowsTransfers: boolean,
    random: () => number = Math.random,
  ): Promise<Nodes> {
    const nodes = new Nodes(allowsTransfers, random);
    const starts = Array.from({ length: count }, (_, index: number) => nodes.startNode(world, index));
    const all = Promise.all(starts).then((engines: Engine[]) => nodes.engines.push(...engines));
    while (nodes.engines.length < count) await Promise.race([all, nodes.clock.advance(25)]);
    return nodes;
  }

  get transferCount(): number {
    return this.engines.reduce((sum: number, { parts }: Engine) => sum + parts.telemetry.transfers.in, 0);
  }

  /** It resolves with no time passing. */
  connect(node: number, { x, z }: Place): Promise<Client> {
    return join(
      dialAt(new URL(urlOf(node)), ["tcp"], (url: URL) => this.dialTo(Number(url.port) - 1)),
      { params: { x, z }, reconnectMs: 0, follow: "raw" },
      this.clock,
    );
  }

  private dialTo(node: number): Dial {
    return (events: ClientSocketEvents) => overMemory((this.engines[node] as Engine).acceptCompact, events);
  }

  private startNode(world: object, index: number): Promise<Engine> {
    const { clock, hub, random } = this;
    const own = this.allowsTransfers ? { publicUrl: urlOf(index) } : {};
    const settings = resolveSettings([{ origin: "in the benchmark", values: { world, ...own } }]);
    const { send, leases, claims } = hub.join((deliveries: Delivery[]): void => {
      if (this.delivered) for (const [, payload] of deliveries) count(this.delivered, payload as Uint8Array);
      channel.deliver(deliveries);
    });
    const channel: HubChannel<Uint8Array> = new HubChannel((orders: HubCommand[]): void => {
      this.subjectOfAll ??= orders.find(([, subject]) => subject.endsWith(`.${TO_ALL}`))?.[1];
      send(orders);
    }, queueMicrotask);
    const bus = Object.assign(channel, {
      leases,
      claims,
      leaseMs: settings.leaseMs,
      maxPayloadBytes: 2 ** 20,
      close: async (): Promise<void> => {},
    });
    const log = (level: string, ...line: unknown[]): void =>
      void (["warn", "error"].includes(level) && console.error(level, ...line));
    const environment = { clock, random, log, tasks: inlineTasks(clock), store: memoryStore(), bus };
    return startEngine({ definition: defineGame((game: Game) => this.define(game)) }, settings, environment);
  }

  private define(game: Game): void {
    game.onJoin((player: Player) => player.teleport({ x: Number(player.params.x), z: Number(player.params.z) }));
    if (this.allowsTransfers) game.allowTransfers();
  }
}

/** No socket is opened to it. */
function urlOf(node: number): string {
  return `tcp://127.0.0.1:${node + 1}`;
}

function count(counts: Map<string, Count>, payload: Uint8Array): void {
  const sort = sortOf(payload);
  const { messages = 0, bytes = 0 } = counts.get(sort) ?? {};
  counts.set(sort, { messages: messages + 1, bytes: bytes + payload.length });
}

function sortOf(payload: Uint8Array): string {
  if (isBatch(payload)) return "batch";
  const { body } = fromBinary(EnvelopeSchema, payload);
  return body.case === "question" ? `question: ${body.value.topic.case}` : String(body.case);
}
