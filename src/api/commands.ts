import type { EntityRef } from "./entities";

interface ArgumentValues {
  string: string;
  /** A string that is kept out of the log. */
  secret: string;
  number: number;
  integer: number;
  boolean: boolean;
  /** Given as an id. A command for a player who is not there fails before it runs. */
  player: EntityRef;
}

/** A question mark makes it optional. */
export type ArgumentType = keyof ArgumentValues | `${keyof ArgumentValues}?`;
export type ArgumentTypes = Readonly<Record<string, ArgumentType>>;

export interface CommandOptions<Types extends ArgumentTypes = ArgumentTypes> {
  /** Shown on the live map. */
  readonly description?: string;
  readonly args?: Types;
}

export type ArgumentsOf<Types extends ArgumentTypes> = {
  readonly [Name in keyof Types]: Types[Name] extends `${infer Type extends keyof ArgumentValues}?`
    ? ArgumentValues[Type] | undefined
    : ArgumentValues[Types[Name] & keyof ArgumentValues];
};
