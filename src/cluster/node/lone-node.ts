import type { EntityRef } from "../../api/entities";
import type { Zone } from "../../api/zones";
import type { Cancel } from "../../base/clock";
import type { StartupError } from "../../base/startup-error";
import type { Hooks } from "../../game/hooks/hooks";
import { type LeaseScope, RunLease } from "../../game/hooks/lease-scope";
import type { Cluster, ZonePlan } from "../../game/node/cluster";
import type { Population } from "../../game/node/population";
import { noOtherNodes, type RemoteStorage } from "../../game/node/remote-storage";
import type { ZoneHandle } from "../../game/zones/zone";
import { MAIN_ZONE_ID, type Zones } from "../../game/zones/zones";
import { type RegionPlan, regionsOf } from "../placement/geometry";
import type { Membership } from "./membership";

/** The classic protocol carries ids as int32. */
const MAX_ENTITY_ID: number = 2 ** 31 - 1;

interface LoneParts {
  readonly population: Population;
  readonly zones: Zones;
  readonly hooks: Hooks;
  readonly leaseScope: LeaseScope;
}

/** The cluster of a node that runs alone. Most of its methods do nothing. */
export class LoneNode implements Membership {
  readonly node: number = 0;
  readonly otherNodes: readonly number[] = [];
  readonly nodeCount: number = 1;
  readonly sectorCount: number = 0;
  readonly mirrorCount: number = 0;
  readonly gapCount: number = 0;
  readonly isInTouch: boolean = true;
  readonly isStopping: boolean = false;
  readonly storage: RemoteStorage = noOtherNodes();
  private lastId: number = 0;
  private lastZoneId: number = MAIN_ZONE_ID;

  constructor(private readonly game: LoneParts) {}

  /** A failed set-up stops start-up. Otherwise players saved in its zones would be moved to the spawn permanently. */
  async join(): Promise<void> {
    const failure = await this.game.zones.setUpWorld((main: ZoneHandle) => this.setUpRegions(main));
    if (failure) throw failure;
  }

  /** Counts up, so that an id is used again as late as possible. */
  nextId(): number {
    do this.lastId = (this.lastId % MAX_ENTITY_ID) + 1;
    while (this.game.population.find(this.lastId));
    return this.lastId;
  }

  createZone(plan: ZonePlan): Promise<Zone> {
    const { zones, leaseScope } = this.game;
    const setUpRegions = (zone: ZoneHandle): Promise<StartupError | undefined> => this.setUpRegions(zone);
    // A region's hook may be the caller, and the new zone is no part of that region.
    return leaseScope.run(undefined, () => zones.make(++this.lastZoneId, plan, setUpRegions));
  }

  async zoneEmptyForMs(): Promise<number> {
    return Number.POSITIVE_INFINITY;
  }

  async findAccount(): ReturnType<Cluster["findAccount"]> {
    return { player: undefined, clients: [] };
  }

  async players(): Promise<EntityRef[]> {
    return [];
  }

  async headCounts(): ReturnType<Cluster["headCounts"]> {
    return [];
  }

  nodesOf(): number[] {
    return [this.node];
  }

  expectedIn(): number[] {
    return [];
  }

  listen(): Cancel {
    return (): void => {};
  }

  shareArea(): Cancel {
    return (): void => {};
  }

  async find(): Promise<undefined> {}
  async askQueues(): Promise<undefined> {}
  ownerOf(): undefined {}
  publish(): undefined {}
  post(): void {}
  postNearby(): void {}
  kickAccount(): void {}
  noteTransferInside(): void {}
  zoneDestroyed(): void {}
  declareDead(): void {}
  async handOver(): Promise<void> {}
  retire(): void {}
  async leave(): Promise<void> {}

  /** All begin at once, as they do on a cluster. */
  private async setUpRegions(zone: ZoneHandle): Promise<StartupError | undefined> {
    const { zones, hooks } = this.game;
    if (!hooks.regionSetup.has(zone.type)) return undefined;
    const runs = regionsOf(zone.map).map((plan: RegionPlan) =>
      zones.setUpRegion(zone, plan, new RunLease(undefined, zone)),
    );
    return (await Promise.all(runs)).find(Boolean);
  }
}
