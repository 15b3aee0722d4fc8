// ninegrid beside Colyseus and any classic server, on one walk. See docs/benchmarks.md.

import { parseArgs } from "node:util";
import { installColyseus } from "./colyseus/server";
import { buildTools, medians, type OwnServer, runCrowd, runSwarm, type Target, usageOf, withServer } from "./harness";
import { plot } from "./plot";
import { MAP } from "./swarm/walker";

const MAX_P99_MS: number = 150;
/** The search's step, and so the precision of players per core. */
const STEP: number = 1.1;
const FIELD = { cols: 10, rows: 20 } as const;
const SIZES: readonly number[] = [1000, 2000, 4000, 6000, 8000, 10_000];
/** CPU per player at the largest size, over that at the smallest. */
const MAX_GROWTH: number = 1.25;

type Row = Record<
  | "players"
  | "p99Ms"
  | "cpu"
  | "kernelShare"
  | "updatesPerCpuSecond"
  | "bytesInView"
  | "kbPerPlayer"
  | "loadCpu"
  | "wrongViews",
  number
>;
/** Undefined if it did not hold. */
type Trial = (players: number) => Promise<Row | undefined>;

const { values: flags } = parseArgs({
  options: {
    runs: { type: "string", default: "3" },
    only: { type: "string", default: "classic,compact,colyseus,peer,growth" },
    node: { type: "string", default: "node" },
    "peer-port": { type: "string" },
    "peer-pid": { type: "string" },
    "peer-name": { type: "string", default: "peer" },
    plot: { type: "string" },
  },
});
const wants = (name: string): boolean => flags.only.split(",").includes(name);

await buildTools();
using colyseus = wants("colyseus") ? await installColyseus(flags.node) : undefined;
const contestants: { readonly name: string; guess: number; readonly trial: Trial; readonly rows: Row[] }[] = [];
const enter = (name: string, guess: number, trial: Trial): unknown =>
  contestants.push({ name, guess, trial, rows: [] });
if (wants("compact"))
  enter("ninegrid, compact", 4200, (players) =>
    withServer([], ({ compactPort: port, pid }: OwnServer) => swarmOn({ port, pid }, players, { protocol: "compact" })),
  );
if (wants("classic"))
  enter("ninegrid, classic", 3400, (players) => withServer([], (server: Target) => crowdOn(server, players)));
if (colyseus)
  enter("Colyseus", 750, (players) =>
    colyseus.withRoom((server: Target) =>
      swarmOn(server, players, { protocol: "colyseus", sdkFolder: colyseus.folder }),
    ),
  );
if (wants("peer") && flags["peer-port"]) {
  const peer = { port: Number(flags["peer-port"]), pid: Number(flags["peer-pid"]) };
  const idleMb = usageOf(peer.pid).rssMb;
  enter(flags["peer-name"], 330, (players) => crowdOn(peer, players, idleMb));
}

// They take turns, so that a noisy spell falls on all alike.
for (let run = 0; run < Number(flags.runs); run++) {
  for (const contestant of contestants) {
    const row = await mostThatHold(contestant.trial, contestant.guess);
    contestant.rows.push(row);
    contestant.guess = row.players;
    console.error(`${contestant.name}: ${row.players} players`);
  }
}
const table = Object.fromEntries(contestants.map(({ name, rows }) => [name, medians(rows)]));
if (contestants.length > 0) console.table(table);

const growth = wants("growth") ? await measureGrowth() : [];
if (growth.length > 0) console.table(growth);
if (flags.plot)
  await Bun.write(
    flags.plot,
    plot(
      Object.entries(table).map(([name, { players }]) => [name, players]),
      growth,
    ),
  );
const perPlayer = growth.map(({ cpu, players }) => cpu / players);
process.exitCode = (perPlayer.at(-1) ?? 0) <= MAX_GROWTH * (perPlayer[0] ?? 0) ? 0 : 1;

async function mostThatHold(trial: Trial, guess: number): Promise<Row> {
  const step = (players: number, by: number): number => Math.round((players * by) / 10) * 10;
  let best = await trial(guess);
  for (let players = guess; best === undefined; ) {
    if (players <= 100) throw new Error("a server does not hold even 100 players");
    players = step(players, 1 / STEP);
    const row = await trial(players);
    if (row) return row;
  }
  for (let next: Row | undefined = best; next; next = await trial(step(best.players, STEP))) best = next;
  return best;
}

async function crowdOn(
  server: Target,
  players: number,
  idleMb: number = usageOf(server.pid).rssMb,
): Promise<Row | undefined> {
  const report = await runCrowd(server, ["--players", String(players)]);
  if (report.p99_ms > MAX_P99_MS || report.disconnected > 0 || report.offered < 0.98) return undefined;
  return {
    players,
    p99Ms: report.p99_ms,
    cpu: report.server_cpu,
    kernelShare: 1 - report.server_user_cpu / report.server_cpu,
    updatesPerCpuSecond: report.updates_per_s / report.server_cpu,
    // Each player in view is due ten updates a second.
    bytesInView: (report.mb_per_s * 1e6) / (report.updates_per_s / report.delivered / 10),
    kbPerPlayer: ((report.server_rss_mb - idleMb) * 1000) / players,
    loadCpu: report.crowd_cpu,
    wrongViews: report.wrong_views,
  };
}

async function swarmOn(
  server: Target,
  players: number,
  plan: { protocol: "compact" | "colyseus"; sdkFolder?: string },
): Promise<Row | undefined> {
  const idleMb = usageOf(server.pid).rssMb;
  const report = await runSwarm(server, { ...FIELD, ...plan, players });
  if (!(report.p99Ms <= MAX_P99_MS) || report.disconnected > 0 || report.offered < 0.98) return undefined;
  return {
    players,
    p99Ms: report.p99Ms,
    cpu: report.cpu,
    kernelShare: 1 - report.userCpu / report.cpu,
    updatesPerCpuSecond: (report.updatesPerEntityInView * report.inView * players) / report.cpu,
    bytesInView: report.payloadBytes,
    kbPerPlayer: ((report.rssMb - idleMb) * 1000) / players,
    loadCpu: report.loadCpu,
    wrongViews: report.faults,
  };
}

/** Slow enough that 10,000 leave both cores some room. */
async function measureGrowth(): Promise<Record<"players" | "cpu" | "rssMb" | "p99Ms" | "delivered", number>[]> {
  const measure = (players: number) => {
    const cols = Math.round(FIELD.cols * Math.sqrt(players / 1000));
    const rows = Math.round((FIELD.cols * FIELD.rows * players) / 1000 / cols);
    const env = {
      NINEGRID_MIN_FLUSH_INTERVAL_MS: "330",
      NINEGRID_WORLD_MAX_X: String(MAP.minX + cols * MAP.cellX),
      NINEGRID_WORLD_MAX_Z: String(MAP.minZ + rows * MAP.cellZ),
    };
    const args = `--players ${players} --cols ${cols} --rows ${rows} --hz 3 --seconds 6`.split(" ");
    return withServer([], (server: Target) => runCrowd(server, args), env).then((report) => ({
      players,
      cpu: report.server_cpu,
      rssMb: report.server_rss_mb,
      p99Ms: report.p99_ms,
      delivered: report.delivered,
    }));
  };
  const runs: Awaited<ReturnType<typeof measure>>[] = [];
  for (let run = 0; run < Number(flags.runs); run++) for (const players of SIZES) runs.push(await measure(players));
  return SIZES.map((size: number) => medians(runs.filter(({ players }) => players === size)));
}
