// The entry point of the thread that reads one level.

import { type CallMessage, Calls } from "../base/calls";
import { readLevel } from "../level/load/read-level";

declare const self: Worker;

const calls: Calls<object> = new Calls((message: CallMessage) => self.postMessage(message));
calls.service = { readLevel };
self.onmessage = ({ data }: MessageEvent<CallMessage>): Promise<void> => calls.receive(data);
