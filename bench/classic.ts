// The classic protocol's speed targets. See docs/benchmarks.md.

import { parseArgs } from "node:util";
import { buildTools, type CrowdReport, type Figures, runCrowd, summarize, type Target, withServer } from "./harness";

interface Workload {
  readonly crowd: string;
  readonly holds: (figures: Figures) => boolean;
}

const WORKLOADS: readonly Workload[] = [
  {
    crowd: "--players 3000",
    holds: (f: Figures) => f.delivered >= 0.95 && f.p99Ms <= 150 && f.rssMb <= 150 && f.userShare <= 0.3,
  },
  { crowd: "--players 100", holds: (f: Figures) => f.p50Ms <= 1 },
  { crowd: "--players 1000 --cols 2 --rows 2", holds: (f: Figures) => f.delivered >= 0.95 && f.p99Ms <= 100 },
];

const { values: flags } = parseArgs({
  options: { runs: { type: "string", default: "3" } },
});

await buildTools();
const rows: Record<string, Figures & { met?: boolean }> = {};
for (const { crowd, holds } of WORKLOADS) {
  const figures = await measure(() => withServer([], (server: Target) => runCrowd(server, crowd.split(" "))));
  rows[crowd] = { ...figures, met: holds(figures) && figures.faults === 0 };
}
const met: boolean = Object.values(rows).every((row) => row.met);

console.table(rows);
process.exit(met ? 0 : 1);

async function measure(run: () => Promise<CrowdReport>): Promise<Figures> {
  const reports: CrowdReport[] = [];
  while (reports.length < Number(flags.runs)) reports.push(await run());
  return summarize(reports);
}
