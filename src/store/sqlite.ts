import { claimEntities, holdersIn, lostEntities, writeEntities } from "./sqlite-entities";
import { type OpenFile, probeWrite, transaction } from "./sqlite-file";
import { SqliteLogins } from "./sqlite-logins";
import {
  type Changes,
  type Character,
  type CharacterLookup,
  type CharacterWrite,
  type Claim,
  type CommitOutcome,
  type EntityClaim,
  firstRevision,
  type ListedRecord,
  type OfflineWrite,
  type Receipt,
  type RecordKey,
  type RecordRange,
  type RecordWrite,
  type Store,
  type Stored,
  type StoredEntity,
  type StoredRecord,
  type ZoneHolder,
} from "./store";

/** Every method blocks, so a store on disk must run on a thread of its own. */
export class SqliteStore extends SqliteLogins implements Store {
  readonly isShared: boolean = false;
  /** Each receipt's note, or null if it was settled with no commit. Only this process can ask, so they stay in memory. */
  private readonly notes: Map<string, string | null> = new Map();
  /** The character that each account's session has. In memory too, since no session outlives the process. */
  private readonly loaded: Map<string, string> = new Map();

  constructor(private readonly file: OpenFile) {
    super(file.database);
  }

  async identify(): Promise<string> {
    return "SQLite";
  }

  async probe(): Promise<void> {
    transaction(this.database, "NORMAL", () => probeWrite(this.database));
  }

  async hasAccounts(): Promise<boolean> {
    const text = "SELECT 1 FROM characters JOIN accounts USING (account) WHERE fence > 0 LIMIT 1";
    return this.database.query(text).get() !== null;
  }

  async claim(account: string, character: string): Promise<Claim> {
    const { database } = this;
    // A power cut may lose a fence, but it also ends every session. So logins need not wait for the disk.
    const claim = transaction(this.database, "NORMAL", (): Claim => {
      const raise = "INSERT INTO accounts VALUES (?, 1) ON CONFLICT DO UPDATE SET fence = fence + 1 RETURNING fence";
      const select = "SELECT place, version, json FROM characters WHERE account = ? AND name = ?";
      const claimed = database.query<{ fence: number }, [string]>(raise).get(account);
      const found = database.query<Character, [string, string]>(select).get(account, character);
      return { fence: claimed?.fence ?? 0, character: found ?? undefined };
    });
    this.loaded.set(account, character);
    return claim;
  }

  async save(writes: readonly CharacterWrite[]): Promise<string[]> {
    const fenced = transaction(this.database, "FULL", (): string[] => {
      const stale = this.fencedOf(writes);
      for (const write of writes) if (!stale.includes(write.account)) this.writeCharacter(write);
      return stale;
    });
    for (const { account, releases } of writes) if (releases && !fenced.includes(account)) this.loaded.delete(account);
    return fenced;
  }

  async read(keys: readonly RecordKey[]): Promise<(StoredRecord | undefined)[]> {
    return keys.map((key: RecordKey) => this.readRecord(key));
  }

  async list({ collection, from, to, limit }: RecordRange): Promise<ListedRecord[]> {
    const text =
      "SELECT key, version, json FROM records WHERE collection = ? AND key BETWEEN ? AND ? ORDER BY key LIMIT ?";
    return this.database.query<ListedRecord, [string, string, string, number]>(text).all(collection, from, to, limit);
  }

  async lookUp(account: string, character: string): Promise<CharacterLookup> {
    return this.readCharacter(account, character);
  }

  /** Like a login's claim, it need not wait for the disk. */
  async claimEntities(claim: EntityClaim): Promise<StoredEntity[]> {
    return transaction(this.database, "NORMAL", () => claimEntities(this.database, claim));
  }

  async holdersIn(zones: readonly string[]): Promise<ZoneHolder[]> {
    return holdersIn(this.database, zones);
  }

