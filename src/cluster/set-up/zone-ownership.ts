import type { Clock } from "../../base/clock";
import { messageOf } from "../../base/errors";
import { pause } from "../../base/eventually";
import { inChunks } from "../../base/lists";
import type { Log } from "../../base/log";
import { StartupError } from "../../base/startup-error";
import { CLAIMS_AT_ONCE, ELECTION_POLL_MS } from "../../bus/bus";
import type { Settings } from "../../config/settings";
import { type LeaseScope, RunLease } from "../../game/hooks/lease-scope";
import type { Cluster, ZonePlan } from "../../game/node/cluster";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Zones } from "../../game/zones/zones";
import type { NodeLease, Term } from "../node-lease";
import type { Peers } from "../peers";
import type { Placement } from "../placement/placement";
import type { Rpc } from "../rpc";
import { NO_OWNER, type ZoneDirectory } from "../zone-directory";
import { Delegation } from "./delegation";
import { AVOID_MS, hasStalled, retryMs, STALLED } from "./faults";
import type { RegionSetUps } from "./region-set-ups";
import type { ZoneClaims } from "./zone-claims";

const POLL_MS: number = 50;
/** How long a zone whose owner has gone is left for its heir, which may be unable to run it. */
const HEIR_MS: number = 2000;

export interface OwnershipGame {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly log: Log;
  readonly zones: Zones;
  readonly leaseScope: LeaseScope;
  readonly cluster: Cluster;
}

interface OwnershipParts {
  readonly game: OwnershipGame;
  readonly lease: NodeLease;
  readonly peers: Peers;
  readonly claims: ZoneClaims;
  readonly directory: ZoneDirectory;
  readonly placement: Placement;
  readonly regionSetUps: RegionSetUps;
  readonly rpc: Rpc;
}

/** Runs each zone's set-up on one node: its creator or that node's delegate, and then its heir once that term is over. */
export class ZoneOwnership {
  /** A node that is closing takes nothing over. */
  isClosing: boolean = false;
  /** A node that is giving up its zones has another node create the new ones. */
  createsElsewhere: boolean = false;
  private readonly creating: Map<string, Promise<ZoneHandle>> = new Map();
  private readonly delegation: Delegation;
  /** The term in which this node began the world's set-up. The main zone is listed only once that is done. */
  private worldTerm: Term | undefined;
  /** The names of the zones whose claims must be released, by id. Until then, other nodes think that the zone is alive. */
  private readonly abandoned: Map<number, string> = new Map();
  /** By zone name, the time until which this node does not take the zone over. */
  private readonly avoided: Map<string, number> = new Map();
  /** Why the world's first set-up failed here. */
  private setUpFailure: StartupError | undefined;
  /** When each term that still owns a zone was found to be dead. */
  private deadAtMs: Map<string, number> = new Map();
  private adopting: Promise<void> | undefined;

  constructor(private readonly parts: OwnershipParts) {
    const { game, rpc, directory } = parts;
    const create = (plan: ZonePlan): Promise<ZoneHandle> => this.create(plan, true);
    this.delegation = new Delegation({ clock: game.clock, rpc, directory, create });
  }

  /** A zone that a peer asks for is created here, unless this node is stopping. */
  create(plan: ZonePlan, isForPeer: boolean = false): Promise<ZoneHandle> {
    const created =
      this.creating.get(plan.name) ??
      this.createOrAwait(plan, isForPeer).finally(() => this.creating.delete(plan.name));
    this.creating.set(plan.name, created);
    return created;
  }

  /** Resolves when the creations that are under way have ended. */
  async whenCreated(): Promise<void> {
    await Promise.allSettled(this.creating.values());
  }

  destroyed(zone: ZoneHandle): void {
    const { directory } = this.parts;
    // A zone that is destroyed while it is being created has failed its set-up here.
    if (directory.owns(zone) || this.creating.has(zone.name)) this.abandon(zone.id, zone.name);
    directory.remove(zone);
  }

