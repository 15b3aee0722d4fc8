import { backOffMs } from "../../base/back-off";
import { messageOf } from "../../base/errors";
import { pause } from "../../base/eventually";
import { inChunks } from "../../base/lists";
import { StartupError } from "../../base/startup-error";
import { CLAIMS_AT_ONCE, type KeyValue } from "../../bus/bus";
import type { Settings } from "../../config/settings";
import type { Hooks } from "../../game/hooks/hooks";
import type { LeaseScope } from "../../game/hooks/lease-scope";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Answer } from "../../gen/ninegrid/cluster_pb";
import type { RegionList } from "../../gen/ninegrid/set_up_pb";
import { type NodeLease, nodeOfTerm, type Term } from "../node-lease";
import { type Peers, SWEEP_MS } from "../peers";
import type { Placement, RegionPlan } from "../placement/placement";
import type { Rpc } from "../rpc";
import type { ZoneDirectory } from "../zone-directory";
import { type RegionGame, RegionSetUp } from "./region-set-up";
import { Settling } from "./settling";

const FIRST_POLL_MS: number = 10;
/** By then a dead holder's lease has ended, and a node that was cut off knows its peers again. */
const LEASES_TO_CHECK: number = 2;

export interface RegionsGame extends RegionGame {
  readonly settings: Settings;
  readonly hooks: Hooks;
  readonly leaseScope: LeaseScope;
}

export interface RegionsParts {
  readonly node: number;
  readonly claims: KeyValue;
  readonly lease: NodeLease;
  readonly peers: Peers;
  readonly rpc: Rpc;
  readonly directory: ZoneDirectory;
  readonly placement: Placement;
  readonly publisher: { sendNow(): void };
}

/**
 * Runs each region's set-up on the node that the placement names. That node writes its term in the region's claim, once
 * the term that is there is dead, or its node has let go. A node lets go only when the next one asks, and so is there to take over.
 */
export class RegionSetUps {
  /** A node that is closing takes nothing over. */
  isClosing: boolean = false;
  private readonly byZone: Map<ZoneHandle, readonly RegionSetUp[]> = new Map();
  private readonly byKey: Map<string, RegionSetUp> = new Map();
  /** The zones whose creation this node is waiting for. It may be starting, and so not yet in the placement. */
  private readonly awaited: Set<ZoneHandle> = new Set();
  private readonly settling: Settling;
  private version: number = -1;
  private isWorking: boolean = false;
  private isDue: boolean = false;

  constructor(
    private readonly game: RegionsGame,
    private readonly parts: RegionsParts,
  ) {
    this.settling = new Settling(game.clock);
    parts.rpc.answer("wantsRegions", ({ keys }: RegionList, from: number) => ({
      setUp: { keys: this.letGo(keys, from) },
    }));
    parts.rpc.answer("regionsSetUp", (id: number) => ({ setUp: this.progressOf(game.zones.withId(id)) }));
  }

  get holdsAny(): boolean {
    return this.byKey.values().some(({ isHeld }: RegionSetUp) => isHeld);
  }

  /** Takes the regions that are this node's. It costs the bus nothing while it has them all. */
  sweep(): void {
    const { leaseScope, log } = this.game;
    if (this.game.hooks.regionSetup.size === 0) return;
    this.follow();
    this.isDue = true;
    if (this.isWorking) return;
    leaseScope
      .run(undefined, () => this.work())
      .catch((error: unknown) => log("warn", "could not keep up this node's regions", { detail: messageOf(error) }));
  }

  /** Resolves once some node has set up each of a new zone's regions, or with the first failure. */
  async whenSetUp(zone: ZoneHandle): Promise<StartupError | undefined> {
    const { clock, settings, hooks, log } = this.game;
    const { rpc, placement } = this.parts;
    const { term } = this.parts.lease;
    if (!hooks.regionSetup.has(zone.type)) return undefined;
    const giveUpAtMs = clock.now() + settings.setupTimeoutMs + settings.leaseMs;
    const done = new Set<string>();
    this.awaited.add(zone);
    try {
      for (
        let polls = 1;
        zone.exists && term?.isOver === false && done.size < placement.regionsOf(zone).length;
        polls++
      ) {
        if (clock.now() > giveUpAtMs) {
          log("warn", "no node has set up some of a zone's regions", { zone: zone.name });
          break;
        }
        this.sweep();
        await pause(backOffMs(polls, FIRST_POLL_MS, SWEEP_MS), clock);
        const { answers } = await rpc.askAll({ case: "regionsSetUp", value: zone.id });
        for (const progress of [this.progressOf(zone), ...answers.map(({ setUp }: Answer) => setUp)]) {
          if (progress?.failure) return new StartupError(progress.failure);
          for (const key of progress?.keys ?? []) done.add(key);
        }
      }
      return undefined;
    } finally {
      this.awaited.delete(zone);
    }
  }

  private progressOf(zone: ZoneHandle | undefined): { readonly keys: string[]; readonly failure: string | undefined } {
    const held = (zone && this.byZone.get(zone))?.filter(({ isHeld }: RegionSetUp) => isHeld) ?? [];
    return {
      keys: held.flatMap(({ key, isSettingUp }: RegionSetUp) => (isSettingUp ? [] : key)),
      failure: held.find(({ failure }: RegionSetUp) => failure)?.failure?.message,
    };
  }

