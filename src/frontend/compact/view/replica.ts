import type { Position } from "../../../api/position";
import type { Clock } from "../../../base/clock";
import { restingAt } from "../../../motion/predict";
import { Reckoner } from "../../../motion/reckoner";
import { SendTimeEstimator } from "../../../motion/send-time-estimator";
import { Column, emptyRow, JUMP_CYCLE, type MotionCodec } from "../../../protocol/compact/motion-rows";
import { StateLog } from "../../../protocol/compact/state-patch";
import type { Row } from "../../../protocol/compact/table";
import type { Motion } from "../../../protocol/motion";
import type { Entity, EntityObserver } from "../../../world/entity";

export interface ReplicaHost {
  readonly clock: Clock;
  readonly codec: MotionCodec;
  readonly tolerance: number;
  readonly epochMs: number;
  nextRevision(): number;
  nextEventRevision(): number;
}

/**
 * The state of an entity that is replicated to compact clients. Each part has the revision of its last change, so one
 * number says what a client lacks: the revision of its last update.
 */
export class Replica implements EntityObserver {
  readonly id: number;
  readonly row: Row = emptyRow();
  isMoving: boolean = false;
  motionRevision: number = 0;
  /** The revision of the last teleport or stop. These are sent reliably. */
  landingRevision: number = 0;
  /** The revision of the last change other than motion. */
  eventRevision: number;
  private log: StateLog | undefined;
  private loggedState: Uint8Array | undefined;
  /** Set only while the server does the dead reckoning for this entity. */
  private reckoning: { readonly reckoner: Reckoner; readonly sendTimes: SendTimeEstimator } | undefined;
  private motion: Motion;
  private isRowSent: boolean = false;
  private isJumpSent: boolean = false;

  constructor(
    readonly entity: Entity,
    kind: number,
    private readonly host: ReplicaHost,
  ) {
    this.id = this.row[Column.id] = entity.id;
    this.row[Column.kind] = kind;
    this.eventRevision = host.nextRevision();
    this.motion = entity.motion?.durationMs ? entity.motion : restingAt(entity, host.clock.now());
    this.publish(this.motion);
  }

  /** Undefined if the entity has never had state. */
  get state(): StateLog | undefined {
    const { state } = this.entity;
    if (state && state !== this.loggedState) {
      this.log ??= new StateLog();
      this.log.update(state, this.eventRevision);
      this.loggedState = state;
    }
    return this.log;
  }

  /** Updates the row just before it is sent. Returns whether the row may change again with no further move. */
  refresh(nowMs: number): boolean {
    const reckoner = this.reckoning?.reckoner;
    const motion = reckoner?.poll(nowMs);
    if (motion) this.publish(motion);
    this.isRowSent = this.isJumpSent = true;
    return this.isMoving || (reckoner !== undefined && Number.isFinite(reckoner.dueAtMs));
  }

  moved(): void {
    const { motion } = this.entity;
    if (motion) {
      this.reckoning = undefined;
      if (motion !== this.motion) this.publish(motion);
      return;
    }
    const { host } = this;
    const { x, y, z, facing } = this.entity;
    const position: Position = { x, y, z, facing };
    this.reckoning ??= {
      reckoner: new Reckoner(host.tolerance, this.motion.position),
      sendTimes: new SendTimeEstimator(),
    };
    const timeMs = this.reckoning.sendTimes.madeAt(host.clock.now());
    this.reckoning.reckoner.observe(position, timeMs);
  }

  jumped(): void {
    // The teleport counter has 2 bits, so increment it once per send.
    if (this.isJumpSent) this.row[Column.jumps] = ((this.row[Column.jumps] ?? 0) + 1) % JUMP_CYCLE;
    this.isJumpSent = false;
    this.moved();
    this.changed();
  }

  changed(): void {
    this.eventRevision = this.host.nextEventRevision();
  }

  private publish(motion: Motion): void {
    const { row, host } = this;
    // Clients order rows by time, so the time must be later than that of any row already sent.
    const earliest = (row[Column.time] ?? 0) + (this.isRowSent ? 1 : 0);
    host.codec.store(row, motion, -host.epochMs);
    row[Column.time] = Math.max(row[Column.time] ?? 0, earliest);
    this.isRowSent = false;
    this.motion = motion;
    this.isMoving = motion.durationMs > 0;
    this.motionRevision = host.nextRevision();
    if (!this.isMoving) this.landingRevision = this.motionRevision;
  }
}
