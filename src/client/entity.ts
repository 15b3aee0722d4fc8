import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import type { Area } from "../api/map";
import type { Position, Vector } from "../api/position";
import type { Clock } from "../base/clock";
import { AngleFollower, type Follower, LinearFollower, SplineFollower } from "../motion/followers";
import { STILL } from "../motion/predict";
import type { ByteReader } from "../protocol/byte-reader";
import { StateCopy } from "../protocol/compact/state-patch";
import { DOOR_FIELD, readDoorField } from "../protocol/door-field";
import { checkSchema } from "../protocol/encode-message";
import type { Motion } from "../protocol/motion";
import type { Following, RemoteEntity } from "./api";
import type { ClientLevel } from "./level";
import { decodePlain } from "./plain-protobuf";

/** An entity's state. It is decoded on demand, at most once for each change. */
export class LiveState {
  name: string = "";
  blocks: Area | undefined;
  readonly #copy: StateCopy = new StateCopy();
  #decoded: MessageShape<DescMessage> | undefined;

  constructor(private readonly nameField: number = 0) {}

  applyPatch(source: ByteReader): void {
    this.#copy.applyPatch(source);
    const layout = { name: [this.nameField, "string"] } as const;
    this.name = decodePlain<{ name: string }>(layout, this.#copy.field(this.nameField)).name;
    this.blocks = readDoorField(this.#copy.field(DOOR_FIELD));
    this.#decoded = undefined;
  }

  as<Schema extends DescMessage>(schema: Schema): MessageShape<Schema> {
    if (this.#decoded?.$typeName !== checkSchema(schema).typeName)
      this.#decoded = fromBinary(schema, this.#copy.message(), { readUnknownFields: false });
    return this.#decoded as MessageShape<Schema>;
  }
}

/** Smooths one entity's motion, to give the position at which it is drawn. */
export class Smoother {
  private follower: Follower | undefined;
  private angle: AngleFollower | undefined;

  constructor(
    private motion: Motion,
    private readonly zone: { readonly level: ClientLevel | undefined },
  ) {}

  setFollowing(following: Following, durationMs: number, nowMs: number): void {
    this.follower =
      following === "raw" ? undefined : new (following === "linear" ? LinearFollower : SplineFollower)(durationMs);
    this.angle = this.follower && new AngleFollower(durationMs);
    this.update(this.motion, true, nowMs);
  }

  update(motion: Motion, snaps: boolean, nowMs: number): void {
    const how = snaps ? "snap" : "follow";
    this.motion = motion;
    this.follower?.[how](motion, nowMs);
    this.angle?.[how](motion.position.facing, nowMs);
  }

  positionAt(nowMs: number): Position {
    const smoothed = this.follower?.positionAt(nowMs) ?? this.motion.position;
    const { x, z } = this.zone.level?.keepOut(smoothed, this.motion) ?? smoothed;
    return { x, y: smoothed.y, z, facing: this.angle?.angleAt(nowMs) ?? this.motion.position.facing };
  }

  velocityAt(nowMs: number): Vector {
    return this.follower?.velocityAt(nowMs) ?? STILL;
  }
}

export class EntityInView implements RemoteEntity {
  readonly #smoother: Smoother;
  readonly #state: LiveState;
  readonly #clock: Clock;

  constructor(
    readonly id: number,
    readonly kind: string,
    readonly isPlayer: boolean,
    smoother: Smoother,
    state: LiveState,
    clock: Clock,
  ) {
    this.#smoother = smoother;
    this.#state = state;
    this.#clock = clock;
  }

  get name(): string {
    return this.#state.name;
  }

  get position(): Position {
    return this.#smoother.positionAt(this.#clock.now());
  }

  get velocity(): Vector {
    return this.#smoother.velocityAt(this.#clock.now());
  }

  get blocks(): Area | undefined {
    return this.#state.blocks;
  }

  state<Schema extends DescMessage>(schema: Schema): MessageShape<Schema> {
    return this.#state.as(schema);
  }

  toJSON(): unknown {
    return { id: this.id, kind: this.kind, isPlayer: this.isPlayer, position: this.position };
  }
}
