// What walking and fighting cost on each transport, beside the floor. See docs/benchmarks.md.
//
//   --only a,b         these workloads, in place of the usual ones
//   --players N        in place of each workload's own number. The map shrinks too, which keeps about 100 in view.
//   --seconds N        how long to measure
//   --warm-up N        seconds before that. The JIT compiler shares the one core, and is busy for about this long.
//   --runs N           each figure is the median of these
//   --executable PATH  measures that build, and builds nothing
//   --env NAME=VALUE   for ninegrid alone, such as --env BUN_OPTIONS=--cpu-prof-md. It may be repeated.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { FLOOR } from "./floor-bot";
import { buildTools, medians, runBots, type Target, withProgram, withWorld } from "./harness";
import type { LoadPlan, LoadReport } from "./load/plan";
import { fieldFor } from "./walker";

type Workload = Omit<LoadPlan, "cols" | "rows"> & {
  /** The default has about 100 in view. */
  readonly field?: Pick<LoadPlan, "cols" | "rows">;
  readonly budget?: number;
};
type Row = Record<keyof LoadReport | "players", number>;

const BUDGET: number = 16_000;
const USUAL = {
  "floor-udp": { players: 5000, protocol: "udp-floor" },
  "walk-tcp": { players: 5000 },
  "floor-tcp": { players: 5000, protocol: "tcp-floor" },
  "walk-ws": { players: 5000, scheme: "ws" },
  // The walk with as many players as the fight.
  "calm-tcp": { players: 3000 },
  "fight-tcp": { players: 3000, fights: true },
  "calm-ws": { players: 3000, scheme: "ws" },
  "fight-ws": { players: 3000, scheme: "ws", fights: true },
  "one-cell": { players: 1000, field: { cols: 1, rows: 1 }, budget: BUDGET },
} satisfies Record<string, Workload>;
const FAR = { players: 1000, field: { cols: 7, rows: 11 }, roundTripMs: 100 } as const;
const WORKLOADS = {
  ...USUAL,
  classic: { ...FAR, protocol: "classic" },
  compact: FAR,
  lossy: { ...FAR, loss: 0.05 },
  turning: { ...FAR, facesAhead: true },
  "tracks-tcp": { players: 3000, interpolates: true },
  "tracks-ws": { players: 3000, scheme: "ws", interpolates: true },
  "four-cells": { players: 1000, field: { cols: 2, rows: 2 }, budget: BUDGET },
  "walk-7500": { players: 7500 },
  "walk-10000": { players: 10_000 },
} satisfies Record<string, Workload>;
type Name = keyof typeof WORKLOADS;

const { values: flags } = parseArgs({
  options: {
    only: { type: "string", default: Object.keys(USUAL).join() },
    players: { type: "string" },
    seconds: { type: "string", default: "10" },
    "warm-up": { type: "string", default: "15" },
    runs: { type: "string", default: "3" },
    executable: { type: "string" },
    env: { type: "string", multiple: true, default: [] },
  },
});
const names = flags.only.split(",") as Name[];
const unknown = names.find((name: Name) => !Object.hasOwn(WORKLOADS, name));
if (unknown !== undefined) throw new Error(`"${unknown}" is not one of ${Object.keys(WORKLOADS).join(", ")}`);
for (const flag of ["players", "seconds", "warm-up", "runs"] as const)
  if (!(Number(flags[flag] ?? 1) > 0)) throw new Error(`--${flag} must be a number above 0`);

if (!flags.executable) await buildTools();
const runs = new Map<Name, Row[]>(names.map((name: Name) => [name, []]));
// Workloads take turns, so that a noisy spell falls on all alike.
for (let run = 0; run < Number(flags.runs); run++)
  for (const [name, own] of runs) own.push(await measure(WORKLOADS[name]));
const rows = new Map<Name, Row>(runs.entries().map(([name, own]) => [name, summarize(own)]));
console.table(byFigure());
const verdicts = judge();
console.table(verdicts);
process.exit(Object.values(verdicts).every(({ met }) => met) ? 0 : 1);

