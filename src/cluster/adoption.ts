import type { Clock } from "../base/clock";
import { isKey } from "../base/keys";
import type { ZoneLoader } from "../game/storage/zone-loader";
import type { ZoneHandle } from "../game/zones/zone";
import type { Store, ZoneHolder } from "../store/store";
import type { NodeLease } from "./node-lease";
import type { Peers } from "./peers";
import type { ZoneDirectory } from "./zone-directory";

/** For a node that lived and died unseen, or whose last write came late. */
const RESCAN_MS: number = 30_000;

export interface AdoptionGame {
  readonly clock: Clock;
  readonly store: Store;
  readonly zoneLoader: ZoneLoader;
}

export interface AdoptionParts {
  readonly lease: NodeLease;
  readonly peers: Peers;
  readonly directory: ZoneDirectory;
}

/** Any node may spawn a persistent entity in any zone. When that node dies or stops, the zone's owner loads the entity again. */
export class Adoption {
  /** The other nodes' terms at the last scan. */
  private scannedTerms: string = "";
  private nextScanAtMs: number = 0;
  private isScanning: boolean = false;
  /** The zones whose last adoption failed. Its claim may have been written all the same. */
  private readonly unfinished: Set<ZoneHandle> = new Set();

  constructor(
    private readonly game: AdoptionGame,
    private readonly parts: AdoptionParts,
  ) {}

  async sweep(): Promise<void> {
    const { clock, zoneLoader } = this.game;
    const terms = this.parts.peers.terms.join();
    if (this.isScanning || !zoneLoader.hasKinds || (terms === this.scannedTerms && clock.now() < this.nextScanAtMs))
      return;
    this.isScanning = true;
    this.scannedTerms = terms;
    this.nextScanAtMs = clock.now() + RESCAN_MS;
    try {
      await this.adopt();
    } catch (error) {
      this.nextScanAtMs = 0;
      throw error;
    } finally {
      this.isScanning = false;
    }
  }

  /** A node has just released its entities. */
  rescan(): Promise<void> {
    this.nextScanAtMs = 0;
    return this.sweep();
  }

  /** By zone name. A holder that is silent but still has its lease is looked at again at the next sweep. */
  async deadHoldersIn(zones: readonly string[]): Promise<Map<string, string[]>> {
    const { lease, peers } = this.parts;
    const found = await this.game.store.holdersIn(zones);
    const living = new Set([lease.term?.name, ...peers.terms]);
    const dead = new Set<string>();
    for (const holder of new Set(found.map((each: ZoneHolder) => each.holder)).difference(living)) {
      if (await lease.isAlive(holder)) this.nextScanAtMs = 0;
      else dead.add(holder);
    }
    const byZone = new Map<string, string[]>();
    for (const { zone, holder } of found) if (dead.has(holder)) byZone.set(zone, [...(byZone.get(zone) ?? []), holder]);
    return byZone;
  }

  private async adopt(): Promise<void> {
    const { directory } = this.parts;
    const zones = directory.ownedZones.filter(({ name }: ZoneHandle) => isKey(name));
    for (const zone of this.unfinished) if (!directory.owns(zone)) this.unfinished.delete(zone);
    if (zones.length === 0) return;
    const dead = await this.deadHoldersIn(zones.map(({ name }: ZoneHandle) => name));
    for (const zone of zones) {
      if (!directory.owns(zone) || !(dead.has(zone.name) || this.unfinished.has(zone))) continue;
      this.unfinished.add(zone);
      await this.game.zoneLoader.load(zone, dead.get(zone.name) ?? []);
      this.unfinished.delete(zone);
    }
  }
}
