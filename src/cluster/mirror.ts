import { type DescMessage, fromBinary, type Message } from "@bufbuild/protobuf";
import { EmptySchema } from "@bufbuild/protobuf/wkt";
import type { Kind } from "../api/kinds";
import type { Position } from "../api/position";
import type { Visibility } from "../api/visibility";
import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import { deepFreeze } from "../base/freeze";
import type { Incidents } from "../base/incidents";
import { ReadOnlyRef, type RefTarget } from "../game/entities/entity-ref";
import type { HomeZone } from "../game/entities/home-zone";
import { checkKickReason, checkPoint } from "../game/hooks/arguments";
import type { AudienceParts } from "../game/messages/recipients";
import type { Tells } from "../game/messages/tells";
import type { Steps } from "../game/movement/steps";
import type { Reach } from "../game/node/cluster";
import type { Kinds } from "../game/node/kinds";
import type { Population } from "../game/node/population";
import type { Description } from "../gen/ninegrid/entities_pb";
import { distance, isSamePosition, predict } from "../motion/predict";
import { NO_BYTES } from "../protocol/byte-writer";
import { protobufDecoder } from "../protocol/decoder";
import type { Entity, PlayerEntity } from "../world/entity";
import { visibilityOf } from "./descriptions";
import type { Move } from "./moves";

const REFRESH_MS: number = 250;
/** In world units. A mirror that is further from its entity has missed a move. */
const MAX_DRIFT: number = 2;

export interface MirrorGame extends AudienceParts {
  readonly clock: Clock;
  readonly kinds: Kinds;
  readonly tells: Tells;
  readonly incidents: Incidents;
  readonly population: Population;
  readonly steps: Steps;
}

/** The feed that keeps a mirror up to date. */
export interface MirrorFeed {
  readonly members: Map<number, Mirror>;
}

export interface MirrorHost {
  readonly game: MirrorGame;
  hasOwner(id: number): boolean;
  kick(id: number, reason: string): void;
  tell(id: number, type: string, body: Uint8Array): void;
  refresh(mirror: Mirror): void;
}

/** Another node's entity. It is in the local world while a feed has it. Otherwise, reading it requests an update. */
export class Mirror implements RefTarget {
  feed: MirrorFeed | undefined;
  private hasEnded: boolean = false;
  private updatedAtMs: number = 0;
  private decoded: Message | undefined;

  constructor(
    readonly entity: Entity,
    readonly account: string | undefined,
    private lastZone: HomeZone,
    private readonly host: MirrorHost,
    /** A player who has left this node keeps its reference. */
    private reference?: ReadOnlyRef,
  ) {
    entity.handle = this;
    entity.isMirror = true;
    if (reference) ReadOnlyRef.retarget(reference, this);
  }

  get ref(): ReadOnlyRef {
    this.reference ??= new ReadOnlyRef(this.host.game, this);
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
    return !this.refreshIfStale().hasEnded && (this.feed !== undefined || this.host.hasOwner(this.id));
  }

  get zone(): HomeZone {
    return this.refreshIfStale().lastZone;
  }

  get position(): Position {
    const { x, y, z, facing } = this.refreshIfStale().entity;
    return { x, y, z, facing };
  }

  get visibility(): Visibility {
    return this.refreshIfStale().entity.visibility;
  }

  get state(): Message {
    const schema = this.stateSchema;
    if (this.refreshIfStale().decoded?.$typeName !== schema.typeName) this.decoded = undefined;
    // A door's area is a field that no schema has.
    this.decoded ??= deepFreeze(
      fromBinary(schema, (this.entity.state ?? NO_BYTES).slice(), { readUnknownFields: false }),
    );
    return this.decoded;
  }

  /** This node may never have spawned the kind, so it learns the kind's state schema here. */
  is(kind: Kind): boolean {
    if (kind.name === this.kind) this.host.game.kinds.learnState(kind.name, kind.state);
    return kind.name === this.kind;
  }

  tell(schema: DescMessage, content: unknown): void {
    const body = this.host.game.tells.encode(schema, content);
    this.host.tell(this.id, schema.typeName, body);
  }

