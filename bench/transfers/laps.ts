// Real clients that walk round a circle, and what they notice while one of them is transferred.

import type { Client, Following, RemoteEntity } from "ninegrid/client";
import { dialAt } from "../../src/client/addresses";
import { dialerFor } from "../../src/client/dial";
import { join } from "../../src/client/join";
import type { ClientSocketEvents } from "../../src/client/socket";
import { AnswerSchema, AskSchema } from "../../test/fixtures/gen/spells_pb";
import { MAP, type Place } from "../walker";

/** The circle crosses the borders of any three machines, by more than their margins. */
export const FIELD = { cols: 6, rows: 12 } as const;
export const RADIUS: number = 88;
const CENTRE: Place = { x: MAP.minX + (FIELD.cols * MAP.cellX) / 2, z: MAP.minZ + (FIELD.rows * MAP.cellZ) / 2 };
const SPEED: number = 9;
export const FRAME_MS: number = 16;
const PROBE_MS: number = 5;
/** After the first answer from the new machine. Drawing is watched for longer, since it lags and is smoothed. */
const AFTER_MS = { probing: 150, watching: 1000 } as const;
const MAX_TRANSFER_MS: number = 12_000;

export class Runner {
  client!: Client;
  /** It has opened another connection, which is how a transfer starts. */
  onDial: () => void = (): void => {};
  /** Whatever its program was told that it should not have been. */
  readonly surprises: string[] = [];

  constructor(
    /** How far along the circle it starts. */
    private readonly lead: number,
    readonly follow: Following,
    public machine: string,
  ) {}

  async join(url: string, isPinned: boolean): Promise<this> {
    const params = { ...this.placeAt(performance.now()), isPinned };
    const dial = dialAt(new URL(url), ["tcp", "ws"], (address: URL) => (events: ClientSocketEvents) => {
      // Later, since the client is in the middle of a frame.
      queueMicrotask(() => this.onDial());
      return dialerFor(address, undefined)(events);
    });
    this.client = await join(dial, { params, follow: this.follow });
    return this;
  }

  /** Those of its squad never leave its view. */
  watch(squad: readonly Runner[]): void {
    const { client, surprises } = this;
    const ids = new Set(squad.map((runner: Runner) => runner.client.id));
    for (const event of ["disconnect", "reconnect", "place", "zone", "close"] as const)
      client.on(event, () => surprises.push(event));
    client.on("leave", ({ id }: RemoteEntity) => ids.has(id) && surprises.push("leave"));
  }

  placeAt(timeMs: number): Place {
    const angle = (this.lead + (SPEED * timeMs) / 1000) / RADIUS;
    return { x: CENTRE.x + RADIUS * Math.cos(angle), z: CENTRE.z + RADIUS * Math.sin(angle) };
  }

  async ask(): Promise<void> {
    this.machine = (await this.client.request(AskSchema, AnswerSchema, {})).text;
  }

  move(): void {
    this.client.move(this.placeAt(performance.now()));
  }
}

export interface Probed {
  readonly longestRoundTripMs: number;
  /** Between two answers. It includes the wait between two requests. */
  readonly longestSilenceMs: number;
}

/** Sends requests without a break, until shortly after `isDone`. The runner's `machine` is that of the latest answer. */
export async function probe(runner: Runner, isDone: () => boolean): Promise<Probed> {
  const answers: Promise<void>[] = [];
  let [longestRoundTripMs, longestSilenceMs, heardAtMs] = [0, 0, performance.now()];
  async function ask(): Promise<void> {
    const startMs = performance.now();
    await runner.ask();
    const nowMs = performance.now();
    longestRoundTripMs = Math.max(longestRoundTripMs, nowMs - startMs);
    longestSilenceMs = Math.max(longestSilenceMs, nowMs - heardAtMs);
    heardAtMs = nowMs;
  }

  for (let untilMs = performance.now() + MAX_TRANSFER_MS; performance.now() < untilMs; await Bun.sleep(PROBE_MS)) {
    answers.push(ask().catch((error: Error) => void runner.surprises.push(error.message)));
    if (isDone()) untilMs = Math.min(untilMs, performance.now() + AFTER_MS.probing);
  }
  await Promise.all(answers);
  return { longestRoundTripMs, longestSilenceMs };
}

/**
 * How far any one frame's drawn step was from the true step over that frame, from now until a while after `work`.
 * A jump, a stall and a step back all show in it.
 */
export async function worstStep(watcher: Runner, seen: Runner, work: Promise<unknown>): Promise<number> {
  let untilMs = Number.POSITIVE_INFINITY;
  void work.then((): void => {
    untilMs = performance.now() + AFTER_MS.watching;
  });
  function errorNow(): Place {
    const [drawn, truth] = [watcher.client.entities.get(seen.client.id)?.position, seen.placeAt(performance.now())];
    return { x: (drawn?.x ?? 0) - truth.x, z: (drawn?.z ?? 0) - truth.z };
  }

  let worst = 0;
  for (let last = errorNow(); performance.now() < untilMs; ) {
    await Bun.sleep(FRAME_MS);
    const error = errorNow();
    worst = Math.max(worst, Math.hypot(error.x - last.x, error.z - last.z));
    last = error;
  }
  return worst;
}
