// The settings as types. schema.ts gives their defaults and ranges, and docs/configuration.md their meaning.

import type { LevelOptions } from "../api/level";
import type { ZoneMap } from "../api/map";
import type { LogLevel } from "../base/log";
import type { ForwardedHeader, FrameLayout } from "./choices";
import type { KcpTuning } from "./kcp";
import type { NatsSettings } from "./nats";
import type { TokenSettings } from "./token-settings";

export interface Settings extends KcpTuning, TokenSettings, NatsSettings {
  readonly host: string;
  readonly port: number | "off";
  readonly wsPort: number | "off";
  readonly kcpPort: number | "off";
  readonly compactPort: number | "off";
  readonly adminPort: number | "off";
  readonly adminHost: string;
  readonly adminToken: string;
  readonly webRoot: string;
  readonly drainMs: number;
  readonly demo: boolean;
  readonly demoEntities: number;
  readonly logLevel: LogLevel;
  readonly workers: number | "auto";
  readonly workerTimeoutMs: number;
  readonly publicUrl: readonly string[];

  readonly frameLayout: FrameLayout;
  readonly heartbeatIntervalMs: number | "off";
  readonly heartbeatTimeoutMs: number;
  readonly wsPath: string;
  readonly wsOrigins: readonly string[];
  readonly tlsCert: string;
  readonly tlsKey: string;
  readonly tlsPassphrase: string;
  readonly handshakeTimeoutMs: number;
  readonly maxHandshakes: number;
  readonly trustedProxies: readonly string[];
  readonly proxyProtocol: boolean;
  readonly forwardedHeader: ForwardedHeader;
  readonly kcpTimeoutMs: number;

  readonly positionPrecision: number;
  readonly motionTolerance: number;
  readonly snapshotRate: number;
  readonly viewBytesPerSecond: number;
  readonly linkTimeoutMs: number;
  readonly zoneLoadTimeoutMs: number;
  readonly udp: boolean;
  readonly udpPublicHost: string;
  readonly udpPublicPort: number;

  readonly login: readonly ("device" | "password")[];
  readonly maxSignUpsPerHour: number;
  readonly allowGuests: boolean;
  readonly resumeMs: number;
  readonly resumeBytes: number;
  readonly data: string;
  readonly saveIntervalMs: number;
  readonly storeTimeoutMs: number;
  readonly handoverMs: number;
  readonly maxSavedBytes: number;
  readonly maxQueuedTransactions: number;

  readonly world: ZoneMap;
  readonly level: string;
  readonly levelOptions: LevelOptions;
  readonly tickRate: number;
  readonly minFlushIntervalMs: number;
  readonly topSpeed: number | "off";
  readonly maxLagMs: number;
  readonly maxRewindMs: number;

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
  readonly setupTimeoutMs: number;
  readonly shutdownTimeoutMs: number;
  readonly maxNearbyRadius: number;
  readonly maxNpcs: number;
  readonly maxZones: number;
  readonly maxQueuedTells: number;
  readonly taskThreads: number;
  readonly taskTimeoutMs: number;
  readonly maxQueuedTasks: number;
  readonly maxHttpBodyBytes: number;
  readonly maxHttpRequests: number;
}
