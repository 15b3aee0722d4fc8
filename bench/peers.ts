// ninegrid beside Colyseus and any classic server, walking and fighting. See docs/benchmarks.md.

import { parseArgs } from "node:util";
import { installColyseus } from "./colyseus/server";
import { buildTools, medians, runBots, runCrowd, type Target, usageOf, withServer, withWorld } from "./harness";
import type { LoadPlan } from "./load/plan";
import { plot } from "./plot";
import { fieldFor, worldOf } from "./walker";

const MAX_P99_MS: number = 150;
/** The search strides by the first until it has passed the limit, and then bisects down to the second. */
const STRIDE: number = 1.2;
const PRECISION: number = 1.1;
const MIN_PLAYERS: number = 100;
/** Over Colyseus's players, with both on WebSocket. */
const MIN_LEAD: number = 6;
const FIELD = { cols: 10, rows: 20 } as const;
const SIZES: readonly number[] = [1000, 2000, 4000, 6000, 8000, 10_000];
/** CPU per player at the largest size, over that at the smallest. */
const MAX_GROWTH: number = 1.25;

type Row = Record<
  | "players"
  | "p99Ms"
  | "messageP99Ms"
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
    only: { type: "string", default: "walk,fight,classic,compact,colyseus,peer,growth" },
    seconds: { type: "string", default: "10" },
    "warm-up": { type: "string", default: "15" },
    executable: { type: "string" },
    node: { type: "string", default: "node" },
    "peer-port": { type: "string" },
    "peer-pid": { type: "string" },
    "peer-name": { type: "string", default: "peer" },
    plot: { type: "string" },
  },
});
const wants = (name: string): boolean => flags.only.split(",").includes(name);

await buildTools();
using colyseus = ["walk", "fight", "colyseus"].some(wants) ? await installColyseus(flags.node) : undefined;
const contestants: { readonly name: string; guess: number; readonly trial: Trial; readonly rows: Row[] }[] = [];
const enter = (name: string, guess: number, trial: Trial): unknown =>
  contestants.push({ name, guess, trial, rows: [] });
// Both on WebSocket, on a map that grows with the players and keeps about 100 in view.
for (const [name, ours, theirs] of [
  ["walk", 4400, 700],
  ["fight", 2900, 400],
] as const) {
  if (!wants(name)) continue;
  const planOf = (players: number): LoadPlan => ({
    players,
    ...fieldFor(players),
    scheme: "ws",
    fights: name === "fight",
  });
  enter(`ninegrid, ${name}`, ours, (players) => onNinegrid(planOf(players)));
  enter(`Colyseus, ${name}`, theirs, (players) => onColyseus(planOf(players)));
}
// On the default map, where more players also means more in view.
if (wants("compact")) enter("ninegrid, compact", 4200, (players) => onNinegrid({ players, ...FIELD }));
if (wants("classic"))
  enter("ninegrid, classic", 3400, (players) =>
    withServer([], (server: Target) => crowdOn(server, players), {}, flags.executable),
  );
if (wants("colyseus")) enter("Colyseus", 750, (players) => onColyseus({ players, ...FIELD }));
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
const leads = ["walk", "fight"].filter(wants).map((name: string): number => {
  const lead = (table[`ninegrid, ${name}`]?.players ?? 0) / (table[`Colyseus, ${name}`]?.players ?? 0);
  console.log(`${name}: ${lead.toFixed(1)} times Colyseus's players, where the target is ${MIN_LEAD}`);
  return lead;
});
const isLinear: boolean = (perPlayer.at(-1) ?? 0) <= MAX_GROWTH * (perPlayer[0] ?? 0);
process.exitCode = isLinear && leads.every((lead: number) => lead >= MIN_LEAD) ? 0 : 1;

async function mostThatHold(trial: Trial, guess: number): Promise<Row> {
  let best: Row | undefined;
  let tooMany = Number.POSITIVE_INFINITY;
  for (let players = guess; ; players = Math.round(players / 10) * 10) {
    const row = await trial(players);
    if (row) best = row;
    else tooMany = players;
    if (best && (tooMany / best.players <= PRECISION * 1.01 || tooMany - best.players <= 10)) return best;
    if (tooMany <= MIN_PLAYERS) throw new Error(`a server does not hold even ${MIN_PLAYERS} players`);
    if (best === undefined) players /= STRIDE;
    else players = Number.isFinite(tooMany) ? Math.sqrt(best.players * tooMany) : players * STRIDE;
  }
}

function onNinegrid(plan: LoadPlan): Promise<Row | undefined> {
  return withWorld(plan, (server: Target) => botsOn(server, plan), {}, flags.executable);
}

async function onColyseus(plan: LoadPlan): Promise<Row | undefined> {
  return colyseus?.withRoom(plan, (server: Target) =>
    botsOn(server, { ...plan, protocol: "colyseus", sdkFolder: colyseus.folder }),
  );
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
    messageP99Ms: Number.NaN,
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

async function botsOn(server: Target, plan: LoadPlan): Promise<Row | undefined> {
  const { players, protocol = "ninegrid" } = plan;
  const idleMb = usageOf(server.pid).rssMb;
  const report = await runBots(server, {
    ...plan,
    seconds: Number(flags.seconds),
    warmUpSeconds: Number(flags["warm-up"]),
  });
  const { p99Ms, messageP99Ms, cpu, loadCpu, offered, disconnected } = report;
  console.error(JSON.stringify({ protocol, players, p99Ms, messageP99Ms, cpu: cpu.toFixed(2), loadCpu, offered }));
  const isTimely = p99Ms <= MAX_P99_MS && (!plan.fights || messageP99Ms <= MAX_P99_MS);
  if (!isTimely || disconnected > 0 || offered < 0.98) return undefined;
  return {
    players,
    p99Ms: report.p99Ms,
    messageP99Ms: report.messageP99Ms,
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
      ...worldOf({ cols, rows }),
    };
    const args = `--players ${players} --cols ${cols} --rows ${rows} --hz 3 --seconds 6`.split(" ");
    return withServer([], (server: Target) => runCrowd(server, args), env, flags.executable).then((report) => ({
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
