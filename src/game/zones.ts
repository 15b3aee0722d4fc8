import type { Zone, ZoneOptions } from "../api/zones";
import { resolveMap } from "../config/resolve";
import { checkNumber, checkText } from "./arguments";
import { ZoneHandle } from "./handles/zone";
import type { Runtime } from "./runtime";

const MAIN_ZONE: string = "main";

interface Entry {
  readonly zone: ZoneHandle;
  readonly ready: Promise<ZoneHandle>;
  isReady: boolean;
}

/** The zones by name, and their making. */
export class Zones {
  readonly main: ZoneHandle;
  private readonly entries: Map<string, Entry> = new Map();

  constructor(private readonly runtime: Runtime) {
    this.main = new ZoneHandle(runtime, MAIN_ZONE, MAIN_ZONE, runtime.settings.world);
    this.entries.set(MAIN_ZONE, { zone: this.main, ready: Promise.resolve(this.main), isReady: true });
  }

  get all(): ZoneHandle[] {
    return Array.from(
      this.entries.values().filter(({ isReady }: Entry) => isReady),
      ({ zone }: Entry) => zone,
    );
  }

  find(name: string): ZoneHandle | undefined {
    const entry = this.entries.get(name);
    return entry?.isReady ? entry.zone : undefined;
  }

  async create(name: string, { type, map, destroyWhenEmptyMs }: ZoneOptions): Promise<ZoneHandle> {
    const { settings, hooks } = this.runtime;
    this.runtime.checkRunning("create a zone");
    const existing = this.entries.get(checkText("a zone's name", name));
    if (existing) return existing.ready;
    if (type !== undefined && !hooks.zoneSetup.has(type)) throw new Error(`no onZoneSetup hook has the type "${type}"`);
    if (destroyWhenEmptyMs !== undefined) checkNumber("destroyWhenEmptyMs", destroyWhenEmptyMs, 0);
    if (this.entries.size >= settings.maxZones)
      throw new RangeError(`cannot create a zone: there are already maxZones (${settings.maxZones})`);

    const zone = new ZoneHandle(this.runtime, name, type ?? name, resolveMap(map));
    // The entry must be in place before a hook runs, so the set-up starts a microtask later.
    const ready = Promise.resolve().then(async (): Promise<ZoneHandle> => {
      if (!(await this.setUp(zone))) zone.destroy();
      if (!zone.exists) throw new Error(`the zone "${name}" could not be set up`);
      entry.isReady = true;
      if (destroyWhenEmptyMs !== undefined) zone.destroyWhenEmptyFor(destroyWhenEmptyMs);
      return zone;
    });
    const entry: Entry = { zone, ready, isReady: false };
    this.entries.set(name, entry);
    return ready;
  }

  /** Returns whether every hook succeeded. */
  async setUp(zone: ZoneHandle): Promise<boolean> {
    for (const hook of this.runtime.hooks.zoneSetup.get(zone.type) ?? []) {
      if (!(await this.runtime.runSetUp(hook, zone))) return false;
    }
    return true;
  }

  checkAlive(zone: Zone): ZoneHandle {
    if (!(zone instanceof ZoneHandle))
      throw new TypeError("expected a zone: game.mainZone, or what game.createZone resolves with");
    if (!zone.exists) throw new Error(`the zone "${zone.name}" has been destroyed`);
    return zone;
  }

  forget(zone: ZoneHandle): void {
    this.entries.delete(zone.name);
  }
}
