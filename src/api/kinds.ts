import type { DescMessage, MessageShape } from "@bufbuild/protobuf";
import { EmptySchema } from "@bufbuild/protobuf/wkt";
import { checkShape, type SavedShape } from "./saved";

/** What sort of thing an entity is, and the shape of all that it carries. Made by `defineKind`. */
export interface Kind<
  Name extends string = string,
  State extends DescMessage = DescMessage,
  PrivateState extends DescMessage = DescMessage,
  Data = unknown,
  Saved extends object = object,
> {
  readonly name: Name;
  /** Public state, for all who see the entity: a name, health. */
  readonly state: State;
  /** A player's state for its own client alone: gold. */
  readonly privateState: PrivateState;
  /** Makes each entity's data, which never leaves the server: cooldowns, a monster's target. */
  readonly data: () => Data;
  /** A player's data that is kept between logins: an inventory. */
  readonly saved?: SavedShape<Saved>;
}

type Empty = typeof EmptySchema;

/** Any part that is left out is empty. */
export function defineKind<
  Name extends string,
  State extends DescMessage = Empty,
  PrivateState extends DescMessage = Empty,
  Data = undefined,
  Saved extends object = object,
>(
  name: Name,
  parts?: Partial<Omit<Kind<Name, State, PrivateState, Data, Saved>, "name">>,
): Kind<Name, State, PrivateState, Data, Saved>;
export function defineKind(name: string, parts: Partial<Omit<Kind, "name">> = {}): Kind {
  if (typeof name !== "string" || name === "")
    throw new TypeError('defineKind needs a name first, as in defineKind("wolf")');
  const { state = EmptySchema, privateState = EmptySchema, data = (): undefined => undefined } = parts;
  if (typeof data !== "function")
    throw new TypeError(`the data of "${name}" must be a function, as in () => ({ score: 0 })`);
  if (parts.saved) checkShape(parts.saved);
  return { name, state, privateState, data, saved: parts.saved };
}

/** A message that cannot be changed, at any depth. */
export type Frozen<Value> = Value extends Uint8Array
  ? Readonly<Uint8Array>
  : Value extends object
    ? { readonly [Key in keyof Value]: Frozen<Value[Key]> }
    : Value;

export type StateOf<Schema extends DescMessage> = Frozen<MessageShape<Schema>>;

export type SavedOf<K extends Kind> = ReturnType<NonNullable<K["saved"]>["initial"]>;
