import { setImmediate } from "node:timers/promises";
import type { GridMap } from "../api/map";
import { messageOf } from "../base/errors";
import type { Bot } from "./bot";
import { LatencyProbe } from "./latency-probe";
import { BotLevels } from "./levels";
import { Measurements, recordMs } from "./measurements";
import { SentMoves } from "./sent-moves";
import type { Target } from "./target";
import { findWrongViews, levelMapUnder, type WrongViews } from "./views";
import { STEP_MS, type Walk, Wander } from "./walk";

export const MODES = ["walk", "chat", "gather", "churn"] as const;
export type Mode = (typeof MODES)[number];

/** Many bots have fewer watchers, since one watcher costs as much as thirty others. */
const WATCHERS = { few: 32, many: 12 } as const;
/** Few enough that the spawn area does not fill, nor a listener's backlog. */
const JOINING_AT_ONCE: number = 50;
const TURN_MS: number = 4;
const MANY_BOTS: number = 1000;
/** For each step of each bot: a line every 5 s, and a stay of 10 s, on average. */
const CHAT_CHANCE: number = STEP_MS / 5000;
const LEAVE_CHANCE: number = STEP_MS / 10_000;
const STEPS_PER_SECOND: number = 1000 / STEP_MS;
const SETTLE_CHECKS: number = 20;
const SETTLE_CHECK_MS: number = 250;

export interface BotPlan {
  readonly players: number;
  readonly mode: Mode;
  readonly tokens: readonly string[];
  /** For the classic protocol, which does not send the map. */
  readonly map: GridMap;
  /** Nobody named `map`, so views that are right for a level are right too. */
  readonly isMapGuessed?: boolean;
  /** A game's message, which each bot sends once a second. */
  readonly send?: { readonly id: number; readonly body: Uint8Array };
  /** The walk of the bot with this index, in place of the mode's. */
  walkOf?(index: number): Walk;
  readonly observer?: Observer;
  /** Runs them as many bots are run, however few they are. */
  readonly isMany?: boolean;
}

/** For measuring more than the report holds. Each method is as in BotOptions or TrafficMeter, for the bot with this index. */
export interface Observer {
  heard(index: number, id: number): void;
  entered(index: number, id: number): void;
  left(index: number, id: number): void;
  received(id: number, body: Uint8Array): void;
  receivedBytes(index: number, bytes: number, isDatagram: boolean): void;
}

export interface TransferCounts {
  done: number;
  failed: number;
}

/** A bot before a reload of `ninegrid dev`, which knows it by its client. */
interface Former {
  readonly client: string;
  readonly walk: Walk | undefined;
}

/** A fixed number of bots. An index is empty while its bot is joining, and after it has been dropped. */
export class BotPool {
  measured: Measurements = new Measurements();
  /** Counts by cause. */
  readonly refusals: Map<string, number> = new Map();
  readonly disconnects: Map<string, number> = new Map();
  /** Since the first bot joined, because most bots move to their region's node at once. */
  readonly transfers: TransferCounts = { done: 0, failed: 0 };
  private readonly members: ({ readonly bot: Bot; readonly walk: Walk; readonly probe: LatencyProbe } | undefined)[] =
    [];
  private readonly sentMoves: SentMoves = new SentMoves();
  private readonly levels: BotLevels = new BotLevels();
  private readonly departed: Set<number> = new Set();
  private readonly rejoining: Set<Promise<void>> = new Set();

  constructor(
    private readonly target: Target,
    private readonly plan: BotPlan,
  ) {}

  get bots(): Bot[] {
    return this.members.flatMap((member) => (member ? [member.bot] : []));
  }

  botAt(index: number): Bot | undefined {
    return this.members[index]?.bot;
  }

  /** The first bot joins alone. If it cannot get in, the others do not try. */
  async join(): Promise<void> {
    await this.add(0);
    if (this.botAt(0) === undefined) return;
    let next = 1;
    const addInTurn = async (): Promise<void> => {
      while (next < this.plan.players) await this.add(next++);
    };
    await Promise.all(Array.from({ length: JOINING_AT_ONCE }, addInTurn));
  }

  /** Each bot steps ten times a second, and the bots' steps are spread evenly. Ends early if all bots are dropped. */
  async play(seconds: number, isCutShort: () => boolean): Promise<Measurements> {
    const { players } = this.plan;
    const measured = new Measurements();
    this.measured = measured;
    while (measured.seconds < seconds && !isCutShort() && (this.rejoining.size > 0 || this.members.some(Boolean))) {
      const turnAtMs = performance.now();
      const due = Math.min((measured.seconds * 1000 * players) / STEP_MS, measured.steps + players);
      while (measured.steps < due) this.step(measured.steps++);
      const steppedAtMs = performance.now();
      // Many bots read their packets once a turn, since waking for each packet costs more than reading it.
      if (!this.isMany) await Bun.sleep(TURN_MS);
      else {
        await setImmediate();
        Bun.sleepSync(Math.max(0, Math.round(turnAtMs + TURN_MS - performance.now())));
      }
      recordMs(measured.ownLags, performance.now() - steppedAtMs - TURN_MS);
    }
    return measured;
  }

