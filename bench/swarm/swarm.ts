import { mintToken } from "../../src/accounts/tokens";
import type { Position } from "../../src/api/position";
import { SentMoves } from "../../src/bots/sent-moves";
import { ATTACK_ID, attackAt } from "../games/fight-rules";
import { joinClassic } from "./classic-player";
import { joinColyseus } from "./colyseus-player";
import { joinCompact } from "./compact-player";
import { type Conditions, Network, type Traffic } from "./network";
import type { Player } from "./player";
import { type Field, MAP, STEP_MS, Walker } from "./walker";

const WATCHERS: number = 24;
const JOIN_BATCH: number = 50;
/** More than any field has columns. */
const ROW: number = 1000;
const NEAREST: number = 20;
/** Not a divisor of any interval, so that looks fall on every phase. */
const LOOK_INTERVAL_MS: number = 23;
/** The default precision's bound, which also covers a float32. */
const MAX_RESTING_ERROR: number = 1 / 64 + 1e-4;

export interface Plan extends Conditions, Field {
  readonly protocol: "classic" | "compact" | "colyseus";
  readonly fights?: boolean;
  readonly seconds?: number;
  /** Where Colyseus is installed. */
  readonly sdkFolder?: string;
  /** Makes each player log in. */
  readonly jwtSecret?: string;
}

interface Member {
  readonly player: Player;
  readonly walker: Walker;
  readonly traffic: Traffic;
  /** For a watcher: when it last had an update of each player. */
  readonly heardAtMs: Map<number, number>;
}

/** What the watchers saw during one walk. */
export class Findings {
  steps: number = 0;
  looks: number = 0;
  sightings: number = 0;
  errorSum: number = 0;
  nearestErrorSum: number = 0;
  /** The longest that anyone who stayed in view went without an update. */
  stalestMs: number = 0;
  readonly delaysMs: number[] = [];
  readonly hitDelaysMs: number[] = [];
}

/** Many walking players, of whom a sample watch the others. */
export class Swarm {
  readonly members: Member[] = [];
  disconnected: number = 0;
  private readonly byId: Map<number, Walker> = new Map();
  private readonly watchers: Member[] = [];
  private readonly network: Network;
  private findings: Findings = new Findings();

  constructor(private readonly plan: Plan) {
    this.network = new Network(plan);
  }

  get watcherCount(): number {
    return this.watchers.length;
  }

  /** Over all players and not just the watchers, by where they truly stand. */
  get meanInView(): number {
    const cellOf = ({ walker: { position } }: Member): number =>
      Math.floor((position.z - MAP.minZ) / MAP.cellZ) * ROW + Math.floor((position.x - MAP.minX) / MAP.cellX);
    const cells = Map.groupBy(this.members, cellOf);
    let pairs = 0;
    for (const [cell, { length }] of cells)
      for (const dz of [-ROW, 0, ROW])
        for (const dx of [-1, 0, 1]) pairs += length * (cells.get(cell + dz + dx)?.length ?? 0);
    return pairs / this.members.length - 1;
  }

  async join(): Promise<void> {
    const sentMoves = new SentMoves();
    await this.network.open();
    if (this.plan.roundTripMs > 0) setInterval(() => this.network.deliver(performance.now()), 1);
    // In batches, which keeps the spawn area from filling up.
    for (let first = 0; first < this.plan.players; first += JOIN_BATCH) {
      const length = Math.min(JOIN_BATCH, this.plan.players - first);
      await Promise.all(Array.from({ length }, (_, index: number) => this.add(first + index, sentMoves)));
    }
  }

  async walk(durationMs: number): Promise<Findings> {
    const { members } = this;
    const findings = new Findings();
    const startMs = performance.now();
    this.findings = findings;
    for (const { traffic } of members) traffic.payloadBytes = traffic.headerBytes = 0;
    for (let nowMs = startMs, lookAtMs = startMs; nowMs < startMs + durationMs; nowMs = performance.now()) {
      const due = Math.min(((nowMs - startMs) / STEP_MS) * members.length, findings.steps + 1000);
      while (findings.steps < due) {
        const member = members[findings.steps++ % members.length];
        member?.walker.step(nowMs);
        member?.player.move(member.walker.position);
        const round = Math.floor((findings.steps - 1) / members.length);
        if (this.plan.fights && (round + ((findings.steps - 1) % members.length)) % 10 === 0)
          member?.player.send?.(ATTACK_ID, attackAt(performance.now()));
      }
      const watcher = nowMs >= lookAtMs ? this.watchers[findings.looks % this.watchers.length] : undefined;
      if (watcher) this.look(watcher, performance.now());
      if (watcher) lookAtMs = nowMs + LOOK_INTERVAL_MS;
      await Bun.sleep(1);
    }
    this.findings = new Findings();
    return findings;
  }

