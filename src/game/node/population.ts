import type { EntityRef } from "../../api/entities";
import type { Tally } from "../../base/tally";
import { type Entity, hasViewer, type PlayerEntity } from "../../world/entity";
import type { Cluster } from "./cluster";
import type { Kinds } from "./kinds";

interface PopulationParts {
  readonly cluster: Cluster;
  readonly kinds: Kinds;
  readonly tally: Tally;
}

/** Every entity that this node owns, by id and by kind. */
export class Population {
  /** Includes players who are still joining. */
  readonly players: Set<PlayerEntity> = new Set();
  private readonly npcsByKind: Map<string, Set<Entity>> = new Map();
  private readonly byId: Map<number, Entity> = new Map();

  constructor(private readonly parts: PopulationParts) {}

  get all(): Iterable<Entity> {
    return this.byId.values();
  }

  /** Includes those of the other workers. */
  get npcsInProcess(): number {
    return this.parts.tally.total("npcs");
  }

  get npcCount(): number {
    return this.byId.size - this.players.size;
  }

  add(entity: Entity): void {
    this.byId.set(entity.id, entity);
    entity.replication = this.parts.kinds.replicationOf(entity.kind);
    // A player that is taken back from a failed transfer is still published.
    entity.published ??= this.parts.cluster.publish(entity);
    if (hasViewer(entity)) {
      this.players.add(entity);
      return;
    }
    this.parts.tally.add("npcs", 1);
    this.npcsByKind.set(entity.kind, (this.npcsByKind.get(entity.kind) ?? new Set<Entity>()).add(entity));
  }

  remove(entity: Entity): void {
    this.byId.delete(entity.id);
    if (hasViewer(entity)) {
      this.players.delete(entity);
      return;
    }
    this.parts.tally.add("npcs", -1);
    this.npcsByKind.get(entity.kind)?.delete(entity);
  }

  find(id: number): Entity | undefined {
    return this.byId.get(id);
  }

  /** Finds only a player who has finished joining. */
  findPlayer(id: number | undefined): PlayerEntity | undefined {
    const entity = id === undefined ? undefined : this.byId.get(id);
    return entity && hasViewer(entity) && entity.stage === "present" ? entity : undefined;
  }

  npcs(kind: string): Iterable<Entity> {
    return this.npcsByKind.get(kind) ?? [];
  }
}

/** The read-only reference that a game's queries return for an entity or a mirror. It works even after the entity has gone. */
export function refOf({ handle }: Entity): EntityRef {
  return (handle as { readonly ref: EntityRef }).ref;
}
