// The settings as types. schema.ts gives their defaults and ranges, and docs/configuration.md their meaning.

import type { Area, GridMap } from "../aoi/grid";
import type { LogLevel } from "../base/log";

export interface ZoneMap extends GridMap {
  readonly spawn: Area;
}

export interface MapOptions extends Partial<GridMap> {
  readonly spawn?: Partial<Area>;
}

export interface Settings {
  readonly host: string;
  readonly port: number | "off";
  readonly wsPort: "off";
  readonly kcpPort: "off";
  readonly compactPort: "off";
  readonly adminPort: "off";
  readonly logLevel: LogLevel;

  readonly world: ZoneMap;
  readonly tickRate: number;
  readonly minFlushIntervalMs: number;
  readonly topSpeed: number | "off";
  readonly maxLagMs: number;

  readonly maxConnections: number;
  readonly maxConnectionsPerAddress: number | "off";
  readonly maxFrameBytes: number;
  readonly frameTimeoutMs: number;
  readonly keepAliveMs: number;
  readonly maxQueuedBytes: number;
  readonly maxTotalQueuedBytes: number;
  readonly maxPendingBytes: number;
  readonly maxMessagesPerSecond: number;
  readonly maxBytesPerSecond: number;
  readonly maxActionsPerSecond: number;
  readonly maxChatLinesPerSecond: number;
  readonly chatBytesPerSecond: number;

  readonly handlerTimeoutMs: number;
  readonly shutdownTimeoutMs: number;
  readonly maxNearbyRadius: number;
  readonly maxNpcs: number;
  readonly maxZones: number;
  readonly maxQueuedTells: number;
  readonly taskThreads: number;
  readonly taskTimeoutMs: number;
  readonly maxQueuedTasks: number;
}
