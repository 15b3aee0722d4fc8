// Runs the executable on core 0 and its load on core 1. Needs Linux, cc and taskset.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $, type Subprocess } from "bun";
import type { LoadPlan, LoadReport } from "./load/plan";
import { worldOf } from "./walker";

const root: string = join(import.meta.dir, "..");
const MAX_LOG_LINES: number = 100_000;
export const EXECUTABLE: string = join(root, "dist", "ninegrid");
const crowdPath: string = join(root, "dist", "crowd");

export interface CrowdReport {
  readonly updates_per_s: number;
  readonly offered: number;
  readonly delivered: number;
  readonly mb_per_s: number;
  readonly crowd_cpu: number;
  readonly p50_ms: number;
  readonly p99_ms: number;
  readonly across_p50_ms: number;
  readonly across_p99_ms: number;
  readonly server_cpu: number;
  readonly server_user_cpu: number;
  readonly server_rss_mb: number;
  readonly wrong_views: number;
  readonly disconnected: number;
}

export interface Target {
  readonly port: number;
  readonly pid: number;
}

export interface OwnServer extends Target {
  readonly wsPort: number;
  readonly kcpPort: number;
  readonly compactPort: number;
  readonly adminPort: number;
}

export async function buildTools(): Promise<void> {
  await $`${process.execPath} ${join(root, "scripts", "build.ts")}`.quiet();
  await $`cc -O2 -o ${crowdPath} ${join(root, "bench", "crowd.c")} -lm`;
}

export async function runCrowd({ port, pid }: Target, args: readonly string[]): Promise<CrowdReport> {
  // It exits 1 on a wrong view, which the report shows.
  const { stdout, stderr } = await $`taskset -c 1 ${crowdPath} --port ${port} --server-pid ${pid} ${args}`
    .nothrow()
    .quiet();
  if (!stdout.includes("updates_per_s")) throw new Error(`the crowd failed: ${stdout}${stderr}`);
  return JSON.parse(stdout.toString());
}

/** The bots of `ninegrid bots`, on the benchmarks' walk. */
export async function runBots({ port, pid }: Target, plan: LoadPlan): Promise<LoadReport> {
  const main = join(root, "bench", "load", "main.ts");
  const command = ["taskset", "-c", "1", process.execPath, main, String(port), String(pid), JSON.stringify(plan)];
  const text = await Bun.spawn(command, { stderr: "inherit" }).stdout.text();
  if (text === "") throw new Error("the bots failed");
  // JSON has no NaN.
  return JSON.parse(text, (_, value: unknown) => value ?? Number.NaN);
}

/** Runs `work` against a fresh server, then stops it. `logLines` goes on filling until then. */
export async function withServer<Result>(
  args: readonly string[],
  work: (server: OwnServer, logLines: readonly string[]) => Promise<Result>,
  env: Readonly<Record<string, string>> = {},
  executable: string = EXECUTABLE,
): Promise<Result> {
  const ports = ["--port", "--ws-port", "--kcp-port", "--compact-port", "--admin-port"].flatMap((flag: string) => [
    flag,
    "0",
  ]);
  const command = [executable, "serve", ...args, "--host", "127.0.0.1", ...ports];
  const server: Subprocess<"ignore", "pipe"> = Bun.spawn(["taskset", "-c", "0", ...command], {
    stderr: "inherit",
    env: { ...process.env, ...env },
  });
  const logLines: string[] = [];
  const listening = Promise.withResolvers<OwnServer>();
  void (async (): Promise<void> => {
    for await (const text of server.stdout.pipeThrough(new TextDecoderStream())) {
      if (logLines.length < MAX_LOG_LINES) logLines.push(...text.trim().split("\n"));
      // The ports are announced in this order.
      const found = logLines
        .slice(0, 20)
        .join()
        .matchAll(/listening on \w+:.*?:(\d+)/g);
      const [port, wsPort, kcpPort, compactPort, adminPort] = Array.from(found, (match) => Number(match[1]));
      if (port && wsPort && kcpPort && compactPort && adminPort)
        listening.resolve({ port, wsPort, kcpPort, compactPort, adminPort, pid: server.pid });
    }
    listening.reject(new Error("the server exited before it listened"));
  })();
  try {
    return await work(await listening.promise, logLines);
  } finally {
    server.kill();
    await server.exited;
  }
}

