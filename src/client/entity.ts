import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import type { Area } from "../api/map";
import type { Position, Vector } from "../api/position";
import type { ByteReader } from "../protocol/byte-reader";
import { StateCopy } from "../protocol/compact/state-patch";
import { DOOR_FIELD, readDoorField } from "../protocol/door-field";
import { checkSchema } from "../protocol/encode-message";
import type { RemoteEntity } from "./api";
import type { Drawing } from "./drawing";
import { decodeText } from "./plain-protobuf";

/** An entity's state. It is decoded on demand, at most once for each change. */
export class LiveState {
  name: string = "";
  blocks: Area | undefined;
  #copy: StateCopy = new StateCopy();
  #decoded: MessageShape<DescMessage> | undefined;

  constructor(public nameField: number = 0) {}

  applyPatch(source: ByteReader): void {
    this.#copy.applyPatch(source);
    this.#refresh();
  }

  /** Takes a patch, or none, as the whole state. Returns whether that is a change. */
  replace(source?: ByteReader): boolean {
    const old = this.#copy;
    this.#copy = new StateCopy();
    if (source) this.#copy.applyPatch(source);
    if (this.#copy.isSameAs(old)) return false;
    this.#refresh();
    return true;
  }

  #refresh(): void {
    this.name = decodeText(this.nameField, this.#copy.field(this.nameField));
    this.blocks = readDoorField(this.#copy.field(DOOR_FIELD));
    this.#decoded = undefined;
  }

  as<Schema extends DescMessage>(schema: Schema): MessageShape<Schema> {
    if (this.#decoded?.$typeName !== checkSchema(schema).typeName)
      this.#decoded = fromBinary(schema, this.#copy.message(), { readUnknownFields: false });
    return this.#decoded as MessageShape<Schema>;
  }
}

export class EntityInView implements RemoteEntity {
  readonly #drawing: Drawing;
  readonly #state: LiveState;

  constructor(
    readonly id: number,
    readonly kind: string,
    readonly isPlayer: boolean,
    drawing: Drawing,
    state: LiveState,
  ) {
    this.#drawing = drawing;
    this.#state = state;
  }

  get isProjectile(): boolean {
    return this.#drawing.isProjectile;
  }

  get name(): string {
    return this.#state.name;
  }

  get zone(): string {
    return this.#drawing.zone;
  }

  get position(): Position {
    return this.#drawing.position;
  }

  get velocity(): Vector {
    return this.#drawing.velocity;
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
