import { existsSync, readFileSync } from "node:fs";
import type { Log } from "../base/log";

const LIMITS_FILE: string = "/proc/self/limits";
/** For the runtime's own files, and for connections that are being refused. */
const SPARE_DESCRIPTORS: number = 64;

/** At the open-file limit new connections hang with no error, so start-up is the only time to say so. Linux only. */
export function warnOfDescriptorLimit(maxConnections: number, log: Log): void {
  if (!existsSync(LIMITS_FILE)) return;
  const openFileLimit = Number(/^Max open files\s+(\d+)/m.exec(readFileSync(LIMITS_FILE, "utf8"))?.[1]);
  const needed = maxConnections + SPARE_DESCRIPTORS;
  if (openFileLimit < needed) {
    const fix = `raise it (ulimit -n ${needed}) or lower maxConnections`;
    log("warn", "the open-file limit is too low for maxConnections", { openFileLimit, maxConnections, fix });
  }
}
