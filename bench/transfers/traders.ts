// Real clients that walk, fight and trade in bench/games/market.ts, and check all that they are sent.

import { type Client, connect, type RemoteEntity } from "ninegrid/client";
import { mintToken } from "../../src/accounts/tokens";
import { bulkDialer } from "../../src/bots/bulk-dial";
import { dialAt } from "../../src/client/addresses";
import { join } from "../../src/client/join";
import type { Dial } from "../../src/client/socket";
import { AnswerSchema, AskSchema } from "../../test/fixtures/gen/spells_pb";
import {
  bytesOf,
  FIRST_GOLD,
  type Note,
  noteIn,
  type Question,
  type Reply,
  Way,
  type WayName,
} from "../games/market-rules";
import { type Field, MAP, STEP_MS, Walker } from "../walker";
import { Ledger } from "./ledger";

const GROUP_SIZE: number = 10;
/** These few speak to the zone and the world, since each such note goes to every bot. */
const SPEAKERS: number = 4;
const PERIOD_MS = {
  request: 1000,
  attack: 1000,
  direct: 1000,
  whisper: 4000,
  group: 5000,
  speech: 2000,
  trade: 20_000,
};
/** A bot's moves wait behind its trade, and the server predicts past them while it or the bots stall. */
const LAG_MS: number = 1500;
const SLACK: number = 6;
/** One bot in so many uses `connect`. The rest are the same client on cheaper sockets, and smooth nobody's motion. */
const PLAIN_EVERY: number = 11;
/** More bots than this share the same number of deeds, so that two cores can run them and the nodes. */
const FULL_PACE_BOTS: number = 300;
const MAX_SHOWN: number = 40;

export interface Bot {
  readonly index: number;
  readonly account: string;
  readonly client: Client;
  readonly walker: Walker;
  /** The last serial from each sender. */
  readonly serials: Map<number, number>;
  serial: number;
  /** When its walker last stepped. It stands until the play starts, and after. */
  walkedAtMs: number;
  machine: string;
  /** What the store should hold at the end. */
  gold: number;
  blows: number;
}

export class Traders {
  readonly bots: Bot[] = [];
  readonly ledger: Ledger = new Ledger();
  readonly counts = {
    disconnects: 0,
    vanishings: 0,
    corrections: 0,
    outOfCallOrder: 0,
    failedTrades: 0,
    trades: 0,
    tradesAcrossMachines: 0,
    transfers: 0,
    longestRequestMs: 0,
  };
  openRequests: number = 0;
  private readonly byId: Map<number, Bot> = new Map();
  private readonly dials: Map<string, Dial> = new Map();
  private shownCount: number = 0;

  constructor(
    private readonly field: Field,
    private readonly jwtSecret: string,
  ) {}

  /** Call it for each URL before a transfer can name it. */
  async prepare(url: URL): Promise<void> {
    this.dials.set(url.host, await bulkDialer(url, undefined, false));
  }

  async join(url: string, index: number): Promise<void> {
    const [account, walker] = [`trader-${index}`, new Walker(this.field)];
    const token = await mintToken({ jwtSecret: this.jwtSecret, jwtIssuer: "", jwtAudience: "" }, account, 3600);
    const { x, z } = walker.position;
    const options = { token, params: { x, z, group: Math.floor(index / GROUP_SIZE) } };
    const dial = dialAt(new URL(url), ["tcp", "ws"], ({ host }: URL) => this.dials.get(host) as Dial);
    const client = await (index % PLAIN_EVERY === 0
      ? connect(url, options)
      : join(dial, { ...options, follow: "raw" }));
    const bot: Bot = {
      ...{ index, account, client, walker, serials: new Map() },
      ...{ serial: 0, walkedAtMs: Number.POSITIVE_INFINITY, machine: "", gold: FIRST_GOLD, blows: 0 },
    };
    this.bots[index] = bot;
    this.byId.set(client.id, bot);
    for (const [name, id] of Object.entries(Way))
      client.on(id, (body: Uint8Array) => this.receive(bot, name as WayName, noteIn(body)));
  }

