import type { Cancel, Clock } from "../base/clock";
import { empty } from "../base/lists";
import { TokenBucket } from "../base/token-bucket";
import { handleOf } from "../game/entities/handles";
import { ByteWriter, NO_BYTES } from "../protocol/byte-writer";
import type { Entity, Message } from "../world/entity";
import { appendDeparture, appendDescription, appendMoved, appendNearby, appendState, appendStep } from "./batch";
import { describe } from "./descriptions";
import { PublishedEntity, type PublishedEntityHost } from "./published-entity";
import { isSameList, NO_NODES } from "./sector";
import type { Sectors } from "./sectors";
import type { Streams } from "./streams";

/** Up to this many changes and messages a second are each sent at once. A busier node gathers them. */
const QUIET_RATE: number = 200;
const QUIET_BURST_MS: number = 250;
/** The longest that anything is gathered for, unless half a tick is shorter. */
const MAX_WAIT_MS: number = 25;

/** Turns the changes to this node's entities into records for the nodes that want them, and decides when those are sent. */
export class Publisher implements PublishedEntityHost {
  private readonly moved: PublishedEntity[] = [];
  private readonly changed: PublishedEntity[] = [];
  /** A record is encoded once, here, and copied to each stream. */
  private readonly record: ByteWriter = new ByteWriter();
  private readonly allowance: TokenBucket = new TokenBucket(QUIET_RATE, QUIET_BURST_MS);
  private readonly maxDebt: number;
  /** The entities that are seen from afar. They go to every node, whichever tiles it wants. */
  private readonly wide: Set<PublishedEntity> = new Set();
  private readonly recordsTo: (node: number) => ByteWriter = (node: number) => this.streams.to(node).records;
  private peers: readonly number[] = NO_NODES;
  private unsentCount: number = 0;
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly sectors: Sectors,
    private readonly streams: Streams,
    private readonly clock: Clock,
    tickMs: number,
  ) {
    this.maxDebt = (QUIET_RATE * Math.min(MAX_WAIT_MS, tickMs / 2)) / 1000;
  }

  noteMove(published: PublishedEntity): void {
    this.moved.push(published);
    this.sendSoon();
  }

  noteEvent(published: PublishedEntity): void {
    this.changed.push(published);
    this.sendSoon();
  }

  /** Takes the other nodes that are alive. */
  setPeers(nodes: readonly number[]): void {
    const peers = nodes.toSorted((a: number, b: number) => a - b);
    if (isSameList(peers, this.peers)) return;
    this.peers = peers;
    for (const published of this.wide) published.changed();
  }

  /** Returns where to append a message for each node. It follows every change so far, except moves. */
  beginMessage(): (node: number) => ByteWriter {
    this.publishEvents();
    this.streams.sendIfFull();
    this.sendSoon();
    return this.recordsTo;
  }

  /** Sends all of an entity's changes, and then no more. */
  suspend({ published }: Entity): void {
    this.sendNow();
    if (published instanceof PublishedEntity) published.isSuspended = true;
  }

  resume({ published }: Entity): void {
    if (!(published instanceof PublishedEntity)) return;
    published.isSuspended = published.hasMoved = published.hasChanged = false;
    published.moved();
    published.changed();
  }

  /** Ends a suspension for good. A node that has the entity from its new owner ignores this. */
  withdraw(entity: Entity): void {
    const { published } = entity;
    if (!(published instanceof PublishedEntity)) return;
    appendDeparture(this.startRecord(), entity.id, false);
    this.copyRecordTo(published.listeners, -1);
    this.sendSoon();
    this.wide.delete(published);
    if (published.tile) this.sectors.remove(published, published.tile);
    entity.published = undefined;
  }

  postNearby(about: PublishedEntity, message: Message): void {
    const { entity } = about;
    this.publishEvents();
    if (about.hasMoved) this.publish(about, this.clock.now());
    if (about.listeners.length === 0) return;
    appendNearby(this.startRecord(), entity.id, message, entity.visibility);
    this.copyRecordTo(about.listeners);
    this.sendSoon();
  }

  /** Called before each message, so that other nodes see changes and messages in the order in which they happened. */
  publishEvents(): void {
    this.publishEach(this.changed);
  }

  publishMoves(): void {
    this.publishEach(this.moved);
  }

  sendNow(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    this.allowance.available(this.clock.now());
    this.allowance.spend(this.unsentCount, this.maxDebt);
    this.unsentCount = 0;
    this.publishMoves();
    this.publishEvents();
    this.streams.sendPending();
    this.sectors.announce();
  }

  /** For a node that has missed a batch. */
  sendWhole(node: number, entities: Iterable<Entity>): void {
    const nowMs = this.clock.now();
    this.sendNow();
    this.streams.sendWhole(node, (records: ByteWriter): void => {
      for (const entity of entities) {
        if (entity.published instanceof PublishedEntity && entity.published.listeners.includes(node))
          appendEntity(records, entity, nowMs);
      }
    });
  }

  private sendSoon(): void {
    this.unsentCount++;
    this.cancelTimer ??= this.clock.after(this.allowance.waitMs(this.clock.now()), () => this.sendNow());
  }

  private publishEach(list: PublishedEntity[]): void {
    if (list.length === 0) return;
    const nowMs = this.clock.now();
    for (const published of list)
      if ((published.hasMoved || published.hasChanged) && !published.isSuspended) this.publish(published, nowMs);
    empty(list);
  }

  private publish(published: PublishedEntity, nowMs: number): void {
    const { entity, listeners: before } = published;
    if (entity.cell === undefined || entity.cell !== published.cell) this.updateTile(published);
    const listeners = (entity.cell && (entity.isWide ? this.peers : published.tile?.listeners)) ?? NO_NODES;
    if (isSameList(before, listeners)) this.publishChanges(published, listeners, nowMs);
    else {
      this.publishDeparture(entity, without(before, listeners));
      const newcomers = without(listeners, before);
      this.publishChanges(published, without(listeners, newcomers), nowMs);
      this.publishArrival(entity, newcomers, nowMs);
    }
    published.markPublished(listeners);
  }

  private updateTile(published: PublishedEntity): void {
    const { entity, tile } = published;
    if (entity.isWide && entity.cell) this.wide.add(published);
    else if (entity.isWide) this.wide.delete(published);
    if (entity.stage !== "gone") published.tile = this.sectors.place(published, tile, handleOf(entity).zone, entity);
    else if (tile) {
      this.sectors.remove(published, tile);
      published.tile = undefined;
    }
  }

  private publishChanges(last: PublishedEntity, nodes: readonly number[], nowMs: number): void {
    if (nodes.length === 0) return;
    const { entity, hasMoved, hasJumped } = last;
    const { id, motion, state } = entity;
    const record = this.startRecord();
    if (hasJumped || entity.grid !== last.grid || entity.visibility !== last.visibility)
      appendEntity(record, entity, nowMs, hasJumped);
    else {
      if (state !== last.state) appendState(record, id, state ?? NO_BYTES);
      // A mirror follows its motion into the next cell by itself.
      if (hasMoved && (motion === undefined || motion !== last.motion)) appendMoved(record, id, entity, nowMs);
      if (hasMoved && movesInSteps(entity)) appendStep(record, id, entity);
    }
    if (record.length > 0) this.copyRecordTo(nodes);
  }

  private publishArrival(entity: Entity, nodes: readonly number[], nowMs: number): void {
    if (nodes.length === 0) return;
    appendEntity(this.startRecord(), entity, nowMs);
    this.copyRecordTo(nodes, 1);
  }

  private publishDeparture({ id, stage }: Entity, nodes: readonly number[]): void {
    appendDeparture(this.startRecord(), id, stage === "gone");
    this.copyRecordTo(nodes, -1);
  }

  private startRecord(): ByteWriter {
    this.streams.sendIfFull();
    this.record.reset();
    return this.record;
  }

  private copyRecordTo(nodes: readonly number[], addedEntities: number = 0): void {
    const bytes = this.record.contents();
    for (const node of nodes) {
      const stream = this.streams.to(node);
      stream.records.append(bytes);
      stream.entityCount += addedEntities;
    }
  }
}

function appendEntity(out: ByteWriter, entity: Entity, nowMs: number, hasJumped: boolean = false): void {
  appendDescription(out, describe(entity, hasJumped), entity, nowMs);
  if (movesInSteps(entity)) appendStep(out, entity.id, entity);
}

/** Whether each step of its course may be refused. Its mirror must not follow the course, or it would pass through walls. */
function movesInSteps({ isPlayer, motion, timeline }: Entity): boolean {
  return isPlayer && timeline === undefined && motion !== undefined && motion.durationMs > 0;
}

function without(nodes: readonly number[], others: readonly number[]): number[] {
  return nodes.filter((node: number) => !others.includes(node));
}
