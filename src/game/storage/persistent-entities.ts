import { toBinary } from "@bufbuild/protobuf";
import type { Kind } from "../../api/kinds";
import type { Point } from "../../api/values";
import type { SpawnOptions } from "../../api/zones";
import { messageOf } from "../../base/errors";
import { checkKey } from "../../base/keys";
import type { StoredEntity } from "../../store/store";
import type { HomeZone } from "../entities/home-zone";
import { NpcHandle, type NpcParts } from "../entities/npc";
import type { Holder, Removable } from "../node/remote-storage";
import { EntityWriter, type EntityWriterParts } from "./entity-writer";
import { HeldEntity } from "./held-entity";
import { newKey, readRow, versionOf } from "./rows";
import type { SpawnHooks } from "./spawn-hooks";

/** An offer lasts this many store time-outs: one for the transaction to begin, and the rest for it to be written. */
const OFFER_TIMEOUTS: number = 3;

export interface PersistenceParts extends Omit<NpcParts, "persistence">, Omit<EntityWriterParts, "settings"> {
  readonly persistence: PersistentEntities;
  readonly spawnHooks: SpawnHooks;
}

/** This node's entities of persistent kinds. */
export class PersistentEntities {
  readonly writer: EntityWriter;

  constructor(private readonly parts: PersistenceParts) {
    this.writer = new EntityWriter(parts);
  }

  /** Throws unless this node can store an entity of that kind in that zone now. */
  holderFor(kind: Kind, zone: HomeZone): Holder {
    const { holder } = this.parts.cluster.storage;
    checkKey("a persistent kind's name", kind.name);
    checkKey("the name of a zone with persistent entities", zone.name);
    if (holder === undefined) throw new Error(`cannot spawn a "${kind.name}": this node is cut off from its cluster`);
    return holder;
  }

  spawn(kind: Kind, zone: HomeZone, point: Point, options: SpawnOptions<Kind>): NpcHandle {
    if (this.parts.leaseScope.current?.isSettingUpRegion)
      throw new Error(
        `onRegionSetup cannot spawn a "${kind.name}": it is persistent, so each run of the hook would add one more. ` +
          "Place it once, in a transaction that also sets a flag in a record",
      );
    const holder = this.holderFor(kind, zone);
    const handle = new NpcHandle(this.parts, kind, zone, point, options, { lease: holder });
    this.writer.add(new HeldEntity(newKey(), holder, handle, false));
    return handle;
  }

  /** Puts a stored entity in the world. One that cannot be read is logged, and stays in the store as it is. */
  restore(row: StoredEntity, kind: Kind, zone: HomeZone, holder: Holder, id?: number): void {
    const { log, spawnHooks } = this.parts;
    try {
      const { position, state, visibility, blocks, unknownFields } = readRow(row, kind);
      const handle = new NpcHandle(this.parts, kind, zone, position, { state, visibility }, { lease: holder, id });
      const held = new HeldEntity(row.key, holder, handle, true, unknownFields);
      if (blocks && zone.level) handle.blocks = blocks;
      if (row.version === versionOf(kind)) held.written = held.snapshot();
      this.writer.add(held);
      spawnHooks.run(handle);
    } catch (error) {
      const fields = { kind: kind.name, zone: zone.name, detail: messageOf(error) };
      log("error", "a stored entity cannot be loaded, and is left in the store", fields);
    }
  }

  /** It has despawned, been unloaded or changed zone. Another node may soon read its zone, so that is written at once. */
  noteDeparture({ id }: NpcHandle): void {
    const held = this.writer.byId.get(id);
    if (held) this.writer.writeSoon(held);
  }

  /** Readies an entity for a transaction that may remove it. Undefined if it is gone. */
  async prepareRemoval(id: number): Promise<HeldEntity | undefined> {
    const held = this.writer.byId.get(id);
    if (held === undefined && this.parts.population.find(id)) throw new TypeError("its kind is not persistent");
    if (held?.isStored === false) await this.writer.flush();
    return held?.handle.exists ? held : undefined;
  }

  /** As `prepareRemoval`, for another node. That node may die after its commit, so each sweep checks for a while. */
  async offer(id: number): Promise<Removable | undefined> {
    const { clock, settings } = this.parts;
    const held = await this.prepareRemoval(id);
    if (held === undefined) return undefined;
    const { key, holder, handle } = held;
    held.offeredUntilMs = clock.now() + OFFER_TIMEOUTS * settings.storeTimeoutMs + settings.saveIntervalMs;
    return { key, holder: holder.name, state: toBinary(handle.definition.state, handle.state) };
  }

  /** Takes an offered entity out of the world, if it is no longer stored. */
  async verify(id: number): Promise<void> {
    const held = this.writer.byId.get(id);
    if (held) this.writer.writeSoon(held);
    await this.writer.flush();
  }

  /** Another node is opening a zone of this name. Unloads what is left here of an earlier one, and writes it. */
  handOver(name: string, id: number): Promise<void> {
    const former = this.parts.zones.find(name);
    if (former && former.id !== id)
      for (const { handle } of this.writer.byKey.values()) if (handle.zone === former) handle.unload();
    return this.writer.flush();
  }
}
