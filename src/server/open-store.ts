import { resolve } from "node:path";
import { systemClock } from "../base/clock";
import { DEFAULT_DATA } from "../config/schema";
import type { Settings } from "../config/settings";
import { memoryStore } from "../store/memory";
import { openPostgres } from "../store/postgres";
import { isPostgresUrl, type Store } from "../store/store";
import { openStoreThread } from "../store/thread";

/** With neither accounts nor a place named, nothing is written to disk. Rejects with a StartupError. */
export async function openStore({ data, storeTimeoutMs }: Settings, hasAccounts: boolean): Promise<Store> {
  if (data === "memory" || (data === DEFAULT_DATA && !hasAccounts)) return memoryStore();
  if (isPostgresUrl(data)) return openPostgres(data, storeTimeoutMs, systemClock());
  // Every build puts the worker's entry point beside this file's code.
  return openStoreThread(new URL("./store-worker.js", import.meta.url), resolve(data));
}
