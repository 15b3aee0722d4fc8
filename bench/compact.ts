// The compact protocol's targets, beside the classic protocol. See docs/benchmarks.md.

import { parseArgs } from "node:util";
import { buildTools, median, type OwnServer, runSwarm, withServer } from "./harness";
import type { SwarmReport } from "./swarm/main";
import type { Plan } from "./swarm/swarm";
import { MAP } from "./swarm/walker";

type Workload = Pick<Plan, "players" | "cols" | "rows"> & Partial<Plan> & { readonly budget?: number };

const BUDGET: number = 16_000;
/** Each field is sized for about 100 in view. */
const FIELD = { players: 1000, cols: 7, rows: 11, roundTripMs: 100 } as const;
const WORKLOADS = {
  classic: { ...FIELD, protocol: "classic" },
  compact: FIELD,
  lossy: { ...FIELD, loss: 0.05 },
  turning: { ...FIELD, facesAhead: true },
  spot: { players: 1000, cols: 2, rows: 2, budget: BUDGET },
  "one cell": { players: 1000, cols: 1, rows: 1, budget: BUDGET },
  "5000": { players: 5000, cols: 15, rows: 28 },
  "7500": { players: 7500, cols: 18, rows: 36 },
  "10000": { players: 10_000, cols: 20, rows: 43 },
} satisfies Record<string, Workload>;

const { values: flags } = parseArgs({ options: { runs: { type: "string", default: "3" }, only: { type: "string" } } });
const chosen = Object.entries(WORKLOADS).filter(([name]) => flags.only?.split(",").includes(name) ?? true);

await buildTools();
const reports = new Map<string, SwarmReport[]>();
// Workloads take turns, so that a noisy spell falls on all alike.
for (let run = 0; run < Number(flags.runs); run++)
  for (const [name, workload] of chosen) reports.set(name, [...(reports.get(name) ?? []), await measure(workload)]);
const rows: Partial<Record<string, SwarmReport>> = Object.fromEntries(
  reports.entries().map(([name, runs]) => [name, summarize(runs)]),
);
console.table(rows);

const { classic, compact, lossy, spot, 5000: crowd } = rows;
const targets: Record<string, boolean | undefined> = {
  "a tenth of the bytes": classic && compact && compact.bytes * 10 <= classic.bytes,
  "half the error": classic && compact && compact.error * 2 <= classic.error,
  "with loss, no more error": classic && lossy && lossy.error <= classic.error,
  "one spot": spot && spot.busiestClient <= BUDGET * 1.03 && spot.nearestError <= 0.5 && spot.stalestMs <= 2000,
  "5,000 on one core": crowd && crowd.p99Ms <= 150 && crowd.rssMb <= 250 && crowd.offered >= 0.99,
  "no wrong view or disconnect": Object.values(rows).every((row) => row?.faults === 0),
};
console.log(targets);
process.exit(Object.values(targets).includes(false) ? 1 : 0);

function measure({ budget, ...workload }: Workload): Promise<SwarmReport> {
  const env = {
    NINEGRID_WORLD_MAX_X: String(MAP.minX + workload.cols * MAP.cellX),
    NINEGRID_WORLD_MAX_Z: String(MAP.minZ + workload.rows * MAP.cellZ),
    NINEGRID_VIEW_BYTES_PER_SECOND: String(budget ?? ""),
  };
  const run = ({ port, compactPort, pid }: OwnServer): Promise<SwarmReport> =>
    runSwarm({ port: workload.protocol === "classic" ? port : compactPort, pid }, workload);
  return withServer([], run, env);
}

/** Medians, but for `faults`, which is the total. */
function summarize(runs: readonly SwarmReport[]): SwarmReport {
  const figures = Object.keys(runs[0] ?? {}).map((name: string) => {
    const values = runs.map((run: SwarmReport) => run[name as keyof SwarmReport]);
    return [name, name === "faults" ? values.reduce((a, b) => a + b) : Number(median(values).toPrecision(3))];
  });
  return Object.fromEntries(figures);
}
