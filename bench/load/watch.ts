import { createHistogram, type RecordableHistogram } from "node:perf_hooks";
import type { GridMap } from "../../src/api/map";
import type { Bot } from "../../src/bots/bot";
import { percentileMs, recordMs } from "../../src/bots/measurements";
import type { BotPool, Observer } from "../../src/bots/pool";
import { resolveSettings } from "../../src/config/resolve";
import { attackTimesOf, HIT_ID } from "../games/fight-rules";
import type { Place, Walker } from "../walker";
import { inSightForMs } from "./entries";
import type { Sightings } from "./plan";

/** IPv4's and the transport's. */
const TCP_HEADER_BYTES: number = 52;
const UDP_HEADER_BYTES: number = 28;
const TCP_SEGMENT_BYTES: number = 1448;
const NEAREST: number = 20;
/** Not a divisor of any interval, so that looks fall on every phase. */
const LOOK_INTERVAL_MS: number = 23;
/** More than any field has columns. */
const ROW: number = 1000;

interface Watcher {
  readonly bot: Bot;
  readonly walker: Walker;
  /** By player: when it was last updated, and when it last left the view. */
  readonly heardAtMs: Map<number, number>;
  readonly leftAtMs: Map<number, number>;
}

/** Compares what the watchers are shown with where the walkers truly are, from `start` to `stop`. */
export class Watch implements Observer {
  private readonly watchers: Map<number, Watcher> = new Map();
  private readonly walkersById: Map<number, Walker> = new Map();
  private readonly tolerance: number = resolveSettings([]).motionTolerance;
  /** By bot, with headers. */
  private readonly bytes: Float64Array;
  private readonly hitDelays: RecordableHistogram = createHistogram();
  private readonly enterDelays: RecordableHistogram = createHistogram();
  private readonly deepEnterDelays: RecordableHistogram = createHistogram();
  private readonly sums = { payloadBytes: 0, packets: 0, updates: 0, looks: 0, seen: 0, error: 0, nearestError: 0 };
  private stalestMs: number = 0;
  private timer: Timer | undefined;

  constructor(
    private readonly walkers: readonly Walker[],
    private readonly map: GridMap,
  ) {
    this.bytes = new Float64Array(walkers.length);
  }

  start(pool: BotPool): void {
    for (const [index, walker] of this.walkers.entries()) {
      const bot = pool.botAt(index);
      if (bot) this.walkersById.set(bot.id, walker);
      if (bot?.view()) this.watchers.set(index, { bot, walker, heardAtMs: new Map(), leftAtMs: new Map() });
    }
    const watchers = [...this.watchers.values()];
    this.timer = setInterval(() => this.look(watchers[this.sums.looks % watchers.length]), LOOK_INTERVAL_MS);
  }

  stop(seconds: number): Sightings {
    clearInterval(this.timer);
    const { sums, bytes, walkers, watchers } = this;
    const inView = this.meanInView();
    const at = (delays: RecordableHistogram, percent: number): number => percentileMs(delays, percent) ?? Number.NaN;
    return {
      inView,
      bytes: bytes.reduce((sum: number, own: number) => sum + own) / seconds / walkers.length / inView,
      payloadBytes: sums.payloadBytes / seconds / walkers.length / inView,
      busiestClient: Math.max(...bytes) / seconds,
      packets: sums.packets / seconds / walkers.length,
      updatesPerEntityInView: sums.updates / seconds / watchers.size / (sums.seen / sums.looks),
      error: sums.error / sums.seen,
      nearestError: sums.nearestError / sums.looks,
      stalestMs: this.stalestMs,
      messageP99Ms: at(this.hitDelays, 99),
      messages: this.hitDelays.count / seconds / watchers.size,
      enterP50Ms: at(this.enterDelays, 50),
      enterP99Ms: at(this.enterDelays, 99),
      deepEnterP99Ms: at(this.deepEnterDelays, 99),
    };
  }

  heard(index: number, id: number): void {
    if (this.watchers.get(index)?.heardAtMs.set(id, performance.now())) this.sums.updates++;
  }

  entered(index: number, id: number): void {
    const [watcher, other] = [this.watchers.get(index), this.walkersById.get(id)];
    if (watcher === undefined || other === undefined) return;
    const [sinceMs, nowMs] = [watcher.leftAtMs.get(id) ?? 0, performance.now()];
    recordMs(this.enterDelays, inSightForMs(this.map, watcher.walker, other, sinceMs, nowMs, 0));
    recordMs(this.deepEnterDelays, inSightForMs(this.map, watcher.walker, other, sinceMs, nowMs, this.tolerance));
  }

  left(index: number, id: number): void {
    this.watchers.get(index)?.leftAtMs.set(id, performance.now());
  }

  received(id: number, body: Uint8Array): void {
    if (id !== HIT_ID || this.timer === undefined) return;
    for (const sentAtMs of attackTimesOf(body)) recordMs(this.hitDelays, performance.now() - sentAtMs);
  }

  receivedBytes(index: number, bytes: number, isDatagram: boolean): void {
    if (this.timer === undefined) return;
    const packets = isDatagram ? 1 : Math.ceil(bytes / TCP_SEGMENT_BYTES);
    this.sums.packets += packets;
    this.sums.payloadBytes += bytes;
    this.bytes[index] = (this.bytes[index] ?? 0) + bytes + packets * (isDatagram ? UDP_HEADER_BYTES : TCP_HEADER_BYTES);
  }

  private look(watcher: Watcher | undefined): void {
    const drawn = watcher?.bot.view();
    if (watcher === undefined || drawn === undefined) return;
    const { walker, heardAtMs } = watcher;
    const nowMs = performance.now();
    const sightings: { readonly distance: number; readonly error: number }[] = [];
    for (const id of heardAtMs.keys()) if (!drawn.has(id)) heardAtMs.delete(id);
    for (const [id, position] of drawn) {
      const other = this.walkersById.get(id);
      if (other === undefined) continue;
      const place = other.placeAt(nowMs);
      sightings.push({ distance: between(place, walker.position), error: between(place, position) });
      if (!heardAtMs.has(id)) heardAtMs.set(id, nowMs);
      this.stalestMs = Math.max(this.stalestMs, nowMs - Math.max(heardAtMs.get(id) ?? nowMs, other.restedAtMs));
    }
    this.sums.looks++;
    this.sums.seen += sightings.length;
    for (const [rank, { error }] of sightings.sort((a, b) => a.distance - b.distance).entries()) {
      this.sums.error += error;
      if (rank < NEAREST) this.sums.nearestError += error / NEAREST;
    }
  }

  /** Over all players and not just the watchers, by where they truly stand. */
  private meanInView(): number {
    const { minX, minZ, cellX, cellZ } = this.map;
    const cellOf = ({ position: { x, z } }: Walker): number =>
      Math.floor((z - minZ) / cellZ) * ROW + Math.floor((x - minX) / cellX);
    const cells = Map.groupBy(this.walkers, cellOf);
    let pairs = 0;
    for (const [cell, { length }] of cells)
      for (const dz of [-ROW, 0, ROW])
        for (const dx of [-1, 0, 1]) pairs += length * (cells.get(cell + dz + dx)?.length ?? 0);
    return pairs / this.walkers.length - 1;
  }
}

function between(a: Place, b: Place): number {
  return Math.hypot(a.x - b.x, a.z - b.z);
}
