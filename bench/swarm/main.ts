// A load generator for both protocols and for Colyseus, on 127.0.0.1 only. It takes a plan as JSON, and prints a report as JSON.

import { usageOf } from "../harness";
import { type Plan, Swarm } from "./swarm";
import { STEP_MS } from "./walker";

export interface SwarmReport {
  readonly inView: number;
  /** Received by a client in a second, for each player in its view. */
  readonly bytes: number;
  readonly payloadBytes: number;
  /** Bytes a second to the client that got most, with headers. */
  readonly busiestClient: number;
  /** A second. */
  readonly updatesPerEntityInView: number;
  readonly error: number;
  readonly nearestError: number;
  readonly stalestMs: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly messageP99Ms: number;
  readonly cpu: number;
  readonly userCpu: number;
  readonly rssMb: number;
  /** Under 1 when this program was the bottleneck. */
  readonly offered: number;
  readonly loadCpu: number;
  readonly disconnected: number;
  /** Those, and wrong views. */
  readonly faults: number;
}

const WARM_UP_MS: number = 3000;
const SETTLE_MS: number = 1500;

const plan: Plan & { readonly serverPid: number } = JSON.parse(process.argv[2] ?? "");
const SECONDS: number = plan.seconds ?? 10;
const swarm = new Swarm(plan);
await swarm.join();
await swarm.stand(1000);
await swarm.walk(WARM_UP_MS);

const [server0, load0] = [usageOf(plan.serverPid), usageOf(process.pid)];
const found = await swarm.walk(SECONDS * 1000);
const [server1, load1] = [usageOf(plan.serverPid), usageOf(process.pid)];
const totals: number[] = swarm.members.map(({ traffic }) => (traffic.payloadBytes + traffic.headerBytes) / SECONDS);
const payloads: number[] = swarm.members.map(({ traffic }) => traffic.payloadBytes / SECONDS);
await swarm.stand(SETTLE_MS);
await Bun.sleep(SETTLE_MS);

const delays = Float64Array.from(found.delaysMs).sort();
const inView: number = swarm.meanInView;
const report: SwarmReport = {
  inView,
  bytes: mean(totals) / inView,
  payloadBytes: mean(payloads) / inView,
  busiestClient: Math.max(...totals),
  updatesPerEntityInView: delays.length / SECONDS / (swarm.watcherCount * (found.sightings / found.looks)),
  error: found.errorSum / found.sightings,
  nearestError: found.nearestErrorSum / found.looks,
  stalestMs: found.stalestMs,
  p50Ms: delays[Math.floor(delays.length * 0.5)] ?? Number.NaN,
  p99Ms: delays[Math.floor(delays.length * 0.99)] ?? Number.NaN,
  messageP99Ms: Float64Array.from(found.hitDelaysMs).sort()[Math.floor(found.hitDelaysMs.length * 0.99)] ?? Number.NaN,
  cpu: (server1.cpu - server0.cpu) / SECONDS,
  userCpu: (server1.userCpu - server0.userCpu) / SECONDS,
  rssMb: server1.rssMb,
  offered: (found.steps * STEP_MS) / (plan.players * SECONDS * 1000),
  loadCpu: (load1.cpu - load0.cpu) / SECONDS,
  disconnected: swarm.disconnected,
  faults: swarm.wrongViews() + swarm.disconnected,
};
console.log(JSON.stringify(report));
process.exit(0);

function mean(values: readonly number[]): number {
  return values.reduce((sum: number, value: number) => sum + value, 0) / values.length;
}
