import type { Area } from "../api/map";
import type { Clock } from "../base/clock";
import type { Log } from "../base/log";
import { CommandError, type CommandFailure, type Commands } from "../game/commands";
import type { Phase } from "../game/hooks/phase";
import type { GameLoop } from "../game/loop";
import type { ZoneHandle } from "../game/zones/zone";
import type { Siblings } from "../players/siblings";
import type { World } from "../world/world";
import { RecentCodeTimes } from "./code-times";
import type { CpuProfile } from "./cpu-profile";
import { planOf } from "./level-plan";
import { type Load, LoadMeter, type LoadMeterParts } from "./load-meter";
import { type MetricsParts, nodeMetrics, type Scrape } from "./metrics";
import { detailsOf, isResuming } from "./player-stats";
import type { LevelPlan, NodeStatus, PlayerDetails, ZoneSummary, ZoneView } from "./reports";
import { sampleThread } from "./sampler";
import { findPlayers, foldCase, MAX_LISTED_ZONES, type Matches, sortZones } from "./search";
import { summaryOf, viewOf } from "./zone-view";

export interface Heartbeat {
  readonly tickOverdueMs: number;
  readonly players: number;
  /** Since the last heartbeat. */
  readonly load: Load;
  readonly isInTouch: boolean;
  readonly nodeCount: number;
}

export interface CommandCall {
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** The player keys in `args` that each player's own worker has just confirmed. */
  readonly checkedKeys: readonly string[];
  readonly address: string | undefined;
}

export interface ThreadProfile {
  /** The worker's number, as in the log. Undefined without workers. */
  readonly worker: number | undefined;
  readonly profile: CpuProfile;
}

type CommandOutcome = { readonly json: string } | { readonly reason: CommandFailure; readonly message: string };

/** What the admin port asks of one node, which may be on another thread. A node reports only what it owns. */
export interface Reporter {
  /** Has no time limit, since Health measures how long the answer takes. */
  heartbeat(): Promise<Heartbeat>;
  status(zoneFilter: string): Promise<NodeStatus>;
  /** `name` defaults to the main zone, and each edge of `area` to the map's edge. */
  zone(name: string | undefined, area: Partial<Area>): Promise<ZoneView | undefined>;
  level(zone: string | undefined): Promise<LevelPlan | undefined>;
  player(idOrKey: number | string): Promise<PlayerDetails | undefined>;
  findPlayers(text: string): Promise<Matches>;
  command(call: CommandCall): Promise<CommandOutcome>;
  metrics(): Promise<Scrape>;
  /** Ends early if the node stops. */
  profile(durationMs: number): Promise<ThreadProfile>;
}

interface ReporterParts extends LoadMeterParts, MetricsParts {
  readonly world: World;
  readonly clock: Clock;
  readonly gameLog: Log;
  readonly commands: Commands;
  readonly loop: GameLoop;
  readonly phase: Phase;
  readonly siblings: Siblings | undefined;
}

export class NodeReporter implements Reporter {
  readonly metrics: () => Promise<Scrape>;
  private readonly loadMeter: LoadMeter;
  private readonly codeTimes: RecentCodeTimes;

  constructor(
    private readonly parts: ReporterParts,
    realClock: Clock,
  ) {
    this.loadMeter = new LoadMeter(parts, realClock);
    this.codeTimes = new RecentCodeTimes(parts.stopwatch.names, realClock);
    this.metrics = nodeMetrics(parts, this.codeTimes);
  }

  async heartbeat(): Promise<Heartbeat> {
    const { loop, cluster, world } = this.parts;
    return {
      tickOverdueMs: loop.ticker.overdueMs,
      players: world.outbox.everyone.size,
      load: this.loadMeter.take(),
      isInTouch: cluster.isInTouch,
      nodeCount: cluster.nodeCount,
    };
  }

  async status(zoneFilter: string): Promise<NodeStatus> {
    const { world, population, zones, commands } = this.parts;
    const { all } = zones;
    const wanted = foldCase(zoneFilter);
    const matching = wanted === "" ? all : all.filter(({ name }: ZoneHandle) => foldCase(name).includes(wanted));
    return {
      players: world.outbox.everyone.size,
      resuming: [...population.players].filter(isResuming).length,
      entities: population.npcCount,
      // Every zone with a player is sent, since it may be among the busiest in the total of all workers.
      zones: sortZones(matching.map(summaryOf), zoneFilter).filter(
        ({ players }: ZoneSummary, index: number) => index < MAX_LISTED_ZONES || players > 0,
      ),
      matchingZoneCount: matching.length,
      zoneCount: all.length,
      code: this.codeTimes.read(),
      commands: commands.all,
    };
  }

  async zone(name: string | undefined, area: Partial<Area>): Promise<ZoneView | undefined> {
    const { zones, commands, cluster } = this.parts;
    const zone = name === undefined ? zones.main : zones.find(name);
    return zone && viewOf(zone, { ...zone.map, ...area }, commands.playerKeys, cluster.placement);
  }

  async level(zone: string | undefined): Promise<LevelPlan | undefined> {
    const { zones } = this.parts;
    const level = (zone === undefined ? zones.main : zones.find(zone))?.plan.level;
    return level && planOf(level);
  }

  async player(idOrKey: number | string): Promise<PlayerDetails | undefined> {
    const { commands, clock } = this.parts;
    const player = commands.playerKeys.find(idOrKey);
    return player && detailsOf(player, commands.playerKeys.of(player), clock.now());
  }

  async findPlayers(text: string): Promise<Matches> {
    return findPlayers(this.parts.population, this.parts.commands.playerKeys, text);
  }

  async profile(durationMs: number): Promise<ThreadProfile> {
    const { phase, siblings } = this.parts;
    const profile = await sampleThread(durationMs, () => phase.current === "stopped");
    return { worker: siblings?.index, profile };
  }

  async command({ name, args, checkedKeys, address }: CommandCall): Promise<CommandOutcome> {
    const { commands, gameLog } = this.parts;
    const outcome = await commands.run(name, args, checkedKeys).then(
      (json: string): CommandOutcome => ({ json }),
      (error: unknown) =>
        error instanceof CommandError ? { reason: error.reason, message: error.message } : Promise.reject(error),
    );
    gameLog("info", "admin command", {
      command: name,
      args: commands.loggable(name, args),
      address,
      outcome: "json" in outcome ? "done" : outcome.reason,
    });
    return outcome;
  }
}
