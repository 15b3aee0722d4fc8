import { InvalidArgumentError } from "commander";
import { messageOf } from "../base/errors";

export function positive(isValid: (value: number) => boolean, expected: string): (text: string) => number {
  return (text: string): number => {
    if (isValid(Number(text)) && Number(text) > 0) return Number(text);
    throw new InvalidArgumentError(`It must be ${expected} above 0.`);
  };
}

/** Reports any error as the fault of the argument that is being read. */
export function asArgument<Value>(read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw new InvalidArgumentError(String(messageOf(error)));
  }
}
