// 2,000 monsters chase 200 compact clients through rooms. The server has core 0, and this process should have core 1.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { createServer, type Level, type Vector } from "ninegrid";
import { type Client, connect } from "ninegrid/client";
import { lengthAlong } from "../src/game/navigation/polyline";
import { lengthOf } from "../src/level/walls";
import { between } from "../src/motion/predict";
import { seeded } from "../test/support/random";
import { buildTools, medians, type OwnServer, readMetric, runCommand, usageOf, withServer } from "./harness";
import { roomsMap } from "./maps";

const PLAYERS: number = 200;
const SPEED: number = 6;
const STEP_MS: number = 50;
const WARM_UP_S: number = 5;
const TARGET = { cpu: 0.5, shareOfTicks: 0.99 } as const;
const HUNTS = [
  { hunt: "packs", side: 256 },
  { hunt: "far", side: 512 },
] as const;

const { values } = parseArgs({
  options: { runs: { type: "string", default: "3" }, seconds: { type: "string", default: "20" } },
});
const seconds: number = Number(values.seconds);
await $`taskset -a -p -c 1 ${process.pid}`.quiet();
await buildTools();
const folder: string = mkdtempSync(join(tmpdir(), "ninegrid-monsters-"));
let isMet: boolean = true;
try {
  for (const { hunt, side } of HUNTS) {
    const level = join(folder, `${hunt}.tmj`);
    await Bun.write(level, tiledMapOf(roomsMap(side, 16, 1, 2)));
    const routes = await routesIn(level, side);
    const args = [join(import.meta.dir, "games", "hunt.ts"), "--level", level];
    const runs: Figures[] = [];
    while (runs.length < Number(values.runs))
      runs.push(await withServer(args, (server: OwnServer) => measure(server, routes), { HUNT: hunt }));
    const middle = medians(runs);
    console.log(`${hunt}, ${side} × ${side}`);
    console.table({ ...runs.map((run: Figures) => medians([run])), median: middle });
    isMet &&= middle.cpu <= TARGET.cpu && middle.ticksIn25Ms >= TARGET.shareOfTicks && middle.faults === 0;
  }
} finally {
  rmSync(folder, { recursive: true });
}
process.exit(isMet ? 0 : 1);

type Figures = Record<
  "cpu" | "meanTickMs" | "ticksIn25Ms" | "p99CpuMs" | "queued" | "walking" | "medianGap" | "inView" | "kBps" | "faults",
  number
>;

async function measure(server: OwnServer, routes: readonly Vector[][]): Promise<Figures> {
  const clients: Client[] = [];
  let corrections = 0;
  for (const [start] of routes) {
    const client = await connect(`tcp://127.0.0.1:${server.compactPort}`, { params: { x: start?.x, z: start?.z } });
    clients.push(client);
    client.on("place", () => corrections++);
  }
  const startMs = performance.now();
  const walking = setInterval((): void => {
    const length = (SPEED * (performance.now() - startMs)) / 1000;
    for (const [index, client] of clients.entries()) client.move(pointAlong(routes[index] ?? [], length));
  }, STEP_MS);

  await Bun.sleep(WARM_UP_S * 1000);
  const before = await totalsOf(server);
  await runCommand(server, "figures");
  await Bun.sleep(seconds * 1000);
  const game = Object(await runCommand(server, "figures"));
  const after = await totalsOf(server);
  const queued = await readMetric(server, "ninegrid_path_queue_length");
  const inView = clients.reduce((sum: number, { entities }: Client) => sum + entities.size, 0) / PLAYERS;
  clearInterval(walking);
  for (const client of clients) client.close();

  const rise = (name: keyof typeof before): number => after[name] - before[name];
  return {
    cpu: rise("cpu") / rise("seconds"),
    meanTickMs: (1000 * rise("tickSeconds")) / rise("ticks"),
    ticksIn25Ms: rise("quickTicks") / rise("ticks"),
    p99CpuMs: quantile(game.cpuMs, 0.99),
    queued,
    walking: game.walking,
    medianGap: quantile(game.gaps, 0.5),
    inView,
    kBps: rise("bytes") / rise("seconds") / PLAYERS / 1000,
    faults: game.inWalls + corrections,
  };
}

async function totalsOf(
  server: OwnServer,
): Promise<Record<"seconds" | "cpu" | "ticks" | "quickTicks" | "tickSeconds" | "bytes", number>> {
  // One scrape, so that the counts are of the same ticks.
  const lines = (await (await fetch(`http://127.0.0.1:${server.adminPort}/metrics`)).text()).split("\n");
  const read = (name: string): number =>
    Number(lines.find((line: string) => line.startsWith(`ninegrid_${name} `))?.split(" ")[1]);
  const [ticks, quickTicks] = [read("tick_seconds_count"), read('tick_seconds_bucket{le="0.025"}')];
  const [tickSeconds, bytes] = [read("tick_seconds_sum"), read('sent_bytes_total{protocol="compact"}')];
  return { seconds: performance.now() / 1000, cpu: usageOf(server.pid).cpu, ticks, quickTicks, tickSeconds, bytes };
}

/** For each player, a tour of random places that lasts the whole run. */
async function routesIn(file: string, side: number): Promise<Vector[][]> {
  const server = await createServer({ level: file, log: (): void => {} });
  const level = server.game.mainZone.level as Level;
  const random = seeded(1);
  const body = { radius: 0.45 };
  const anywhere = (): Vector => level.nearestWalkable({ x: side * random(), z: side * random() }, body) as Vector;
  const routes = Array.from({ length: PLAYERS }, (): Vector[] => {
    const route = [anywhere()];
    while (lengthAlong(route) < SPEED * (WARM_UP_S + seconds + 5))
      route.push(...(level.findPath(route.at(-1) as Vector, anywhere(), body)?.slice(1) ?? []));
    return route;
  });
  await server.stop();
  return routes;
}

function pointAlong(route: readonly Vector[], length: number): Vector {
  let left = length;
  for (const [index, to] of route.entries()) {
    const from = route[index - 1] ?? to;
    if (left < lengthOf(from, to)) return between(from, to, left / lengthOf(from, to));
    left -= lengthOf(from, to);
  }
  return route.at(-1) as Vector;
}

function tiledMapOf(rows: readonly string[]): string {
  const size = { width: rows.length, height: rows.length };
  const tile = { tilewidth: 16, tileheight: 16 };
  const data = Array.from(rows.join(""), (sign: string) => Number(sign === "#"));
  const tilesets = [{ firstgid: 1, name: "stone", tilecount: 1, columns: 1, ...tile }];
  const layers = [{ type: "tilelayer", name: "walls", data, ...size }];
  return JSON.stringify({ type: "map", orientation: "orthogonal", tilesets, layers, ...size, ...tile });
}

function quantile(numbers: readonly number[], share: number): number {
  return numbers.toSorted((a: number, b: number) => a - b)[Math.ceil(numbers.length * share) - 1] ?? Number.NaN;
}
