// Every label's values come from a fixed list, or are the bounded names of the game's code, so no client can add a series.

import { Counter, Gauge, Histogram, Registry } from "@prometheus-io/client";
import type { Accounts } from "../accounts/accounts";
import { INCIDENTS, type Incidents } from "../base/incidents";
import { PROTOCOLS, type Telemetry, type Timing, type Traffic } from "../base/telemetry";
import type { Membership } from "../cluster/node/membership";
import type { Chat } from "../game/chat/chat";
import type { NamedCode } from "../game/hooks/code-names";
import type { Faults } from "../game/hooks/faults";
import type { Stopwatch } from "../game/hooks/stopwatch";
import type { GameRoutes } from "../game/http/routes";
import type { Tells } from "../game/messages/tells";
import type { Navigators } from "../game/navigation/navigators";
import type { Population } from "../game/node/population";
import type { Queues } from "../game/queues/queues";
import type { Zones } from "../game/zones/zones";
import type { TaskRunner } from "../tasks/task";
import type { RecentCodeTimes } from "./code-times";
import { collectPlayerStats, type PlayerStats } from "./player-stats";

const SECONDS: number[] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5];
const CONNECTION_TYPES = [
  "classic tcp",
  "classic websocket",
  "classic kcp",
  "compact tcp",
  "compact websocket",
] as const;

type Series = readonly [labels: Record<string, string>, value: number];
type Read = (stats: PlayerStats) => number | readonly Series[];

export type Scrape = Awaited<ReturnType<Registry["getMetricsAsJSON"]>>;

export const REFUSALS = {
  name: "ninegrid_refusals_total",
  help: "Clients and messages turned away.",
  labelNames: ["reason"],
};
/** These describe the whole world and not one node, or are a maximum, so a process does not add them up. */
const NOT_SUMMED: Readonly<Record<string, "max" | "min">> = {
  ninegrid_zones: "max",
  ninegrid_game_code_longest_seconds: "max",
  ninegrid_cluster_nodes: "max",
  ninegrid_cluster_in_touch: "min",
};

export interface MetricsParts {
  readonly telemetry: Telemetry;
  readonly population: Population;
  readonly zones: Zones;
  readonly incidents: Incidents;
  readonly faults: Faults;
  readonly stopwatch: Stopwatch;
  readonly chat: Chat;
  readonly tells: Tells;
  readonly navigators: Navigators;
  readonly http: GameRoutes;
  readonly queues: Queues;
  readonly tasks: TaskRunner;
  readonly accounts: Accounts;
  readonly cluster: Membership;
}

