// What real clients draw and the executable judges, over a bad link. See docs/benchmarks.md.
//
//   --seconds N   for each of the two parts

import { join } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import type { Client, Following, Position } from "../src/client/common";
import { dialerFor } from "../src/client/dial";
import { join as joinWorld } from "../src/client/join";
import { lengthOf, type Spot } from "../src/level/walls";
import { bytesOf, DuelId, numbersIn, TOP_SPEED } from "./games/duel";
import { buildTools, type OwnServer, withServer } from "./harness";
import { overBadLink } from "./load/bad-link";

const LINK = { roundTripMs: 150, jitterMs: 20, loss: 0.02 } as const;
const FRAME_MS: number = 16;
const TARGETS: number = 12;
/** A drawn place is compared with this many frames of the true path. */
const PATH_FRAMES: number = 60;
const MODES: readonly Following[] = ["interpolate", "spline"];
const SETTLE_MS: number = 4000;
const TURN_MS: number = 2000;

type Scheme = "tcp" | "ws";
type Join = (follow: Following, x: number, z: number) => Promise<Client>;
type Verdicts = Record<string, { measured: number; atMost?: number; met?: boolean }>;

const { values: flags } = parseArgs({ options: { seconds: { type: "string", default: "40" } } });
const durationMs: number = 1000 * Number(flags.seconds);
if (!(durationMs > 0)) throw new Error("--seconds must be a number above 0");
await $`taskset -a -p -c 1 ${process.pid}`.quiet();
await buildTools();

const verdicts: Verdicts = {};
await withServer([join(import.meta.dir, "games", "duel.ts")], async (server: OwnServer): Promise<void> => {
  // The transports run at once, each out of the other's sight.
  for (const part of [dodge, knock])
    await Promise.all((["tcp", "ws"] as const).map((scheme: Scheme) => withClients(server, scheme, part)));
});
console.table(Object.fromEntries(Object.entries(verdicts).sort(([a], [b]) => a.localeCompare(b))));
process.exit(Object.values(verdicts).every(({ met = true }) => met) ? 0 : 1);

function report(name: string, figure: number, atMost?: number): void {
  const measured = Number(figure.toPrecision(3));
  verdicts[name] = atMost === undefined ? { measured } : { measured, atMost, met: figure <= atMost };
}

async function withClients(server: OwnServer, scheme: Scheme, part: typeof dodge): Promise<void> {
  const url = new URL(`${scheme}://127.0.0.1:${scheme === "ws" ? server.wsPort : server.compactPort}`);
  const clients: Client[] = [];
  await part(scheme, async (follow: Following, x: number, z: number): Promise<Client> => {
    const params = { x, z: z + (scheme === "ws" ? 160 : 0) };
    const client = await joinWorld(overBadLink(dialerFor(url, undefined), LINK), { follow, params });
    clients.push(client);
    return client;
  });
  for (const client of clients) client.close();
}

async function play(ms: number, frame: (elapsedMs: number, nowMs: number) => void): Promise<void> {
  for (let lastMs = performance.now(), endMs = lastMs + ms; lastMs < endMs; ) {
    await Bun.sleep(FRAME_MS);
    const nowMs = performance.now();
    frame(nowMs - lastMs, nowMs);
    lastMs = nowMs;
  }
}