/** As `withServer`, with the map and the game that a plan needs. `work` gets the port of the plan's protocol and scheme. */
export function withWorld<Result>(
  plan: LoadPlan,
  work: (server: Target) => Promise<Result>,
  env: Readonly<Record<string, string>> = {},
  executable?: string,
): Promise<Result> {
  const game = plan.fights ? [join(root, "bench", "games", "fight.ts")] : [];
  const portName = plan.scheme === "ws" ? "wsPort" : plan.protocol === "classic" ? "port" : "compactPort";
  const run = (server: OwnServer): Promise<Result> => work({ port: server[portName], pid: server.pid });
  return withServer(game, run, { ...worldOf(plan), ...env }, executable);
}

/** As `withServer`, for another server, which must print its port. */
export async function withProgram<Result>(
  command: readonly string[],
  work: (server: Target) => Promise<Result>,
): Promise<Result> {
  const env = { ...process.env, NODE_ENV: "production" };
  const server = Bun.spawn(["taskset", "-c", "0", ...command], { stderr: "inherit", env });
  try {
    const { value } = await server.stdout.getReader().read();
    const port = Number(new TextDecoder().decode(value));
    if (!(port > 0)) throw new Error(`${command.join(" ")} printed no port`);
    return await work({ port, pid: server.pid });
  } finally {
    server.kill("SIGKILL");
    await server.exited;
  }
}

/** On the load's core, as it would be on a machine of its own. */
export async function withBroker<Result>(work: (url: string, pid: number) => Promise<Result>): Promise<Result> {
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

export async function readMetric({ adminPort }: Pick<OwnServer, "adminPort">, name: string): Promise<number> {
  const text = await (await fetch(`http://127.0.0.1:${adminPort}/metrics`)).text();
  return Number(
    text
      .split("\n")
      .find((line: string) => line.startsWith(`${name} `))
      ?.slice(name.length),
  );
}

export async function runCommand(
  { adminPort }: Pick<OwnServer, "adminPort">,
  name: string,
  args: object = {},
): Promise<unknown> {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(args) };
  return Object(await (await fetch(`http://127.0.0.1:${adminPort}/api/commands/${name}`, request)).json()).result;
}

/** Of each figure, to three digits. */
export function medians<Row extends Record<string, number>>(runs: readonly Row[]): Row {
  const middle = (figure: string): number =>
    Number(median(runs.map((run: Row) => run[figure] ?? Number.NaN)).toPrecision(3));
  return Object.fromEntries(Object.keys(runs[0] ?? {}).map((figure: string) => [figure, middle(figure)])) as Row;
}

export function sum(values: readonly number[]): number {
  return values.reduce((a: number, b: number) => a + b, 0);
}

export function median(values: readonly number[]): number {
  return values.toSorted((a: number, b: number) => a - b)[values.length >> 1] ?? Number.NaN;
}

export type Figures = Record<
  "delivered" | "p50Ms" | "p99Ms" | "cpu" | "userShare" | "rssMb" | "updatesPerCpuSecond" | "faults",
  number
>;

/** Medians, but for `faults`, which is the total. */
export function summarize(reports: readonly CrowdReport[]): Figures {
  const middle = (figure: (report: CrowdReport) => number): number =>
    Number(median(reports.map(figure)).toPrecision(3));
  return {
    delivered: middle((r) => r.delivered),
    p50Ms: middle((r) => r.p50_ms),
    p99Ms: middle((r) => r.p99_ms),
    cpu: middle((r) => r.server_cpu),
    userShare: middle((r) => r.server_user_cpu / r.server_cpu),
    rssMb: middle((r) => r.server_rss_mb),
    updatesPerCpuSecond: middle((r) => r.updates_per_s / r.server_cpu),
    faults: sum(reports.map((r) => r.wrong_views + r.disconnected)),
  };
}

/** From proc(5), with its usual 100 ticks a second and pages of 4 kB. */
export function usageOf(pid: number): { cpu: number; userCpu: number; rssMb: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").map(Number) ?? [];
  const [user = 0, system = 0, pages = 0] = [fields[11], fields[12], fields[21]];
  return { cpu: (user + system) / 100, userCpu: user / 100, rssMb: (pages * 4096) / 1e6 };
}
