// The calls between the main thread and a worker.

import type { Reporter } from "../admin/reporter";
import type { KeyValueEntry } from "../bus/bus";
import type { Delivery, HubCommand } from "../bus/hub";
import type { Settings } from "../config/settings";
import type { WorkerProcess } from "../players/siblings";
import type { StopReport } from "../server/process";
import type { StoreMethod } from "../store/store";
import type { TlsPair } from "../transport/tls-files";
import type { TallyMemory } from "./shared-tally";
import type { SteeringMemory } from "./steering";

/** The main thread ends a dead worker's lease, so leases do not need to expire. */
export const HUB_LEASE_MS: number = 24 * 3_600_000;

export interface WorkerOptions {
  readonly index: number;
  readonly process: WorkerProcess;
  readonly settings: Settings;
  readonly gameFile: string | undefined;
  readonly privateFiles: readonly (string | undefined)[];
  readonly tls: TlsPair | undefined;
  readonly terminal: { readonly isTTY: boolean; readonly hasColors: boolean };
  readonly tallyMemory: TallyMemory;
  readonly steeringMemory: SteeringMemory;
}

export interface WorkerService {
  /** Resolves with the worker's node id in the cluster. */
  start(options: WorkerOptions): Promise<number>;
  /** Another worker has ended. */
  declareDead(node: number): void;
  useTls(tls: TlsPair): void;
  deliver(messages: readonly Delivery[]): void;
  report(method: keyof Reporter, args: readonly unknown[]): unknown;
  ping(): void;
  handOver(): Promise<void>;
  stop(): Promise<StopReport | undefined>;
}

export interface SupervisorService {
  log(line: string): void;
  send(commands: readonly HubCommand[]): void;
  read(keyValue: "leases" | "claims", key: string): Promise<KeyValueEntry | undefined>;
  write(keyValue: "leases" | "claims", key: string, value: string, revision?: number): Promise<boolean>;
  store(method: StoreMethod, args: readonly unknown[]): Promise<unknown>;
  /** Called just before the worker binds the ports. */
  freePorts(): Promise<void>;
}
