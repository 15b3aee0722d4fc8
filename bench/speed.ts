// What walking and fighting cost on each transport. See docs/benchmarks.md.
//
//   --only a,b         some of the workloads
//   --players N        in place of each workload's own number. The map shrinks too, which keeps about 100 in view.
//   --seconds N        how long to measure
//   --runs N           each figure is the median of these
//   --executable PATH  measures that build, and builds nothing
//   --env NAME=VALUE   for the server alone, such as --env BUN_OPTIONS=--cpu-prof-md. It may be repeated.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildTools, medians, type OwnServer, runSwarm, withServer } from "./harness";
import { MAP } from "./swarm/walker";

const WORKLOADS = {
  "walk-tcp": { players: 5000, isWebSocket: false, fights: false },
  "walk-ws": { players: 5000, isWebSocket: true, fights: false },
  "fight-tcp": { players: 3000, isWebSocket: false, fights: true },
  "fight-ws": { players: 3000, isWebSocket: true, fights: true },
};

const { values: flags } = parseArgs({
  options: {
    only: { type: "string" },
    players: { type: "string" },
    seconds: { type: "string", default: "10" },
    runs: { type: "string", default: "3" },
    executable: { type: "string" },
    env: { type: "string", multiple: true, default: [] },
  },
});

if (!flags.executable) await buildTools();
const rows: Record<string, Record<string, number>> = {};
for (const [name, workload] of Object.entries(WORKLOADS)) {
  if (flags.only && !flags.only.split(",").includes(name)) continue;
  const runs: Record<string, number>[] = [];
  while (runs.length < Number(flags.runs)) runs.push(await measure(workload));
  rows[name] = medians(runs);
}
console.table(rows);

async function measure(workload: (typeof WORKLOADS)["walk-tcp"]): Promise<Record<string, number>> {
  const players = Number(flags.players ?? workload.players);
  const cols = Math.round(Math.sqrt(players / 23));
  const plan = { ...workload, players, cols, rows: Math.round(players / 12.2 / cols), seconds: Number(flags.seconds) };
  const env = {
    NINEGRID_WORLD_MAX_X: String(MAP.minX + plan.cols * MAP.cellX),
    NINEGRID_WORLD_MAX_Z: String(MAP.minZ + plan.rows * MAP.cellZ),
    ...Object.fromEntries(flags.env.map((pair: string) => pair.split(/=(.*)/))),
  };
  const run = ({ wsPort, compactPort, pid }: OwnServer) =>
    runSwarm({ port: workload.isWebSocket ? wsPort : compactPort, pid }, plan);
  const game = workload.fights ? [join(import.meta.dir, "games", "fight.ts")] : [];
  const report = await withServer(game, run, env, flags.executable);
  const { inView, cpu, userCpu, p99Ms, rssMb, error, messageP99Ms, bytes, offered, loadCpu, faults } = report;
  return { players, inView, cpu, userCpu, p99Ms, rssMb, error, messageP99Ms, bytes, offered, loadCpu, faults };
}
