import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import { endsWithin, pause } from "../base/eventually";
import { StartupError } from "../base/startup-error";
import { MIGRATIONS, migrate } from "./postgres-format";
import { PostgresLogins } from "./postgres-logins";
import { PostgresPool, type Query, Rollback } from "./postgres-pool";
import { type Environment, planTls } from "./postgres-tls";
import { probeWrites, writeChanges, writeCharacters } from "./postgres-writes";
import type {
  Changes,
  Character,
  CharacterLookup,
  CharacterWrite,
  Claim,
  CommitOutcome,
  EntityClaim,
  Held,
  ListedRecord,
  Receipt,
  RecordKey,
  RecordRange,
  Store,
  StoredEntity,
  StoredRecord,
  ZoneHolder,
} from "./store";

const RETRY_MS: number = 250;
const CLEAN_UP_TIMEOUT_MS: number = 1000;
const HEARTBEAT: string = "concat(a.fence, '/', a.answers)";
const DELETE_RECEIPTS: string =
  "DELETE FROM ninegrid_receipts WHERE id = ANY (ARRAY(SELECT json_array_elements_text($1::text::json)))";

export async function openPostgres(
  url: string,
  timeoutMs: number,
  clock: Clock,
  migrations = MIGRATIONS,
  env: Environment = process.env,
): Promise<Store> {
  const parsed = URL.parse(url);
  if (parsed === null)
    throw new StartupError("data is not a valid Postgres URL. Percent-encode any odd characters in its password.");
  const where = `the Postgres database at ${parsed.host}${parsed.pathname}`;
  const pool = new PostgresPool(planTls(parsed, env), timeoutMs, clock);
  try {
    await pool.open();
    await pool.transaction((query: Query) => migrate(query, where, migrations));
    const store = new PostgresStore(pool, clock);
    await store.probe();
    return store;
  } catch (error) {
    await pool.close();
    throw error instanceof StartupError ? error : new StartupError(`cannot open ${where}: ${messageOf(error)}`);
  }
}

class PostgresStore extends PostgresLogins implements Store {
  readonly isShared: boolean = true;
  /** Identifies this run of this server. */
  private readonly holder: string = crypto.randomUUID();
  /** Receipts to delete with the next commit, or on closing. */
  private readonly discarded: Set<string> = new Set();

  constructor(
    pool: PostgresPool,
    private readonly clock: Clock,
  ) {
    super(pool);
  }

  async identify(): Promise<string> {
    const [row] = await this.pool.query<{ id: string }>("SELECT id FROM ninegrid_identity");
    return `Postgres ${row?.id}`;
  }

  async probe(): Promise<void> {
    await this.pool.transaction(async (query: Query): Promise<void> => {
      await query("UPDATE ninegrid_accounts SET fence = fence WHERE false");
      await query("INSERT INTO ninegrid_accounts SELECT * FROM ninegrid_accounts WHERE false");
      await query("INSERT INTO ninegrid_receipts SELECT * FROM ninegrid_receipts WHERE false");
      await query("DELETE FROM ninegrid_receipts WHERE false");
      await probeWrites(query);
    });
  }

  async hasAccounts(): Promise<boolean> {
    const text = "SELECT 1 FROM ninegrid_characters JOIN ninegrid_accounts USING (account) WHERE fence > 0 LIMIT 1";
    return (await this.pool.query(text)).length > 0;
  }

  claim(account: string, character: string, staleHeartbeat: string = ""): Promise<Claim | Held> {
    return this.pool.transaction(async (query: Query): Promise<Claim | Held> => {
      const [claimed] = await query<{ fence: number }>(
        `INSERT INTO ninegrid_accounts AS a VALUES ($1, 1, $2, false, 0, $4)
         ON CONFLICT (account) DO UPDATE SET fence = a.fence + 1, holder = $2, loaded = $4, is_wanted = false, answers = a.answers + 1
         WHERE ${HEARTBEAT} = $3 OR a.holder IS NULL OR a.holder = $2 RETURNING fence::float8`,
        account,
        this.holder,
        staleHeartbeat,
        character,
      );
      if (claimed === undefined) {
        const [held] = await query<Held>(
          `UPDATE ninegrid_accounts a SET is_wanted = true WHERE account = $1 RETURNING ${HEARTBEAT} AS heartbeat`,
          account,
        );
        return held ?? { heartbeat: "" };
      }
      // A statement of its own, so that it sees any save that the claim had to wait for.
      const [found] = await query<Character>(
        "SELECT place, version, json FROM ninegrid_characters WHERE account = $1 AND name = $2",
        account,
        character,
      );
      return { fence: claimed.fence, character: found };
    });
  }

  save(writes: readonly CharacterWrite[]): Promise<string[]> {
    return this.pool.transaction((query: Query) => writeCharacters(query, writes));
  }

  async read(keys: readonly RecordKey[]): Promise<(StoredRecord | undefined)[]> {
    const rows = await this.pool.query<StoredRecord | { revision: null }>(
      `SELECT r.revision::float8, r.version, r.json FROM json_array_elements($1::text::json) WITH ORDINALITY AS k(item, n)
       LEFT JOIN ninegrid_records r ON r.collection = item->>'collection' AND r.key = item->>'key' ORDER BY n`,
      JSON.stringify(keys.map(({ collection, key }: RecordKey) => ({ collection, key }))),
    );
    return rows.map((row) => (row.revision === null ? undefined : row));
  }

