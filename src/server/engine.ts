import type { Settings } from "../config/schema";
import type { Cancel, Clock } from "../core/clock";
import { FlushScheduler } from "../core/flush-scheduler";
import { Incidents } from "../core/incidents";
import type { Log } from "../core/log";
import { Router } from "../core/router";
import { ThrottledLog } from "../core/throttled-log";
import { Roster } from "../game/roster";
import { installDefaultRules } from "../game/rules/default-rules";
import { ClassicSync } from "../sync/classic";
import type { Connection, Receiver } from "../transport/connection";
import type { Changes } from "../world/changes";
import type { Entity } from "../world/entity";
import { World } from "../world/world";

/** All that the engine takes from outside. With these replaced, it runs the same way every time. */
export interface Environment {
  readonly clock: Clock;
  readonly random: () => number;
  readonly log: Log;
}

/** The whole server but its sockets: connections come in through `accept`. */
export class Engine {
  /** Throttled, and so safe for whatever a client can cause. */
  readonly log: Log;
  readonly incidents: Incidents;
  readonly world: World;
  private readonly throttle: ThrottledLog;
  private readonly roster: Roster;
  private readonly scheduler: FlushScheduler;
  private readonly sync: ClassicSync = new ClassicSync();
  private readonly stopRules: Cancel;

  constructor(settings: Settings, { clock, random, log }: Environment) {
    const pace = { tickMs: 1000 / settings.tickRate, minIntervalMs: settings.minFlushIntervalMs };
    const requestFlush = (): void => this.scheduler.request();
    this.scheduler = new FlushScheduler(clock, pace, () => this.flush());
    this.throttle = new ThrottledLog(clock, log);
    this.log = this.throttle.log;
    this.incidents = new Incidents(this.log);
    this.world = new World(settings.world, requestFlush);

    const router = new Router<Entity>(this.incidents);
    const parts = { settings, world: this.world, router, clock, log: this.log, incidents: this.incidents };
    this.roster = new Roster({ ...parts, random, requestFlush });
    this.stopRules = installDefaultRules(parts);
  }

  accept(connection: Connection): Receiver {
    return this.roster.accept(connection);
  }

  /** Sends what is pending, tells every client why, and starts to close their connections. */
  stop(): void {
    this.stopRules();
    this.scheduler.flushNow();
    this.roster.endAll({ reason: "shutdown", message: "The server is shutting down." });
    this.scheduler.flushNow();
    this.throttle.endWindow();
  }

  private flush(): void {
    this.roster.aroundFlush(() => this.world.changes.flush((changes: Changes) => this.sync.publish(changes)));
  }
}