  /** From now on, these events are faults. */
  watch(): void {
    const { counts } = this;
    for (const bot of this.bots) {
      const fault = (count: keyof typeof counts, what: string): void => {
        counts[count]++;
        this.show(bot, what);
      };
      bot.client.on("disconnect", (error: Error) => fault("disconnects", `was disconnected: ${error.message}`));
      bot.client.on("close", (error: Error) => fault("disconnects", `was closed: ${error.message}`));
      bot.client.on("place", () => fault("corrections", "was put elsewhere"));
      bot.client.on("leave", ({ id }: RemoteEntity): void => {
        const other = this.byId.get(id);
        if (other === undefined) return;
        if (areClose(bot, other)) fault("vanishings", `saw ${nameOf(other)} vanish`);
        this.ledger.stream("nearby", other.index, bot.index).excuseRest();
      });
    }
  }

  /** Plays until `isOver`, with each bot in turn. Resolves with the share of their steps that they found the time for. */
  async play(isOver: () => boolean): Promise<number> {
    const { bots } = this;
    const startMs = performance.now();
    for (const bot of bots) bot.walkedAtMs = startMs + STEP_MS * (bot.index / bots.length - 1.5);
    let [steps, dueSteps] = [0, 0];
    while (!isOver()) {
      await Bun.sleep(5);
      const lastDue = dueSteps;
      dueSteps = Math.floor(((performance.now() - startMs) / STEP_MS) * bots.length);
      for (let left = Math.min(dueSteps - lastDue, bots.length); left > 0; left--)
        this.step(bots[steps++ % bots.length] as Bot);
    }
    for (const bot of bots) bot.walkedAtMs = Number.POSITIVE_INFINITY;
    return steps / dueSteps;
  }

  /** Stops showing faults, and closes every client. */
  close(): void {
    this.shownCount = MAX_SHOWN;
    for (const { client } of this.bots) client.close();
  }

  private step(bot: Bot): void {
    const { bots } = this;
    const pace = Math.min(1, FULL_PACE_BOTS / bots.length);
    const isTime = (deed: keyof typeof PERIOD_MS): boolean => Math.random() < (pace * STEP_MS) / PERIOD_MS[deed];
    const anyone = (): Bot =>
      bots[(bot.index + 1 + Math.floor(Math.random() * (bots.length - 1))) % bots.length] as Bot;
    const partner = bots[(bot.index + 1) % bots.length] as Bot;
    const first = bot.index - (bot.index % GROUP_SIZE);
    bot.client.move(walkOn(bot).position);
    if (isTime("request")) void this.ask(bot);
    if (isTime("direct")) this.send(bot, "direct", [partner]);
    if (isTime("whisper")) this.send(bot, "tell", [partner]);
    if (isTime("group")) this.send(bot, "group", bots.slice(first, first + GROUP_SIZE));
    if (bot.index < SPEAKERS && isTime("speech")) this.send(bot, "zone", bots);
    if (bot.index < SPEAKERS && isTime("speech")) this.send(bot, "world", bots);
    if (isTime("trade")) void this.ask(bot, Math.random() < 0.5 ? anyone() : (this.neighbourOf(bot) ?? partner));
    if (!isTime("attack")) return;
    this.send(bot, "nearby", [bot, ...this.inViewOf(bot).filter((other: Bot) => isSureToHear(other, bot))]);
    this.send(bot, "tell", [this.neighbourOf(bot) ?? partner]);
  }

  private inViewOf({ client }: Bot): Bot[] {
    return [...client.entities.keys()].flatMap((id: number) => this.byId.get(id) ?? []);
  }

  private neighbourOf(bot: Bot): Bot | undefined {
    const inView = this.inViewOf(bot);
    return inView[Math.floor(Math.random() * inView.length)];
  }

