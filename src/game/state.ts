import { type DescMessage, fromBinary, type Message } from "@bufbuild/protobuf";
import { encodeMessage } from "../wire/encode-message";

export interface State {
  readonly value: Message;
  readonly bytes: Uint8Array;
}

/**
 * The state with some fields replaced. It goes through its wire form, so a bad value throws here,
 * nothing stays shared with the caller, and the game reads what a client or another node would.
 */
export function changedState(schema: DescMessage, state: Message | undefined, changes: object): State {
  const bytes = encodeMessage(schema, { ...state, ...changes, $typeName: undefined });
  // From a copy, since a bytes field would be a view of it that the game could write to.
  return { value: deepFreeze(fromBinary(schema, bytes.slice())), bytes };
}

function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  for (const inner of Object.values(value)) deepFreeze(inner);
  return Object.freeze(value);
}
