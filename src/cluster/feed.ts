import type { Position } from "../api/position";
import type { Visibility } from "../api/visibility";
import { messageOf } from "../base/errors";
import type { Incidents } from "../base/incidents";
import type { HomeZone } from "../game/entities/home-zone";
import type { Description } from "../gen/ninegrid/entities_pb";
import type { Message } from "../world/entity";
import type { BatchReader, RecordHandler } from "./batch";
import type { Mirror } from "./mirror";
import type { Mirrors } from "./mirrors";
import type { Move } from "./moves";

const SWEEPS_PER_REQUEST: number = 2;

export interface FeedHost {
  readonly mirrors: Mirrors;
  readonly incidents: Incidents;
  readonly zones: { withId(id: number): HomeZone | undefined };
  readonly messages: {
    deliverNearby(about: number, message: Message, visibility: Visibility): void;
    deliverTell(target: number, type: string, body: Uint8Array): void;
    deliverEnvelope(bytes: Uint8Array): void;
  };
}

/** An entity as its owner last described it. */
interface Arrival {
  readonly description: Description;
  move: Move;
}

/**
 * Follows one other node's batches. After a loss it still delivers their messages, but changes no mirror until a whole
 * batch comes, since what was lost may have hidden an entity.
 */
export class Feed implements RecordHandler {
  readonly members: Map<number, Mirror> = new Map();
  /** The zones that members have been in, and that still existed at the last sweep. */
  private readonly zones: Set<HomeZone> = new Set();
  /** Entities of zones that this node does not know yet. It learns of a zone only after the set-up that spawns them. */
  private readonly early: Map<number, Arrival> = new Map();
  /** Undefined until a whole batch arrives, and again after a loss. */
  private sequence: number | undefined;
  private isInStep: boolean = false;
  /** The other node has sent an entity that this one could not take, or has had to drop. */
  private lacksEntities: boolean = false;
  /** While a whole batch is read: the members that it has not described yet. */
  private undescribed: Set<number> | undefined;
  private silentSweeps: number = 0;
  private sweepsUntilRequest: number = 0;

  constructor(private readonly host: FeedHost) {}

  apply(batch: BatchReader, nowMs: number): void {
    const { sequence: last } = this;
    const { sequence, isWhole } = batch;
    this.isInStep = isWhole || (last !== undefined && sequence === (last + Number(batch.remaining > 0)) >>> 0);
    if (!this.isInStep && last !== undefined) this.host.mirrors.gapCount++;
    this.undescribed = isWhole ? new Set(this.members.keys()) : undefined;
    this.lacksEntities &&= !isWhole;
    if (isWhole || !this.isInStep) this.early.clear();
    this.silentSweeps = 0;
    // If the batch is malformed and throws, this stays undefined and a whole one is requested.
    this.sequence = undefined;
    batch.readRecords(this, nowMs);
    for (const id of this.undescribed ?? []) this.left(id);
    if (this.isInStep) this.sequence = sequence;
    if (this.isInStep && !this.lacksEntities) this.sweepsUntilRequest = 0;
  }

  /** Whether to request a whole batch now. */
  shouldRequestWhole(): boolean {
    if ((this.sequence !== undefined && !this.lacksEntities) || this.sweepsUntilRequest > 0) return false;
    this.sweepsUntilRequest = SWEEPS_PER_REQUEST;
    return true;
  }

  /** Returns the number of sweeps since the last batch. */
  sweep(): number {
    for (const zone of this.zones) if (!zone.exists) this.leave(zone);
    this.showEarly();
    this.sweepsUntilRequest--;
    return ++this.silentSweeps;
  }

  /** Shows the entities that came before their zone, if it is here now. */
  showEarly(): void {
    for (const { description, move } of this.early.values())
      if (this.host.zones.withId(description.zone)) this.description(description, move);
  }

  clear(): void {
    for (const mirror of this.members.values()) mirror.hide();
  }

  move(id: number, move: Move): void {
    this.member(id)?.move(move);
    const early = this.earlyMember(id);
    if (early) early.move = { ...move };
  }

  step(id: number, position: Position): void {
    this.member(id)?.step(position);
  }

  state(id: number, state: Uint8Array): void {
    this.member(id)?.applyState(state);
    const early = this.earlyMember(id);
    if (early) early.description.state = state;
  }

  description(description: Description, move: Move): void {
    if (!this.isInStep) return;
    const zone = this.host.zones.withId(description.zone);
    this.undescribed?.delete(description.id);
    this.early.delete(description.id);
    if (zone) this.show(description, move, zone);
    else {
      this.left(description.id);
      this.early.set(description.id, { description, move: { ...move } });
    }
  }

  left(id: number): void {
    this.member(id)?.hide();
    this.early.delete(id);
  }

  gone(id: number): void {
    this.member(id)?.end();
    this.early.delete(id);
  }

  nearby(id: number, message: Message, visibility: Visibility): void {
    this.host.messages.deliverNearby(id, message, visibility);
  }

  /** A tell may be refused, which must not cost the rest of the batch. */
  tell(target: number, type: string, body: Uint8Array): void {
    try {
      this.host.messages.deliverTell(target, type, body);
    } catch (error) {
      this.report(error);
    }
  }

  envelope(bytes: Uint8Array): void {
    this.host.messages.deliverEnvelope(bytes);
  }

  private member(id: number): Mirror | undefined {
    return this.isInStep ? this.members.get(id) : undefined;
  }

  private earlyMember(id: number): Arrival | undefined {
    return this.early.size > 0 ? this.early.get(id) : undefined;
  }

  private show(description: Description, move: Move, zone: HomeZone): void {
    try {
      this.host.mirrors.of(description, zone).show(description, move, zone, this);
      this.zones.add(zone);
    } catch (error) {
      this.report(error);
      this.left(description.id);
      this.lacksEntities = true;
    }
  }

  /** The zone may have been created again here, and the other node would not know that its entities must be sent anew. */
  private leave(zone: HomeZone): void {
    this.zones.delete(zone);
    for (const mirror of this.members.values()) {
      if (mirror.zone !== zone) continue;
      mirror.hide();
      this.lacksEntities = true;
    }
  }

  private report(error: unknown): void {
    this.host.incidents.report("bad-bus-message", { detail: messageOf(error) });
  }
}