/** One node's registry. Each part keeps its own plain counters, which are copied in at each scrape. */
export function nodeMetrics(parts: MetricsParts, recent: RecentCodeTimes): () => Promise<Scrape> {
  const { telemetry, population, zones, incidents, faults, chat, tells, navigators, tasks, cluster } = parts;
  const { writer, transactions } = parts.accounts;
  const registry = new Registry();
  const registers = [registry];
  const updates: ((stats: PlayerStats) => void)[] = [];

  /** A name that ends in `_total` is a counter. */
  function define(name: string, help: string, read: Read, labelNames: string[] = []): void {
    const Metric = name.endsWith("_total") ? Counter : Gauge;
    const metric = new Metric({ name, help, labelNames, registers, aggregator: NOT_SUMMED[name] ?? "sum" });
    updates.push((stats: PlayerStats): void => {
      const value = read(stats);
      metric.reset();
      for (const [labels, amount] of typeof value === "number" ? [[{}, value] as const] : value)
        metric.inc(labels, amount);
    });
  }

  function defineTraffic(name: string, help: string, field: keyof Traffic): void {
    const read = (): Series[] => PROTOCOLS.map((protocol) => [{ protocol }, telemetry.traffic[protocol][field]]);
    define(name, help, read, ["protocol"]);
  }

  function defineByCode(name: string, help: string, read: (code: NamedCode) => number): void {
    const series = (code: NamedCode): Series => [{ name: code.name, at: code.at }, read(code)];
    define(name, help, () => parts.stopwatch.names.all.map(series), ["name", "at"]);
  }

  function longestCalls(): Series[] {
    const idle = parts.stopwatch.names.all.map(({ name, at }: NamedCode): Series => [{ name, at }, 0]);
    return [...idle, ...recent.read().map(({ name, at, longestMs }): Series => [{ name, at }, longestMs / 1000])];
  }

  const connections = (stats: PlayerStats): Series[] =>
    CONNECTION_TYPES.map((type) => {
      const [protocol = "", transport = ""] = type.split(" ");
      return [{ protocol, transport }, stats.connections.get(type) ?? 0];
    });
  const refusals = (): Series[] => INCIDENTS.map((reason) => [{ reason }, incidents.counts[reason] ?? 0]);

  define("ninegrid_players", "Players in the world.", (stats) => stats.players);
  define("ninegrid_connections", "Players, joining ones too, by their way in.", connections, ["protocol", "transport"]);
  define("ninegrid_udp_players", "Compact players whose side channel is up.", (stats) => stats.withUdp);
  define("ninegrid_throttled_players", "Compact players who are over their budget.", (stats) => stats.throttled);
  define("ninegrid_entities", "Server entities.", () => population.npcCount);
  define("ninegrid_zones", "Zones.", () => zones.all.length);
  defineTraffic("ninegrid_received_messages_total", "Frames received, moves included.", "messagesIn");
  defineTraffic("ninegrid_sent_messages_total", "Chat, actions and game messages, for each recipient.", "messagesOut");
  defineTraffic("ninegrid_received_bytes_total", "Bytes received, without packet headers.", "bytesIn");
  defineTraffic("ninegrid_sent_bytes_total", "Bytes sent, without packet headers.", "bytesOut");
  defineTraffic("ninegrid_writes_total", "Stream writes and datagrams.", "writes");
  define("ninegrid_send_queue_bytes", "Waiting for clients to read.", (stats) => stats.sendQueueBytes);
  define("ninegrid_resend_buffer_bytes", "Kept for clients that may resume.", (stats) => stats.resendBuffers.bytes);
  define("ninegrid_inbox_queue_bytes", "Input waiting behind async handlers.", (stats) => stats.inboxBytes);
  define("ninegrid_chat_queue_bytes", "Chat waiting for the budget.", () => chat.budget.backlog);
  define("ninegrid_tell_queue_length", "Tells not yet delivered.", () => tells.waitingCount);
  define("ninegrid_task_queue_length", "Tasks waiting for a thread.", () => tasks.waitingCount);
  define("ninegrid_path_queue_length", "Server entities waiting for a path.", () => navigators.queueLength);
  define("ninegrid_http_requests_total", "Requests to the game's routes.", () => parts.http.answeredCount);
  define("ninegrid_http_running_requests", "Requests that the game is handling.", () => parts.http.runningCount);
  define("ninegrid_queue_players", "Players waiting for a match.", () => parts.queues.waits.playerCount);
  define("ninegrid_queue_matches_total", "Matches given to the game.", () => parts.queues.host.matchCount);
  define("ninegrid_queue_timeouts_total", "Players who found no match.", () => parts.queues.waits.timedOutCount);
  define(REFUSALS.name, REFUSALS.help, refusals, REFUSALS.labelNames);
  define("ninegrid_game_faults_total", "Errors in the game's handlers, hooks and timers.", () => faults.count);
  defineByCode("ninegrid_game_code_calls_total", "Calls of a handler, hook or timer.", (code) => code.calls);
  defineByCode("ninegrid_game_code_seconds_total", "Its time, up to any await.", (code) => code.totalMs / 1000);
  define("ninegrid_game_code_longest_seconds", "Its longest call in the last minute.", longestCalls, ["name", "at"]);
  defineByCode("ninegrid_game_code_stalls_total", "How often it held up a tick.", (code) => code.stalls);
  defineByCode("ninegrid_game_code_suspicions_total", "Untimed stalls during its awaits.", (code) => code.suspicions);
  define("ninegrid_resumes_total", "Sessions that went on over a new connection.", () => telemetry.resumedCount);
  define("ninegrid_saves_total", "Players saved.", () => writer.savedCount);
  define("ninegrid_save_failures_total", "Batches of saves that failed, to be tried again.", () => writer.failedCount);
  define("ninegrid_save_queue_length", "Players whose turn to be saved has come.", () => writer.waitingCount);
  define(
    "ninegrid_transaction_failures_total",
    "Transactions that the store did not take.",
    () => transactions.failedCount,
  );
  define("ninegrid_transaction_queue_length", "Transactions waiting or running.", () => transactions.waitingCount);
  define("ninegrid_cluster_nodes", "Nodes of the world that are being heard.", () => cluster.nodeCount);
  define("ninegrid_cluster_in_touch", "1 while every node here holds its lease.", () => Number(cluster.isInTouch));
  define("ninegrid_cluster_regions", "Sectors of 8 by 8 tiles listened to, for each node.", () => cluster.sectorCount);
  define("ninegrid_cluster_mirrors", "Other nodes' entities in range, for each node.", () => cluster.mirrorCount);
  define("ninegrid_cluster_gaps_total", "Lost batches that had to be repaired.", () => cluster.gapCount);
  define("ninegrid_transfers_out_total", "Players who moved to another node.", () => telemetry.transfers.out);
  define("ninegrid_transfers_in_total", "Players who came from another node.", () => telemetry.transfers.in);
  define("ninegrid_transfers_failed_total", "Transfers that were given up.", () => telemetry.transfers.failed);
  define("ninegrid_bus_received_bytes_total", "Bytes from other nodes.", () => telemetry.bus.bytesIn);
  define("ninegrid_bus_sent_bytes_total", "Bytes to other nodes.", () => telemetry.bus.bytesOut);

  const histogram = (name: string, help: string): Histogram =>
    new Histogram({ name, help, buckets: SECONDS, registers });
  const timings: Record<Timing, Histogram> = {
    flush: histogram("ninegrid_flush_seconds", "How long each flush took."),
    tick: histogram("ninegrid_tick_seconds", "How long each of the game's ticks took."),
    roundDelay: histogram("ninegrid_snapshot_delay_seconds", "How late each cell's compact snapshots began."),
    queuePass: histogram("ninegrid_queue_pass_seconds", "How long each pass of matchmaking took."),
    loopLag: histogram("ninegrid_event_loop_lag_seconds", "How late a timer fired, ten times a second."),
  };
  telemetry.watch((timing: Timing, ms: number): void => timings[timing].observe(ms / 1000));

  return (): Promise<Scrape> => {
    const stats = collectPlayerStats(population);
    for (const update of updates) update(stats);
    return registry.getMetricsAsJSON();
  };
}
