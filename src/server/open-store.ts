import { resolve } from "node:path";
import { systemClock } from "../base/clock";
import { DEFAULT_DATA } from "../config/schema";
import type { Settings } from "../config/settings";
import { memoryStore } from "../store/memory";
import { openPostgres } from "../store/postgres";
import { isPostgresUrl, type Store } from "../store/store";
import { openStoreThread } from "../store/thread";

/** Undefined if no file is kept. With neither accounts nor a place named, nothing is written to disk. */
export function storeFolder({ data }: Settings, hasAccounts: boolean): string | undefined {
  return data === "memory" || isPostgresUrl(data) || (data === DEFAULT_DATA && !hasAccounts)
    ? undefined
    : resolve(data);
}

/** Rejects with a StartupError. */
export async function openStore(settings: Settings, hasAccounts: boolean): Promise<Store> {
  const folder = storeFolder(settings, hasAccounts);
  // Every build puts the worker's entry point beside this file's code.
  if (folder) return openStoreThread(new URL("./store-worker.js", import.meta.url), folder);
  return isPostgresUrl(settings.data)
    ? openPostgres(settings.data, settings.storeTimeoutMs, systemClock())
    : memoryStore();
}
