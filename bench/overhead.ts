// What each node pays for the size of the whole cluster: heartbeats, and the directory of transferred players. See
// docs/benchmarks.md.
//
//   --nodes a,b  the sizes of the idle clusters

import { heapStats } from "bun:jsc";
import { parseArgs } from "node:util";
import { create, toBinary } from "@bufbuild/protobuf";
import type { Body } from "../src/cluster/exchange";
import { EnvelopeSchema } from "../src/gen/ninegrid/cluster_pb";
import { Nodes } from "./bus/nodes";
import { mapOf } from "./walker";

const MAP = mapOf({ cols: 96, rows: 168 });
const IDLE_S: number = 10;
/** The cluster that one real node is made to hear. */
const OTHERS = { nodes: 500, players: 2000 } as const;
const ANNOUNCEMENTS: number = 10_000;

const { values: flags } = parseArgs({ options: { nodes: { type: "string", default: "16,64" } } });
const idle: Record<string, object> = {};
for (const size of flags.nodes.split(",").map(Number)) idle[`${size} idle nodes`] = await measureIdle(size);
console.table(idle);
console.table(await measureDirectory());
process.exit(0);

/** For one node, in a second. */
async function measureIdle(size: number): Promise<Record<string, number>> {
  const nodes = await Nodes.start(size, MAP, true);
  await nodes.clock.advance(IDLE_S * 1000);
  const cpuMs = await cpuMsOf(() => nodes.clock.advance(IDLE_S * 1000));
  nodes.delivered = new Map();
  await nodes.clock.advance(1000);
  const { messages = 0, bytes = 0 } = nodes.delivered.get("beat") ?? {};
  return { heartbeats: messages / size, bytesEach: rounded(bytes / messages), cpuMs: rounded(cpuMs / IDLE_S / size) };
}

async function measureDirectory(): Promise<Record<string, number>> {
  const { hub, clock, subjectOfAll: subject = "" } = await Nodes.start(1, MAP, true);
  const { send } = hub.join((): void => {});
  const encode = (node: number, body: Body): Uint8Array =>
    toBinary(EnvelopeSchema, create(EnvelopeSchema, { node, body }));
  const deliver = (envelopes: readonly Uint8Array[]): Promise<number> =>
    cpuMsOf(async (): Promise<void> => {
      for (const envelope of envelopes) send([["publish", subject, envelope]]);
      await clock.advance(0);
    });
  const anyNode = (): number => 1 + Math.floor(Math.random() * OTHERS.nodes);
  // Each node's ids are from a block of its own.
  const idOf = (node: number, player: number): number => node * 2 ** 17 + player;
  const idsOf = (node: number, count: number): number[] =>
    Array.from({ length: count }, () => idOf(node, Math.floor(Math.random() * OTHERS.players)));
  const owning = (ids: readonly number[]): Record<number, number> => Object.fromEntries(ids.map((id) => [id, 1]));

  const lists = Array.from({ length: OTHERS.nodes }, (_, index: number) => {
    const owned = owning(Array.from({ length: OTHERS.players }, (_, player: number) => idOf(index + 1, player)));
    return encode(index + 1, { case: "owners", value: { owned, isWhole: true } });
  });
  const heapBefore = heapBytes();
  const wholeMs = await deliver(lists);
  const listed = OTHERS.nodes * OTHERS.players;
  const figures: Record<string, number> = {
    "players listed": listed,
    "memory for each, bytes": (heapBytes() - heapBefore) / listed,
    "a new node reads all lists, MB": bytesIn(lists) / 1e6,
    "a new node reads all lists, CPU ms": wholeMs,
  };

  if (heapBytes() - heapBefore < listed) throw new Error("the node has not kept the lists");

  // For each transfer, a player is announced as expected, then as owned, and as removed by its last node.
  // The first two passes are for compiling, and their figures are replaced.
  for (const transfers of [1, 16, 1, 16]) {
    const questions = Array.from({ length: ANNOUNCEMENTS }, (_, ticket: number) => {
      const node = anyNode();
      const ids = idsOf(node, transfers);
      const value = { version: ticket, owned: owning(ids), expected: ids, removed: ids };
      return encode(node, { case: "question", value: { ticket, topic: { case: "expecting", value } } });
    });
    figures[`answering a wave of ${transfers}, CPU µs`] = (1000 * (await deliver(questions))) / ANNOUNCEMENTS;
    figures[`a wave of ${transfers}, bytes`] = bytesIn(questions) / ANNOUNCEMENTS;
  }
  const deaths = Array.from({ length: 10 }, (_, index) => encode(1, { case: "death", value: { node: index + 2 } }));
  figures["forgetting a node, CPU ms"] = (await deliver(deaths)) / deaths.length;
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, rounded(value)]));
}

async function cpuMsOf(work: () => Promise<void>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

function heapBytes(): number {
  Bun.gc(true);
  return heapStats().heapSize;
}

function bytesIn(envelopes: readonly Uint8Array[]): number {
  return envelopes.reduce((sum: number, { length }: Uint8Array) => sum + length, 0);
}

function rounded(value: number): number {
  return Number(value.toPrecision(3));
}
