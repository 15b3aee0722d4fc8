// What several nodes cost beside one, as workers and through NATS. See docs/benchmarks.md. NATS needs nats-server.
//
//   --only a,b         some of the rows. A name such as "walk" picks all that start with it.
//   --players N        in place of each load's own number. A compact crowd's map shrinks too, to keep about 100 in view.
//   --seconds N        how long to measure
//   --warm-up N        seconds before that. Each worker compiles the hot code for itself, which takes a while.
//   --runs N           each figure is the median of these
//   --executable PATH  measures that build
//
// The delays cover the warm-up too, so they are higher than those of a server that has been running for a while.

import { join } from "node:path";
import { parseArgs } from "node:util";
import {
  buildTools,
  medians,
  type OwnServer,
  readMetric,
  runBots,
  runCrowd,
  sum,
  usageOf,
  withBroker,
  withServer,
} from "./harness";
import { fieldFor, worldOf } from "./walker";

const TICK_MS: number = 50;
/** A load settles and starts to walk within this time of its last join. */
const SETTLE_S: number = 3;

interface SetUp {
  readonly load: "walk" | "fight" | "classic";
  readonly players: number;
  readonly workers?: number;
  readonly isNats?: boolean;
  /** The second node has one player, whose `nearby` reaches everyone. So it does little but keep mirrors. */
  readonly onlyMirrors?: boolean;
}

const SET_UPS: Readonly<Record<string, SetUp>> = {
  "walk-1": { load: "walk", players: 4000 },
  "walk-2": { load: "walk", players: 4000, workers: 2 },
  "walk-4": { load: "walk", players: 4000, workers: 4 },
  "walk-nats": { load: "walk", players: 4000, isNats: true },
  "walk-mirrors": { load: "walk", players: 4000, isNats: true, onlyMirrors: true },
  "fight-1": { load: "fight", players: 2000 },
  "fight-2": { load: "fight", players: 2000, workers: 2 },
  "fight-nats": { load: "fight", players: 2000, isNats: true },
  "classic-1": { load: "classic", players: 2000 },
  "classic-2": { load: "classic", players: 2000, workers: 2 },
  "classic-nats": { load: "classic", players: 2000, isNats: true },
};

type Servers = readonly [OwnServer, OwnServer?];
type Outcome = Record<"p99Ms" | "acrossP99Ms" | "messageP99Ms" | "offered" | "faults", number>;
type Row = Record<"cpu" | "secondOverFirst" | "brokerCpu" | "busKbPerNode", number> & Outcome;

const { values: flags } = parseArgs({
  options: {
    only: { type: "string", default: "walk,fight,classic" },
    players: { type: "string" },
    seconds: { type: "string", default: "10" },
    "warm-up": { type: "string", default: "30" },
    runs: { type: "string", default: "3" },
    executable: { type: "string" },
  },
});
const [seconds, warmUpS] = [Number(flags.seconds), Number(flags["warm-up"])];
for (const flag of ["players", "seconds", "warm-up", "runs"] as const)
  if (!(Number(flags[flag] ?? 1) > 0)) throw new Error(`--${flag} must be a number above 0`);
const chosen = flags.only.split(",").flatMap((start: string): [string, SetUp][] => {
  const found = Object.entries(SET_UPS).filter(([name]) => name.startsWith(start));
  if (found.length === 0) throw new Error(`"${start}" is not one of ${Object.keys(SET_UPS).join(", ")}`);
  return found;
});

if (!flags.executable) await buildTools();
const runs = new Map<string, Row[]>();
// The set-ups take turns, so that a noisy spell falls on all alike.
for (let run = 0; run < Number(flags.runs); run++)
  for (const [name, setUp] of chosen) {
    const row = await runOnce({ ...setUp, players: Number(flags.players ?? setUp.players) });
    runs.set(name, [...(runs.get(name) ?? []), row]);
  }
const rows = new Map(Array.from(runs, ([name, each]) => [name, medians(each)]));
console.table(Object.fromEntries(rows));
const verdicts = judge();
console.table(verdicts);
process.exit(Object.values(verdicts).every(({ met }) => met) ? 0 : 1);

/** Only the targets whose rows were run. */
function judge(): Record<string, { measured: number; atMost: number; met: boolean }> {
  const verdicts: ReturnType<typeof judge> = {};
  function expect(target: string, figure: number | undefined, atMost: number): void {
    if (figure !== undefined) verdicts[target] = { measured: Number(figure.toFixed(3)), atMost, met: figure <= atMost };
  }
  function cpuOver(name: string, base: string): number | undefined {
    const [row, one] = [rows.get(name), rows.get(base)];
    return row && one && row.cpu / one.cpu;
  }

  expect("a mirror's CPU over a local player's", rows.get("walk-mirrors")?.secondOverFirst, 0.15);
  // Two nodes have each player once, as one node has, and once more as a mirror that is shown to a hundred others.
  const twoNodes = cpuOver("walk-nats", "walk-1");
  expect("the same, with sending it and showing it", twoNodes && twoNodes - 1, 0.15);
  expect("2 workers' CPU over one's", cpuOver("walk-2", "walk-1"), 1.25);
  expect("4 workers' CPU over one's", cpuOver("walk-4", "walk-1"), 1.6);
  for (const name of ["classic-2", "classic-nats"]) {
    const row = rows.get(name);
    expect(`${name}: CPU over one node's`, cpuOver(name, "classic-1"), 1.3);
    expect(`${name}: more delay across nodes, ms`, row && row.acrossP99Ms - row.p99Ms, TICK_MS);
  }
  const all = [...runs.values()].flat();
  expect("wrong views and disconnects", sum(all.map(({ faults }: Row) => faults)), 0);
  // All nodes share a core, and a full one would hide the difference between them.
  expect("the highest CPU", Math.max(...all.map(({ cpu }: Row) => cpu)), 0.95);
  return verdicts;
}

