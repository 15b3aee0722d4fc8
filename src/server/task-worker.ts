// The entry point of each thread of the task pool.

import { asError } from "../game/faults";
import type { TaskOrder, TaskReport } from "../tasks/protocol";
import { provideBundledModules } from "./bundled-modules";

declare const self: Worker;

provideBundledModules();

self.onmessage = async ({ data: { path, exportName, args } }: MessageEvent<TaskOrder>): Promise<void> => {
  const report = (message: TaskReport): void => self.postMessage(message);
  try {
    const module = await import(path);
    report({ kind: "started" });
    report({ kind: "done", result: await module[exportName](...args) });
  } catch (thrown) {
    const { name, message, stack } = asError(thrown);
    report({ kind: "failed", name, message, stack });
  }
};
