/** A game's data as JSON, with the game's own version of its shape. */
export interface Stored {
  readonly version: number;
  readonly json: string;
}

/** What is kept of one of an account's characters. */
export interface Character extends Stored {
  /** Its zone and position, as JSON. */
  readonly place: string;
}

export interface Claim {
  /** Rises with each login to the account. Only the newest may write. */
  readonly fence: number;
  /** Undefined if it has never been saved. */
  readonly character: Character | undefined;
}

export interface CharacterWrite extends Character {
  readonly account: string;
  readonly character: string;
  readonly fence: number;
  /** The session is over, so another server need not wait for it. */
  readonly releases: boolean;
}

export interface RecordKey {
  readonly collection: string;
  readonly key: string;
}

export interface StoredRecord extends Stored {
  /** Counts its writes. */
  readonly revision: number;
}

/** `revision` is the one that was read, or 0 if there was none. */
export type RecordWrite = RecordKey & StoredRecord;

/** Unless it is "done", nothing was written. A conflict is a record that has changed since it was read. */
export type CommitOutcome = "done" | "conflict" | { readonly fenced: readonly string[] };

/** Where saved data lives. What has been written when a promise resolves survives a crash. */
export interface Store {
  /** Other servers may be using it. */
  readonly isShared: boolean;
  /** Undefined while another server holds the account, which is then asked to let go. `takesOver` does not wait for that. */
  claim(account: string, character: string, takesOver: boolean): Promise<Claim | undefined>;
  /** Resolves with the accounts that were not written, since a newer session has them. */
  save(writes: readonly CharacterWrite[]): Promise<string[]>;
  read(keys: readonly RecordKey[]): Promise<(StoredRecord | undefined)[]>;
  /** All or nothing. It rejects only if nothing was written, and so takes as long as it must to find out. */
  commit(characters: readonly CharacterWrite[], records: readonly RecordWrite[]): Promise<CommitOutcome>;
  /** The accounts of ours that another server is waiting for. */
  wanted(): Promise<string[]>;
  close(): Promise<void>;
}

export function isPostgresUrl(data: string): boolean {
  return /^postgres(ql)?:\/\//i.test(data);
}

export function newerFormat(where: string, found: number, known: number): string {
  return `${where} has format version ${found}, and this ninegrid knows up to ${known}. Run a newer one. It has not been changed.`;
}
