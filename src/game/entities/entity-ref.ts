import type { DescMessage, Message } from "@bufbuild/protobuf";
import type { EntityRef } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { Position, Visibility } from "../../api/values";
import type { Zone } from "../../api/zones";
import type { PlayerEntity } from "../../world/entity";
import { type AudienceParts, Recipients } from "../messages/recipients";
import type { Reach } from "../node/cluster";

/** An entity of this node's, or a mirror of another's. */
export interface RefTarget extends Omit<EntityRef, "send" | "announce" | "is" | "tell" | "state"> {
  readonly state: Message;
  is(kind: Kind): boolean;
  tell(schema: DescMessage, content: unknown): void;
  recipients(): Iterable<PlayerEntity>;
  reach(): Reach | undefined;
  toJSON(): unknown;
}

/** The read-only reference to an entity. It is a separate object, not just a narrower type, since a game runs with no type check. */
export class ReadOnlyRef extends Recipients implements EntityRef {
  #target: RefTarget;

  constructor(parts: AudienceParts, target: RefTarget) {
    super(parts);
    this.#target = target;
  }

  /** For a player who has been transferred. It is static, so that a game does not find it on a reference. */
  static retarget(ref: ReadOnlyRef, target: RefTarget): void {
    ref.#target = target;
  }

  get id(): number {
    return this.#target.id;
  }

  get kind(): string {
    return this.#target.kind;
  }

  get isPlayer(): boolean {
    return this.#target.isPlayer;
  }

  get account(): string | undefined {
    return this.#target.account;
  }

  get exists(): boolean {
    return this.#target.exists;
  }

  get zone(): Zone {
    return this.#target.zone;
  }

  get position(): Position {
    return this.#target.position;
  }

  get state(): Message {
    return this.#target.state;
  }

  get visibility(): Visibility {
    return this.#target.visibility;
  }

  is<Other extends Kind>(kind: Other): this is EntityRef<Other> {
    return this.#target.is(kind);
  }

  tell(schema: DescMessage, content: unknown): void {
    this.#target.tell(schema, content);
  }

  kick(reason?: string): void {
    this.#target.kick(reason);
  }

  recipients(): Iterable<PlayerEntity> {
    return this.#target.recipients();
  }

  override reach(): Reach | undefined {
    return this.#target.reach();
  }

  toJSON(): unknown {
    return this.#target.toJSON();
  }
}