  kick(reason?: string): void {
    this.host.kick(this.id, checkKickReason(reason));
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

  /** Applies the owner's answer to a query, unless the mirror has a feed, whose data is newer. */
  learn(description: Description, zone: HomeZone): void {
    if (this.feed) return;
    this.place(description, zone);
    this.applyDescription(description);
    this.updatedAtMs = this.host.game.clock.now();
  }

  show(description: Description, move: Move, zone: HomeZone, feed: MirrorFeed): void {
    const { entity } = this;
    const isNew = this.feed === undefined;
    // Its last owner's batch has been overtaken by its new owner's.
    if (!isNew && description.transferCount < entity.transferCount) return;
    const isSameCourse = !isNew && feed !== this.feed && haveSameCourse(entity, move);
    entity.transferCount = description.transferCount;
    const isJump = isNew || description.hasJumped || zone !== this.lastZone;
    if (isJump) this.place(description, zone);
    // A projectile's first row must be its course, since one at rest has ended.
    if (entity.isProjectile) this.move(move);
    this.applyDescription(description);
    this.setFeed(feed);
    if (isNew) this.host.game.world.show(entity);
    if (entity.isProjectile) return;
    // Clients that have not yet been told that the entity left must be told that it moved.
    if (isNew && entity.shownCell) this.place(description, zone);
    if (isJump) this.host.game.world.noteJump(entity);
    // Classic clients are sent every move, so one that changes nothing is left out.
    const isStill = !move.motion?.durationMs && !entity.motion?.durationMs;
    if (isStill ? !isSamePosition(entity, move.position) : isJump || !isSameCourse) this.move(move);
  }

  /** Makes sure that it is shown as a transfer describes it. Its feed has usually seen to that, unless it lost a batch. */
  catchUp(description: Description, zone: HomeZone): void {
    const position = checkPoint(description, description);
    if (this.feed && zone === this.lastZone && distance(this.entity, position) < MAX_DRIFT)
      this.applyDescription(description);
    else
      this.show(description, { position, motion: undefined, startMs: 0, movesItself: false }, zone, {
        members: new Map(),
      });
  }

  /** It leaves the world alone. */
  setFeed(feed: MirrorFeed | undefined): void {
    this.feed?.members.delete(this.id);
    this.feed = feed;
    feed?.members.set(this.id, this);
  }

  move({ position, motion, startMs, movesItself }: Move): void {
    const { world, steps, clock } = this.host.game;
    if (motion && this.entity.isProjectile) {
      // It goes only as far as its owner has swept its way.
      world.step(this.entity, predict(motion, motion.timeMs + (motion.confirmedMs ?? 0)));
      world.setMotion(this.entity, motion);
      return;
    }
    // An empty timeline's time stands still, which would put the entity back at the start of its motion.
    if (steps.timeline.isEmpty) world.advance(steps.timeline, clock.now());
    this.entity.movesItself = movesItself;
    if (motion) world.follow(this.entity, motion, steps.timeline, startMs);
    else world.move(this.entity, position);
  }

  step(position: Position): void {
    this.host.game.world.step(this.entity, position);
  }

  /** Hides it from all whom `visibility` excludes. It is shown to nobody new, since its position may be out of date. */
  restrictTo(visibility: Visibility): void {
    const { visibility: current } = this.entity;
    if (visibility !== "all" && !Bun.deepEquals(visibility, current))
      this.applyVisibility(current === "all" ? visibility : "none");
  }

  applyState(state: Uint8Array): void {
    const { entity } = this;
    const { world, incidents } = this.host.game;
    if (Buffer.compare(state, entity.state ?? NO_BYTES) === 0) return;
    try {
      // Checked here, since a flush must not throw. On failure the entity keeps its state, and the batch goes on.
      protobufDecoder(this.stateSchema)(state, 0, state.length);
    } catch (error) {
      incidents.report("bad-bus-message", { detail: `the state of ${this.id}: ${messageOf(error)}` });
      return;
    }
    this.decoded = undefined;
    world.setState(entity, state);
  }

  hide(): void {
    if (this.feed === undefined) return;
    this.setFeed(undefined);
    this.updatedAtMs = Number.NEGATIVE_INFINITY;
    this.host.game.world.remove(this.entity);
  }

  end(): void {
    this.hide();
    this.hasEnded = true;
  }

  private place(description: Description, zone: HomeZone): void {
    this.host.game.world.move(this.entity, checkPoint(description, description), zone.grid);
    this.lastZone = zone;
  }

  private applyVisibility(visibility: Visibility): void {
    if (!Bun.deepEquals(visibility, this.entity.visibility))
      this.host.game.world.setVisibility(this.entity, visibility);
  }

  private applyDescription({ secrecy, state }: Description): void {
    this.hasEnded = false;
    this.applyVisibility(visibilityOf(secrecy));
    // Copied, or one entity would keep a whole answer in memory.
    this.applyState(state.slice());
  }

  private get stateSchema(): DescMessage {
    return this.host.game.kinds.stateOf(this.kind) ?? EmptySchema;
  }

  /** Requests an update if there is no feed and the data is old. The answer comes later. */
  private refreshIfStale(): this {
    if (this.feed || this.hasEnded) return this;
    const nowMs = this.host.game.clock.now();
    if (nowMs - this.updatedAtMs < REFRESH_MS) return this;
    this.updatedAtMs = nowMs;
    this.host.refresh(this);
    return this;
  }
}

/** A transferred player's new node describes the course that its old node has already sent, with a little more delay. */
function haveSameCourse({ motion: known }: Entity, { motion }: Move): boolean {
  return Boolean(
    known && motion && isSamePosition(known.position, motion.position) && !distance(known.velocity, motion.velocity),
  );
}
