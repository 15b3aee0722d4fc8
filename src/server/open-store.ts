import { resolve } from "node:path";
import { systemClock } from "../base/clock";
import type { Settings } from "../config/settings";
import { memoryStore } from "../store/memory";
import { openPostgres } from "../store/postgres";
import { isPostgresUrl, type Store } from "../store/store";
import { openStoreThread } from "../store/thread";

/** Undefined if no file is kept. */
export function storeFolder({ data }: Settings): string | undefined {
  return data === "memory" || isPostgresUrl(data) ? undefined : resolve(data);
}

/** Rejects with a StartupError. */
export async function openStore(settings: Settings): Promise<Store> {
  const folder = storeFolder(settings);
  // Every build puts the worker's entry point beside this file's code.
  if (folder) return openStoreThread(new URL("./store-worker.js", import.meta.url), folder);
  return isPostgresUrl(settings.data)
    ? openPostgres(settings.data, settings.storeTimeoutMs, systemClock())
    : memoryStore();
}
