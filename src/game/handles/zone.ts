import type { EntityRef, Npc } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { Point, Position } from "../../api/values";
import type { SpawnOptions, Zone } from "../../api/zones";
import { checkKeys } from "../../base/checks";
import type { Cancel } from "../../base/clock";
import type { ZoneMap } from "../../config/settings";
import type { WorldGrid } from "../../world/cell";
import { hasViewer, type PlayerEntity } from "../../world/entity";
import type { Reach } from "../cluster";
import type { Runtime } from "../runtime";
import { TimerScope } from "../timer-scope";
import type { ZonePlan } from "../zones";
import { NpcHandle } from "./npc";
import type { OwnedEntity } from "./owned-entity";
import { Recipients } from "./recipients";

/** While other nodes have players in it, they are not asked more often than this. */
const RECHECK_MS: number = 1000;

/** See `Zone` in the API. */
export class ZoneHandle extends Recipients implements Zone {
  readonly name: string;
  readonly type: string;
  readonly map: ZoneMap;
  readonly grid: WorldGrid;
  private readonly occupants: Set<OwnedEntity> = new Set();
  private readonly playerEntities: Set<PlayerEntity> = new Set();
  private readonly timers: TimerScope;
  private isDestroyed: boolean = false;
  private emptyLifeMs: number | undefined;
  private emptiedAtMs: number = Number.NEGATIVE_INFINITY;
  private stopListening: Cancel | undefined;
  private cancelExpiry: Cancel | undefined;

  constructor(
    runtime: Runtime,
    /** The same on every node. */
    readonly id: number,
    readonly plan: ZonePlan,
  ) {
    super(runtime);
    this.name = plan.name;
    this.type = plan.type;
    this.map = plan.map;
    this.grid = runtime.world.createGrid(plan.map);
    this.timers = new TimerScope(runtime);
  }

  get exists(): boolean {
    return !this.isDestroyed;
  }

  get playerCount(): number {
    return this.playerEntities.size;
  }

  /** Of this node's players. */
  get emptyForMs(): number {
    return this.playerCount > 0 ? 0 : this.runtime.clock.now() - this.emptiedAtMs;
  }

  get occupantCount(): number {
    return this.occupants.size;
  }

  spawn<K extends Kind>(kind: K, point: Point, options: SpawnOptions<K> = {}): Npc<K> {
    const { kinds, population, settings, zones } = this.runtime;
    this.runtime.checkRunning("spawn");
    zones.checkAlive(this);
    kinds.add(kind);
    checkKeys("spawn's options", options, ["state", "visibility"]);
    if (population.npcsInProcess >= settings.maxNpcs)
      throw new RangeError(`cannot spawn: there are already maxNpcs (${settings.maxNpcs})`);
    // One class serves every kind. The kind's schemas make its types true at run time.
    return new NpcHandle(this.runtime, kind, this, point, options) as unknown as Npc<K>;
  }

  async players(): Promise<EntityRef[]> {
    return this.presentRecipients();
  }

  destroy(): void {
    const { zones } = this.runtime;
    if (this === zones.main) throw new Error("the main zone cannot be destroyed");
    if (this.isDestroyed) return;
    this.isDestroyed = true;
    this.timers.end();
    zones.forget(this);
    for (const occupant of this.occupants) {
      if (occupant instanceof NpcHandle) occupant.despawn();
      else occupant.enter(zones.main);
    }
  }

  after(delayMs: number, task: () => unknown): Cancel {
    return this.timers.after(delayMs, task);
  }

  every(periodMs: number, task: () => unknown): Cancel {
    return this.timers.every(periodMs, task);
  }

  recipients(): Iterable<PlayerEntity> {
    return this.playerEntities;
  }

  override reach(): Reach {
    return { zone: this.id };
  }

  toJSON(): unknown {
    return { zone: this.name };
  }

  spawnPoint(): Position {
    const { minX, maxX, minZ, maxZ } = this.map.spawn;
    // Rounded to the wire's float32, so that clients work out the same cell as we do.
    const between = (min: number, max: number): number => Math.fround(min + this.runtime.random() * (max - min));
    return { x: between(minX, maxX), y: 0, z: between(minZ, maxZ), facing: 0 };
  }

  hold(occupant: OwnedEntity): void {
    this.occupants.add(occupant);
    if (!hasViewer(occupant.entity)) return;
    this.playerEntities.add(occupant.entity);
    this.stopListening ??= this.runtime.cluster?.listen(this.reach());
    this.cancelExpiry?.();
  }

  release(occupant: OwnedEntity): void {
    this.occupants.delete(occupant);
    if (!hasViewer(occupant.entity) || !this.playerEntities.delete(occupant.entity) || this.playerCount > 0) return;
    this.stopListening?.();
    this.stopListening = undefined;
    this.emptiedAtMs = this.runtime.clock.now();
    this.expireAfter(this.emptyLifeMs);
  }

  /** On the node that has set it up. */
  startExpiring(): void {
    this.emptyLifeMs = this.plan.destroyWhenEmptyMs;
    this.expireAfter(this.emptyLifeMs);
  }

  private expireAfter(delayMs: number | undefined): void {
    const { cluster } = this.runtime;
    const { emptyLifeMs: lifeMs = 0 } = this;
    this.cancelExpiry?.();
    if (delayMs === undefined || this.playerCount > 0) return;
    this.cancelExpiry = this.after(delayMs, async (): Promise<void> => {
      const emptyMs = cluster ? Math.min(await cluster.zoneEmptyForMs(this), this.emptyForMs) : lifeMs;
      if (cluster && (emptyMs === 0 || emptyMs < lifeMs)) this.expireAfter(Math.max(lifeMs - emptyMs, RECHECK_MS));
      else this.destroy();
    });
  }
}