async function measure({ field, budget, ...workload }: Workload): Promise<Row> {
  const players = Math.min(
    Number(flags.players ?? workload.players),
    field ? workload.players : Number.POSITIVE_INFINITY,
  );
  const timing = { seconds: Number(flags.seconds), warmUpSeconds: Number(flags["warm-up"]) };
  const plan = { ...workload, players, ...(field ?? fieldFor(players)), ...timing };
  const load = (server: Target): Promise<LoadReport> => runBots(server, plan);
  if (plan.protocol === "udp-floor" || plan.protocol === "tcp-floor") {
    const report = await withProgram([process.execPath, join(import.meta.dir, "floor.ts"), plan.protocol], load);
    const delivered = (report.payloadBytes * report.inView) / (FLOOR.outBytes * FLOOR.outPerSecond);
    return { players, ...report, offered: Math.min(report.offered, delivered) };
  }
  const env = {
    NINEGRID_VIEW_BYTES_PER_SECOND: String(budget ?? ""),
    ...Object.fromEntries(flags.env.map((pair: string) => pair.split(/=(.*)/))),
  };
  return { players, ...(await withWorld(plan, load, env, flags.executable)) };
}

/** Medians, but for `faults`, which is the total. */
function summarize(own: readonly Row[]): Row {
  return { ...medians(own), faults: own.reduce((sum: number, { faults }: Row) => sum + faults, 0) };
}

function byFigure(): Record<string, Partial<Record<Name, number>>> {
  const table: Record<string, Partial<Record<Name, number>>> = {};
  for (const [name, row] of rows)
    for (const [figure, value] of Object.entries(row))
      table[figure] = Number.isNaN(value) ? (table[figure] ?? {}) : { ...table[figure], [name]: value };
  return table;
}

/** Only the targets whose workloads were run. A figure with no samples misses its target. */
function judge(): Record<string, { measured: number; atMost: number; met: boolean }> {
  const verdicts: ReturnType<typeof judge> = {};
  function expect(name: Name, figure: keyof Row, atMost: number, per?: Name): void {
    const [row, base] = [rows.get(name), per && rows.get(per)];
    if (row === undefined || (per && base === undefined)) return;
    const measured = Number((row[figure] / (base?.[figure] ?? 1)).toPrecision(3));
    verdicts[`${name}: ${figure}${per ? ` over ${per}'s` : ""}`] = { measured, atMost, met: measured <= atMost };
  }

  for (const [scheme, floor] of [
    ["tcp", "floor-udp"],
    ["ws", "floor-tcp"],
  ] as const) {
    const [walk, fight] = [`walk-${scheme}`, `fight-${scheme}`] as const;
    expect(walk, "cpu", 1.35, floor);
    expect(walk, "p99Ms", 150);
    expect(walk, "rssMb", 200);
    expect(walk, "error", 0.45);
    expect(walk, "enterP99Ms", 200);
    expect(fight, "cpu", 1.75, `calm-${scheme}`);
    expect(fight, "messageP99Ms", 150);
    expect(fight, "enterP99Ms", 200);
  }
  for (const crowd of ["one-cell", "four-cells"] as const) {
    expect(crowd, "nearestError", 0.5);
    expect(crowd, "busiestClient", BUDGET * 1.03);
    expect(crowd, "stalestMs", 2000);
  }
  expect("compact", "bytes", 0.1, "classic");
  expect("compact", "error", 0.5, "classic");
  expect("lossy", "error", 1, "classic");

  const all = [...rows.values()];
  const faults = all.reduce((sum: number, row: Row) => sum + row.faults, 0);
  verdicts["wrong views and disconnects"] = { measured: faults, atMost: 0, met: faults === 0 };
  // A figure says nothing if its load was not made in full.
  const usual = Array.from(rows, ([name, row]) => (name in USUAL ? 1 - row.offered : 0));
  const unmade = Number(Math.max(0, ...usual).toFixed(3));
  verdicts["share of the load not made"] = { measured: unmade, atMost: 0.02, met: unmade <= 0.02 };
  return verdicts;
}
