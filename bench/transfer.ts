// What a transfer on loopback does to a player's messages, and to what is drawn. See docs/benchmarks.md. It needs
// nats-server.
//
//   --transfers N  how many to measure
//   --workers N    in each process
//   --spoil        the game slows each transfer and shoves its player, so both targets must be missed

import { loadavg } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Following } from "ninegrid/client";
import { buildTools, sum, withBroker } from "./harness";
import { FIELD, FRAME_MS, type Probed, probe, RADIUS, Runner, worstStep } from "./transfers/laps";
import { Machine } from "./transfers/machine";
import { worldOf } from "./walker";

const SQUADS: number = 8;
const MOVERS_PER_SQUAD: number = 8;
/** A squad is this long, and so stays within its own nine cells. */
const SQUAD_LENGTH: number = 12;
const MODES: readonly Following[] = ["spline", "interpolate"];
/** For the first transfers, which the joins cause all at once, and for compiling. */
const WARM_UP_MS: number = 15_000;
const CONTROL_AFTER_MS: number = 1000;
const MAX_MS_PER_TRANSFER: number = 1000;
const MAX_PAUSE_MS: number = 100;
/** In units. A true step is 0.14 in a frame, so a stall counts too. */
const JUMP: number = 0.1;
/** A busy machine draws unevenly anyway, so a jump must also be this many times the worst frame with no transfer. */
const OVER_CONTROL: number = 1.25;

interface Squad {
  readonly movers: readonly Runner[];
  /** One in each mode, pinned to each machine. */
  readonly watchers: readonly Runner[];
}

/** Each figure has one sample for each transfer, and one for a like time with none. */
type Samples = Map<string, Record<"transfer" | "none", number[]>>;

const { values: flags } = parseArgs({
  options: {
    transfers: { type: "string", default: "400" },
    workers: { type: "string", default: "1" },
    spoil: { type: "boolean" },
  },
});
const wanted: number = Number(flags.transfers);
if (!(wanted >= 1)) throw new Error("--transfers must be at least 1");
const [pauses, steps]: [Samples, Samples] = [new Map(), new Map()];
const counts = { measured: 0, failed: 0 };

await buildTools();
const loadBefore: number = loadavg()[0] ?? Number.NaN;
const surprises: string[] = await withBroker(run);
console.log("The longest of each transfer, in ms:");
console.table(summarize(pauses, MAX_PAUSE_MS));
console.log("The worst frame of each transfer, in units off the true step:");
console.table(summarize(steps, JUMP));
console.log({ ...counts, loadBefore, surprises: new Set(surprises) });
const verdicts = {
  "pause at p99, ms": verdict(percentile(pauses.get("silence")?.transfer ?? [], 0.99), MAX_PAUSE_MS),
  "jumps drawn": verdict(sum(MODES.map(countJumps)), 0),
  "events that a program should not get": verdict(surprises.length, 0),
  "transfers that failed or never came": verdict(counts.failed + Math.max(0, wanted - counts.measured), 0),
};
console.table(verdicts);
process.exit(Object.values(verdicts).every(({ met }) => met) ? 0 : 1);

async function run(nats: string): Promise<string[]> {
  const game = join(import.meta.dir, "games", "laps.ts");
  const env = {
    ...worldOf(FIELD),
    NINEGRID_NATS: nats,
    NINEGRID_WORKERS: flags.workers,
    SPOILS: flags.spoil ? "1" : "",
  };
  const machines = await Promise.all(["a", "b", "c"].map((name: string) => Machine.start({ name, game, env })));
  const runners: Runner[] = [];
  const walking = setInterval(() => runners.map((runner: Runner) => runner.move()), FRAME_MS);
  const squads: Squad[] = [];
  for (let index = 0; index < SQUADS; index++) {
    const squad = await joinSquad(index, machines);
    squads.push(squad);
    runners.push(...squad.movers, ...squad.watchers);
  }
  await Bun.sleep(WARM_UP_MS);

  const trials: Promise<void>[] = [];
  for (const { movers, watchers } of squads) {
    for (const runner of [...movers, ...watchers]) runner.watch([...movers, ...watchers]);
    for (const mover of movers)
      mover.onDial = (): void => void (trials.length < wanted && trials.push(measure(mover, watchers)));
  }
  const untilMs = Date.now() + 60_000 + wanted * MAX_MS_PER_TRANSFER;
  while (trials.length < wanted && Date.now() < untilMs) await Bun.sleep(200);
  await Promise.all(trials);
  const surprises = runners.flatMap((runner: Runner) => runner.surprises);
  clearInterval(walking);
  for (const { client } of runners) client.close();
  // Or the nodes would try to pass on players whose leaving they have not read yet.
  await Bun.sleep(500);
  await Promise.all(machines.map((machine: Machine) => machine.stop()));
  return surprises;
}

