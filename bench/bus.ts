// Each node's bus traffic as a world grows, with real engines on a fake clock. See docs/benchmarks.md.
//
//   --nodes a,b  the sizes of the cluster, each a square number. The last is compared with the first.

import { parseArgs } from "node:util";
import { defineGame, FakeClock, type Player } from "ninegrid";
import { Hub, HubChannel, type HubCommand } from "../src/bus/hub";
import { resolveSettings } from "../src/config/resolve";
import { type Engine, startEngine } from "../src/server/engine";
import { memoryStore } from "../src/store/memory";
import { inlineTasks } from "../src/tasks/task";
import { MAP, STEP_MS, Walker } from "./walker";

const PLAYERS_PER_NODE: number = 100;
/** Each node adds this much to the map. */
const PATCH = { cols: 12, rows: 21, facesAhead: false } as const;
const [WIDTH, DEPTH] = [PATCH.cols * MAP.cellX, PATCH.rows * MAP.cellZ];
const SECONDS: number = 2;
const LINE: string = "x".repeat(50);
/** Each player says a line every 30 s. */
const CHAT_PER_STEP: number = STEP_MS / 30_000;
const MAX_GROWTH: number = 1.25;

interface Workload {
  readonly isRow?: boolean;
  readonly isRandom?: boolean;
  readonly chats?: boolean;
}

const WORKLOADS: Readonly<Record<string, Workload>> = {
  "by region, in a row": { isRow: true },
  "by region, in a square": {},
  "in a row, with world chat": { isRow: true, chats: true },
  "at random": { isRandom: true },
};

const { values: flags } = parseArgs({ options: { nodes: { type: "string", default: "4,16,64" } } });
const sizes: number[] = flags.nodes.split(",").map(Number);
if (!sizes.every((size: number) => size > 1 && Number.isInteger(Math.sqrt(size))))
  throw new Error("--nodes must be square numbers above 1, such as 4,16");

const rows: Record<string, Record<string, number>> = {};
for (const [name, workload] of Object.entries(WORKLOADS))
  for (const nodes of sizes) rows[`${name}: ${nodes}`] = await measure(nodes, workload);
console.table(rows);
const kbAt = (nodes: number | undefined): number => rows[`by region, in a row: ${nodes}`]?.busiestKb ?? Number.NaN;
process.exit(kbAt(sizes.at(-1)) <= kbAt(sizes[0]) * MAX_GROWTH ? 0 : 1);

async function measure(nodes: number, { isRow, isRandom, chats }: Workload): Promise<Record<string, number>> {
  const across = isRow ? nodes : Math.sqrt(nodes);
  const world = { ...MAP, maxX: MAP.minX + across * WIDTH, maxZ: MAP.minZ + (nodes / across) * DEPTH };
  const clock = new FakeClock();
  const engines = await startNodes(nodes, world, clock);
  const crowd = Array.from({ length: nodes * PLAYERS_PER_NODE }, (_, index: number) => {
    const patch = index % nodes;
    const engine = engines[isRandom ? Math.floor(Math.random() * nodes) : patch] as Engine;
    engine.acceptClassic({
      transport: "memory",
      address: "",
      queuedBytes: 0,
      write(): void {},
      close(): void {},
      abort(): void {},
    });
    const player = engine.game.localPlayers().at(-1) as Player;
    return {
      player,
      walker: new Walker(PATCH),
      east: (patch % across) * WIDTH,
      north: Math.floor(patch / across) * DEPTH,
    };
  });
  let owedLines = 0;
  async function walk(seconds: number): Promise<void> {
    for (let step = 0; step < (seconds * 1000) / STEP_MS; step++) {
      for (const { player, walker, east, north } of crowd) {
        walker.step(clock.now());
        player.moveTo({ x: walker.position.x + east, z: walker.position.z + north });
      }
      for (owedLines += chats ? crowd.length * CHAT_PER_STEP : 0; owedLines >= 1; owedLines--)
        crowd[Math.floor(Math.random() * crowd.length)]?.player.say(LINE);
      await clock.advance(STEP_MS);
    }
  }

  // Long enough for every node to have found its neighbours.
  await walk(1);
  await clock.advance(6000);
  const received = (): number[] => engines.map(({ parts }: Engine) => parts.telemetry.bus.bytesIn);
  const [before, startMs] = [received(), performance.now()];
  await walk(SECONDS);
  const cpuMs = (performance.now() - startMs) / SECONDS / nodes;
  const kb = received().map((bytes: number, index: number) => (bytes - (before[index] ?? 0)) / SECONDS / 1000);
  const mean = (values: number[]): number => Number((values.reduce((a, b) => a + b) / nodes).toPrecision(3));
  const mirrors = mean(engines.map(({ parts }: Engine) => parts.cluster.mirrorCount));
  return {
    meanKb: mean(kb),
    busiestKb: Number(Math.max(...kb).toPrecision(3)),
    mirrors,
    cpuMsPerSecond: Number(cpuMs.toPrecision(3)),
  };
}

async function startNodes(count: number, world: object, clock: FakeClock): Promise<Engine[]> {
  const settings = resolveSettings([{ origin: "in the benchmark", values: { world } }]);
  const hub = new Hub(clock, settings.leaseMs);
  const engines: Engine[] = [];
  for (let index = 0; index < count; index++) {
    const { send, leases, claims } = hub.join((letters) => channel.deliver(letters));
    const channel: HubChannel<Uint8Array> = new HubChannel((orders: HubCommand[]) => send(orders), queueMicrotask);
    const bus = Object.assign(channel, {
      leases,
      claims,
      leaseMs: settings.leaseMs,
      maxPayloadBytes: 2 ** 20,
      close: async (): Promise<void> => {},
    });
    const environment = {
      clock,
      random: Math.random,
      log(): void {},
      tasks: inlineTasks(clock),
      store: memoryStore(),
      bus,
    };
    void startEngine({ definition: defineGame(() => {}) }, settings, environment).then((engine: Engine) =>
      engines.push(engine),
    );
  }
  while (engines.length < count) await clock.advance(25);
  return engines;
}
