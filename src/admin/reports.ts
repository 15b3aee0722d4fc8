// The JSON that the server gives its two pages.

import type { ArgumentTypes } from "../api/commands";
import type { Area, GridMap } from "../api/map";
import type { Position } from "../api/position";

export interface PlayerSummary {
  readonly id: number;
  /** Can be used in place of the id, in a path or a command. Unlike an id, it never comes to mean another player. */
  readonly key: string;
  readonly name: string;
  readonly account: string | null;
  readonly zone: string;
}

export interface FoundPlayer extends PlayerSummary {
  /** The search text is the player's whole id, name or account. */
  readonly isExact: boolean;
}

/** An answer that is put together from every worker's. */
export interface Gathered {
  /** How many workers are stuck or being replaced. What they own is missing from the answer. */
  readonly silentWorkers: number;
}

export interface FoundPlayers extends Gathered {
  /** The first few, with exact matches first. */
  readonly players: readonly FoundPlayer[];
  readonly count: number;
}

export interface PlayerDetails extends PlayerSummary {
  readonly kind: string;
  /** The player has lost its link, and stays in the world for resumeMs. */
  readonly isResuming: boolean;
  readonly position: Position;
  readonly address: string;
  readonly protocol: string;
  readonly transport: string;
  readonly udp: boolean;
  /** Null if neither the protocol nor the transport measures it. */
  readonly roundTripMs: number | null;
  readonly jitterMs: number | null;
  readonly loss: number | null;
  readonly sendQueueBytes: number;
  readonly inboxBytes: number;
  readonly budgetBytesPerSecond: number | null;
  readonly connectedMs: number;
}

/** One second of history. Each duration is the longest in that second. */
export interface Sample {
  readonly atMs: number;
  readonly players: number;
  readonly flushMs: number;
  readonly tickMs: number;
  readonly loopLagMs: number;
  readonly roundDelayMs: number;
  readonly bytesIn: number;
  readonly bytesOut: number;
}

export interface ZoneSummary {
  readonly name: string;
  readonly map: GridMap & { readonly spawn: Area };
  readonly players: number;
  readonly entities: number;
}

/** `stuck` means that every worker is stuck, and `store` that the store takes no writes. */
export type NotReadyCause = "stopping" | "stuck" | "store";

export interface Condition {
  readonly isReady: boolean;
  readonly notReady: readonly NotReadyCause[];
  readonly workers: number;
  /** The longest recent tick or delay while the server is overloaded. Otherwise 0. */
  readonly overloadMs: number;
  /** False while a worker has lost its lease in the cluster. */
  readonly isInTouch: boolean;
  /** The cluster's nodes in other processes, whose players are not reported here. */
  readonly otherNodes: number;
}

export interface Status extends NodeStatus, Condition, Gathered {
  readonly history: readonly Sample[];
}

/** What a handler, hook or timer of the game's has taken in about the last minute. */
export interface CodeTime {
  readonly name: string;
  /** `file:line`, from the game's folder. Empty if it is not known. */
  readonly at: string;
  readonly calls: number;
  readonly totalMs: number;
  readonly longestMs: number;
  /** How often it held up a tick. */
  readonly stalls: number;
  /** How often untimed code held up a tick while this was under way, past an `await`. */
  readonly suspicions: number;
}

export interface NodeStatus {
  readonly players: number;
  /** How many of the players are resuming. */
  readonly resuming: number;
  readonly entities: number;
  /** The busiest zones whose names contain the filter, in any letter case. */
  readonly zones: readonly ZoneSummary[];
  readonly matchingZoneCount: number;
  readonly zoneCount: number;
  /** A node lists all that ran. The total lists the slowest few. */
  readonly code: readonly CodeTime[];
  readonly commands: readonly { readonly name: string; readonly description: string; readonly args: ArgumentTypes }[];
}

/** A square of the heat map: its least x and z, its size, and its counts of players and of other entities. */
export type HeatBin = [x: number, z: number, sizeX: number, sizeZ: number, players: number, others: number];

/** The area that one machine of a cluster serves. */
export interface MachineArea {
  readonly area: Area;
  /** Its publicUrl. */
  readonly urls: readonly string[];
  readonly isOwn: boolean;
  /** False if it is full or has no publicUrl, or if its game does not allow transfers. */
  readonly takesPlayers: boolean;
}

export interface ZoneMachines {
  /** For an instance, only the machine that runs it. Empty on a server that is alone. */
  readonly machines: readonly MachineArea[];
  readonly isInstance: boolean;
}

export interface ZoneView extends ZoneSummary, ZoneMachines {
  /** Of the zone's level, if it has one. */
  readonly levelHash?: string;
  /** Cells are merged until there are few enough bins. */
  readonly heat: readonly HeatBin[];
  /** Which entities are few enough to be listed in `dots`. */
  readonly listed: "all" | "players" | "none";
  /** Players come first. */
  readonly dots: readonly (readonly [id: number, x: number, z: number, isPlayer: 0 | 1, name?: string])[];
  /** The key of each player in `dots`, in the same order. */
  readonly keys: readonly string[];
  /** The ids of the players in `dots` who are resuming. */
  readonly resuming: readonly number[];
}

/** A level from above. It has one of `walls` and `floors`, in base64. */
export interface LevelPlan {
  readonly hash: string;
  /** Of a tile level, as the compact protocol sends them. */
  readonly walls?: string;
  /** Of a 3D level: walkable triangles, each as the x, y and z of its corners in float32. */
  readonly floors?: string;
}

export interface FloorsPage {
  /** Joined as text, the pages are a LevelPlan's `floors`. */
  readonly floors: string;
  readonly isLast: boolean;
}

export interface Handler {
  readonly id: number;
  /** The message's type, or the id as text if it has no schema. */
  readonly name: string;
  /** Only for a request. */
  readonly replyName?: string;
}

export interface GameSchemas {
  /** A FileDescriptorSet, in base64. */
  readonly descriptors: string;
  readonly handlers: readonly Handler[];
  /** For each kind that the node has met so far. */
  readonly states: readonly (readonly [kind: string, typeName: string])[];
  readonly player: { readonly kind: string; readonly privateState: string };
}

/** On the WebSocket port, under `dev` or `--demo`. The second takes `?zone=&page=`, and gives null unless the level is 3D. */
export const SCHEMAS_PATH: string = "/ninegrid/schemas";
export const FLOORS_PATH: string = "/ninegrid/floors";

export const PROFILE_SECONDS = { min: 0.1, usual: 10, max: 60 } as const;
/** On a CPU profile: how many workers it leaves out. */
export const SILENT_WORKERS_HEADER: string = "ninegrid-silent-workers";

export function profileFileName(now: Date): string {
  return `ninegrid-${now.toISOString().replace(/[-:]|\.\d+/g, "")}.cpuprofile`;
}