/** Half of the squads are on TCP with UDP, and half on WebSocket. */
async function joinSquad(index: number, machines: readonly Machine[]): Promise<Squad> {
  const lead = (2 * Math.PI * RADIUS * index) / SQUADS;
  const scheme = index % 2 ? "ws" : "tcp";
  const movers = Array.from({ length: MOVERS_PER_SQUAD }, (_, place: number) => {
    const { name, urls } = machines[place % machines.length] as Machine;
    const own = lead + (SQUAD_LENGTH * place) / MOVERS_PER_SQUAD;
    return new Runner(own, MODES[place % MODES.length] as Following, name).join(urls[scheme], false);
  });
  const watchers = machines.flatMap(({ name, urls }: Machine) =>
    MODES.map((mode: Following) => new Runner(lead + SQUAD_LENGTH / 2, mode, name).join(urls[scheme], true)),
  );
  return { movers: await Promise.all(movers), watchers: await Promise.all(watchers) };
}

/** One transfer, and then the same player for as long again with none. */
async function measure(mover: Runner, watchers: readonly Runner[]): Promise<void> {
  await mover.ask();
  const [from, startMs] = [mover.machine, performance.now()];
  let tookMs = Number.POSITIVE_INFINITY;
  await observe("transfer", (): boolean => {
    if (mover.machine !== from) tookMs = Math.min(tookMs, performance.now() - startMs);
    return mover.machine !== from;
  });
  counts[mover.machine === from ? "failed" : "measured"]++;
  if (mover.machine === from) return;
  await Bun.sleep(CONTROL_AFTER_MS);
  const untilMs = performance.now() + tookMs;
  await observe("none", () => performance.now() >= untilMs);

  async function observe(during: "transfer" | "none", isDone: () => boolean): Promise<void> {
    const probing: Promise<Probed> = probe(mover, isDone);
    const add = (samples: Samples, name: string, sample: number): number =>
      samples.getOrInsertComputed(name, () => ({ transfer: [], none: [] }))[during].push(sample);
    const views = watchers.map(async (watcher: Runner): Promise<void> => {
      const [theirs, own] = await Promise.all([worstStep(watcher, mover, probing), worstStep(mover, watcher, probing)]);
      const where = watcher.machine === from ? "old" : watcher.machine === mover.machine ? "new" : "third";
      add(steps, `${watcher.follow}, from the ${where} node`, theirs);
      add(steps, `${mover.follow}, the player's own view`, own);
    });
    const { longestRoundTripMs, longestSilenceMs } = await probing;
    add(pauses, "round trip", longestRoundTripMs);
    add(pauses, "silence", longestSilenceMs);
    await Promise.all(views);
  }
}

function countJumps(mode: Following): number {
  const rows = [...steps].filter(([name]) => name.startsWith(mode)).map(([, both]) => both);
  const limit = Math.max(JUMP, OVER_CONTROL * Math.max(...rows.flatMap(({ none }) => none)));
  console.log(`With "${mode}", a jump is a frame that is off by more than ${limit.toPrecision(2)}.`);
  return rows.flatMap(({ transfer }) => transfer).filter((off: number) => off > limit).length;
}

function summarize(samples: Samples, limit: number): Record<string, object> {
  const rows = [...samples].toSorted().flatMap(([name, both]) =>
    Object.entries(both).map(([during, values]) => [
      `${name}: ${during}`,
      {
        ...{ samples: values.length, p50: percentile(values, 0.5), p99: percentile(values, 0.99) },
        ...{ most: percentile(values, 1), [`over ${limit}`]: values.filter((value: number) => value > limit).length },
      },
    ]),
  );
  return Object.fromEntries(rows);
}

function percentile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a: number, b: number) => a - b);
  return Number((sorted[Math.ceil(sorted.length * share) - 1] ?? Number.NaN).toPrecision(3));
}

function verdict(measured: number, atMost: number): { measured: number; atMost: number; met: boolean } {
  return { measured, atMost, met: measured <= atMost };
}
