// Each node's bus traffic and mirrors as a world grows, with real engines and clients on a fake clock. See
// docs/benchmarks.md.
//
//   --nodes a,b  the sizes of the cluster, each a square number
//   --only a,b   some of the rows
//   --players N  for each node
//   --seed N     of the walks
//   --sorts      also shows what the bus delivers to a node, by the sort of message

import { parseArgs } from "node:util";
import type { Engine } from "../src/server/engine";
import { seeded } from "../test/support/random";
import { Crowd, type Habits, Patches } from "./bus/crowd";
import { type Count, Nodes } from "./bus/nodes";
import { mapOf } from "./walker";

/** A node keeps a tile for up to 4 s after it last needs it. */
const WARM_UP_S: number = 5;
const MAX_SETTLING_S: number = 90;
/** It has settled once it has at most this many times the mirrors of its steady state. */
const SETTLED: number = 1.1;
const MAX_OVER_REGIONS: number = 1.5;

interface Workload extends Habits {
  readonly seconds: number;
  readonly joinS?: number;
  readonly warmUpS?: number;
  readonly allowsTransfers?: boolean;
}

const WORKLOADS: Readonly<Record<string, Workload>> = {
  // It is slow to simulate, and steady from the start.
  random: { placing: "random", seconds: 1, warmUpS: 2 },
  fenced: { placing: "fenced", seconds: 10 },
  rejoining: { placing: "rejoining", seconds: 10 },
  transfers: { placing: "random", seconds: 10, joinS: 10, allowsTransfers: true },
};

type Row = Record<
  "busiestKb" | "meanKb" | "mostMirrors" | "meanMirrors" | "mostPlayers" | "movesPerSecond" | "settledS" | "dropped",
  number
>;

const { values: flags } = parseArgs({
  options: {
    nodes: { type: "string", default: "16,64" },
    only: { type: "string", default: "fenced,rejoining,transfers" },
    players: { type: "string", default: "100" },
    seed: { type: "string", default: "1" },
    sorts: { type: "boolean", default: false },
  },
});
const sizes: number[] = flags.nodes.split(",").map(Number);
if (!sizes.every((size: number) => size > 1 && Number.isInteger(Math.sqrt(size))))
  throw new Error("--nodes must be square numbers above 1, such as 4,16");
if (!(Number(flags.players) >= 1)) throw new Error("--players must be at least 1");
const chosen = flags.only.split(",").map((name: string): [string, Workload] => {
  const workload = WORKLOADS[name];
  if (workload === undefined) throw new Error(`"${name}" is not one of ${Object.keys(WORKLOADS).join(", ")}`);
  return [name, workload];
});

const rows: Record<string, Row> = {};
for (const [name, workload] of chosen)
  for (const size of sizes) {
    console.error(`${name}, ${size} nodes`);
    rows[`${name}: ${size}`] = await measure(name, size, workload);
  }
console.table(rows);
const verdicts = judge();
console.table(verdicts);
process.exit(Object.values(verdicts).every(({ met }) => met) ? 0 : 1);

/** Transfers are held to both ways of placing by region. Only the targets whose rows were run. */
function judge(): Record<string, { measured: number; atMost: number; met: boolean }> {
  const verdicts: ReturnType<typeof judge> = {};
  function expect(target: string, figure: number, atMost: number): void {
    verdicts[target] = { measured: rounded(figure), atMost, met: figure <= atMost };
  }

  for (const size of sizes.filter((each: number) => each >= 16))
    for (const base of ["fenced", "rejoining"]) {
      const [row, byRegion] = [rows[`transfers: ${size}`], rows[`${base}: ${size}`]];
      if (!row || !byRegion) continue;
      expect(`${size} nodes: traffic over ${base}`, row.busiestKb / byRegion.busiestKb, MAX_OVER_REGIONS);
      expect(`${size} nodes: mirrors over ${base}`, row.mostMirrors / byRegion.mostMirrors, MAX_OVER_REGIONS);
    }
  expect("disconnects", Math.max(...Object.values(rows).map(({ dropped }: Row) => dropped)), 0);
  return verdicts;
}

async function measure(name: string, size: number, workload: Workload): Promise<Row> {
  const { seconds, joinS = 1, warmUpS = WARM_UP_S, allowsTransfers = false } = workload;
  const patches = new Patches(size, Math.sqrt(size));
  const nodes = await Nodes.start(size, mapOf(patches.field), allowsTransfers, seeded(Number(flags.seed)));
  const crowd = new Crowd(nodes, patches, workload, seeded(Number(flags.seed)));
  const each = (read: (engine: Engine) => number): number[] => nodes.engines.map(read);
  await crowd.join(size * Number(flags.players), joinS);
  const settling = allowsTransfers ? await settle(nodes, crowd) : [];
  if (!allowsTransfers) await crowd.walk(warmUpS);

  const [bytesBefore, movesBefore] = [each(bytesIn), nodes.transferCount + crowd.rejoinCount];
  const mirrors = each(() => 0);
  if (flags.sorts) nodes.delivered = new Map();
  for (let second = 0; second < seconds; second++) {
    await crowd.walk(1);
    for (const [index, count] of each(mirrorsOf).entries()) mirrors[index] = (mirrors[index] ?? 0) + count / seconds;
  }
  const kb = each(bytesIn).map((bytes: number, index: number) => (bytes - (bytesBefore[index] ?? 0)) / seconds / 1000);
  if (nodes.delivered) showSorts(`${name}: ${size}`, nodes.delivered, size * seconds);
  return {
    busiestKb: rounded(Math.max(...kb)),
    meanKb: rounded(mean(kb)),
    mostMirrors: rounded(Math.max(...mirrors)),
    meanMirrors: rounded(mean(mirrors)),
    mostPlayers: Math.max(...each(({ game }: Engine) => game.localPlayers().length)),
    movesPerSecond: rounded((nodes.transferCount + crowd.rejoinCount - movesBefore) / seconds),
    settledS: settling.findLastIndex((count: number) => count > SETTLED * mean(mirrors)) + 1,
    dropped: crowd.droppedCount,
  };
}

/** Walks until most players have been transferred, and the mirrors have stopped falling. Returns their mean at each second. */
async function settle(nodes: Nodes, crowd: Crowd): Promise<number[]> {
  const mirrors: number[] = [];
  const isFalling = (): boolean => !((mirrors.at(-1) ?? 0) > 0.97 * (mirrors.at(-1 - WARM_UP_S) ?? Number.NaN));
  while (mirrors.length < MAX_SETTLING_S && (nodes.transferCount < crowd.size / 2 || isFalling())) {
    await crowd.walk(1);
    mirrors.push(mean(nodes.engines.map(mirrorsOf)));
  }
  return mirrors;
}

function showSorts(title: string, delivered: ReadonlyMap<string, Count>, nodeSeconds: number): void {
  const rates = Array.from(delivered, ([sort, { messages, bytes }]) => [
    sort,
    { perSecond: rounded(messages / nodeSeconds), bytesPerSecond: rounded(bytes / nodeSeconds) },
  ]);
  console.log(`${title}, to the mean node`);
  console.table(Object.fromEntries(rates));
}

function bytesIn({ parts }: Engine): number {
  return parts.telemetry.bus.bytesIn;
}

function mirrorsOf({ parts }: Engine): number {
  return parts.cluster.mirrorCount;
}

function mean(values: readonly number[]): number {
  return values.reduce((a: number, b: number) => a + b) / values.length;
}

function rounded(value: number): number {
  return Number(value.toPrecision(3));
}
