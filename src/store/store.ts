import { secretUint32 } from "../base/random";
import { LOGIN_METHODS, type LoginStore } from "./login-store";

/** A game's data as JSON, with the game's own version of its shape. */
export interface Stored {
  readonly version: number;
  readonly json: string;
}

/** One of an account's characters, as stored. */
export interface Character extends Stored {
  /** Its zone and position, as JSON. */
  readonly place: string;
}

export interface Claim {
  /** Rises with each login to the account. Only the session with the highest fence may write. */
  readonly fence: number;
  /** Undefined if the character has never been saved. */
  readonly character: Character | undefined;
}

/** Another server has the account, and has been asked to release it. */
export interface Held {
  /** Changes with each claim, and each time that server answers. No value comes twice. */
  readonly heartbeat: string;
}

export interface CharacterWrite extends Omit<Character, "json"> {
  /** Undefined if the store has this data already. Then only the place is written. */
  readonly json: string | undefined;
  readonly account: string;
  readonly character: string;
  readonly fence: number;
  /** The session is over, so another server need not wait for it. */
  readonly releases: boolean;
}

/** A character, read with no claim on its account. */
export interface CharacterLookup {
  /** 0 if the account has never logged in. */
  readonly fence: number;
  /** A session has this character loaded, or had when its server died. What is stored may then be out of date. */
  readonly isLoaded: boolean;
  readonly stored: Stored | undefined;
}

/** New data for a character that no session has. It is a conflict unless the fence and the data are still as they were read. */
export interface OfflineWrite extends Stored {
  readonly account: string;
  readonly character: string;
  readonly fence: number;
  readonly formerJson: string | undefined;
}

export interface RecordKey {
  readonly collection: string;
  readonly key: string;
}

export interface StoredRecord extends Stored {
  /** Rises with each write. */
  readonly revision: number;
}

export interface RecordWrite extends RecordKey, Stored {
  /** The one that was read, or 0 if there was none. */
  readonly revision: number;
  readonly deletes?: boolean;
}

export type ListedRecord = Stored & { readonly key: string };

/** Keys from `from` to `to`, both included, in the order of their UTF-8 bytes. */
export interface RecordRange {
  readonly collection: string;
  readonly from: string;
  readonly to: string;
  readonly limit: number;
}

export interface StoredEntity {
  /** Unlike an entity's id, it lasts. */
  readonly key: string;
  readonly zone: string;
  readonly kind: string;
  /** Its position, visibility and blocked area, as JSON. */
  readonly place: string;
  readonly version: number;
  /** Protobuf, in base64. */
  readonly state: string;
}

/** A stored entity's holder is the node that has it in the world, or had it last. Only the holder may change it. */
export interface EntityChanges {
  readonly inserts: readonly (StoredEntity & { readonly holder: string })[];
  readonly updates: readonly (StoredEntity & { readonly holder: string })[];
  readonly deletes: readonly { readonly key: string; readonly holder: string }[];
}

/** Asks for one page of a zone's entities, in key order, and becomes their holder. */
export interface EntityClaim {
  readonly zone: string;
  readonly holder: string;
  /** The holders to take them from. By default, any. */
  readonly from: readonly string[] | undefined;
  readonly afterKey: string;
  readonly limit: number;
}

export interface ZoneHolder {
  readonly zone: string;
  readonly holder: string;
}

export interface Changes extends Partial<EntityChanges> {
  readonly characters?: readonly CharacterWrite[];
  readonly offline?: readonly OfflineWrite[];
  readonly records?: readonly RecordWrite[];
}

/** Unless it is "done", nothing was written. */
export type CommitOutcome =
  | "done"
  /** A record or an offline character has changed since it was read, or the receipt is already settled. */
  | "conflict"
  /** A newer session has these accounts. */
  | { readonly fenced: readonly string[] }
  /** The entities with these keys are deleted, or have another holder. */
  | { readonly lost: readonly string[] };

/** Written with a commit, so that another server can find out whether the commit happened. */
export interface Receipt {
  readonly id: string;
  readonly note: string;
}

/** Where saved data lives. What has been written when a promise resolves survives a crash. */
export interface Store extends LoginStore {
  /** Other servers may be using this store. */
  readonly isShared: boolean;
  /** The same for all servers that have the same data. */
  identify(): Promise<string>;
  /** Rejects unless the store takes writes. It changes nothing. */
  probe(): Promise<void>;
  /** Only those that have logged in count, since a transaction can create a character on a server with no logins. */
  hasAccounts(): Promise<boolean>;
  /** Takes the account from another server only if `Held.heartbeat` is still `staleHeartbeat`. */
  claim(account: string, character: string, staleHeartbeat?: string): Promise<Claim | Held>;
  /** Resolves with the accounts that were not written, since a newer session has them. */
  save(writes: readonly CharacterWrite[]): Promise<string[]>;
  read(keys: readonly RecordKey[]): Promise<(StoredRecord | undefined)[]>;
  list(range: RecordRange): Promise<ListedRecord[]>;
  lookUp(account: string, character: string): Promise<CharacterLookup>;
  claimEntities(claim: EntityClaim): Promise<StoredEntity[]>;
  /** Each holder that has an entity in each of these zones. */
  holdersIn(zones: readonly string[]): Promise<ZoneHolder[]>;
  /** All or nothing. Rejects only if nothing was written. After a lost connection it waits, with no limit, to find that out. */
  commit(changes: Changes, receipt?: Receipt): Promise<CommitOutcome>;
  /** Returns the note of the commit with this receipt. If there was no such commit, a later one will be a conflict. */
  settle(receiptId: string): Promise<string | undefined>;
  /** Deletes a receipt that nobody will ask about again. */
  discard(receiptId: string): Promise<void>;
  /** The accounts that this server holds and another is waiting for. */
  wanted(): Promise<string[]>;
  /** Changes these accounts' heartbeats, to tell the waiting servers that this one is alive and will release them. */
  answer(accounts: readonly string[]): Promise<void>;
  /** Makes this server the holder of a session that another has transferred to it. It does nothing if that session is over. */
  inherit(account: string, fence: number): Promise<void>;
  /** Forgets a session that this server has transferred. It writes nothing. */
  disown(account: string): Promise<void>;
  close(): Promise<void>;
}

export type StoreMethod = Exclude<keyof Store, "isShared">;
const METHODS: readonly StoreMethod[] = [
  "identify",
  "probe",
  "hasAccounts",
  "claim",
  "save",
  "read",
  "list",
  "lookUp",
  "claimEntities",
  "holdersIn",
  "commit",
  "settle",
  "discard",
  "wanted",
  "answer",
  "inherit",
  "disown",
  "close",
  ...LOGIN_METHODS,
];

/** A store whose every call goes through one function. */
export function storeThrough(
  isShared: boolean,
  call: (method: StoreMethod, args: unknown[]) => Promise<unknown>,
): Store {
  const methods = METHODS.map((method: StoreMethod) => [method, (...args: unknown[]) => call(method, args)]);
  return { ...Object.fromEntries(methods), isShared };
}

export function callStore(store: Store, method: StoreMethod, args: readonly unknown[]): Promise<unknown> {
  return Reflect.apply(store[method], store, args);
}

/** Random, so that a record which is deleted and written again does not repeat a revision that someone has read. */
export function firstRevision(): number {
  return secretUint32() * 2 ** 16 + 1;
}

export function newerFormat(where: string, found: number, known: number): string {
  return `${where} has format version ${found}, and this ninegrid knows up to ${known}. Run a newer one. It has not been changed.`;
}
