import type { Area } from "../aoi/grid";
import type { Clock } from "../base/clock";
import type { Member } from "../cluster/member";
import { CommandError, type CommandFailure } from "../game/commands";
import type { ZoneHandle } from "../game/handles/zone";
import type { Runtime } from "../game/runtime";
import { History } from "./history";
import { nodeMetrics, type Scrape } from "./metrics";
import { detailsOf } from "./readings";
import type { PlayerDetails, Status, ZoneView } from "./reports";
import { summaryOf, viewOf } from "./zone-view";

export const MAX_LISTED_ZONES: number = 100;

type CommandOutcome = { readonly json: string } | { readonly reason: CommandFailure; readonly message: string };

/** What the admin port asks of one node, which may be on another thread. Each tells only of what it owns. */
export interface Reporter {
  status(zoneFilter: string): Promise<Omit<Status, "isReady">>;
  /** With no name, the main zone. An edge that is left out is the map's own. */
  zone(name: string | undefined, area: Partial<Area>): Promise<ZoneView | undefined>;
  player(id: number): Promise<PlayerDetails | undefined>;
  command(name: string, args: Readonly<Record<string, unknown>>, address: string | undefined): Promise<CommandOutcome>;
  metrics(): Promise<Scrape>;
}

export class NodeReporter implements Reporter {
  readonly metrics: () => Promise<Scrape>;
  private readonly history: History;

  constructor(
    private readonly runtime: Runtime,
    member: Member | undefined,
    realClock: Clock,
  ) {
    this.history = new History(runtime, realClock);
    this.metrics = nodeMetrics(runtime, member);
  }

  async status(zoneFilter: string): ReturnType<Reporter["status"]> {
    const { world, population, zones, commands } = this.runtime;
    const { all } = zones;
    const listed = all
      .filter(({ name }: ZoneHandle) => name.includes(zoneFilter))
      .sort((a, b) => b.playerCount - a.playerCount);
    return {
      players: world.mail.everyone.size,
      entities: population.npcCount,
      zones: listed.slice(0, MAX_LISTED_ZONES).map(summaryOf),
      zoneCount: all.length,
      commands: commands.all,
      history: this.history.samples,
    };
  }

  async zone(name: string | undefined, area: Partial<Area>): Promise<ZoneView | undefined> {
    const { zones } = this.runtime;
    const zone = name === undefined ? zones.main : zones.find(name);
    return zone && viewOf(zone, { ...zone.map, ...area });
  }

  async player(id: number): Promise<PlayerDetails | undefined> {
    const { population, clock } = this.runtime;
    const player = population.findPlayer(id);
    return player && detailsOf(player, clock.now());
  }

  async command(
    name: string,
    args: Readonly<Record<string, unknown>>,
    address: string | undefined,
  ): Promise<CommandOutcome> {
    const { commands, gameLog } = this.runtime;
    const outcome = await commands.run(name, args).then(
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