  list({ collection, from, to, limit }: RecordRange): Promise<ListedRecord[]> {
    const text =
      "SELECT key, version, json FROM ninegrid_records WHERE collection = $1 AND key BETWEEN $2 AND $3 ORDER BY key LIMIT $4";
    return this.pool.query<ListedRecord>(text, collection, from, to, limit);
  }

  /** A holder of format 1 did not say which character it had, so it counts as having any. */
  async lookUp(account: string, character: string): Promise<CharacterLookup> {
    const [row] = await this.pool.query<{ fence: number; isLoaded: boolean; version: number; json: string | null }>(
      `SELECT fence::float8, holder IS NOT NULL AND coalesce(loaded = $2, true) AS "isLoaded", version, json
       FROM ninegrid_accounts a LEFT JOIN ninegrid_characters c ON c.account = a.account AND c.name = $2 WHERE a.account = $1`,
      account,
      character,
    );
    const { fence = 0, isLoaded = false, version = 0, json = null } = row ?? {};
    return { fence, isLoaded, stored: json === null ? undefined : { version, json } };
  }

  claimEntities({ zone, holder, from, afterKey, limit }: EntityClaim): Promise<StoredEntity[]> {
    const text = `
      WITH claimed AS (
        UPDATE ninegrid_entities SET holder = $1 WHERE key = ANY (ARRAY(
          SELECT key FROM ninegrid_entities
          WHERE zone = $2 AND key > $3 AND ($4::text = 'null' OR jsonb_exists($4::text::jsonb, holder))
          ORDER BY key LIMIT $5 FOR UPDATE))
        RETURNING key, zone, kind, place, version, state
      )
      SELECT * FROM claimed ORDER BY key`;
    return this.pool.transaction((query: Query) =>
      query<StoredEntity>(text, holder, zone, afterKey, JSON.stringify(from ?? null), limit),
    );
  }

  holdersIn(zones: readonly string[]): Promise<ZoneHolder[]> {
    const text =
      "SELECT DISTINCT zone, holder FROM ninegrid_entities WHERE zone = ANY (ARRAY(SELECT json_array_elements_text($1::text::json)))";
    return this.pool.query<ZoneHolder>(text, JSON.stringify(zones));
  }

  /** If the connection fails at the commit, the receipt tells whether the commit happened. */
  async commit(changes: Changes, given?: Receipt): Promise<CommitOutcome> {
    const receipt = given ?? { id: crypto.randomUUID(), note: "" };
    const discarded = [...this.discarded];
    let isCommitting = false;
    const write = async (query: Query): Promise<CommitOutcome> => {
      await writeChanges(query, changes);
      if (!(await writeReceipt(query, receipt, discarded))) throw new Rollback("conflict");
      isCommitting = true;
      return "done";
    };
    const outcome = await this.pool.transaction(write).catch(async (error: unknown): Promise<CommitOutcome> => {
      if (isCommitting && (await this.hasCommitted(receipt.id))) return "done";
      throw error;
    });
    if (outcome !== "done") return outcome;
    for (const id of discarded) this.discarded.delete(id);
    if (!given) this.discarded.add(receipt.id);
    return outcome;
  }

  /** The insert waits for any commit that is under way with this id. */
  async settle(receiptId: string): Promise<string | undefined> {
    const [row] = await this.pool.query<{ note: string | null }>(
      "INSERT INTO ninegrid_receipts VALUES ($1, NULL) ON CONFLICT (id) DO UPDATE SET id = $1 RETURNING note",
      receiptId,
    );
    return row?.note ?? undefined;
  }

  async discard(receiptId: string): Promise<void> {
    this.discarded.add(receiptId);
  }

  async wanted(): Promise<string[]> {
    const text = "SELECT account FROM ninegrid_accounts WHERE is_wanted AND holder = $1";
    return (await this.pool.query<{ account: string }>(text, this.holder)).map(({ account }) => account);
  }

  async inherit(account: string, fence: number): Promise<void> {
    const text = "UPDATE ninegrid_accounts SET holder = $3 WHERE account = $1 AND fence = $2 AND holder IS NOT NULL";
    await this.pool.query(text, account, fence, this.holder);
  }

  async disown(): Promise<void> {}

  async answer(accounts: readonly string[]): Promise<void> {
    await this.pool.query(
      `UPDATE ninegrid_accounts SET answers = answers + 1 WHERE account IN (SELECT account FROM ninegrid_accounts
         WHERE is_wanted AND account IN (SELECT json_array_elements_text($1::text::json)) FOR UPDATE SKIP LOCKED)`,
      JSON.stringify(accounts),
    );
  }

  async close(): Promise<void> {
    const { discarded, pool, clock } = this;
    if (discarded.size > 0)
      await endsWithin(CLEAN_UP_TIMEOUT_MS, clock, pool.query(DELETE_RECEIPTS, JSON.stringify([...discarded])));
    await pool.close();
  }

  private async hasCommitted(receiptId: string): Promise<boolean> {
    while (!this.pool.isClosed) {
      const note = await this.settle(receiptId).catch(() => null);
      if (note !== null) return note !== undefined;
      await pause(RETRY_MS, this.clock);
    }
    throw new Error("the store was closed before it could tell whether a transaction had been committed");
  }
}

/** False if the receipt has been settled already. */
async function writeReceipt(query: Query, { id, note }: Receipt, discarded: readonly string[]): Promise<boolean> {
  const rows = await query(
    `WITH gone AS (${DELETE_RECEIPTS}) INSERT INTO ninegrid_receipts VALUES ($2, $3) ON CONFLICT DO NOTHING RETURNING id`,
    JSON.stringify(discarded),
    id,
    note,
  );
  return rows.length > 0;
}
