import { resolve } from "node:path";
import { systemClock } from "../base/clock";
import { StartupError } from "../base/startup-error";
import type { Settings } from "../config/settings";
import { hasTokens } from "../config/token-settings";
import { memoryStore } from "../store/memory";
import { openPostgres } from "../store/postgres";
import { isPostgresUrl, type Store, storeThrough } from "../store/store";
import { openStoreThread } from "../store/thread";

/** Undefined if no file is kept. */
export function storeFolder({ data }: Settings): string | undefined {
  return data === "memory" || isPostgresUrl(data) ? undefined : resolve(data);
}

/** Rejects with a StartupError. */
export async function openStore(settings: Settings): Promise<Store> {
  if (settings.nats && !isPostgresUrl(settings.data)) return noStore(settings);
  const folder = storeFolder(settings);
  // Every build puts the worker's entry point beside this file's code.
  if (folder) return openStoreThread(new URL("./store-worker.js", import.meta.url), folder);
  return isPostgresUrl(settings.data)
    ? openPostgres(settings.data, settings.storeTimeoutMs, systemClock())
    : memoryStore();
}

/** A store of its own would give each machine other accounts and records. */
function noStore(settings: Settings): Store {
  const why =
    "servers that are joined by --nats can keep saved data only in Postgres: give them all one postgres:// URL as --data";
  if (settings.data !== "memory" || hasTokens(settings)) throw new StartupError(`${why}.`);
  return {
    ...storeThrough(false, () => Promise.reject(new Error(why))),
    identify: async (): Promise<string> => "none",
    settle: async (): Promise<undefined> => undefined,
    close: async (): Promise<void> => {},
  };
}
