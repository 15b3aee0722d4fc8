import { type DescMessage, fromBinary, type Message } from "@bufbuild/protobuf";
import { EmptySchema } from "@bufbuild/protobuf/wkt";
import type { EntityRef } from "../api/entities";
import type { Kind } from "../api/kinds";
import { messageOf } from "../base/errors";
import { deepFreeze } from "../base/freeze";
import { checkKickReason, checkPoint } from "../game/arguments";
import type { Reach } from "../game/cluster";
import { ReadOnlyRef, type RefTarget } from "../game/handles/entity-ref";
import type { ZoneHandle } from "../game/handles/zone";
import type { Runtime } from "../game/runtime";
import type { Description, Secrecy } from "../gen/ninegrid/cluster_pb";
import { Replica } from "../sync/compact/replica";
import { NO_BYTES } from "../wire/byte-writer";
import { protobufDecoder } from "../wire/decoder";
import type { Position } from "../wire/position";
import { Entity, type PlayerEntity } from "../world/entity";
import type { Visibility } from "../world/visibility";
import { visibilityOf } from "./descriptions";
import type { Body } from "./exchange";
import type { Feed } from "./feed";
import { Gait, type Move } from "./moves";

const REFRESH_MS: number = 250;

export interface MirrorHost {
  readonly runtime: Runtime;
  hasOwner(id: number): boolean;
  sendToOwner(id: number, body: Body): void;
  refresh(mirror: Mirror): void;
}

/** Another node's entity. It stands in our world while a feed has it. Otherwise reading it asks its owner for news. */
export class Mirror implements RefTarget {
  readonly entity: Entity;
  readonly account: string | undefined;
  feed: Feed | undefined;
  private hasEnded: boolean = false;
  private heardAtMs: number = 0;
  private reference: EntityRef | undefined;
  private decoded: Message | undefined;

  constructor(
    { id, kind, isPlayer, account }: Description,
    private lastZone: ZoneHandle,
    private readonly host: MirrorHost,
  ) {
    this.entity = new Entity(id, kind, lastZone.grid, undefined, isPlayer);
    this.entity.handle = this;
    this.entity.isMirror = true;
    this.account = account;
  }

  get ref(): EntityRef {
    this.reference ??= new ReadOnlyRef(this.host.runtime, this);
    return this.reference;
  }

  get id(): number {
    return this.entity.id;
  }

  get kind(): string {
    return this.entity.kind;
  }

  get isPlayer(): boolean {
    return this.entity.isPlayer;
  }

  get exists(): boolean {
    return !this.looked().hasEnded && (this.feed !== undefined || this.host.hasOwner(this.id));
  }

  get zone(): ZoneHandle {
    return this.looked().lastZone;
  }

  get position(): Position {
    const { x, y, z, facing } = this.looked().entity;
    return { x, y, z, facing };
  }

  get visibility(): Visibility {
    return this.looked().entity.visibility;
  }

  get state(): Message {
    const schema = this.stateSchema;
    if (this.looked().decoded?.$typeName !== schema.typeName) this.decoded = undefined;
    this.decoded ??= deepFreeze(fromBinary(schema, (this.entity.state ?? NO_BYTES).slice()));
    return this.decoded;
  }

  /** This node may never have spawned one, and so learns the kind here. */
  is(kind: Kind): boolean {
    if (kind.name === this.kind) this.host.runtime.kinds.learnState(kind.name, kind.state);
    return kind.name === this.kind;
  }

  tell(schema: DescMessage, content: unknown): void {
    const body = this.host.runtime.tells.encode(schema, content);
    this.host.sendToOwner(this.id, { case: "tell", value: { target: this.id, type: schema.typeName, body } });
  }

  kick(reason?: string): void {
    this.host.sendToOwner(this.id, {
      case: "kick",
      value: { player: this.id, reason: checkKickReason(reason) },
    });
  }

  recipients(): Iterable<PlayerEntity> {
    return [];
  }

  reach(): Reach | undefined {
    return this.isPlayer && !this.hasEnded ? { ids: [this.id] } : undefined;
  }

  toJSON(): unknown {
    return { id: this.id, kind: this.kind, zone: this.zone.name, position: this.position };
  }

  /** Takes its owner's answer. A feed's word is newer. */
  learn(description: Description, zone: ZoneHandle): void {
    if (this.feed) return;
    this.place(description, zone);
    this.dress(description);
    this.heardAtMs = this.host.runtime.clock.now();
  }

  show(description: Description, zone: ZoneHandle, feed: Feed): void {
    const { entity } = this;
    const isNew = this.feed === undefined;
    const isJump = isNew || description.hasJumped || zone !== this.lastZone;
    if (isJump) this.place(description, zone);
    this.dress(description);
    this.feed?.members.delete(this.id);
    this.feed = feed;
    feed.members.set(this.id, this);
    if (isNew) this.host.runtime.world.show(entity);
    // Clients that have yet to hear that it went must hear that it moved.
    if (isNew && entity.shownCell) this.place(description, zone);
    if (isJump) entity.witness?.jumped();
  }

  /** A compact player's own account of its motion is passed on as it is, as on its own node. */
  move({ gait, position, stride, motion }: Move): void {
    const { entity } = this;
    const { world, replicas } = this.host.runtime;
    const replica =
      motion || (gait === Gait.coasting && entity.witness instanceof Replica) ? replicas.of(entity) : undefined;
    if (replica) replica.isSteered = true;
    world.move(entity, position, entity.grid, stride);
    if (replica) replica.isSteered = false;
    if (motion) replica?.adopt(motion);
    if (gait === Gait.stopped) entity.witness?.stopped();
  }

  conceal(secrecy: Secrecy | undefined): void {
    const visibility = visibilityOf(secrecy);
    if (!Bun.deepEquals(visibility, this.entity.visibility))
      this.host.runtime.world.setVisibility(this.entity, visibility);
  }

  hide(): void {
    if (this.feed === undefined) return;
    this.feed.members.delete(this.id);
    this.feed = undefined;
    this.heardAtMs = Number.NEGATIVE_INFINITY;
    this.host.runtime.world.remove(this.entity);
  }

  end(): void {
    this.hide();
    this.hasEnded = true;
  }

  private place(description: Description, zone: ZoneHandle): void {
    this.host.runtime.world.move(this.entity, checkPoint(description, description), zone.grid);
    this.lastZone = zone;
  }

  private dress({ secrecy, state }: Description): void {
    const { entity } = this;
    const { world, incidents } = this.host.runtime;
    this.hasEnded = false;
    this.conceal(secrecy);
    if (Buffer.compare(state, entity.state ?? NO_BYTES) === 0) return;
    // A copy, or one entity would keep its whole batch alive.
    const copy = state.slice();
    try {
      // Here, since a flush must not throw. The entity keeps its last state, and the rest of its batch still counts.
      protobufDecoder(this.stateSchema)(copy, 0, copy.length);
    } catch (error) {
      incidents.report("bad-bus-message", { detail: `the state of ${this.id}: ${messageOf(error)}` });
      return;
    }
    this.decoded = undefined;
    world.setState(entity, copy);
  }

  private get stateSchema(): DescMessage {
    return this.host.runtime.kinds.stateOf(this.kind) ?? EmptySchema;
  }

  private looked(): this {
    if (this.feed || this.hasEnded) return this;
    const nowMs = this.host.runtime.clock.now();
    if (nowMs - this.heardAtMs < REFRESH_MS) return this;
    this.heardAtMs = nowMs;
    this.host.refresh(this);
    return this;
  }
}
