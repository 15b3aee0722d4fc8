import type { FormattedValues, LogRecord, TextFormatter } from "@logtape/logtape";
import { getAnsiColorFormatter, getJsonLinesFormatter, getTextFormatter } from "@logtape/logtape";
import { LOG_LEVELS, type Log, type LogFields, type LogLevel } from "../base/log";

export interface LogStream {
  readonly isTTY?: boolean;
  hasColors?(): boolean;
  write(line: string): unknown;
}

/** Characters that could steer a terminal, reorder a line or end it. */
const UNPRINTABLE: RegExp = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Readable lines on a terminal, and JSON lines anywhere else. */
export function createLog(stream: LogStream, lowest: LogLevel): Log {
  const format = stream.isTTY ? terminalFormatter(stream) : jsonFormatter();
  return (level: LogLevel, message: string, fields: LogFields = {}): void => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(lowest)) return;
    const line = format({
      category: ["ninegrid"],
      level: level === "warn" ? "warning" : level,
      message: [message],
      rawMessage: message,
      timestamp: Date.now(),
      properties: fields,
    });
    stream.write(line);
  };
}

export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (found: string) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function jsonFormatter(): TextFormatter {
  const format = getJsonLinesFormatter({ properties: "flatten" });
  // JSON allows some of these raw, and JSON logs end up on terminals too.
  return (record: LogRecord): string => `${escapeUnprintable(format(record).trimEnd())}\n`;
}

function terminalFormatter(stream: LogStream): TextFormatter {
  return (stream.hasColors?.() ? getAnsiColorFormatter : getTextFormatter)({
    timestamp: "time",
    format: ({ timestamp, level, message, record }: FormattedValues): string =>
      [timestamp, level, message, ...Object.entries(record.properties).flatMap(formatField)].join(" "),
  });
}

function formatField([name, value]: [string, unknown]): string[] {
  if (value === undefined) return [];
  if (value instanceof Error)
    return [
      String(value.stack ?? value.message)
        .split("\n")
        .map(escapeUnprintable)
        .join("\n    "),
    ];
  return [
    `${name}=${escapeUnprintable(typeof value === "string" ? JSON.stringify(value) : Bun.inspect(value, { compact: true }))}`,
  ];
}