  /** Each goes on reporting the place where it stands, as a game's loop would. */
  async stand(durationMs: number): Promise<void> {
    for (const untilMs = performance.now() + durationMs; performance.now() < untilMs; await Bun.sleep(STEP_MS))
      for (const { player, walker } of this.members) player.move(walker.position);
  }

  /** Once all stand still: the watchers who miss a neighbour, keep a ghost, or draw someone in the wrong place. */
  wrongViews(): number {
    const round = this.plan.protocol === "compact" ? (value: number) => Math.round(value * 32) / 32 : Math.fround;
    const apart = (a: number, b: number, min: number, size: number): number =>
      Math.abs(Math.floor((round(a) - min) / size) - Math.floor((round(b) - min) / size));
    return this.watchers.filter(({ player, walker: { position: own } }: Member): boolean => {
      const drawn = new Map(player.drawn?.());
      return [...this.byId].some(([id, { position }]): boolean => {
        const seen = drawn.get(id);
        const isNear =
          apart(own.x, position.x, MAP.minX, MAP.cellX) <= 1 && apart(own.z, position.z, MAP.minZ, MAP.cellZ) <= 1;
        if (id === player.id || !isNear) return seen !== undefined;
        return !seen || Math.max(Math.abs(seen.x - position.x), Math.abs(seen.z - position.z)) > MAX_RESTING_ERROR;
      });
    }).length;
  }

  private async add(index: number, sentMoves: SentMoves): Promise<void> {
    const isWatcher = index % Math.ceil(this.plan.players / WATCHERS) === 0;
    const traffic = { payloadBytes: 0, headerBytes: 0 };
    const { jwtSecret } = this.plan;
    const token =
      jwtSecret && (await mintToken({ jwtSecret, jwtIssuer: "", jwtAudience: "" }, `walker-${index}`, 3600));
    const heardAtMs = new Map<number, number>();
    const heard = (id: number, sentAtMs: number): void => {
      const nowMs = performance.now();
      heardAtMs.set(id, nowMs);
      this.findings.delaysMs.push(nowMs - sentAtMs);
    };
    const seat = {
      network: this.network,
      traffic,
      isWatcher,
      token,
      heard,
      heardHit: (sentAtMs: number): void => void this.findings.hitDelaysMs.push(performance.now() - sentAtMs),
      closed: (): void => void this.disconnected++,
    };
    const { protocol, sdkFolder = "", port } = this.plan;
    const joiners = {
      classic: () => joinClassic(seat),
      compact: () => joinCompact(seat, sentMoves),
      colyseus: () => joinColyseus(seat, sentMoves, sdkFolder, port, index),
    };
    const player = await joiners[protocol]();
    const member = { player, walker: new Walker(this.plan), traffic, heardAtMs };
    player.move(member.walker.position);
    this.members.push(member);
    this.byId.set(player.id, member.walker);
    if (isWatcher) this.watchers.push(member);
  }

  private look({ player, walker, heardAtMs }: Member, nowMs: number): void {
    const { findings } = this;
    const drawn = new Map<number, Position>(player.drawn?.());
    const sightings: { readonly distance: number; readonly error: number }[] = [];
    for (const id of heardAtMs.keys()) if (!drawn.has(id)) heardAtMs.delete(id);
    for (const [id, position] of drawn) {
      const other = this.byId.get(id);
      if (other === undefined) continue;
      sightings.push({ distance: other.distanceAt(nowMs, walker.position), error: other.distanceAt(nowMs, position) });
      if (!heardAtMs.has(id)) heardAtMs.set(id, nowMs);
      findings.stalestMs = Math.max(findings.stalestMs, nowMs - Math.max(heardAtMs.get(id) ?? nowMs, other.restedAtMs));
    }
    findings.looks++;
    findings.sightings += sightings.length;
    for (const [rank, { error }] of sightings.sort((a, b) => a.distance - b.distance).entries()) {
      findings.errorSum += error;
      if (rank < NEAREST) findings.nearestErrorSum += error / NEAREST;
    }
  }
}