  async giveUpAbandoned(): Promise<void> {
    for (const id of this.abandoned.keys()) await this.giveUp(id);
  }

  /** Rejects with a StartupError if the world differs, or its first set-up cannot be run. */
  adoptOrphans(): Promise<void> {
    this.adopting ??= this.adoptEach().finally((): void => {
      this.adopting = undefined;
    });
    return this.adopting;
  }

  /** For news that a search which is under way may have missed. */
  async adoptOrphansAgain(): Promise<void> {
    await Promise.allSettled([this.adopting]);
    await this.adoptOrphans();
  }

  async renewClaims(): Promise<void> {
    const { directory, claims, lease } = this.parts;
    for (const zone of directory.ownedZones)
      if (lease.term && zone.exists) await claims.claim(zone.name, zone.id, lease.term, false);
  }

  private abandon(id: number, name: string): void {
    this.abandoned.set(id, name);
    void this.giveUp(id).catch((): void => {});
  }

  private async giveUp(id: number): Promise<void> {
    await this.parts.claims.giveUp(this.abandoned.get(id) ?? "", id);
    this.abandoned.delete(id);
  }

  private async createOrAwait(plan: ZonePlan, isForPeer: boolean): Promise<ZoneHandle> {
    const { game, lease, claims, placement, regionSetUps } = this.parts;
    const { zones, clock, settings, cluster } = game;
    const id = cluster.nextId();
    const key = { id, type: plan.type };
    const reliever = isForPeer ? undefined : placement.relieverFor(key, this.creating.size);
    let mayDelegate = true;
    const giveUpAtMs = clock.now() + settings.setupTimeoutMs + settings.leaseMs;
    /** Why the last claim failed. It may have been written anyway. */
    let claimError: unknown;
    let mayHaveClaimed = false;
    const fail = (why: unknown): never => {
      if (mayHaveClaimed) this.abandon(id, plan.name);
      throw new Error(`cannot create the zone "${plan.name}": ${messageOf(why)}`);
    };
    while (clock.now() < giveUpAtMs) {
      const known = zones.find(plan.name);
      if (known && mayHaveClaimed) this.abandon(id, plan.name);
      if (known) return regionSetUps.whenSetUp(known).then((failure) => (failure ? fail(failure) : known));
      const term = lease.term ?? fail("this node is cut off from its cluster");
      const delegate = this.createsElsewhere ? placement.heirOf(key) : reliever;
      if (delegate !== undefined && mayDelegate && !mayHaveClaimed) {
        // With no answer in time a stopping node asks again, and joins the creation that it began. Any other tries the claim.
        mayDelegate = (await this.delegation.ask(delegate, plan)) && this.createsElsewhere;
        if (!zones.find(plan.name)) await pause(POLL_MS, clock);
        continue;
      }
      claimError = undefined;
      // While the lease holds, the bus is reachable. So a failure means an election, and the loop waits for it.
      const outcome = await claims.claim(plan.name, id, term, true).catch((error: unknown): void => {
        claimError = error;
        mayHaveClaimed = true;
      });
      if (outcome === "ours") return this.make(id, plan, term);
      await pause(claimError ? ELECTION_POLL_MS : POLL_MS, clock);
    }
    return fail(claimError ?? "another node has not finished setting it up");
  }

  private async make(id: number, plan: ZonePlan, term: Term): Promise<ZoneHandle> {
    const { game, directory, regionSetUps } = this.parts;
    const { zones, leaseScope } = game;
    // A zone with this name may have just been announced, by an owner that has since died.
    const stale = zones.find(plan.name);
    if (stale) directory.discard(stale);
    // The other nodes must know of the zone to set up their regions of it.
    const announce = (zone: ZoneHandle): Promise<StartupError | undefined> => {
      if (zone.exists) directory.add(zone, term.name);
      void this.avoidIfStalled(zone, term);
      return regionSetUps.whenSetUp(zone);
    };
    return leaseScope.run(term, () => zones.make(id, plan, announce));
  }

