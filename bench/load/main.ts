// Runs the bots against a server on 127.0.0.1, and prints a LoadReport as JSON. Arguments: port, server's pid, LoadPlan.

import { mintToken } from "../../src/accounts/tokens";
import { BotLevel } from "../../src/bots/levels";
import { BotPool } from "../../src/bots/pool";
import { figuresOf } from "../../src/bots/report";
import { findTarget, type Target } from "../../src/bots/target";
import { colyseusTarget } from "../colyseus/bot";
import { floorTarget } from "../floor-bot";
import { ATTACK_ID, attackAt } from "../games/fight-rules";
import { usageOf } from "../harness";
import { roomWalls } from "../rooms";
import { MAP, mapOf, Walker } from "../walker";
import { impaired } from "./network";
import type { LoadPlan, LoadReport } from "./plan";
import { Watch } from "./watch";

const [port, serverPid] = [Number(process.argv[2]), Number(process.argv[3])];
const plan: LoadPlan = JSON.parse(process.argv[4] ?? "");
const { players, seconds = 10, warmUpSeconds = 3, facesAhead = false } = plan;
const level: BotLevel | undefined = plan.hasRooms ? new BotLevel(roomWalls(plan.cols * MAP.cellX)) : undefined;
const walkers: Walker[] = Array.from({ length: players }, () => new Walker({ ...plan, facesAhead, level }));
const watch = new Watch(walkers, mapOf(plan));
const attack = {
  id: ATTACK_ID,
  get body(): Uint8Array {
    return attackAt(performance.now());
  },
};
const pool = new BotPool(await targetOf(plan), {
  players,
  mode: "walk",
  tokens: await tokensOf(plan),
  map: mapOf(plan),
  send: plan.fights ? attack : undefined,
  walkOf: (index: number) => walkers[index] as Walker,
  observer: watch,
  // Waking the bots costs the server too, so servers that hold different numbers must have the same load.
  isMany: true,
});
await pool.join();
await pool.play(warmUpSeconds, () => false);

const before = usageOf(serverPid);
watch.start(pool);
const measured = await pool.play(seconds, () => false);
const after = usageOf(serverPid);
const elapsed: number = measured.seconds;
const { delayMs, bots, corrections } = figuresOf(measured, players);
const sightings = watch.stop(elapsed);
const wrong = await pool.settle();

const causes = [...pool.refusals, ...pool.disconnects];
for (const [cause, count] of causes) console.error(`${count} × ${cause}`);
const disconnected: number = players - pool.bots.length;
const report: LoadReport = {
  ...sightings,
  p50Ms: delayMs.p50 ?? Number.NaN,
  p99Ms: delayMs.p99 ?? Number.NaN,
  cpu: (after.cpu - before.cpu) / elapsed,
  userCpu: (after.userCpu - before.userCpu) / elapsed,
  rssMb: after.rssMb,
  offered: bots.offered,
  loadCpu: bots.cpu,
  disconnected,
  corrections,
  faults: wrong.views + disconnected,
};
console.log(JSON.stringify(report));
process.exit(0);

async function targetOf({ protocol = "compact", scheme = "tcp", sdkFolder = "" }: LoadPlan): Promise<Target> {
  if (protocol === "colyseus") return colyseusTarget(port, sdkFolder, mapOf(plan));
  if (protocol === "udp-floor" || protocol === "tcp-floor") return floorTarget(port, protocol === "udp-floor");
  const follow = plan.interpolates ? "interpolate" : "spline";
  const options = { protocol, frameLayout: "little-endian", follow, wrap: impaired(plan) } as const;
  return findTarget(`${scheme}://127.0.0.1:${port}`, options);
}

async function tokensOf({ jwtSecret }: LoadPlan): Promise<string[]> {
  if (jwtSecret === undefined) return [];
  const issuer = { jwtSecret, jwtIssuer: "", jwtAudience: "" };
  return Promise.all(walkers.map((_, index: number) => mintToken(issuer, `walker-${index}`, 3600)));
}
