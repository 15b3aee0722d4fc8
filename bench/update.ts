// Replaces three real nodes in turn, under bots that walk, fight and trade. See docs/benchmarks.md.
// It needs nats-server, and an empty Postgres in TEST_POSTGRES_URL, as scripts/with-postgres.sh gives.
//
//   --players N     the map shrinks too
//   --seconds N     of play before, between and after the replacements
//   --workers N     in each process
//   --snapshot-rate N  2 by default, since two cores cannot run 1,000 clients and the nodes at the usual 10
//   --changed-game  the new nodes run a later build of the game
//   --stop-first    each node stops before its replacement starts
//   --no-transfers  the game allows none, so the checks of disconnects and losses must fail
//   --spoil         the game mistreats some messages and mints gold, so those checks must fail

import { loadavg } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { SQL } from "bun";
import { regionsOf } from "../src/cluster/placement/geometry";
import { FIRST_GOLD, MONSTERS_PER_REGION } from "./games/market-rules";
import { buildTools, readMetric, sum, withBroker } from "./harness";
import type { Faults } from "./transfers/ledger";
import { Machine } from "./transfers/machine";
import { type Bot, Traders } from "./transfers/traders";
import { mapOf, worldOf } from "./walker";

const MACHINES: number = 3;
const JOINS_AT_ONCE: number = 25;
const MAX_WAIT_MS: number = 15_000;
const SETTLE_MS: number = 6000;
/** The share of their steps that the bots must find the time for, or the run proves little. */
const MIN_OFFERED: number = 0.5;

const { values: flags } = parseArgs({
  options: {
    players: { type: "string", default: "1000" },
    seconds: { type: "string", default: "10" },
    workers: { type: "string", default: "1" },
    "snapshot-rate": { type: "string", default: "2" },
    "changed-game": { type: "boolean" },
    "stop-first": { type: "boolean" },
    "no-transfers": { type: "boolean" },
    spoil: { type: "boolean" },
  },
});
const [players, playMs] = [Number(flags.players), 1000 * Number(flags.seconds)];
if (!(players >= 2 && playMs > 0)) throw new Error("--players must be at least 2, and --seconds above 0");
const database: string = process.env.TEST_POSTGRES_URL ?? "";
if (database === "") throw new Error("run it with scripts/with-postgres.sh");
// About 11 other players are in view.
const cols: number = Math.max(4, Math.round(Math.sqrt(players / 2.5)));
const field = { cols, rows: 2 * cols, facesAhead: true };
const jwtSecret: string = crypto.randomUUID();
const traders = new Traders(field, jwtSecret);

await buildTools();
const loadBefore: number = loadavg()[0] ?? Number.NaN;
const { checks, figures } = await withBroker(replaceAll);
const messages: Record<string, Faults> = traders.ledger.faults;
const sumOf = (fault: keyof Faults): number => sum(Object.values(messages).map((faults: Faults) => faults[fault]));
const all = {
  ...checks,
  lost: sumOf("lost"),
  repeated: sumOf("repeated"),
  reordered: sumOf("reordered"),
  ...(await audit()),
};
console.table(messages);
console.table({ ...figures, loadBefore });
console.table(Object.fromEntries(Object.entries(all).map(([name, count]) => [name, { count, met: count === 0 }])));
process.exit(Object.values(all).every((count: number) => count === 0) ? 0 : 1);

