import type { EntityRef, Npc } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { Level, Volume } from "../../api/level";
import type { Area, ZoneMap } from "../../api/map";
import type { Point, Position, Vector } from "../../api/values";
import type { SpawnOptions, TriggerHandlers } from "../../api/zones";
import { checkKeys } from "../../base/checks";
import type { Cancel } from "../../base/clock";
import type { Protocol } from "../../base/telemetry";
import type { Doors, Geometry } from "../../level/geometry";
import { noDoors } from "../../level/load/loaded-level";
import { type Entity, hasViewer, type PlayerEntity, type WorldGrid } from "../../world/entity";
import { handleOf } from "../entities/handles";
import type { HomeZone, HomeZones } from "../entities/home-zone";
import { checkRoom, NpcHandle } from "../entities/npc";
import { checkVolume } from "../hooks/arguments";
import type { Phase } from "../hooks/phase";
import { TimerScope } from "../hooks/timer-scope";
import { Handle } from "../messages/recipients";
import { freePlace } from "../movement/free-place";
import type { Reach, ZonePlan } from "../node/cluster";
import { refOf } from "../node/population";
import type { WorldPartyParts } from "../storage/world-parties";
import { LevelHandle } from "./level";
import { compactSpawnOf } from "./level-map";
import { type Sensor, Sensors } from "./sensors";
import { Trigger } from "./trigger";

/** The shortest time between two requests that ask the other nodes whether a zone is empty. */
const RECHECK_MS: number = 1000;
/** How many places in the spawn area are tried for one that is not in a wall. */
const SPAWN_TRIES: number = 8;

export interface ZoneParts extends WorldPartyParts {
  readonly random: () => number;
  readonly phase: Phase;
  readonly zones: HomeZones & { forget(zone: HomeZone): void };
}

/** See `Zone` in the API. */
export class ZoneHandle extends Handle<ZoneParts> implements HomeZone {
  readonly name: string;
  readonly type: string;
  readonly map: ZoneMap;
  readonly grid: WorldGrid;
  readonly level: Level | undefined;
  readonly walls: Geometry | undefined;
  readonly sensors: Sensors = new Sensors();
  private readonly doors: Doors = noDoors();
  private readonly triggers: Set<Trigger> = new Set();
  private readonly triggerQueue: (() => void)[] = [];
  private readonly occupants: Set<Entity> = new Set();
  private readonly playerEntities: Set<PlayerEntity> = new Set();
  protected readonly timers: TimerScope = new TimerScope(this.parts);
  /** Its players here, and those who may be about to arrive by a transfer. */
  private holdCount: number = 0;
  private compactSpawn: Area | undefined;
  private isDestroyed: boolean = false;
  private emptyLifeMs: number | undefined;
  private emptiedAtMs: number = Number.NEGATIVE_INFINITY;
  private stopListening: Cancel | undefined;
  private cancelExpiry: Cancel | undefined;

  constructor(
    parts: ZoneParts,
    /** The same on every node. */
    readonly id: number,
    readonly plan: ZonePlan,
  ) {
    super(parts);
    this.name = plan.name;
    this.type = plan.type;
    this.map = plan.map;
    this.walls = plan.level?.geometryFor(this.doors);
    this.level = plan.level && this.walls && new LevelHandle(plan.level, this.walls);
    this.grid = parts.world.createGrid(plan.map, this.walls);
  }

  get exists(): boolean {
    return !this.isDestroyed;
  }

  get playerCount(): number {
    return this.playerEntities.size;
  }

  /** How long the zone has had none of this node's players. */
  get emptyForMs(): number {
    return this.holdCount > 0 ? 0 : this.parts.clock.now() - this.emptiedAtMs;
  }

  get occupantCount(): number {
    return this.occupants.size;
  }

  get doorVersion(): number {
    return this.doors.version;
  }

  get hasTriggers(): boolean {
    return !this.sensors.isEmpty;
  }

  spawn<K extends Kind>(kind: K, point: Point, options: SpawnOptions<K> = {}): Npc<K> {
    const { kinds, zones, zoneLoader, persistence, spawnHooks } = this.parts;
    this.parts.phase.checkDefined("spawn");
    zones.checkAlive(this);
    kinds.add(kind);
    zoneLoader.learn(kind);
    checkKeys("spawn's options", options, ["state", "visibility"]);
    checkRoom(this.parts);
    const handle = kind.persistent
      ? persistence.spawn(kind, this, point, options)
      : new NpcHandle(this.parts, kind, this, point, options);
    spawnHooks.run(handle);
    // One class serves every kind. The kind's schemas make its types true at run time.
    return handle as unknown as Npc<K>;
  }

  async players(): Promise<EntityRef[]> {
    return this.presentRecipients();
  }

