import { checkShape } from "../accounts/data";
import { checkKey } from "../accounts/keys";
import type { EntityRef } from "./entities";

/** The shape of some saved data: an object of plain JSON values. */
export interface SavedShape<Value extends object = object> {
  /** For a new player or record. It also fills in any top-level field that saved data lacks. */
  initial(): Value;
  /** Raise it when old data needs changing. The default is 1. Data of a higher version is never loaded or overwritten. */
  readonly version?: number;
  /** Turns data of an earlier version into today's. Needed once the version is above 1. */
  migrate?(old: Readonly<Record<string, unknown>>, version: number): Value;
}

/** Names one record, which may not have been written yet. */
export interface RecordRef<Value extends object = object> {
  readonly collection: string;
  readonly key: string;
  readonly shape: SavedShape<Value>;
}

/** Data that belongs to no one player. The result names each record by its key, as in `Guilds("red")`. */
export function defineRecords<Value extends object>(
  collection: string,
  shape: SavedShape<Value>,
): (key: string) => RecordRef<Value> {
  checkKey("a collection's name", collection);
  checkShape(shape);
  return (key: string): RecordRef<Value> => ({ collection, key: checkKey("a record's key", key), shape });
}

export type Participants = Readonly<Record<string, Pick<EntityRef, "id" | "isPlayer"> | RecordRef>>;

/** A copy of each participant's data, to change in place. */
export type Drafts<Given extends Participants, PlayerData> = {
  readonly [Name in keyof Given]: Given[Name] extends RecordRef<infer Value> ? Value : PlayerData;
};

export interface Login {
  /** The token's `sub`. */
  readonly account: string;
  readonly claims: Readonly<Record<string, unknown>>;
  /** What the client gave, unchecked. */
  readonly params: Readonly<Record<string, string | undefined>>;
  readonly address: string;
}