/** Each of `checks` must be 0. */
async function replaceAll(nats: string): Promise<Record<"checks" | "figures", Record<string, number>>> {
  const machines: Machine[] = [];
  for (let index = 0; index < MACHINES; index++) machines.push(await start(`old-${index}`, "market.ts", nats));
  for (let first = 0; first < players; first += JOINS_AT_ONCE) {
    const indexes = Array.from({ length: Math.min(JOINS_AT_ONCE, players - first) }, (_, index) => first + index);
    const anyMachine = (): Machine => machines[Math.floor(Math.random() * MACHINES)] as Machine;
    await Promise.all(indexes.map((index: number) => traders.join(anyMachine().urls[index % 2 ? "ws" : "tcp"], index)));
  }
  await Bun.sleep(1000);
  traders.watch();
  let isOver = false;
  const playing = traders.play(() => isOver);
  const exits: { code: number; ms: number }[] = [];
  for (const [index, old] of [...machines].entries()) {
    await Bun.sleep(playMs);
    const game = flags["changed-game"] ? "market-next.ts" : "market.ts";
    if (flags["stop-first"]) exits.push(await stop(old));
    machines[index] = await start(`new-${index}`, game, nats);
    if (!flags["stop-first"]) exits.push(await stop(old));
  }
  await Bun.sleep(playMs);
  isOver = true;
  const offered = Number((await playing).toFixed(2));
  const isAwaited = (): boolean => Object.values(traders.ledger.faults).some(({ lost }: Faults) => lost > 0);
  for (const untilMs = Date.now() + MAX_WAIT_MS; isAwaited() && Date.now() < untilMs; ) await Bun.sleep(500);
  // For any repeats, and for the last round of transfers, in which a player is on no node for a moment.
  await Bun.sleep(SETTLE_MS);

  const { trades, tradesAcrossMachines, transfers, longestRequestMs, ...faults } = traders.counts;
  const [playersAfter, monstersAfter] = [
    await total(machines, "ninegrid_players"),
    await total(machines, "ninegrid_entities"),
  ];
  // The later build adds a stall to each region.
  const monstersDue = regionsOf(mapOf(field)).length * (MONSTERS_PER_REGION + (flags["changed-game"] ? 1 : 0));
  traders.close();
  const lastExits = await Promise.all(machines.map(stop));
  return {
    checks: {
      ...faults,
      playersMissing: players - playersAfter,
      monstersMissing: monstersDue - monstersAfter,
      botsTooSlow: Number(offered < MIN_OFFERED),
      badExits: [...exits, ...lastExits].filter(({ code }) => code !== 0).length,
    },
    figures: {
      ...{ players, offered, monsters: monstersAfter, transfers, trades, tradesAcrossMachines, longestRequestMs },
      longestStopMs: Math.max(...exits.map(({ ms }) => ms)),
    },
  };
}

function start(name: string, game: string, nats: string): Promise<Machine> {
  console.error(`${new Date().toISOString()} starting ${name}`);
  const env = {
    ...worldOf(field),
    NINEGRID_NATS: nats,
    NINEGRID_DATA: database,
    NINEGRID_JWT_SECRET: jwtSecret,
    NINEGRID_SNAPSHOT_RATE: flags["snapshot-rate"],
    NINEGRID_WORKERS: flags.workers,
    NO_TRANSFERS: flags["no-transfers"] ? "1" : "",
    SPOILS: flags.spoil ? "1" : "",
  };
  return Machine.start({
    name,
    game: join(import.meta.dir, "games", game),
    env,
    prepare: (url: URL) => traders.prepare(url),
  });
}

async function stop(machine: Machine): Promise<{ code: number; ms: number }> {
  console.error(`${new Date().toISOString()} stopping ${machine.name}`);
  const startMs = Date.now();
  return { code: await machine.stop(), ms: Date.now() - startMs };
}

async function total(machines: readonly Machine[], metric: string): Promise<number> {
  return sum(await Promise.all(machines.map((machine: Machine) => readMetric(machine, metric))));
}

/** Compares the store with the trades that were confirmed, and with the blows that were dealt. */
async function audit(): Promise<Record<string, number>> {
  await using sql = new SQL(database);
  const rows: { account: string; json: string }[] = await sql`SELECT account, json FROM ninegrid_characters`;
  const stored = new Map<string, Pick<Bot, "gold" | "blows">>(rows.map((row) => [row.account, JSON.parse(row.json)]));
  const wrongIn = (key: "gold" | "blows"): number =>
    traders.bots.filter((bot: Bot) => stored.get(bot.account)?.[key] !== bot[key]).length;
  return {
    goldGained: sum(Array.from(stored.values(), ({ gold }) => gold)) - players * FIRST_GOLD,
    accountsWithWrongGold: wrongIn("gold"),
    accountsWithWrongBlows: wrongIn("blows"),
  };
}