  async commit(changes: Changes, receipt?: Receipt): Promise<CommitOutcome> {
    const { characters = [], offline = [], records = [] } = changes;
    if (receipt && this.notes.has(receipt.id)) return "conflict";
    const outcome = transaction(this.database, "FULL", (): CommitOutcome => {
      const fenced = this.fencedOf(characters);
      if (fenced.length > 0) return { fenced };
      if (offline.some((write: OfflineWrite) => this.hasChanged(write))) return "conflict";
      if (records.some((write: RecordWrite) => (this.readRecord(write)?.revision ?? 0) !== write.revision))
        return "conflict";
      const lost = lostEntities(this.database, changes);
      if (lost.length > 0) return { lost };
      for (const write of characters) this.writeCharacter(write);
      for (const write of offline) this.writeOffline(write);
      for (const write of records) this.writeRecord(write);
      writeEntities(this.database, changes);
      return "done";
    });
    if (receipt && outcome === "done") this.notes.set(receipt.id, receipt.note);
    return outcome;
  }

  async settle(receiptId: string): Promise<string | undefined> {
    if (!this.notes.has(receiptId)) this.notes.set(receiptId, null);
    return this.notes.get(receiptId) ?? undefined;
  }

  async discard(receiptId: string): Promise<void> {
    this.notes.delete(receiptId);
  }

  async wanted(): Promise<string[]> {
    return [];
  }

  async answer(): Promise<void> {}
  async inherit(): Promise<void> {}
  async disown(): Promise<void> {}

  override async deleteAccount(account: string): Promise<void> {
    await super.deleteAccount(account);
    this.loaded.delete(account);
  }

  async close(): Promise<void> {
    this.file.close();
  }

  private fencedOf(writes: readonly CharacterWrite[]): string[] {
    const holds = this.database.query("SELECT 1 FROM accounts WHERE account = ? AND fence = ?");
    return writes.filter(({ account, fence }) => holds.get(account, fence) === null).map(({ account }) => account);
  }

  private writeCharacter({ account, character, place, version, json }: CharacterWrite): void {
    const move = "UPDATE characters SET place = ?3 WHERE account = ?1 AND name = ?2 AND place <> ?3";
    const upsert =
      "INSERT INTO characters VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET place = ?3, version = ?4, json = ?5";
    if (json === undefined) this.database.query(move).run(account, character, place);
    else this.database.query(upsert).run(account, character, place, version, json);
  }

  private readCharacter(account: string, character: string): CharacterLookup {
    const { database } = this;
    const fence = database.query<{ fence: number }, [string]>("SELECT fence FROM accounts WHERE account = ?");
    const data = database.query<Stored, [string, string]>(
      "SELECT version, json FROM characters WHERE account = ? AND name = ?",
    );
    return {
      fence: fence.get(account)?.fence ?? 0,
      isLoaded: this.loaded.get(account) === character,
      stored: data.get(account, character) ?? undefined,
    };
  }

  private hasChanged({ account, character, fence, formerJson }: OfflineWrite): boolean {
    const now = this.readCharacter(account, character);
    return now.fence !== fence || now.stored?.json !== formerJson;
  }

  private writeOffline({ account, character, version, json }: OfflineWrite): void {
    const upsert =
      "INSERT INTO characters VALUES (?1, ?2, 'null', ?3, ?4) ON CONFLICT DO UPDATE SET version = ?3, json = ?4";
    this.database.query(upsert).run(account, character, version, json);
  }

  private writeRecord({ collection, key, revision, version, json, deletes }: RecordWrite): void {
    const { database } = this;
    const next = revision === 0 ? firstRevision() : revision + 1;
    if (deletes) database.query("DELETE FROM records WHERE collection = ? AND key = ?").run(collection, key);
    else database.query("REPLACE INTO records VALUES (?, ?, ?, ?, ?)").run(collection, key, next, version, json);
  }

  private readRecord({ collection, key }: RecordKey): StoredRecord | undefined {
    const query = this.database.query<StoredRecord, [string, string]>(
      "SELECT revision, version, json FROM records WHERE collection = ? AND key = ?",
    );
    return query.get(collection, key) ?? undefined;
  }
}
