import type { Log } from "../../src/base/log";
import { resolveSettings } from "../../src/config/resolve";

export const settingsWith = (values: Record<string, unknown> = {}) =>
  resolveSettings([{ origin: "in a test", values }]);

export function recordLog() {
  const lines: Record<string, unknown>[] = [];
  const log: Log = (level, message, fields) => lines.push({ level, message, ...fields });
  const warnings = () => lines.filter(({ level }) => level === "warn" || level === "error");
  return { log, lines, warnings };
}
