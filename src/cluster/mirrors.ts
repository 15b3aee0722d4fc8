import type { ReadOnlyRef } from "../game/entities/entity-ref";
import type { HomeZone } from "../game/entities/home-zone";
import type { Description } from "../gen/ninegrid/entities_pb";
import { Entity } from "../world/entity";
import { replicationOf } from "./descriptions";
import { Mirror, type MirrorFeed, type MirrorHost } from "./mirror";

interface FormerPlayer {
  readonly account: string | undefined;
  readonly zone: HomeZone;
  readonly ref: ReadOnlyRef;
}

/** One mirror for each remote entity, for as long as a feed, a client's view or the game holds it. */
export class Mirrors {
  gapCount: number = 0;
  private readonly byId: Map<number, WeakRef<Mirror>> = new Map();
  private readonly collected: FinalizationRegistry<number> = new FinalizationRegistry(
    (id: number): void => void (this.find(id) ?? this.byId.delete(id)),
  );

  constructor(private readonly host: MirrorHost) {}

  get shownCount(): number {
    return this.byId.values().reduce((count: number, each: WeakRef<Mirror>) => count + (each.deref()?.feed ? 1 : 0), 0);
  }

  find(id: number): Mirror | undefined {
    return this.byId.get(id)?.deref();
  }

  of(description: Description, zone: HomeZone): Mirror {
    const { id, kind, stateType } = description;
    const { kinds, population, catalog } = this.host.game;
    const known = this.find(id);
    if (known?.kind === kind && known.account === description.account) return known;
    // The old mirror stays while it is shown, since one flush must not hold two entities with the same id.
    if (known?.feed || known?.entity.shownCell) return known;
    if (id === 0 || id !== (id | 0) || population.find(id))
      throw new RangeError(`another node cannot have the id ${id}`);
    known?.end();
    const schema = kinds.stateOf(kind) ?? catalog.typeNamed(stateType);
    if (schema) kinds.learnState(kind, schema);
    const entity = new Entity(id, kind, zone.grid, undefined, description.isPlayer);
    entity.isProjectile = description.isProjectile;
    entity.replication = replicationOf(description);
    return this.add(new Mirror(entity, description.account, zone, this.host));
  }

  /** Makes a mirror of a player who is leaving this node. It stays in the world. */
  adopt(entity: Entity, { account, zone, ref }: FormerPlayer, feed: MirrorFeed): Mirror {
    const mirror = new Mirror(entity, account, zone, this.host, ref);
    mirror.setFeed(feed);
    return this.add(mirror);
  }

  /** Forgets the mirror of a player who is arriving. Its entity stays in the world. */
  release(mirror: Mirror): void {
    mirror.setFeed(undefined);
    this.byId.delete(mirror.id);
  }

  private add(mirror: Mirror): Mirror {
    this.byId.set(mirror.id, new WeakRef(mirror));
    this.collected.register(mirror, mirror.id);
    return mirror;
  }
}
