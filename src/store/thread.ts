import { StartupError } from "../base/startup-error";
import type { Store } from "./store";

type Method = Exclude<keyof Store, "isShared">;

export interface StoreOrder {
  readonly id: number;
  readonly method: Method | "open";
  readonly args: readonly unknown[];
}

export type StoreReport = { readonly id: number } & ({ readonly result: unknown } | { readonly error: string });

/** SQLite on a thread of its own, so that the main loop never waits for the disk. */
export async function openStoreThread(entryPoint: URL, folder: string): Promise<Store> {
  const worker = new Worker(entryPoint);
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  let lastId = 0;
  let ended: Error | undefined;

  function end(why: string): void {
    ended ??= new Error(why);
    worker.terminate();
    for (const { reject } of waiting.values()) reject(ended);
    waiting.clear();
  }

  function call<Result>(method: StoreOrder["method"], ...args: unknown[]): Promise<Result> {
    if (ended) return Promise.reject(ended);
    const answer = Promise.withResolvers<unknown>();
    waiting.set(++lastId, answer);
    worker.postMessage({ id: lastId, method, args } satisfies StoreOrder);
    return answer.promise as Promise<Result>;
  }

  worker.onmessage = ({ data }: MessageEvent<StoreReport>): void => {
    if ("error" in data) waiting.get(data.id)?.reject(new Error(data.error));
    else waiting.get(data.id)?.resolve(data.result);
    waiting.delete(data.id);
  };
  worker.onerror = ({ message }: ErrorEvent): void => end(`the store's thread failed: ${message}`);

  await call("open", folder).catch(({ message }: Error): never => {
    end(message);
    throw new StartupError(message);
  });
  return {
    isShared: false,
    claim: (...args) => call("claim", ...args),
    save: (...args) => call("save", ...args),
    read: (...args) => call("read", ...args),
    commit: (...args) => call("commit", ...args),
    settle: (...args) => call("settle", ...args),
    discard: (...args) => call("discard", ...args),
    wanted: () => call("wanted"),
    close: (): Promise<void> => call<void>("close").finally(() => end("the store is closed")),
  };
}
