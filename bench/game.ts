// What a game costs. See docs/benchmarks.md.

import { join } from "node:path";
import {
  buildTools,
  type CrowdReport,
  type Figures,
  median,
  runCrowd,
  summarize,
  type Target,
  withServer,
} from "./harness";

const RUNS: number = 3;
const ALLOWED_GROWTH: number = 1.1;
const TICK_BUDGET_MS: number = 25;
/** Seven seconds of ticks that lie within the crowd's walk, whether it then settles in one second or five. */
const MEASURED_TICKS = { from: -240, to: -100 } as const;

await buildTools();
const met: boolean[] = [await compareWithAndWithout()];
for (const herd of ["none", "spread", "together"]) met.push(await measureHerd(herd));
process.exit(met.every(Boolean) ? 0 : 1);

async function compareWithAndWithout(): Promise<boolean> {
  const crowd = (args: string[]): Promise<CrowdReport> =>
    withServer(args, (server: Target) => runCrowd(server, ["--players", "3000"]));
  const bareRuns: CrowdReport[] = [];
  const gameRuns: CrowdReport[] = [];
  // In turns, so that a noisy minute falls on both.
  while (gameRuns.length < RUNS) {
    bareRuns.push(await crowd([]));
    gameRuns.push(await crowd([join(import.meta.dir, "games", "rules.ts")]));
  }
  const [bare, game] = [summarize(bareRuns), summarize(gameRuns)];
  console.table({ "no game": bare, "with a game": game });
  const costs: (keyof Figures)[] = ["p50Ms", "p99Ms", "cpu", "rssMb"];
  return (
    game.faults === 0 &&
    game.delivered >= 0.95 &&
    costs.every((cost: keyof Figures) => game[cost] <= bare[cost] * ALLOWED_GROWTH)
  );
}

async function measureHerd(herd: string): Promise<boolean> {
  process.env.HERD = herd;
  const args = [join(import.meta.dir, "games", "herd.ts"), "--config", join(import.meta.dir, "games", "herd.json")];
  const runs: { meanMs: number; p99Ms: number; report: CrowdReport }[] = [];
  while (runs.length < RUNS) {
    await withServer(args, async (server: Target, lines: readonly string[]): Promise<void> => {
      const report = await runCrowd(server, ["--players", "500", "--cols", "64", "--rows", "128"]);
      const ticks = lines.flatMap((line: string) => (line.startsWith("tick ") ? [Number(line.slice(5))] : []));
      const sorted = ticks.slice(MEASURED_TICKS.from, MEASURED_TICKS.to).sort((a: number, b: number) => a - b);
      const meanMs = sorted.reduce((sum: number, ms: number) => sum + ms, 0) / sorted.length;
      runs.push({ meanMs, p99Ms: sorted[Math.floor(sorted.length * 0.99) - 1] ?? Number.NaN, report });
    });
  }
  const { rssMb, faults } = summarize(runs.map(({ report }) => report));
  const [meanMs, p99Ms] = [median(runs.map((run) => run.meanMs)), median(runs.map((run) => run.p99Ms))];
  console.table({
    [`500 players, herd: ${herd}`]: {
      "mean tick, ms": meanMs.toFixed(1),
      "p99 tick, ms": p99Ms.toFixed(1),
      rssMb,
      faults,
    },
  });
  return faults === 0 && meanMs < TICK_BUDGET_MS;
}
