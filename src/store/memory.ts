import { SqliteStore } from "./sqlite";
import { openSqlite } from "./sqlite-file";
import { callStore, type Store, storeThrough } from "./store";

/** Lasts as long as the server. It is opened on first use, since most that have it never use it. */
export function memoryStore(): Store {
  let opened: SqliteStore | undefined;
  const store = (): SqliteStore => (opened ??= new SqliteStore(openSqlite(undefined)));
  return {
    ...storeThrough(false, (method, args) => callStore(store(), method, args)),
    close: async (): Promise<void> => opened?.close(),
  };
}