  /** Brings the regions, and the node that each should be on, up to date with the zones and the placement. */
  private follow(): void {
    const { hooks, clock, zones, settings } = this.game;
    const { directory, placement } = this.parts;
    const name = (region: RegionSetUp): void => {
      region.name(placement.nodeOf(region.zone, region.plan.index), clock.now());
      region.checkAtMs = clock.now() + LEASES_TO_CHECK * settings.leaseMs;
    };
    for (const [zone, regions] of this.byZone) {
      if (zone.exists) continue;
      this.byZone.delete(zone);
      for (const { key } of regions) this.byKey.delete(key);
    }
    this.settling.note(placement.lossCount);
    if (this.version !== placement.version) {
      this.version = placement.version;
      this.byKey.forEach(name);
    }
    for (const zone of directory.owners.keys()) {
      const hasRunOwnHooks = zone !== zones.main || directory.hasWorld || this.awaited.has(zone);
      if (!hooks.regionSetup.has(zone.type) || this.byZone.has(zone) || !hasRunOwnHooks) continue;
      const regions = placement
        .regionsOf(zone)
        .map((plan: RegionPlan) => new RegionSetUp(this.game, this.parts.claims, zone, plan));
      this.byZone.set(zone, regions);
      for (const region of regions) this.byKey.set(region.key, region);
      regions.forEach(name);
    }
  }

  private async work(): Promise<void> {
    this.isWorking = true;
    try {
      while (this.isDue) {
        this.isDue = false;
        const { term } = this.parts.lease;
        if (term) await this.claimAll(term);
        this.askHolders();
      }
    } finally {
      this.isWorking = false;
    }
  }

  private wants(region: RegionSetUp): boolean {
    const { node, placement } = this.parts;
    if (region.node !== node || !region.mayRun || this.isClosing) return false;
    return (
      this.awaited.has(region.zone) || (placement.isInformed && (placement.includes(node) || placement.isStopping))
    );
  }

  /** The node that is named may lack the zone's level. So once after each change, the zone's owner takes what nobody has. */
  private mustCheck({ mayRun, checkAtMs, zone }: RegionSetUp): boolean {
    return checkAtMs <= this.game.clock.now() && mayRun && this.parts.directory.owns(zone) && !this.isClosing;
  }

  private async claimAll(term: Term): Promise<void> {
    const { lease, peers } = this.parts;
    const living = new Set(peers.terms);
    const deaths = new Map<string, Promise<boolean>>();
    const isDead = async (holder: string): Promise<boolean> => {
      if (living.has(holder) || (await lease.isAlive(holder))) return false;
      // So that its entities are removed before new ones are spawned.
      peers.declareOver(holder);
      return true;
    };
    const isDeadOnce = (holder: string): Promise<boolean> => deaths.getOrInsertComputed(holder, isDead);
    const mayClaim = (region: RegionSetUp): boolean => !term.isOver && (this.wants(region) || this.mustCheck(region));
    const due = this.byKey.values().filter((region: RegionSetUp) => region.needsRenewal || mayClaim(region));
    await inChunks([...due], CLAIMS_AT_ONCE, async (region: RegionSetUp): Promise<void> => {
      if (region.needsRenewal) return region.renew(term);
      if (!mayClaim(region)) return;
      if (this.mustCheck(region)) region.rival = undefined;
      if ((await region.claim(term, isDeadOnce, () => this.isClosing)) === "changed") this.isDue = true;
      else if (region.checkAtMs <= this.game.clock.now()) region.checkAtMs = Number.POSITIVE_INFINITY;
    });
  }

  /** One message to each node that has regions of this one's. A node that is stopping takes only what nobody has. */
  private askHolders(): void {
    const { rpc, placement } = this.parts;
    const nowMs = this.game.clock.now();
    if (placement.isStopping) return;
    const waiting = this.byKey.values().filter((region: RegionSetUp) => this.wants(region));
    const byHolder = Map.groupBy(waiting, ({ rival }: RegionSetUp) =>
      rival && rival.askAtMs <= nowMs ? rival.term : "",
    );
    for (const [holder, regions] of byHolder) {
      if (holder === "") continue;
      // An answer is about the claim as it was read before the question.
      const rivals = new Map(regions.map(({ key, rival }: RegionSetUp) => [key, rival]));
      for (const rival of rivals.values()) if (rival) rival.askAtMs = nowMs + SWEEP_MS;
      void rpc.ask(nodeOfTerm(holder), { case: "wantsRegions", value: { keys: [...rivals.keys()] } }).then((answer) => {
        const freed = answer?.setUp?.keys.flatMap((key: string) => rivals.get(key) ?? []) ?? [];
        for (const rival of freed) rival.hasLetGo = true;
        if (freed.length > 0) this.sweep();
      });
    }
  }

  /** Returns those of the regions that this node now neither runs nor is claiming. */
  private letGo(keys: readonly string[], asker: number): string[] {
    const { placement, publisher } = this.parts;
    this.follow();
    const settledAtMs = this.game.clock.now() - this.settling.waitMs;
    const moving = keys
      .flatMap((key: string) => this.byKey.get(key) ?? [])
      .filter(
        ({ isHeld, isSettingUp, node, namedAtMs }: RegionSetUp) =>
          isHeld && !isSettingUp && node === asker && namedAtMs <= settledAtMs,
      );
    if (moving.length > 0 && placement.isInformed) {
      for (const region of moving) region.end();
      this.game.zones.removeExpired();
      publisher.sendNow();
    }
    return keys.filter((key: string) => this.byKey.get(key)?.isInUse !== true);
  }
}