  trigger<K extends Kind>(area: Volume, handlers: TriggerHandlers<K>): Cancel {
    const { zones, phase, cluster } = this.parts;
    zones.checkAlive(this);
    const volume = checkVolume("a trigger's area", area);
    // The trigger passes on only entities of the handlers' kind.
    const trigger = new Trigger(handlers as never, this.parts, this.triggerQueue);
    const crossed = (entity: Entity, isInside: boolean): void => trigger.crossed(refOf(entity), isInside);
    // Every node runs the game's definition, and so has such a trigger for its own entities.
    const isShared = phase.current !== "defining";
    function transferred(entity: Entity, isHere: boolean): void {
      if (isShared) cluster.noteTransferInside(trigger, refOf(entity), isHere);
      else trigger.recount(refOf(entity), isHere);
    }
    this.triggers.add(trigger);
    trigger.atEnd(() => this.triggers.delete(trigger));
    trigger.atEnd(this.addSensor({ ...volume, crossed, transferred }));
    if (isShared) trigger.atEnd(cluster.shareArea(this.id, volume, trigger));
    return (): void => trigger.end();
  }

  endExpiredTriggers(): void {
    for (const trigger of this.triggers) if (trigger.lease?.isOver) trigger.end();
  }

  destroy(): void {
    const { zones } = this.parts;
    if (this === zones.main) throw new Error("the main zone cannot be destroyed");
    if (this.isDestroyed) return;
    this.isDestroyed = true;
    this.timers.end();
    for (const trigger of this.triggers) trigger.end();
    zones.forget(this);
    for (const entity of this.occupants) {
      const handle = handleOf(entity);
      if (handle.isPlayer) handle.enter(zones.main);
      else handle.unload();
    }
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

  spawnPoint(protocol?: Protocol): Position {
    this.compactSpawn ??= compactSpawnOf(this.map);
    const { minX, maxX, minZ, maxZ } = protocol === "compact" ? this.compactSpawn : this.map.spawn;
    // Rounded to the wire's float32, so that clients work out the same cell as we do.
    const between = (min: number, max: number): number => Math.fround(min + this.parts.random() * (max - min));
    const y = this.plan.level?.spawn?.position.y;
    for (let tries = 1; ; tries++) {
      const point = { x: between(minX, maxX), y, z: between(minZ, maxZ) };
      if (tries < SPAWN_TRIES && this.walls?.isWalkable(point, 0) === false) continue;
      return freePlace({ ...point, y: y ?? 0, facing: 0 }, point, this.walls);
    }
  }

  noteMove(entity: Entity, from: Vector, to: Vector): void {
    if (this.hasTriggers && entity.cell) this.sensors.move(entity, from, to);
  }

  addSensor(sensor: Sensor): Cancel {
    if (!this.hasTriggers) for (const entity of this.occupants) this.parts.walks.noteTriggers(entity);
    const placed = this.occupants.values().filter((entity: Entity) => entity.cell);
    this.sensors.add(
      sensor,
      placed.map((entity: Entity) => [entity, handleOf(entity).confirmedPosition]),
    );
    return (): void => this.sensors.delete(sensor);
  }

  addDoor(area: Volume): Cancel {
    // A copy, since two doors may have one area.
    const door = { ...area };
    this.doors.add(door);
    this.parts.navigators.noteDoor(this, door);
    for (const player of this.playerEntities) handleOf(player).noteDoor(door);
    return (): void => this.doors.delete(door);
  }

  add(entity: Entity): void {
    this.occupants.add(entity);
    if (!hasViewer(entity)) return;
    this.playerEntities.add(entity);
    this.hold();
  }

  remove(entity: Entity): void {
    this.occupants.delete(entity);
    this.sensors.remove(entity);
    if (hasViewer(entity) && this.playerEntities.delete(entity)) this.release();
  }

  /** Until `release`, this node gets the zone's messages, and the zone does not count as empty. */
  hold(): void {
    this.holdCount++;
    this.stopListening ??= this.parts.cluster.listen(this.reach());
    this.cancelExpiry?.();
  }

  release(): void {
    if (--this.holdCount > 0) return;
    this.stopListening?.();
    this.stopListening = undefined;
    this.emptiedAtMs = this.parts.clock.now();
    this.expireAfter(this.emptyLifeMs);
  }

  /** Starts the `destroyWhenEmptyMs` timer. Called only on the node that set the zone up. */
  startExpiring(): void {
    this.emptyLifeMs = this.plan.destroyWhenEmptyMs;
    this.expireAfter(this.emptyLifeMs);
  }

  private expireAfter(delayMs: number | undefined): void {
    const { emptyLifeMs: lifeMs = 0 } = this;
    this.cancelExpiry?.();
    if (delayMs === undefined || this.holdCount > 0) return;
    const check = async (): Promise<void> => {
      const { emptiedAtMs } = this;
      const emptyMs = await this.parts.cluster.zoneEmptyForMs(this.id);
      // A player entered during the request. The timer starts again when the last player leaves.
      if (this.holdCount > 0 || this.emptiedAtMs !== emptiedAtMs) return;
      if (emptyMs === 0 || emptyMs < lifeMs) this.expireAfter(Math.max(lifeMs - emptyMs, RECHECK_MS));
      else this.destroy();
    };
    // The code that took the last player out may belong to a region, which can move before the time is up.
    this.cancelExpiry = this.parts.leaseScope.run(undefined, () => this.after(delayMs, check));
  }
}
