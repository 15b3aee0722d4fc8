// One node against two, through NATS and as workers. See docs/benchmarks.md. Needs nats-server.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildTools, medians, type OwnServer, readMetric, runCrowd, usageOf, withServer } from "./harness";

const RUNS: number = Number(process.argv[2] ?? 3);
const PLAYERS: number = 2000;
const TICK_MS: number = 50;
const MAX_CPU_SHARE: number = 0.65;
const WINDOW_S: number = 8;
/** A tick, and two. */
const FLUSH_INTERVALS_MS: readonly number[] = [50, 100];

type Env = Readonly<Record<string, string>>;
type Row = Record<
  | "cpuPerNode"
  | "brokerCpu"
  | "busKbPerNode"
  | "p50Ms"
  | "p99Ms"
  | "acrossP50Ms"
  | "acrossP99Ms"
  | "delivered"
  | "faults",
  number
>;

const SET_UPS: Readonly<Record<string, (env: Env) => Promise<Row>>> = {
  "one node": (env: Env) => withServer([], (server: OwnServer) => measure([server], 1), env),
  "two workers": (env: Env) => withServer(["--workers", "2"], (server: OwnServer) => measure([server], 2), env),
  "two through NATS": (env: Env) =>
    withBroker((url: string, pid: number) =>
      withServer(
        ["--nats", url],
        (first) => withServer(["--nats", url], (second) => measure([first, second], 2, pid), env),
        env,
      ),
    ),
};

await buildTools();
const verdicts: boolean[] = [];
for (const intervalMs of FLUSH_INTERVALS_MS) {
  const env = { NINEGRID_MIN_FLUSH_INTERVAL_MS: String(intervalMs) };
  const runs = new Map<string, Row[]>();
  for (let run = 0; run < RUNS; run++)
    for (const [name, setUp] of Object.entries(SET_UPS)) runs.set(name, [...(runs.get(name) ?? []), await setUp(env)]);
  const rows = new Map(Array.from(runs, ([name, each]) => [`${name}, ${intervalMs} ms`, medians(each)]));
  console.table(Object.fromEntries(rows));
  const [one, ...twos] = rows.values();
  verdicts.push(
    ...twos.map(({ cpuPerNode }: Row) => cpuPerNode <= MAX_CPU_SHARE * (one?.cpuPerNode ?? 0)),
    ...twos.map((two: Row) => Math.max(two.acrossP50Ms - two.p50Ms, two.acrossP99Ms - two.p99Ms) <= TICK_MS),
    [...runs.values()].flat().every(({ faults }: Row) => faults === 0),
  );
}
process.exit(verdicts.includes(false) ? 1 : 0);

async function measure(servers: readonly [OwnServer, OwnServer?], nodes: number, brokerPid?: number): Promise<Row> {
  const [first, second] = servers;
  const all = second ? [first, second] : [first];
  const total = async (name: string): Promise<number> =>
    (await Promise.all(all.map((server: OwnServer) => readMetric(server, name)))).reduce((a, b) => a + b);
  const read = async (): Promise<[number, number, number]> => [
    all.reduce((sum: number, { pid }: OwnServer) => sum + usageOf(pid).cpu, 0),
    brokerPid ? usageOf(brokerPid).cpu : 0,
    await total("ninegrid_bus_received_bytes_total"),
  ];
  const crowd = runCrowd(first, [
    "--players",
    String(PLAYERS),
    "--seconds",
    "14",
    ...(second ? ["--second-port", String(second.port)] : []),
  ]);
  while ((await total("ninegrid_players")) < PLAYERS) await Bun.sleep(200);
  await Bun.sleep(6000);
  const before = await read();
  await Bun.sleep(WINDOW_S * 1000);
  const [cpu = 0, brokerCpu = 0, busBytes = 0] = (await read()).map(
    (value, index) => (value - (before[index] ?? 0)) / WINDOW_S,
  );
  const report = await crowd;
  return {
    cpuPerNode: cpu / nodes,
    brokerCpu,
    busKbPerNode: busBytes / nodes / 1000,
    p50Ms: report.p50_ms,
    p99Ms: report.p99_ms,
    acrossP50Ms: nodes > 1 ? report.across_p50_ms : Number.NaN,
    acrossP99Ms: nodes > 1 ? report.across_p99_ms : Number.NaN,
    delivered: report.delivered,
    faults: report.wrong_views + report.disconnected,
  };
}

/** On the load's core, as it would be on a machine of its own. */
async function withBroker<Result>(work: (url: string, pid: number) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-bench-"));
  const options = [
    "--jetstream",
    "--addr",
    "127.0.0.1",
    "--port",
    "-1",
    "--store_dir",
    folder,
    "--ports_file_dir",
    folder,
  ];
  const broker = Bun.spawn(["taskset", "-c", "1", "nats-server", ...options], {
    stderr: "ignore",
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  try {
    await Bun.sleep(1000);
    const { nats } = await Bun.file(join(folder, `nats-server_${broker.pid}.ports`)).json();
    return await work(nats[0], broker.pid);
  } finally {
    broker.kill();
    await broker.exited;
    rmSync(folder, { recursive: true });
  }
}
