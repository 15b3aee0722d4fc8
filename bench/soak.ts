// Churning players among stalled readers and garbage senders: `bun bench/soak.ts [minutes]`. See docs/benchmarks.md.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import type { Report } from "../src/bots/report";
import { buildTools, EXECUTABLE, median, type OwnServer, readMetric, runCommand, usageOf, withServer } from "./harness";
import { classicFrame, dial, garbage } from "./soak/pests";

const MINUTES: number = Number(process.argv[2] ?? 20);
const PLAYERS_PER_PROTOCOL: number = 1000;
const SAMPLES: number = 60;
const PEST_LIFE_MS: number = 20_000;
/** From the second quarter of the run to the last. */
const MAX_GROWTH: number = 1.1;
const WORLD = { minX: 0, maxX: 2048, minZ: 0, maxZ: 2048 } as const;

type Sample = Record<"players" | "rssMb" | "heapMb" | "descriptors" | "timers", number>;

await buildTools();
const env: Record<string, string> = { NINEGRID_DATA: "memory" };
for (const [edge, value] of Object.entries(WORLD))
  for (const area of ["WORLD", "WORLD_SPAWN"])
    env[`NINEGRID_${area}_${edge.replace(/[XZ]/, "_$&").toUpperCase()}`] = String(value);
process.exit((await withServer([join(import.meta.dir, "soak", "game.ts")], soak, env)) ? 0 : 1);

async function soak(server: OwnServer): Promise<boolean> {
  const bots = (port: number): Promise<Report> =>
    $`taskset -c 1 ${EXECUTABLE} bots tcp://127.0.0.1:${port} --players ${PLAYERS_PER_PROTOCOL} --seconds ${MINUTES * 60} --mode churn --map ${"0,2048,0,2048,32,16"} --json`
      .nothrow()
      .json();
  const reports = Promise.all([bots(server.port), bots(server.compactPort)]);
  const stopPests = await startPests(server);
  const samples: Sample[] = [];
  for (const startMs = performance.now(); samples.length < SAMPLES - 1; ) {
    await Bun.sleep(startMs + ((samples.length + 1) * MINUTES * 60_000) / SAMPLES - performance.now());
    samples.push({
      ...Object(await runCommand(server, "holdings")),
      players: await readMetric(server, "ninegrid_players"),
      rssMb: usageOf(server.pid).rssMb,
      descriptors: readdirSync(`/proc/${server.pid}/fd`).length,
    });
  }
  stopPests();

  const figures = ["players", "rssMb", "heapMb", "descriptors", "timers"] as const;
  const quarters = [0, 1, 2, 3].map((quarter: number) => {
    const part = samples.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4);
    return Object.fromEntries(
      figures.map((figure) => [figure, Math.round(median(part.map((sample: Sample) => sample[figure])))]),
    );
  });
  const honest = (await reports).map(({ protocol, rejoins, refused, disconnects, wrongViews, causes }) => ({
    protocol,
    rejoins,
    refused,
    disconnects,
    wrongViews,
    causes: Object.keys(causes).join(),
  }));
  const dropped = Object.fromEntries(
    await Promise.all(
      ["slow-reader", "frame-too-large", "bad-frame", "stray-datagram"].map(async (reason) => [
        reason,
        await readMetric(server, `ninegrid_refusals_total{reason="${reason}"}`),
      ]),
    ),
  );
  console.table(quarters);
  console.table(honest);
  console.log(dropped);
  return (
    figures.every((figure) => (quarters[3]?.[figure] ?? 0) <= MAX_GROWTH * (quarters[1]?.[figure] ?? 0)) &&
    honest.every(({ refused, disconnects, wrongViews }) => refused + disconnects + wrongViews === 0) &&
    Object.values(dropped).every((count) => Number(count) > 0)
  );
}

/** Each second: a reader that asks for 12 MB and takes none, and ten rounds of garbage to every port. Returns what ends them. */
async function startPests({ port, wsPort, kcpPort, compactPort }: OwnServer): Promise<() => void> {
  const udp = await Bun.udpSocket({ hostname: "127.0.0.1", socket: { error(): void {} } });
  async function pester(to: number, bytes: Uint8Array): Promise<void> {
    const socket = await dial(to);
    socket.write(bytes);
    setTimeout(() => socket.destroy(), PEST_LIFE_MS);
  }
  const timers = [
    setInterval(() => pester(port, classicFrame(13, Uint8Array.of(12))), 1000),
    setInterval((): void => {
      for (const to of [port, wsPort, compactPort]) void pester(to, garbage());
      for (const to of [kcpPort, compactPort]) udp.send(garbage(), to, "127.0.0.1");
    }, 100),
  ];
  return (): void => timers.forEach(clearInterval);
}
