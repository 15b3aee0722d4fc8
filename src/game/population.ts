import type { EntityRef } from "../api/entities";
import type { Kind } from "../api/kinds";
import { type Entity, hasViewer, type PlayerEntity } from "../world/entity";
import type { NpcHandle } from "./handles/npc";
import type { OwnedEntity } from "./handles/owned-entity";
import type { PlayerHandle } from "./handles/player";
import type { Runtime } from "./runtime";

/** The classic protocol carries ids as int32. */
const MAX_ENTITY_ID: number = 2 ** 31 - 1;

/** Every entity that this node owns, by id and by sort. */
export class Population {
  /** Joining ones too. */
  readonly players: Set<PlayerEntity> = new Set();
  private readonly npcsByKind: Map<string, Set<NpcHandle>> = new Map();
  private readonly byId: Map<number, PlayerHandle | NpcHandle> = new Map();
  private lastId: number = 0;

  constructor(private readonly parts: Pick<Runtime, "cluster" | "tally">) {}

  get all(): Iterable<PlayerHandle | NpcHandle> {
    return this.byId.values();
  }

  /** Other workers' too. */
  get npcsInProcess(): number {
    return this.parts.tally.total("npcs");
  }

  get npcCount(): number {
    return this.byId.size - this.players.size;
  }

  /** Counts up, so that an id comes round again as late as it can. */
  nextId(): number {
    if (this.parts.cluster) return this.parts.cluster.nextId();
    do this.lastId = (this.lastId % MAX_ENTITY_ID) + 1;
    while (this.byId.has(this.lastId));
    return this.lastId;
  }

  add(handle: PlayerHandle | NpcHandle): void {
    this.byId.set(handle.id, handle);
    handle.entity.handle = handle;
    handle.entity.herald = this.parts.cluster?.heraldFor(handle.entity);
    if (!handle.isPlayer) this.parts.tally.add("npcs", 1);
    if (handle.isPlayer) this.players.add(handle.entity);
    else this.npcsByKind.set(handle.kind, (this.npcsByKind.get(handle.kind) ?? new Set<NpcHandle>()).add(handle));
  }

  remove(handle: PlayerHandle | NpcHandle): void {
    this.byId.delete(handle.id);
    if (!handle.isPlayer) this.parts.tally.add("npcs", -1);
    if (handle.isPlayer) this.players.delete(handle.entity);
    else this.npcsByKind.get(handle.kind)?.delete(handle);
  }

  /** Those whose set-up has been given up. */
  despawnBereft(): void {
    for (const handle of this.all) if (!handle.isPlayer && handle.tenure?.isOver) handle.despawn();
  }

  find(id: number): OwnedEntity | undefined {
    return this.byId.get(id);
  }

  /** One that has finished joining. */
  findPlayer(id: number): PlayerHandle | undefined {
    const entity = this.byId.get(id)?.entity;
    return entity && hasViewer(entity) && entity.stage === "present" ? handleOf(entity) : undefined;
  }

  npcs(kind: Kind): Iterable<NpcHandle> {
    return this.npcsByKind.get(kind.name) ?? [];
  }
}

/** Of a mirror too. It still works once the entity has gone, which view hooks need. */
export function refOf({ handle }: Entity): EntityRef {
  return (handle as { readonly ref: EntityRef }).ref;
}

/** Of an entity that this node owns, or did. */
export function handleOf(entity: PlayerEntity): PlayerHandle;
export function handleOf(entity: Entity): OwnedEntity;
export function handleOf(entity: Entity): unknown {
  return entity.handle;
}
