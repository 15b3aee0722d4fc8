import type { EntityRef } from "../api/entities";
import type { Incoming } from "../api/game";
import type { Login } from "../api/saved";
import type { Departure } from "../core/departure";
import type { Hook } from "./faults";
import type { PlayerHandle } from "./handles/player";
import type { ZoneHandle } from "./handles/zone";
import type { RouteSpec } from "./routes";

export type BuiltIn = "chat" | "move" | "action";
export type MessageHook = Hook<[player: PlayerHandle, content: unknown, isPredicted?: boolean]>;
export type ViewHook = Hook<[player: PlayerHandle, other: EntityRef]>;

export interface MiddlewareEntry {
  /** Undefined for every message. */
  readonly ids: ReadonlySet<number> | undefined;
  readonly hook: Hook<[player: PlayerHandle, message: Incoming]>;
}

/** All that a game has registered. It is complete before the game starts to run. */
export class Hooks {
  readonly routes: Map<number, RouteSpec> = new Map();
  readonly middleware: MiddlewareEntry[] = [];
  readonly rules: Readonly<Record<BuiltIn, MessageHook[]>> = { chat: [], move: [], action: [] };
  readonly login: Hook<[login: Login]>[] = [];
  readonly savedChange: Hook<[player: PlayerHandle]>[] = [];
  readonly join: Hook<[player: PlayerHandle]>[] = [];
  readonly leave: Hook<[player: PlayerHandle, departure: Departure]>[] = [];
  readonly enterView: ViewHook[] = [];
  readonly leaveView: ViewHook[] = [];
  readonly tick: Hook<[seconds: number]>[] = [];
  readonly worldSetup: Hook<[]>[] = [];
  readonly zoneSetup: Map<string, Hook<[zone: ZoneHandle]>[]> = new Map();
  readonly shutdown: Hook<[]>[] = [];
  /** Checks that must pass before the game starts. */
  readonly startupChecks: (() => Promise<void>)[] = [];
}