  private async adoptEach(): Promise<void> {
    const { game, lease, peers, claims, directory } = this.parts;
    const { main } = game.zones;
    const { term } = lease;
    if (!directory.hasWorld && this.avoided.size > 0) throw new StartupError(`${STALLED}.`);
    if (this.setUpFailure) throw this.setUpFailure;
    if (term === undefined || this.isClosing) return;
    for (const [name, untilMs] of this.avoided) if (untilMs < game.clock.now()) this.avoided.delete(name);
    const living = new Set([term.name, ...peers.terms.filter(Boolean)]);
    const orphans = [...directory.owners].filter(
      ([zone, owner]) =>
        !(living.has(owner) || this.avoided.has(zone.name) || (zone === main && this.worldTerm === term)),
    );
    await this.noteDeaths(new Set(orphans.map(([, owner]) => owner)));
    await inChunks(orphans, CLAIMS_AT_ONCE, async ([zone, owner]): Promise<void> => {
      if (this.isClosing || term.isOver || !this.mayAdopt(zone, owner)) return;
      const outcome = await claims.claim(zone.name, zone.id, term, false);
      if (outcome === "gone" && zone !== main) directory.discard(zone);
      if (outcome !== "ours" || term.isOver || this.isClosing) return;
      if (zone.exists) void this.takeOver(zone, term);
      else this.abandon(zone.id, zone.name);
    });
  }

  private async noteDeaths(owners: ReadonlySet<string>): Promise<void> {
    const { game, lease } = this.parts;
    const deadAtMs = new Map<string, number>();
    for (const owner of owners)
      if (owner !== NO_OWNER && (this.deadAtMs.has(owner) || !(await lease.isAlive(owner))))
        deadAtMs.set(owner, this.deadAtMs.get(owner) ?? game.clock.now());
    this.deadAtMs = deadAtMs;
  }

  private mayAdopt(zone: ZoneHandle, owner: string): boolean {
    const { game, placement } = this.parts;
    const heir = placement.heirOf(zone);
    if (heir === undefined || heir === game.cluster.node) return true;
    if (placement.isStopping) return false;
    return owner === NO_OWNER || game.clock.now() - (this.deadAtMs.get(owner) ?? Number.POSITIVE_INFINITY) >= HEIR_MS;
  }

  /** Removes what a failed try spawned before the next try. If the world's first set-up fails, start-up stops. */
  private async takeOver(zone: ZoneHandle, term: Term): Promise<void> {
    const { game, directory, regionSetUps } = this.parts;
    const { zones, leaseScope, clock, log } = game;
    const isMain = zone === zones.main;
    const isFirst = !directory.hasWorld && isMain;
    // Later the regions are running already, whichever node has the world.
    const setUpRegions = isFirst ? (main: ZoneHandle) => regionSetUps.whenSetUp(main) : undefined;
    if (isMain) this.worldTerm = term;
    if (!isFirst) directory.add(zone, term.name);
    for (let tries = 1; zone.exists && !term.isOver; tries++) {
      const lease = new RunLease(term);
      log("info", "this node runs a zone's set-up", { zone: zone.name });
      const failure = await leaseScope.run(lease, () => (isMain ? zones.setUpWorld(setUpRegions) : zones.setUp(zone)));
      await this.avoidIfStalled(zone, term);
      if (failure === undefined) break;
      if (isFirst) {
        this.setUpFailure = failure;
        return;
      }
      lease.end();
      zones.removeExpired();
      await pause(retryMs(tries), clock);
    }
    if (isFirst && !term.isOver) directory.add(zone, term.name);
    zone.startExpiring();
  }

  private async avoidIfStalled({ name }: ZoneHandle, term: Term): Promise<void> {
    const { clock, log } = this.parts.game;
    if (!(await hasStalled(term, clock))) return;
    this.avoided.set(name, clock.now() + AVOID_MS);
    log("error", STALLED, { zone: name });
  }
}
