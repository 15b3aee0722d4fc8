import type { SpokenLine } from "../../api/chat";
import type { Departure } from "../../api/departure";
import type { DashAttempt, EntityRef, MoveRejection, Player } from "../../api/entities";
import type { Incoming } from "../../api/hooks";
import type { Login } from "../../api/saved";
import type { Region, Zone } from "../../api/zones";
import type { Hook } from "./faults";

/** A player's handle. This folder is below that class, and so names only a part of its type. */
type HookedPlayer = Pick<Player, "id" | "isPlayer">;

export type BuiltIn = "chat" | "move" | "action";
export type MessageHook = Hook<[player: HookedPlayer, content: unknown, isPredicted?: boolean]>;
export type ViewHook = Hook<[player: HookedPlayer, other: EntityRef]>;

export interface MiddlewareEntry {
  /** Undefined for every message. */
  readonly ids: ReadonlySet<number> | undefined;
  readonly hook: Hook<[player: HookedPlayer, message: Incoming]>;
}

export interface TransferHookPair {
  readonly out: Hook<[player: HookedPlayer]> | undefined;
  readonly in: Hook<[player: HookedPlayer]> | undefined;
}

/** The hooks that a game has registered. They are complete before the game starts to run. */
export class Hooks {
  readonly middleware: MiddlewareEntry[] = [];
  readonly rules: Readonly<Record<BuiltIn, MessageHook[]>> = { chat: [], move: [], action: [] };
  readonly hear: Hook<[listener: HookedPlayer, line: SpokenLine]>[] = [];
  readonly dash: Hook<[player: HookedPlayer, dash: DashAttempt]>[] = [];
  readonly moveRejected: Hook<[player: HookedPlayer, rejection: MoveRejection]>[] = [];
  readonly login: Hook<[login: Login]>[] = [];
  readonly savedChange: Hook<[player: HookedPlayer]>[] = [];
  readonly join: Hook<[player: HookedPlayer]>[] = [];
  readonly joined: Hook<[player: HookedPlayer]>[] = [];
  readonly disconnect: Hook<[player: HookedPlayer]>[] = [];
  readonly resume: Hook<[player: HookedPlayer]>[] = [];
  readonly leave: Hook<[player: HookedPlayer, departure: Departure]>[] = [];
  readonly enterView: ViewHook[] = [];
  readonly leaveView: ViewHook[] = [];
  readonly tick: Hook<[seconds: number]>[] = [];
  readonly worldSetup: Hook<[]>[] = [];
  readonly zoneSetup: Map<string, Hook<[zone: Zone]>[]> = new Map();
  readonly regionSetup: Map<string, Hook<[zone: Zone, region: Region]>[]> = new Map();
  readonly shutdown: Hook<[]>[] = [];
  /** Undefined unless the game allows transfers. */
  transfers: TransferHookPair | undefined;
  /** Checks that must pass before the game starts. */
  readonly startupChecks: (() => Promise<void>)[] = [];

  isZoneType(type: string): boolean {
    return this.zoneSetup.has(type) || this.regionSetup.has(type);
  }
}
