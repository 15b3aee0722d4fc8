import { SqliteStore } from "./sqlite";
import { openSqlite } from "./sqlite-file";
import type { Store } from "./store";

/** Lasts as long as the server. It is opened on first use, since most that have it never use it. */
export function memoryStore(): Store {
  let opened: SqliteStore | undefined;
  const store = (): SqliteStore => (opened ??= new SqliteStore(openSqlite(undefined)));
  return {
    isShared: false,
    claim: (account: string, character: string) => store().claim(account, character),
    save: (...args) => store().save(...args),
    read: (...args) => store().read(...args),
    commit: (...args) => store().commit(...args),
    settle: (...args) => store().settle(...args),
    discard: (...args) => store().discard(...args),
    wanted: async (): Promise<string[]> => [],
    close: async (): Promise<void> => opened?.close(),
  };
}
