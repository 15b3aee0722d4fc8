// Saving and reconnecting at scale. See docs/benchmarks.md. With TEST_POSTGRES_URL set, Postgres is measured too.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { buildTools, medians, type OwnServer, readMetric, runBots, runCommand, withServer } from "./harness";
import { worldOf } from "./walker";

const RUNS: number = 3;
const MAX_HOLD_MS: number = 5;
const MAX_RETURN_MS: number = 10_000;
const SECRET: string = crypto.randomUUID();

await buildTools();
const rows: Record<string, Record<string, number>> = {};
for (const [name, url] of [
  ["SQLite", undefined],
  ["Postgres", process.env.TEST_POSTGRES_URL],
] as const) {
  if (name === "Postgres" && url === undefined) continue;
  const runs: Record<string, number>[] = [];
  while (runs.length < RUNS) {
    const data = url ?? mkdtempSync(join(tmpdir(), "ninegrid-bench-"));
    runs.push({ ...(await saving(data)), ...(await returning(data)) });
    if (url === undefined) rmSync(data, { recursive: true });
  }
  rows[name] = medians(runs);
}
console.table(rows);
const isMet = ({ maxHoldMs = 9e9, resumeMs = 9e9, afreshMs = 9e9 }: Record<string, number>): boolean =>
  maxHoldMs <= MAX_HOLD_MS && Math.max(resumeMs, afreshMs) <= MAX_RETURN_MS;
process.exit(Object.values(rows).every(isMet) ? 0 : 1);

function saving(data: string): Promise<Record<string, number>> {
  const field = { players: 5000, cols: 15, rows: 28 };
  const env = {
    NINEGRID_JWT_SECRET: SECRET,
    NINEGRID_DATA: data,
    ...worldOf(field),
  };
  const run = async (server: OwnServer): Promise<Record<string, number>> => {
    const holds = async (): Promise<number[]> => Object(await runCommand(server, "holds"));
    const metric = (name: string): Promise<number> => readMetric(server, name);
    const load = runBots({ port: server.compactPort, pid: server.pid }, { ...field, jwtSecret: SECRET, seconds: 13 });
    while ((await metric("ninegrid_players")) < field.players) await Bun.sleep(500);
    await Bun.sleep(5000);
    const [, savesBefore] = [await holds(), await metric("ninegrid_saves_total")];
    await Bun.sleep(10_000);
    const sorted = Float64Array.from(await holds()).sort();
    const savesPerSecond = ((await metric("ninegrid_saves_total")) - savesBefore) / 10;
    const at = (share: number): number => sorted[Math.ceil(sorted.length * share) - 1] ?? Number.NaN;
    return {
      savesPerSecond,
      p50HoldMs: at(0.5),
      p99HoldMs: at(0.99),
      maxHoldMs: at(1),
      p99DelayMs: (await load).p99Ms,
    };
  };
  return withServer([join(import.meta.dir, "games", "savers.ts")], run, env);
}

async function returning(data: string): Promise<Record<string, number>> {
  const rush = (resumeMs: number): Promise<number> =>
    withServer(
      [join(import.meta.dir, "games", "savers.ts")],
      async ({ compactPort }: OwnServer) =>
        Number(
          await $`taskset -c 1 ${process.execPath} ${join(import.meta.dir, "rush.ts")} ${compactPort} ${SECRET} ${resumeMs > 0}`.text(),
        ),
      { NINEGRID_JWT_SECRET: SECRET, NINEGRID_DATA: data, NINEGRID_RESUME_MS: String(resumeMs) },
    );
  return { resumeMs: await rush(30_000), afreshMs: await rush(0) };
}
