import { messageOf } from "../base/errors";
import type { Log } from "../base/log";
import type { ZonePlan } from "../game/node/cluster";
import type { ZoneHandle } from "../game/zones/zone";
import { MAIN_ZONE_ID, type Zones } from "../game/zones/zones";
import type { Beat, ZoneNews, ZoneNews_Kept } from "../gen/ninegrid/cluster_pb";
import type { LevelCache } from "../level/load/level-cache";
import type { LoadedLevel } from "../level/load/loaded-level";
import { type Exchange, TO_ALL, toNode } from "./exchange";
import { type NodeLease, nodeOfTerm } from "./node-lease";
import type { Rpc } from "./rpc";

/** Stands for the term of a zone whose owner is unknown. */
export const NO_OWNER: string = "";

type SentLevel = ReturnType<LoadedLevel["toJSON"]>;

export interface DirectoryGame {
  readonly zones: Zones;
  readonly levels: LevelCache;
  readonly log: Log;
}

/** Every node has every zone. This replicates the list of zones, and the term that owns each. */
export class ZoneDirectory {
  /** The version of the list of zones that this node owns. */
  version: number = 0;
  /** Some node has finished the world's set-up. */
  hasWorld: boolean = false;
  /** The term that owns each zone. A zone is added only after its first set-up. */
  readonly owners: Map<ZoneHandle, string> = new Map();
  /** Why this node lacks some zone that another has. */
  failure: string | undefined;
  /** The zones whose levels are being read here, and the term that owns each. */
  private readonly loading: Map<number, string> = new Map();
  private readonly zones: Zones;
  /** The last applied version of each other node's list. */
  private readonly versions: Map<number, number> = new Map();
  private readonly behind: Set<number> = new Set();

  constructor(
    private readonly game: DirectoryGame,
    private readonly exchange: Exchange,
    private readonly rpc: Rpc,
    private readonly lease: NodeLease,
    private readonly onLearnt: (zone: ZoneHandle) => void,
  ) {
    this.zones = game.zones;
    this.owners.set(game.zones.main, NO_OWNER);
    exchange.on("zones", (news: ZoneNews, from: number) => this.apply(news, from));
    rpc.answer("zones", (_: boolean, from: number) => {
      this.announce(toNode(from), this.ownedZones, [], true);
      return {};
    });
  }

  /** The world has been set up, and this node knows of all its zones. */
  get isComplete(): boolean {
    return this.hasWorld && this.behind.size + this.loading.size === 0;
  }

  get ownedZones(): ZoneHandle[] {
    return [...this.owners.keys()].filter((zone: ZoneHandle) => this.owns(zone));
  }

  owns(zone: ZoneHandle): boolean {
    return this.lease.term !== undefined && this.owners.get(zone) === this.lease.term.name;
  }

  add(zone: ZoneHandle, term: string): void {
    this.owners.set(zone, term);
    this.hasWorld ||= zone.id === MAIN_ZONE_ID;
    if (!this.owns(zone)) return;
    this.version++;
    this.announce(TO_ALL, [zone], []);
  }

  /** Called when a zone is destroyed here. Tells the other nodes, unless the zone was discarded and another node owns it. */
  remove(zone: ZoneHandle): void {
    if (!this.owners.has(zone)) return;
    if (this.owns(zone)) this.version++;
    else this.askOwnerAgain(zone);
    this.owners.delete(zone);
    this.announce(TO_ALL, [], [zone.id]);
  }

  /** Destroys the zone on this node only, unless this node owns it. */
  discard(zone: ZoneHandle): void {
    if (!this.owns(zone)) this.owners.delete(zone);
    zone.destroy();
  }

  compare(node: number, { zonesVersion }: Beat): void {
    if ((this.versions.get(node) ?? 0) === zonesVersion) return;
    this.behind.add(node);
    void this.rpc.ask(node, { case: "zones", value: true });
  }

  forget(node: number): void {
    this.versions.delete(node);
    this.behind.delete(node);
  }

