// The entry point of the thread that SQLite runs on.

import { messageOf } from "../base/errors";
import { SqliteStore } from "../store/sqlite";
import { openSqlite } from "../store/sqlite-file";
import type { StoreOrder, StoreReport } from "../store/thread";

declare const self: Worker;

self.onmessage = ({ data: opening }: MessageEvent<StoreOrder>): Promise<void> =>
  answer(opening, (): void => {
    const store = new SqliteStore(openSqlite(String(opening.args[0])));
    self.onmessage = ({ data: order }: MessageEvent<StoreOrder>): Promise<void> =>
      answer(order, () => Reflect.apply(Reflect.get(store, order.method), store, order.args));
  });

async function answer({ id }: StoreOrder, work: () => unknown): Promise<void> {
  try {
    self.postMessage({ id, result: await work() } satisfies StoreReport);
  } catch (error) {
    self.postMessage({ id, error: String(messageOf(error)) } satisfies StoreReport);
  }
}
