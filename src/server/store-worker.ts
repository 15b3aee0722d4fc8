// The entry point of the thread that SQLite runs on.

import { type CallMessage, Calls } from "../base/calls";
import { SqliteStore } from "../store/sqlite";
import { openSqlite } from "../store/sqlite-file";

declare const self: Worker;

const calls: Calls<object> = new Calls((message: CallMessage) => self.postMessage(message));
calls.service = {
  open(folder: string): void {
    calls.service = new SqliteStore(openSqlite(folder));
  },
};
self.onmessage = ({ data }: MessageEvent<CallMessage>): Promise<void> => calls.receive(data);
