import type { Clock } from "../../../base/clock";
import { KindSchema } from "../../../gen/ninegrid/compact_pb";
import { controlFrame, FrameType } from "../../../protocol/compact/frames";
import { MotionCodec } from "../../../protocol/compact/motion-rows";
import type { Entity } from "../../../world/entity";
import { projectileLagMs } from "./history";
import { Replica, type ReplicaHost } from "./replica";
import { ReplicaTable } from "./replica-table";

interface MotionSettings {
  readonly positionPrecision: number;
  readonly motionTolerance: number;
  readonly tickRate: number;
}

/** Makes each entity's replica when a compact client first needs it. Until then, an entity costs nothing here. */
export class Replicas implements ReplicaHost {
  readonly table: ReplicaTable<Replica> = new ReplicaTable();
  readonly codec: MotionCodec;
  readonly tolerance: number;
  readonly tickMs: number;
  /** The frame that names each kind, indexed by kind number. */
  readonly kindFrames: Uint8Array[] = [];
  /** Also by kind number. Empty until a projectile has been in sight. */
  readonly projectileKinds: boolean[] = [];
  /** Set for good once the game has asked what a player saw. */
  isRecording: boolean = false;
  private readonly kindNumbers: Map<string, number> = new Map();

  constructor(
    settings: MotionSettings,
    readonly clock: Clock,
    readonly epochMs: number,
    private readonly nameFieldOf: (kind: string) => number | undefined,
  ) {
    this.codec = new MotionCodec(settings.positionPrecision);
    this.tolerance = settings.motionTolerance;
    this.tickMs = 1000 / settings.tickRate;
  }

  rowOf(entity: Entity): number {
    return this.of(entity).row;
  }

  of(entity: Entity): Replica {
    if (entity.observer instanceof Replica) return entity.observer;
    const replica = new Replica(entity, this.kindOf(entity), this);
    entity.observer = replica;
    return replica;
  }

  /** Frees the row of an entity that has left the world. */
  release(entity: Entity): void {
    if (entity.observer instanceof Replica) this.table.remove(entity.observer.row);
    entity.observer = undefined;
  }

  kindOf(entity: Entity): number {
    const { kind: name, isPlayer, isProjectile } = entity;
    const lagMs = isProjectile ? projectileLagMs(entity, this.tickMs) : 0;
    const key = `${isPlayer} ${lagMs} ${name}`;
    const number = this.kindNumbers.get(key) ?? this.kindFrames.length;
    if (number < this.kindFrames.length) return number;
    this.kindFrames.push(
      controlFrame(FrameType.kind, KindSchema, {
        number,
        name,
        isPlayer,
        isProjectile,
        lagMs,
        nameField: this.nameFieldOf(name),
      }),
    );
    this.kindNumbers.set(key, number);
    if (isProjectile) this.projectileKinds[number] = true;
    return number;
  }
}