  /** Waits for the last moves to arrive, and returns the errors that remain in the views. */
  async settle(): Promise<WrongViews> {
    await Promise.all(this.rejoining);
    for (let check = 1; ; check++) {
      await Bun.sleep(SETTLE_CHECK_MS / 2);
      for (const bot of this.bots) bot.poll?.();
      await Bun.sleep(SETTLE_CHECK_MS / 2);
      const { bots, departed, plan } = this;
      const wrong = (plan.isMapGuessed ? [plan.map, levelMapUnder(bots, plan.map)] : [plan.map])
        .map((map: GridMap) => findWrongViews(bots, departed, map))
        .reduce((best: WrongViews, other: WrongViews) => (other.views < best.views ? other : best));
      if (wrong.views === 0 || check === SETTLE_CHECKS) return wrong;
    }
  }

  close(): void {
    for (const bot of this.bots) bot.close();
  }

  private get isMany(): boolean {
    return this.plan.isMany ?? this.plan.players >= MANY_BOTS;
  }

  private step(stepNumber: number): void {
    const { mode, players, send } = this.plan;
    const index = stepNumber % players;
    const member = this.members[index];
    if (member === undefined) return;
    const { bot, walk, probe } = member;
    this.measured.noteSilence(probe.silenceMs);
    bot.move(walk.next(bot, performance.now()));
    // Adding the index spreads the bots' messages over each second.
    if (send && (Math.floor(stepNumber / players) + index) % STEPS_PER_SECOND === 0) bot.send(send.id, send.body);
    if (mode === "chat" && Math.random() < CHAT_CHANCE)
      bot.say(`Line ${++this.measured.chatLines}, from bot ${index + 1}.`);
    if (mode !== "churn" || Math.random() >= LEAVE_CHANCE) return;
    bot.close();
    this.remove(index);
    // KCP cannot say that it has left, so the server shows it until its time-out.
    if (this.target.url.protocol !== "kcp:") this.departed.add(bot.id);
    this.measured.rejoins++;
    this.rejoin(index);
  }

  private rejoin(index: number, former?: Former): void {
    const rejoin: Promise<void> = this.add(index, former).finally(() => this.rejoining.delete(rejoin));
    this.rejoining.add(rejoin);
  }

  private async add(index: number, former?: Former): Promise<void> {
    const client = former?.client ?? crypto.randomUUID();
    const { players, map, mode, observer } = this.plan;
    const probe = new LatencyProbe(this.sentMoves);
    const options = {
      name: `Bot ${index + 1}`,
      client,
      token: this.plan.tokens[index],
      isWatcher: index % Math.ceil(players / (this.isMany ? WATCHERS.many : WATCHERS.few)) === 0,
      sentMoves: this.sentMoves,
      levels: this.levels,
      corrected: (): void => void this.measured.corrections++,
      heard: (id: number, sentAtMs: number): void => {
        probe.hearMove(this.measured, id, sentAtMs);
        observer?.heard(index, id);
      },
      entered: (id: number): void => {
        probe.noteEntry(id);
        observer?.entered(index, id);
      },
      left: (id: number): void => observer?.left(index, id),
      received: (id: number, body: Uint8Array): void => observer?.received(id, body),
      transferred: (): void => void this.transfers.done++,
      transferFailed: (): void => void this.transfers.failed++,
      dropped: (why: string, isReload?: boolean): void => {
        if (isReload) this.rejoin(index, { client, walk: this.members[index]?.walk });
        else count(this.disconnects, why);
        this.remove(index);
      },
    };
    const meter = {
      sent: (bytes: number): void => {
        this.measured.bytesOut += bytes;
      },
      received: (bytes: number, isDatagram: boolean): void => {
        probe.hearBytes(this.measured, bytes);
        observer?.receivedBytes(index, bytes, isDatagram);
      },
    };
    try {
      const bot = await this.target.join(options, meter);
      const walk = former?.walk ?? this.plan.walkOf?.(index) ?? new Wander(map, mode === "gather");
      this.members[index] = { bot, walk, probe };
      this.departed.delete(bot.id);
      // If the game refuses this, the bot walks from where it spawned.
      if (!former) for (const place of walk.start(bot)) bot.move(place);
    } catch (error) {
      count(this.refusals, String(messageOf(error)));
    }
  }

  private remove(index: number): void {
    this.sentMoves.forget(this.members[index]?.bot.id ?? 0);
    this.members[index] = undefined;
  }
}

function count(counts: Map<string, number>, cause: string): void {
  counts.set(cause, (counts.get(cause) ?? 0) + 1);
}
