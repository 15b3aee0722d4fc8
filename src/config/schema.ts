import * as z from "zod";
import { LOG_LEVELS } from "../core/log";
import { CHAT_BACKLOG_SECONDS } from "../game/rules/chat-budget";
import { mapSchema } from "./map-schema";
import { hostName, integer, integerOrOff, oneOf } from "./values";

const MIB: number = 1024 * 1024;
const HOUR_MS: number = 3_600_000;

const absentListener = oneOf(["off"], " (this version has no such listener)").default("off");

/** Every setting, with its default. docs/configuration.md describes them, and a test keeps it complete. */
export const settingsFields = z.strictObject({
  host: hostName().default("0.0.0.0"),
  port: integerOrOff(0, 65_535).default(8999),
  wsPort: absentListener,
  kcpPort: absentListener,
  compactPort: absentListener,
  adminPort: absentListener,
  logLevel: oneOf(LOG_LEVELS).default("info"),

  world: mapSchema.prefault({}),
  tickRate: integer(1, 1000).default(20),
  minFlushIntervalMs: integer(0, 1000).default(0),

  maxConnections: integer(1, 1_000_000).default(12_000),
  maxConnectionsPerAddress: integerOrOff(1, 1_000_000).default("off"),
  maxFrameBytes: integer(32, 16 * MIB).default(4096),
  frameTimeoutMs: integer(1, HOUR_MS).default(10_000),
  keepAliveMs: integer(1000, 2 * HOUR_MS).default(60_000),
  maxQueuedBytes: integer(4096, 1024 * MIB).default(4_000_000),
  maxMessagesPerSecond: integer(1, 1_000_000).default(2000),
  maxBytesPerSecond: integer(1024, 1024 * MIB).default(MIB),
  maxActionsPerSecond: integer(1, 1_000_000).default(100),
  maxChatLinesPerSecond: integer(1, 1_000_000).default(20),
  chatBytesPerSecond: integer(1024, 256 * MIB).default(128 * 1024),
});

export type Settings = Readonly<z.output<typeof settingsFields>>;

export const settingsSchema = settingsFields.superRefine((settings: Settings, context: z.RefinementCtx): void => {
  const chatBacklogBytes = settings.chatBytesPerSecond * CHAT_BACKLOG_SECONDS;
  if (settings.maxQueuedBytes >= chatBacklogBytes) return;
  const message =
    `must hold ${CHAT_BACKLOG_SECONDS} seconds of chat (${chatBacklogBytes} bytes), not ${settings.maxQueuedBytes}. ` +
    "Raise it, or lower chatBytesPerSecond";
  context.addIssue({ code: "custom", path: ["maxQueuedBytes"], message });
});