  private send(bot: Bot, way: WayName, receivers: readonly Bot[]): void {
    let number: number | undefined;
    for (const { index } of receivers) number = this.ledger.stream(way, bot.index, index).expect(number);
    const target = receivers[0] as Bot;
    if (way === "tell") target.blows++;
    bot.client.send(
      Way[way],
      bytesOf({ from: bot.index, number: number ?? 0, serial: ++bot.serial, target: target.client.id }),
    );
  }

  private receive(bot: Bot, way: WayName, { from, number, serial }: Note): void {
    const sender = this.bots[from] as Bot;
    const fault = this.ledger.stream(way, from, bot.index).take(number);
    if (fault) this.show(bot, `${way} from ${nameOf(sender)}: ${fault}`);
    // A tell's note is sent by its victim's handler, and so is in no order with the sender's own calls.
    if (way === "tell") return;
    if (!fault && serial < (bot.serials.get(from) ?? 0)) {
      this.counts.outOfCallOrder++;
      this.show(bot, `${way} from ${nameOf(sender)} came after a later message of another way`);
    }
    bot.serials.set(from, serial);
  }

  private async ask(bot: Bot, payee?: Bot): Promise<void> {
    const { counts, ledger } = this;
    const amount = payee ? 1 + Math.floor(Math.random() * 20) : 0;
    const question = JSON.stringify({ target: payee?.client.id, amount } satisfies Question);
    const startMs = performance.now();
    ledger.stream("request", bot.index, bot.index).expect();
    this.openRequests++;
    const answer = await bot.client
      .request(AskSchema, AnswerSchema, { question })
      .catch((error: Error) => this.show(bot, `had a request fail: ${error.message}`));
    this.openRequests--;
    if (!answer) return;
    const { number, machine, failure }: Reply = JSON.parse(answer.text);
    const fault = ledger.stream("request", bot.index, bot.index).take(number);
    if (fault) this.show(bot, `request: ${fault}`);
    counts.longestRequestMs = Math.max(counts.longestRequestMs, Math.round(performance.now() - startMs));
    if (bot.machine !== "" && bot.machine !== machine) counts.transfers++;
    bot.machine = machine;
    if (payee === undefined) return;
    if (failure) {
      counts.failedTrades++;
      this.show(bot, `could not pay ${nameOf(payee)}: ${failure}`);
      return;
    }
    counts.trades++;
    if (payee.machine !== machine) counts.tradesAcrossMachines++;
    bot.gold -= amount;
    payee.gold += amount;
  }

  private show(bot: Bot, what: string): void {
    if (this.shownCount++ < MAX_SHOWN) console.error(`${new Date().toISOString()} ${nameOf(bot)} ${what}`);
  }
}

/** A bot that is late takes all the steps that it has missed, since the server has predicted them. */
function walkOn(bot: Bot): Walker {
  while (bot.walkedAtMs + STEP_MS <= performance.now()) {
    bot.walkedAtMs += STEP_MS;
    bot.walker.step(bot.walkedAtMs);
  }
  return bot.walker;
}

function nameOf({ client, machine }: Bot): string {
  return `${client.id} (last on ${machine})`;
}

function isSureToHear(listener: Bot, speaker: Bot): boolean {
  return listener.client.entities.has(speaker.client.id) && areClose(listener, speaker);
}

/** Whether they are in each other's nine cells, wherever on its last stretch the server has each. */
function areClose(one: Bot, other: Bot): boolean {
  const nowMs = performance.now();
  const places = [one, other]
    .map(walkOn)
    .flatMap((walker: Walker) => [walker.position, walker.placeAt(nowMs - LAG_MS)]);
  const cellsApart = (along: readonly number[], size: number): number =>
    Math.floor((Math.max(...along) + SLACK) / size) - Math.floor((Math.min(...along) - SLACK) / size);
  const [xs, zs] = [places.map(({ x }) => x - MAP.minX), places.map(({ z }) => z - MAP.minZ)];
  return cellsApart(xs, MAP.cellX) <= 1 && cellsApart(zs, MAP.cellZ) <= 1;
}