  /** Reads a plan that another node has sent, with this node's own copy of its level. */
  async readPlan(json: string): Promise<ZonePlan> {
    const { level: source, ...options } = JSON.parse(json);
    return this.zones.checkPlan(options, source && (await this.loadLevel(source)));
  }

  /** This node is leaving, and so needs none of the zones whose levels it is still reading. */
  close(): void {
    this.loading.clear();
  }

  /** If the owner misses the news that another node destroyed its zone, its next full list brings the zone back. */
  private askOwnerAgain(zone: ZoneHandle): void {
    this.versions.delete(nodeOfTerm(this.owners.get(zone) ?? NO_OWNER));
  }

  private announce(subject: string, zones: readonly ZoneHandle[], destroyed: number[], isWhole: boolean = false): void {
    const kept = zones.map(({ id, plan }: ZoneHandle) => ({ id, plan: JSON.stringify(plan) }));
    this.exchange.send(subject, {
      case: "zones",
      value: { term: this.lease.term?.name, version: this.version, isWhole, kept, destroyed },
    });
  }

  private apply({ term, version, isWhole, kept, destroyed }: ZoneNews, node: number): void {
    const { zones } = this;
    // Zones that the node no longer lists become orphans. Their claims then show whether they were destroyed.
    if (isWhole) for (const [zone, owner] of this.owners) if (owner === term) this.owners.set(zone, NO_OWNER);
    for (const each of kept) this.learn(each, term);
    for (const id of destroyed) {
      this.loading.delete(id);
      const zone = id === MAIN_ZONE_ID ? undefined : zones.withId(id);
      if (zone === undefined) continue;
      if (this.owners.get(zone) !== term) this.askOwnerAgain(zone);
      this.discard(zone);
    }
    if (isWhole || version === (this.versions.get(node) ?? 0) + 1) this.versions.set(node, version);
    if (isWhole) this.behind.delete(node);
  }

  /** Reads this node's own copy of a zone's level, and then learns of the zone. */
  private async learnLater(kept: ZoneNews_Kept, source: SentLevel, term: string): Promise<void> {
    const { loading, game } = this;
    const isLoading = loading.has(kept.id);
    loading.set(kept.id, term);
    if (isLoading) return;
    try {
      await this.loadLevel(source);
      if (loading.has(kept.id) && !this.zones.withId(kept.id)) this.learn(kept, loading.get(kept.id) ?? term);
    } catch (error) {
      if (!loading.has(kept.id)) return;
      this.failure = `a zone's level cannot be used: ${messageOf(error)}`;
      game.log("error", "this node lacks a zone, since it cannot use its level", { detail: messageOf(error) });
    } finally {
      loading.delete(kept.id);
    }
  }

  private async loadLevel({ file, options, hash }: SentLevel): Promise<LoadedLevel> {
    const level = await this.game.levels.load({ file, options });
    if (level.hash !== hash) throw new Error(`${file} has other walls here than on the zone's own node`);
    return level;
  }

  private learn(kept: ZoneNews_Kept, term: string): void {
    const { zones } = this;
    const { id } = kept;
    const { level: source, ...options } = JSON.parse(kept.plan);
    const level = source && (zones.withId(id)?.plan.level ?? this.game.levels.find(source));
    if (level?.hash !== source?.hash) {
      void this.learnLater(kept, source, term);
      return;
    }
    const plan = zones.checkPlan(options, level);
    const sameName = zones.find(plan.name, true);
    const holder = zones.withId(id);
    if (holder !== sameName && (holder || sameName === zones.main))
      throw new RangeError(`the zone "${plan.name}" cannot have the id ${id}`);
    if (sameName && (this.owns(sameName) || !this.owners.has(sameName))) return;
    if (sameName && sameName.id !== id) {
      this.discard(sameName);
      // Every list is fetched again, at each node's next heartbeat.
      this.versions.clear();
    }
    const zone = zones.withId(id) ?? zones.adopt(id, plan);
    this.add(zone, term);
    this.onLearnt(zone);
  }
}
