import type { Region, Zone, ZoneOptions } from "../../api/zones";
import { checkText } from "../../base/checks";
import { messageOf } from "../../base/errors";
import { within } from "../../base/eventually";
import type { StartupError } from "../../base/startup-error";
import { resolveLevelOptions, resolveMap } from "../../config/resolve";
import type { LevelCache } from "../../level/load/level-cache";
import type { LevelSource, LoadedLevel } from "../../level/load/loaded-level";
import { despawnExpired } from "../entities/handles";
import type { HomeZone } from "../entities/home-zone";
import { checkNumber } from "../hooks/arguments";
import { type Hook, startupErrorOf } from "../hooks/faults";
import type { Hooks } from "../hooks/hooks";
import type { RunLease } from "../hooks/lease-scope";
import type { ZonePlan } from "../node/cluster";
import { mainMapOf, mapOfLevel } from "./level-map";
import { regionOf } from "./region";
import { ZoneHandle, type ZoneParts } from "./zone";

const MAIN_ZONE: string = "main";
export const MAIN_ZONE_ID: number = 0;

interface Entry {
  readonly zone: ZoneHandle;
  readonly ready: Promise<ZoneHandle>;
  isReady: boolean;
}

/** More set-up for a zone, after its own hooks. Resolves with the first error, if there is one. */
type LastStep = (zone: ZoneHandle) => Promise<StartupError | undefined>;

interface ZonesParts extends ZoneParts {
  readonly hooks: Hooks;
  readonly levels: LevelCache;
}

/** Creates zones, runs their set-up, and finds them by name or id. */
export class Zones {
  readonly main: ZoneHandle;
  /** Defined only during the first world set-up. Each zone being created has a promise of its error, or of undefined. */
  private creations: Promise<StartupError | undefined>[] | undefined;
  private readonly entries: Map<string, Entry> = new Map();
  private readonly byId: Map<number, ZoneHandle> = new Map();
  /** The names of the zones that this node has asked the cluster to create, and is waiting for. */
  private readonly requested: Set<string> = new Set();

  constructor(
    private readonly parts: ZonesParts,
    level: LoadedLevel | undefined,
  ) {
    const { world } = parts.settings;
    const map = level ? mainMapOf(level, world) : world;
    this.main = this.adopt(MAIN_ZONE_ID, { name: MAIN_ZONE, type: MAIN_ZONE, map, level });
  }

  get all(): ZoneHandle[] {
    return [...this.entries.values()].filter(({ isReady }: Entry) => isReady).map(({ zone }: Entry) => zone);
  }

  find(name: string, evenIfNotReady: boolean = false): ZoneHandle | undefined {
    const entry = this.entries.get(name);
    return entry?.isReady || evenIfNotReady ? entry?.zone : undefined;
  }

  withId(id: number): ZoneHandle | undefined {
    return this.byId.get(id);
  }

  create(name: string, options: ZoneOptions): Promise<ZoneHandle> {
    const created = this.findOrCreate(name, options);
    const explain = (error: unknown): StartupError => startupErrorOf(`the zone "${name}" is missing`, error);
    this.creations?.push(created.then(() => undefined, explain));
    return created;
  }

  private async findOrCreate(name: string, options: ZoneOptions): Promise<ZoneHandle> {
    const { settings, hooks, cluster, phase } = this.parts;
    const { type } = options;
    phase.checkDefined("create a zone");
    const source = this.entries.has(checkText("a zone's name", name)) ? undefined : sourceOf(options);
    const level = source && (await this.parts.levels.load(source));
    const existing = this.entries.get(name);
    if (existing) return existing.ready;
    if (type !== undefined && !hooks.isZoneType(type))
      throw new Error(`no onZoneSetup or onRegionSetup hook has the type "${type}"`);
    const pending = this.requested.difference(this.entries);
    if (this.entries.size + pending.size >= settings.maxZones && !pending.has(name))
      throw new RangeError(`cannot create a zone: there are already maxZones (${settings.maxZones})`);
    const plan = this.checkPlan({ ...options, name }, level);
    this.requested.add(name);
    return this.checkAlive(await cluster.createZone(plan).finally(() => this.requested.delete(name)));
  }

  checkPlan(options: Omit<ZoneOptions, "level"> & { readonly name: string }, level: LoadedLevel | undefined): ZonePlan {
    const { name, type = name, map, destroyWhenEmptyMs } = options;
    if (destroyWhenEmptyMs !== undefined) checkNumber("destroyWhenEmptyMs", destroyWhenEmptyMs, 0);
    return {
      name: checkText("a zone's name", name),
      type: checkText("a zone's type", type),
      map: level ? mapOfLevel(level, map) : resolveMap(map),
      level,
      destroyWhenEmptyMs,
    };
  }