function runOnce(setUp: SetUp): Promise<Row> {
  const { load, players, workers = 1, isNats, onlyMirrors } = setUp;
  const env = {
    ...(load === "classic" ? { NINEGRID_MIN_FLUSH_INTERVAL_MS: String(TICK_MS) } : worldOf(fieldFor(players))),
    ...(onlyMirrors ? { NINEGRID_MAX_NEARBY_RADIUS: "100000" } : {}),
  };
  const game = load === "fight" ? [join(import.meta.dir, "games", "fight.ts")] : [];
  const serve = (args: string[], work: (server: OwnServer) => Promise<Row>): Promise<Row> =>
    withServer([...game, ...args], work, env, flags.executable);
  if (!isNats) return serve(["--workers", String(workers)], (server) => measure([server], setUp));
  return withBroker((url: string, pid: number) =>
    serve(["--nats", url], (first) => serve(["--nats", url], (second) => measure([first, second], setUp, pid))),
  );
}

async function measure(servers: Servers, setUp: SetUp, brokerPid?: number): Promise<Row> {
  const all = servers.filter((server) => server !== undefined);
  const total = async (name: string): Promise<number> =>
    sum(await Promise.all(all.map((server: OwnServer) => readMetric(server, name))));
  const readCpu = (): number[] =>
    [servers[0].pid, servers[1]?.pid, brokerPid].map((pid: number | undefined) => (pid ? usageOf(pid).cpu : 0));
  const readBus = async (): Promise<[number, number]> => [
    await total("ninegrid_bus_received_bytes_total"),
    performance.now(),
  ];
  const outcome = setUp.load === "classic" ? loadClassic(servers, setUp) : loadCompact(all, setUp);
  while ((await total("ninegrid_players")) < setUp.players) await Promise.race([Bun.sleep(200), outcome]);
  await Bun.sleep(1000 * SETTLE_S);
  // The metrics are read well before the CPU, since reading them takes some.
  const [bytesBefore, beforeMs] = await readBus();
  await Bun.sleep(1000 * warmUpS);
  const before = readCpu();
  await Bun.sleep(1000 * seconds);
  const [first = 0, second = 0, brokerCpu = 0] = readCpu().map((cpu, index) => (cpu - (before[index] ?? 0)) / seconds);
  const [bytesAfter, afterMs] = await readBus();
  return {
    cpu: first + second,
    secondOverFirst: second / first,
    brokerCpu,
    busKbPerNode: (bytesAfter - bytesBefore) / (afterMs - beforeMs) / all.length / (setUp.workers ?? 1),
    ...(await outcome),
  };
}

async function loadClassic([first, second]: Servers, { players, workers }: SetUp): Promise<Outcome> {
  const secondPort = second ? ["--second-port", String(second.port)] : [];
  const duration = String(SETTLE_S + warmUpS + seconds + 1);
  const report = await runCrowd(first, ["--players", String(players), "--seconds", duration, ...secondPort]);
  return {
    p99Ms: report.p99_ms,
    acrossP99Ms: second || workers ? report.across_p99_ms : Number.NaN,
    messageP99Ms: Number.NaN,
    offered: report.offered,
    faults: report.wrong_views + report.disconnected,
  };
}

/** Each server's players walk all over the map. */
async function loadCompact(servers: readonly OwnServer[], { load, players, onlyMirrors }: SetUp): Promise<Outcome> {
  const plan = {
    ...fieldFor(players),
    fights: load === "fight",
    seconds: warmUpS + seconds + 1,
  };
  const shares = onlyMirrors ? [players, 1] : servers.map(() => Math.ceil(players / servers.length));
  const reports = await Promise.all(
    servers.map(({ compactPort, pid }: OwnServer, index: number) =>
      runBots({ port: compactPort, pid }, { ...plan, players: shares[index] ?? 0 }),
    ),
  );
  return {
    p99Ms: reports[0]?.p99Ms ?? Number.NaN,
    acrossP99Ms: Number.NaN,
    messageP99Ms: reports[0]?.messageP99Ms ?? Number.NaN,
    offered: Math.min(...reports.map(({ offered }) => offered)),
    faults: sum(reports.map(({ faults }) => faults)),
  };
}