/** Targets reverse every 300 to 600 ms, and a watcher in each mode asks where it saw them. */
async function dodge(scheme: Scheme, joinAt: Join): Promise<void> {
  const targets = await Promise.all(
    Array.from({ length: TARGETS }, async (_: unknown, index: number) => {
      const client = await joinAt("interpolate", 197, 141 + index);
      return { client, heading: 1, turnAtMs: 0, path: [] as { readonly x: number; readonly atMs: number }[] };
    }),
  );
  const watchers = await Promise.all(
    MODES.map(async (mode: Following) => {
      const client = await joinAt(mode, 197, 147);
      const [asked, errors, strays]: [Spot[], number[], number[]] = [[], [], []];
      client.on(DuelId.seen, (body: Uint8Array): void => {
        const [x = 0, z = 0] = numbersIn(body);
        errors.push(lengthOf(asked.shift() ?? { x: 0, z: 0 }, { x, z }));
      });
      return { mode, client, asked, errors, strays, bytes: 0 };
    }),
  );
  const frames: { readonly drawn: number; readonly truth: readonly number[] }[] = [];

  function frame(elapsedMs: number, nowMs: number): void {
    for (const target of targets) {
      const { x, z } = target.client.position;
      if (nowMs >= target.turnAtMs) {
        // A turn away from home comes sooner, so that nobody drifts out of view.
        target.heading *= -1;
        target.turnAtMs = nowMs + 300 + Math.random() * (target.heading * (x - 197) > 0 ? 100 : 300);
      }
      target.client.move({ x: x + (target.heading * TOP_SPEED * elapsedMs) / 1000, z });
      target.path = [...target.path.slice(-PATH_FRAMES), { x: target.client.position.x, atMs: nowMs }];
    }
    const aimedAt = targets[Math.floor(Math.random() * TARGETS)];
    for (const { mode, client, asked, strays } of watchers) {
      for (const target of targets) {
        const drawn = client.entities.get(target.client.id)?.position;
        if (drawn === undefined) continue;
        const xs = target.path.map(({ x }) => x);
        strays.push(
          Math.hypot(
            Math.max(0, drawn.x - Math.max(...xs), Math.min(...xs) - drawn.x),
            drawn.z - target.client.position.z,
          ),
        );
        if (target !== aimedAt) continue;
        if (mode === "interpolate") frames.push({ drawn: drawn.x, truth: xs.toReversed() });
        asked.push(drawn);
        client.send(DuelId.seen, bytesOf(target.client.id));
      }
    }
  }

  await play(SETTLE_MS, frame);
  frames.length = 0;
  for (const watcher of watchers) watcher.errors.length = watcher.strays.length = 0;
  await play(durationMs, frame);
  // Bytes are counted apart, with no questions and answers among them.
  const quiet = watchers.splice(0);
  await play(1000, frame);
  const before = quiet.map(({ client }) => client.link.bytesReceived);
  await play(durationMs / 4, frame);
  const [tracks = 0, snapshots = 0] = quiet.map(
    ({ client }, index) => client.link.bytesReceived - (before[index] ?? 0),
  );

  for (const { mode, errors, strays } of quiet) {
    report(
      `${mode}: furthest from the true path, ${scheme}`,
      percentile(strays, 1),
      mode === "interpolate" ? 0.15 : undefined,
    );
    const strayCount = strays.filter((stray: number) => stray > 0.15).length;
    report(`${mode}: % of frames over 0.15 from it, ${scheme}`, (100 * strayCount) / strays.length);
    report(`${mode}: p99 of positionSeen's error, ${scheme}`, percentile(errors, 0.99), 0.15);
  }
  const misfit = (back: number): number =>
    frames.reduce((sum: number, { drawn, truth }) => sum + Math.abs(drawn - (truth[back] ?? 0)), 0);
  const misfits = Array.from({ length: PATH_FRAMES * 0.7 }, (_: unknown, back: number) => misfit(back));
  const path = targets[0]?.path ?? [];
  const frameMs = ((path.at(-1)?.atMs ?? 0) - (path[0]?.atMs ?? 0)) / (path.length - 1);
  report(`interpolate: ms from screen to screen, ${scheme}`, misfits.indexOf(Math.min(...misfits)) * frameMs);
  report(`interpolate: bytes over spline's, ${scheme}`, tracks / snapshots, 2);
}

/** By turns, a player is pushed one way, shot, pushed back, and shot. Another dashes whenever it may. */
async function knock(scheme: Scheme, joinAt: Join): Promise<void> {
  const [victim, dasher] = await Promise.all([joinAt("interpolate", 200, 147), joinAt("interpolate", 197, 135)]);
  const watchers = await Promise.all(MODES.map((mode: Following) => joinAt(mode, 197, 147)));
  const [pushes, bolts]: [number[], number[]] = [[], []];
  const furthestBolts = new Map<number, number>();
  const dashes = { count: 0, late: 0, corrections: 0 };
  const ends = new Map<number, number>();
  let started: Position | undefined;
  await Bun.sleep(SETTLE_MS);
  dasher.on("place", () => dashes.corrections++);
  watchers[0]?.on(DuelId.ended, (body: Uint8Array) => ends.set(...(numbersIn(body) as [number, number])));

  function frame(): void {
    if (started) dashes.late += Number(started.x === dasher.position.x);
    const from = dasher.position;
    started = dasher.dash({ x: from.x > 197 ? -1 : 1, z: 0 }) ? from : undefined;
    if (started) dashes.count++;
    for (const { entities } of watchers)
      for (const { id, kind, position } of entities.values())
        if (kind === "bolt") furthestBolts.set(id, Math.max(furthestBolts.get(id) ?? 0, position.x));
  }

  for (let turn = 0; turn < durationMs / TURN_MS; turn++) {
    const way = turn % 2 === 0 ? 1 : -1;
    let furthest = Number.NEGATIVE_INFINITY;
    watchers[0]?.send(DuelId.push, bytesOf(victim.id, way));
    await play(TURN_MS * 0.6, (): void => {
      frame();
      const drawn = [victim, ...watchers.flatMap(({ entities }: Client) => entities.get(victim.id) ?? [])];
      furthest = Math.max(furthest, ...drawn.map(({ position }) => way * position.x));
    });
    pushes.push(furthest - way * victim.position.x);
    watchers[0]?.send(DuelId.bolt, bytesOf(victim.id));
    await play(TURN_MS * 0.4, frame);
  }
  await play(TURN_MS, frame);
  for (const [id, x] of ends) bolts.push((furthestBolts.get(id) ?? Number.NaN) - x);
  report(`push: furthest past the end, ${scheme}`, percentile(pushes, 1), 0.1);
  report(`bolt: furthest past the end, ${scheme}`, percentile(bolts, 1), 0.1);
  report(`bolt: furthest short of the end, ${scheme}`, -percentile(bolts, 0));
  report(`dash: made, ${scheme}`, dashes.count);
  report(`dash: late or corrected, ${scheme}`, dashes.late + dashes.corrections, 0);
}

/** NaN if there is no sample, or one is NaN, which misses any target. */
function percentile(samples: readonly number[], share: number): number {
  if (samples.some(Number.isNaN)) return Number.NaN;
  const sorted = samples.toSorted((a: number, b: number) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? Number.NaN;
}
