import { messageOf } from "../base/errors";
import { pause } from "../base/eventually";
import type { ZoneHandle } from "../game/handles/zone";
import type { Runtime } from "../game/runtime";
import type { ZonePlan } from "../game/zones";
import type { Lease, Term } from "./lease";
import type { Peers } from "./peers";
import type { ZoneClaims } from "./zone-claims";
import type { ZoneDirectory } from "./zone-directory";

const POLL_MS: number = 50;

export interface KeeperParts {
  readonly runtime: Runtime;
  readonly lease: Lease;
  readonly peers: Peers;
  readonly claims: ZoneClaims;
  readonly directory: ZoneDirectory;
}

/** Runs each zone's set-up on one node: the one that creates it, or else the first to find its keeper dead. */
export class ZoneKeeper {
  /** A node that is stopping takes nothing over. */
  isRetiring: boolean = false;
  private readonly creating: Map<string, Promise<ZoneHandle>> = new Map();
  /** The term in which this node began the world's set-up. The main zone is listed only once that is done. */
  private worldTerm: Term | undefined;
  private adopting: Promise<void> | undefined;

  constructor(private readonly parts: KeeperParts) {}

  create(plan: ZonePlan): Promise<ZoneHandle> {
    const created =
      this.creating.get(plan.name) ?? this.createOrAwait(plan).finally(() => this.creating.delete(plan.name));
    this.creating.set(plan.name, created);
    return created;
  }

  destroyed(zone: ZoneHandle): void {
    const { directory, claims } = this.parts;
    // One that is not listed yet has failed its set-up here.
    if (directory.keeps(zone) || this.creating.has(zone.name))
      void claims.giveUp(zone.name, zone.id).catch((): void => {});
    directory.remove(zone);
  }

  adoptOrphans(): Promise<void> {
    this.adopting ??= this.adoptEach().finally((): void => {
      this.adopting = undefined;
    });
    return this.adopting;
  }

  async renewClaims(): Promise<void> {
    const { directory, claims, lease } = this.parts;
    for (const zone of directory.kept)
      if (lease.term && zone.exists) await claims.claim(zone.name, zone.id, lease.term, false);
  }

  private async createOrAwait(plan: ZonePlan): Promise<ZoneHandle> {
    const { runtime, lease, claims, directory } = this.parts;
    const { zones, clock, settings, tenures, population } = runtime;
    const id = population.nextId();
    const giveUpAtMs = clock.now() + settings.setupTimeoutMs + settings.leaseMs;
    const fail = (why: unknown): never => {
      throw new Error(`cannot create the zone "${plan.name}": ${messageOf(why)}`);
    };
    while (clock.now() < giveUpAtMs) {
      const known = zones.find(plan.name);
      if (known) return known;
      const term = lease.term ?? fail("this node is cut off from its cluster");
      if ((await claims.claim(plan.name, id, term, true).catch(fail)) === "ours") {
        // Its news came late, from a keeper that has died since.
        const stale = zones.find(plan.name);
        if (stale) directory.discard(stale);
        const zone = await tenures.run(term, () => zones.make(id, plan));
        directory.add(zone, term.name);
        return zone;
      }
      await pause(POLL_MS, clock);
    }
    return fail("another node has not finished setting it up");
  }

  private async adoptEach(): Promise<void> {
    const { runtime, lease, peers, claims, directory } = this.parts;
    const { term } = lease;
    if (term === undefined) return;
    const living = new Set<string | undefined>([term.name, ...peers.terms.filter(Boolean)]);
    for (const [zone, keeper] of directory.keepers) {
      if (this.isRetiring || term.isOver) return;
      if (living.has(keeper) || (zone === runtime.zones.main && this.worldTerm === term)) continue;
      const outcome = await claims.claim(zone.name, zone.id, term, false);
      if (outcome === "gone" && zone !== runtime.zones.main) directory.discard(zone);
      if (outcome === "ours" && zone.exists && !term.isOver)
        void runtime.tenures.run(term, () => this.setUpAgain(zone, term));
    }
  }

  private async setUpAgain(zone: ZoneHandle, term: Term): Promise<void> {
    const { runtime, directory } = this.parts;
    runtime.log("info", "this node runs a zone's set-up", { zone: zone.name });
    if (zone === runtime.zones.main) {
      this.worldTerm = term;
      await runtime.setUpWorld();
      if (!term.isOver) directory.add(zone, term.name);
      return;
    }
    directory.add(zone, term.name);
    await runtime.zones.setUp(zone);
    zone.startExpiring();
  }
}
