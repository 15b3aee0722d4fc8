import { type DescMessage, fromBinary, type Message } from "@bufbuild/protobuf";
import { encodeMessage } from "./message-catalog";

/**
 * The state with some fields replaced. It goes through its wire form, so a bad value throws here,
 * nothing stays shared with the caller, and the game reads what a client or another node would.
 */
export function changedState(schema: DescMessage, state: Message | undefined, changes: object): Message {
  const fields: Record<string, unknown> = { ...state, ...changes, $typeName: undefined };
  return deepFreeze(fromBinary(schema, encodeMessage(schema, fields)));
}

function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  for (const inner of Object.values(value)) deepFreeze(inner);
  return Object.freeze(value);
}
