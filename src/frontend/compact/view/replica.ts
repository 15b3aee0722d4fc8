import type { Clock } from "../../../base/clock";
import { isSamePosition, restingAt } from "../../../motion/predict";
import { Reckoner } from "../../../motion/reckoner";
import { SendTimeEstimator } from "../../../motion/send-time-estimator";
import { stopAtWalls } from "../../../motion/stop-at-walls";
import { Column, JUMP_CYCLE, type MotionCodec } from "../../../protocol/compact/motion-rows";
import type { Motion } from "../../../protocol/motion";
import type { Entity, EntityObserver } from "../../../world/entity";
import { Field, type ReplicaTable } from "./replica-table";

export interface ReplicaHost {
  readonly table: ReplicaTable<Replica>;
  readonly clock: Clock;
  readonly codec: MotionCodec;
  readonly tolerance: number;
  readonly epochMs: number;
}

/** Keeps an entity's row up to date, and holds what a round needs only when the row's event revision has changed. */
export class Replica implements EntityObserver {
  readonly row: number;
  readonly firstRevision: number;
  /** The revision of the last teleport or stop. */
  landingRevision: number = 0;
  private jumpRevision: number = 0;
  /** Set only while the entity moves with no motion of its own, and the server works one out. */
  private reckoning: { readonly reckoner: Reckoner; readonly sendTimes: SendTimeEstimator } | undefined;
  private motion: Motion;

  constructor(
    private readonly entity: Entity,
    kind: number,
    private readonly host: ReplicaHost,
  ) {
    const { table } = host;
    this.row = table.add(this);
    table.set(this.row, Column.id, entity.id);
    table.set(this.row, Column.kind, kind);
    table.set(this.row, Field.dueAtMs, Number.POSITIVE_INFINITY);
    this.firstRevision = table.nextRevision();
    this.changed();
    this.motion = entity.motion?.durationMs ? entity.motion : restingAt(entity, host.clock.now());
    this.store(this.motion);
  }

  /** Called just before the row is sent, if its due time has come. */
  refresh(nowMs: number): void {
    const motion = this.reckoning?.reckoner.poll(nowMs);
    if (motion) this.store(this.withinWalls(motion));
    this.updateDueTime();
  }

  moved(): void {
    const { motion } = this.entity;
    if (motion === undefined) this.reckon();
    else if (motion !== this.motion) this.adopt(motion);
  }

  jumped(): void {
    const { row } = this;
    const { table } = this.host;
    // The teleport counter has 2 bits, so increment it once per send.
    if (table.get(row, Field.sentRevision) > this.jumpRevision)
      table.set(row, Column.jumps, (table.get(row, Column.jumps) + 1) % JUMP_CYCLE);
    this.moved();
    this.jumpRevision = this.noteEvent();
  }

  changed(): void {
    const { state } = this.entity;
    const revision = this.noteEvent();
    if (state) this.host.table.setState(this.row, state, revision);
  }

  private adopt(motion: Motion): void {
    this.reckoning = undefined;
    this.store(motion);
    this.updateDueTime();
  }

  private reckon(): void {
    const { host } = this;
    const { x, y, z, facing } = this.entity;
    // A new reckoner takes the entity to be at rest where its motion began, and would see no change.
    if (!this.reckoning && isSamePosition(this.entity, this.motion.position) && host.table.isMoving(this.row))
      this.store(restingAt(this.entity, this.motion.timeMs));
    this.reckoning ??= {
      reckoner: new Reckoner(host.tolerance, this.motion.position, (motion: Motion) => this.withinWalls(motion)),
      sendTimes: new SendTimeEstimator(),
    };
    this.reckoning.reckoner.observe({ x, y, z, facing }, this.reckoning.sendTimes.madeAt(host.clock.now()));
    this.updateDueTime();
  }

  /** A guessed course stops at walls, unless the entity is passing through one. */
  private withinWalls(motion: Motion): Motion {
    const { walls } = this.entity.grid;
    return walls?.isFlat && !walls.isWalkable(motion.position, 0) ? motion : stopAtWalls(motion, walls);
  }

  private updateDueTime(): void {
    this.host.table.set(this.row, Field.dueAtMs, this.reckoning?.reckoner.dueAtMs ?? Number.POSITIVE_INFINITY);
  }

  private store(motion: Motion): void {
    const { row } = this;
    const { table, codec, epochMs } = this.host;
    // Clients order rows by time, so the time must be later than that of any row already sent.
    const wasSent = table.get(row, Field.sentRevision) > table.get(row, Field.motionRevision);
    const earliest = table.get(row, Column.time) + (wasSent ? 1 : 0);
    codec.store(table.values, row, motion, -epochMs);
    table.set(row, Column.time, Math.max(table.get(row, Column.time), earliest));
    table.set(row, Field.motionRevision, table.nextRevision());
    this.motion = motion;
    if (!table.isMoving(row)) this.landingRevision = this.noteEvent();
  }

  private noteEvent(): number {
    const revision = this.host.table.nextRevision();
    this.host.table.set(this.row, Field.eventRevision, revision);
    return revision;
  }
}
