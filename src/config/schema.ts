import * as z from "zod";
import { LOG_LEVELS } from "../base/log";
import { mapSchema } from "./map-schema";
import type { Settings } from "./settings";
import { decimal, hostName, integer, oneOf, orOff } from "./values";

const MIB: number = 1024 * 1024;
const HOUR_MS: number = 3_600_000;

const absentListener = oneOf(["off"], " (this version has no such listener)").default("off");

/** Every setting, with its default. docs/configuration.md describes them, and a test keeps it complete. */
export const settingsFields = z.strictObject({
  host: hostName().default("0.0.0.0"),
  port: orOff(integer(0, 65_535)).default(8999),
  wsPort: absentListener,
  kcpPort: absentListener,
  compactPort: absentListener,
  adminPort: absentListener,
  logLevel: oneOf(LOG_LEVELS).default("info"),

  world: mapSchema.prefault({}),
  tickRate: integer(1, 1000).default(20),
  minFlushIntervalMs: integer(0, 1000).default(0),
  topSpeed: orOff(decimal(0, 1e9)).default("off"),
  maxLagMs: integer(100, 60_000).default(3000),

  maxConnections: integer(1, 1_000_000).default(12_000),
  maxConnectionsPerAddress: orOff(integer(1, 1_000_000)).default("off"),
  maxFrameBytes: integer(32, 16 * MIB).default(4096),
  frameTimeoutMs: integer(1, HOUR_MS).default(10_000),
  keepAliveMs: integer(1000, 2 * HOUR_MS).default(60_000),
  maxQueuedBytes: integer(4096, 1024 * MIB).default(4_000_000),
  maxTotalQueuedBytes: integer(4096, 2 ** 40).default(500_000_000),
  maxPendingBytes: integer(1024, 1024 * MIB).default(MIB),
  maxMessagesPerSecond: integer(1, 1_000_000).default(2000),
  maxBytesPerSecond: integer(1024, 1024 * MIB).default(MIB),
  maxActionsPerSecond: integer(1, 1_000_000).default(100),
  maxChatLinesPerSecond: integer(1, 1_000_000).default(20),
  chatBytesPerSecond: integer(1024, 256 * MIB).default(128 * 1024),

  handlerTimeoutMs: integer(1, HOUR_MS).default(10_000),
  shutdownTimeoutMs: integer(1, HOUR_MS).default(3000),
  maxNearbyRadius: decimal(0, 1e9).default(100),
  maxNpcs: integer(0, 10_000_000).default(100_000),
  maxZones: integer(1, 1_000_000).default(10_000),
  maxQueuedTells: integer(1, 10_000_000).default(100_000),
  taskThreads: integer(1, 256).default(2),
  taskTimeoutMs: integer(1, HOUR_MS).default(5000),
  maxQueuedTasks: integer(0, 1_000_000).default(1000),
});

export const settingsSchema = settingsFields.superRefine((settings: Settings, context: z.RefinementCtx): void => {
  if (settings.maxQueuedBytes >= settings.chatBytesPerSecond) return;
  const message =
    `must hold a second of chat (${settings.chatBytesPerSecond} bytes), not ${settings.maxQueuedBytes}. ` +
    "Raise it, or lower chatBytesPerSecond";
  context.addIssue({ code: "custom", path: ["maxQueuedBytes"], message });
});
