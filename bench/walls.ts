// What walls cost: to enforce for walking players, and to load. See docs/benchmarks.md.
//
//   --only walk|load   one of the two
//   --players N        in place of 3,000. The map shrinks too, which keeps about 100 in view.
//   --seconds N        how long to measure the walk
//   --warm-up N        seconds before that
//   --runs N           each figure is the median of these

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildTools, medians, type OwnServer, runBots, runCommand, usageOf, withServer, withWorld } from "./harness";
import type { LoadReport } from "./load/plan";
import { roomWalls, tiledFileOf } from "./rooms";
import { fieldFor, MAP } from "./walker";

type Walking = Pick<LoadReport, "cpu" | "inView" | "p99Ms" | "offered" | "loadCpu" | "corrections" | "faults">;
type Loading = Record<"ms" | "stallMs" | "peakMb" | "afterMb", number>;

/** Each has ten times the tiles of the one before. */
const SIDES = [324, 1024, 3238] as const;
const LOADING_GAME: string = join(import.meta.dir, "games", "load-level.ts");

const { values: flags } = parseArgs({
  options: {
    only: { type: "string" },
    players: { type: "string", default: "3000" },
    seconds: { type: "string", default: "10" },
    "warm-up": { type: "string", default: "15" },
    runs: { type: "string", default: "3" },
  },
});
if (![undefined, "walk", "load"].includes(flags.only)) throw new Error("--only must be walk or load");
for (const flag of ["players", "seconds", "warm-up", "runs"] as const)
  if (!(Number(flags[flag]) > 0)) throw new Error(`--${flag} must be a number above 0`);

await buildTools();
const folder: string = mkdtempSync(join(tmpdir(), "ninegrid-walls-"));
const verdicts: Record<string, { measured: number; atMost: number; met: boolean }> = {};
try {
  if (flags.only !== "load") await walk();
  if (flags.only !== "walk") await load();
} finally {
  rmSync(folder, { recursive: true });
}
console.table(verdicts);
process.exit(Object.values(verdicts).every(({ met }) => met) ? 0 : 1);

/** The players walk through the same rooms in both cases. Only in one does the server know of them. */
async function walk(): Promise<void> {
  const players = Number(flags.players);
  const { cols } = fieldFor(players);
  const side = cols * MAP.cellX;
  const timing = { seconds: Number(flags.seconds), warmUpSeconds: Number(flags["warm-up"]) };
  const plan = { players, cols, rows: side / MAP.cellZ, hasRooms: true, ...timing };
  const level = write("walk.tmx", tiledFileOf(roomWalls(side), "zlib", true));
  const cases = {
    empty: () => withWorld(plan, (server) => runBots(server, plan)),
    walls: () => withServer(["--level", level], ({ compactPort: port, pid }) => runBots({ port, pid }, plan)),
  };
  const runs: Record<keyof typeof cases, Walking[]> = { empty: [], walls: [] };
  // They take turns, so that a noisy spell falls on both alike.
  for (let run = 0; run < Number(flags.runs); run++)
    for (const name of ["empty", "walls"] as const) {
      const { cpu, inView, p99Ms, offered, loadCpu, corrections, faults } = await cases[name]();
      runs[name].push({ cpu, inView, p99Ms, offered, loadCpu, corrections, faults });
    }
  const [empty, walls] = [medians(runs.empty), medians(runs.walls)];
  console.table({ empty, walls });
  const all = [...runs.empty, ...runs.walls];
  const errors = all.reduce((sum: number, { corrections, faults }: Walking) => sum + corrections + faults, 0);
  expect("walking: CPU with walls over CPU without", walls.cpu / empty.cpu, 1.15);
  expect("walking: corrections, wrong views and disconnects", errors, 0);
  expect("walking: share of the load not made", 1 - Math.min(empty.offered, walls.offered), 0.02);
}

async function load(): Promise<void> {
  const rows: Record<string, Loading> = {};
  async function measure(side: number, format: "csv" | "zlib"): Promise<Loading> {
    const file = write(`${side}-${format}.tmx`, tiledFileOf(roomWalls(side), format));
    const runs: Loading[] = [];
    while (runs.length < Number(flags.runs))
      runs.push(await withServer([LOADING_GAME], (server: OwnServer) => loadInto(server, file)));
    const row = medians(runs);
    rows[`${side} x ${side}, ${format}`] = row;
    return row;
  }
  for (const format of ["csv", "zlib"] as const) {
    let smaller: Loading | undefined;
    for (const side of SIDES) {
      const row = await measure(side, format);
      if (side === 1024) {
        expect(`loading ${side}, ${format}: ms`, row.ms, 1000);
        expect(`loading ${side}, ${format}: peak MB`, row.peakMb, 50);
      }
      if (smaller) {
        expect(`loading ${side}, ${format}: time over a tenth's`, row.ms / smaller.ms, 12);
        expect(`loading ${side}, ${format}: memory over a tenth's`, row.peakMb / smaller.peakMb, 12);
      }
      smaller = row;
    }
  }
  console.table(rows);
}

/** Memory is what the process has resident beyond what it had before: at the most, and a second after the load. */
async function loadInto(server: OwnServer, file: string): Promise<Loading> {
  const { pid } = server;
  await Bun.sleep(1000);
  // This resets the high-water mark. See proc(5).
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const beforeMb = usageOf(pid).rssMb;
  const { ms, stallMs } = Object(await runCommand(server, "load", { file }));
  if (ms === undefined) throw new Error(`the server did not load ${file}`);
  const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  await Bun.sleep(1000);
  return { ms, stallMs, peakMb: (peakKb * 1024) / 1e6 - beforeMb, afterMb: usageOf(pid).rssMb - beforeMb };
}

function write(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function expect(name: string, figure: number, atMost: number): void {
  const measured = Number(figure.toPrecision(3));
  verdicts[name] = { measured, atMost, met: measured <= atMost };
}