  /** Adds a zone that needs no set-up on this node. */
  adopt(id: number, plan: ZonePlan): ZoneHandle {
    const zone = new ZoneHandle(this.parts, id, plan);
    this.entries.set(plan.name, { zone, ready: Promise.resolve(zone), isReady: true });
    this.byId.set(id, zone);
    return zone;
  }

  make(id: number, plan: ZonePlan, lastStep?: LastStep): Promise<ZoneHandle> {
    const { name } = plan;
    const zone = this.adopt(id, plan);
    // The entry must be in place before a hook runs, so the set-up starts a microtask later.
    const ready = Promise.resolve().then(async (): Promise<ZoneHandle> => {
      const cause = (await this.setUp(zone, true)) ?? (await lastStep?.(zone));
      if (cause) zone.destroy();
      if (!zone.exists) throw new Error(`the zone "${name}" could not be set up`, { cause });
      entry.isReady = true;
      zone.startExpiring();
      return zone;
    });
    const entry: Entry = { zone, ready, isReady: false };
    this.entries.set(name, entry);
    return ready;
  }

  /** Loads the zone's persistent entities, and runs its hooks. Resolves with the first error, if there is one. */
  async setUp(zone: ZoneHandle, isNew: boolean = false): Promise<StartupError | undefined> {
    let failure = await this.load(zone, isNew);
    for (const hook of this.parts.hooks.zoneSetup.get(zone.type) ?? []) failure ??= await this.runSetUp(hook, zone);
    return failure;
  }

  /** Resolves with the first error, if there is one. */
  async setUpRegion(
    zone: ZoneHandle,
    plan: Pick<Region, "index" | "area">,
    lease: RunLease,
  ): Promise<StartupError | undefined> {
    const { hooks, leaseScope } = this.parts;
    const region = regionOf(zone, plan);
    let failure: StartupError | undefined;
    lease.isSettingUpRegion = true;
    for (const hook of hooks.regionSetup.get(zone.type) ?? [])
      if (!lease.isOver) failure ??= await leaseScope.run(lease, () => this.runSetUp(hook, zone, region));
    lease.isSettingUpRegion = false;
    return failure;
  }

  checkAlive(zone: Zone): ZoneHandle {
    if (!(zone instanceof ZoneHandle))
      throw new TypeError("expected a zone: game.mainZone, or what game.createZone resolves with");
    if (!zone.exists) throw new Error(`the zone "${zone.name}" has been destroyed`);
    return zone;
  }

  forget(zone: HomeZone): void {
    this.entries.delete(zone.name);
    this.byId.delete(zone.id);
    this.parts.zoneLoader.forget(zone);
    this.parts.cluster.zoneDestroyed(zone);
    if (this.parts.hooks.regionSetup.has(zone.type)) this.removeExpired();
  }

  /** Removes the entities and triggers whose leases are over. Timers check their own. */
  removeExpired(): void {
    for (const zone of this.byId.values()) zone.endExpiredTriggers();
    despawnExpired(this.parts.population);
  }

  /** Resolves with the first error, if there is one. At start-up, that includes the errors of the zones that the hooks create. */
  async setUpWorld(lastStep?: LastStep): Promise<StartupError | undefined> {
    const { hooks, phase } = this.parts;
    this.creations = phase.current === "setting up" ? [] : undefined;
    let failure = await this.setUp(this.main);
    for (const hook of hooks.worldSetup) failure ??= await this.runSetUp(hook);
    failure ??= await lastStep?.(this.main);
    // The game may not have awaited these zones, and each zone's set-up may create more.
    for (const creation of this.creations ?? []) failure ??= await creation;
    this.creations = undefined;
    return failure;
  }

  private async load(zone: ZoneHandle, isNew: boolean): Promise<StartupError | undefined> {
    try {
      await this.parts.zoneLoader.open(zone, isNew);
      return undefined;
    } catch (error) {
      this.parts.log("error", "a zone's stored entities cannot be loaded", {
        zone: zone.name,
        detail: messageOf(error),
      });
      return startupErrorOf(`the stored entities of the zone "${zone.name}" cannot be loaded`, error);
    }
  }

  /** Resolves with an error if the hook fails or times out. */
  private async runSetUp<Args extends unknown[]>(hook: Hook<Args>, ...args: Args): Promise<StartupError | undefined> {
    const { settings, clock, faults } = this.parts;
    try {
      await within(settings.setupTimeoutMs, clock, Promise.resolve(hook.run(...args)));
      return undefined;
    } catch (error) {
      faults.report(hook, error);
      return startupErrorOf(`the game's ${hook.what} failed`, error, hook);
    }
  }
}

function sourceOf({ level, levelOptions }: ZoneOptions): LevelSource | undefined {
  if (level === undefined && levelOptions !== undefined) throw new TypeError("levelOptions needs a level");
  if (level === undefined) return undefined;
  const file = level instanceof URL ? level.href : checkText("a zone's level", level);
  return { file, options: resolveLevelOptions(levelOptions) };
}
