// What a projectile in flight for each player costs, among walking compact players with about 100 in view.
//
//   --players N   in place of 1,000. The map changes size with it.
//   --seconds N   how long to measure
//   --warm-up N   seconds before that
//   --runs N      each figure is the median of these

import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildTools, medians, type OwnServer, runBots, runCommand, withServer } from "./harness";
import type { LoadPlan, LoadReport } from "./load/plan";
import { fieldFor, worldOf } from "./walker";

type Figures = Pick<LoadReport, "cpu" | "inView" | "p99Ms" | "offered" | "loadCpu" | "faults"> &
  Record<"kBps" | "inFlight" | "shotsPerSecond" | "hitShare", number>;

const GAME: string = join(import.meta.dir, "games", "bolts.ts");
const MAX_EXTRA_CORES: number = 0.25;
const TICK_RATE: number = 20;

const { values: flags } = parseArgs({
  options: {
    players: { type: "string", default: "1000" },
    seconds: { type: "string", default: "10" },
    "warm-up": { type: "string", default: "10" },
    runs: { type: "string", default: "3" },
  },
});
for (const [flag, value] of Object.entries(flags))
  if (!(Number(value) > 0)) throw new Error(`--${flag} must be a number above 0`);
const players: number = Number(flags.players);
const timing = { seconds: Number(flags.seconds), warmUpSeconds: Number(flags["warm-up"]) };
const plan: LoadPlan = { players, ...fieldFor(players), ...timing };

await buildTools();
const runs: Record<"alone" | "shooting", Figures[]> = { alone: [], shooting: [] };
// They take turns, so that a noisy spell falls on both alike.
for (let run = 0; run < Number(flags.runs); run++) {
  runs.alone.push(await withServer([GAME], measure, { ...worldOf(plan), BOLTS: "0" }));
  runs.shooting.push(await withServer([GAME], measure, { ...worldOf(plan), BOLTS: "1" }));
}
const [alone, shooting] = [medians(runs.alone), medians(runs.shooting)];
const extra: number = shooting.cpu - alone.cpu;
console.table({ alone, shooting });
for (const [name, figures] of Object.entries(runs))
  console.log(`${name}: ${figures.map(({ cpu }: Figures) => cpu.toFixed(3)).join(", ")} cores`);
console.log(`projectiles cost ${extra.toFixed(3)} cores, and may cost ${MAX_EXTRA_CORES}`);
const isSound: boolean = [...runs.alone, ...runs.shooting].every(({ faults }: Figures) => faults === 0);
process.exit(extra <= MAX_EXTRA_CORES && isSound ? 0 : 1);

async function measure(server: OwnServer): Promise<Figures> {
  // The game's totals of the last few seconds before the bots leave.
  const samples: Record<"ticks" | "inFlight" | "shots" | "hits", number>[] = [];
  const sampling = setInterval(async () => samples.push(Object(await runCommand(server, "totals"))), 1000);
  const report = await runBots({ port: server.compactPort, pid: server.pid }, plan);
  clearInterval(sampling);
  const [first, last] = [samples.at(-Math.ceil(timing.seconds) - 1), samples.at(-2)];
  const rise = (name: keyof (typeof samples)[number]): number => (last?.[name] ?? 0) - (first?.[name] ?? 0);
  const { cpu, inView, p99Ms, offered, loadCpu, faults, bytes } = report;
  return {
    cpu,
    inView,
    inFlight: rise("inFlight") / rise("ticks"),
    shotsPerSecond: (TICK_RATE * rise("shots")) / rise("ticks"),
    hitShare: rise("hits") / rise("shots") || 0,
    kBps: (bytes * inView) / 1000,
    p99Ms,
    offered,
    loadCpu,
    faults,
  };
}
