import type { GridMap } from "../api/map";
import type { Position } from "../api/position";
import type { Hello } from "../client/control";
import { COMPACT_VERSION } from "../protocol/compact/frames";
import type { BotLevel, BotLevels } from "./levels";
import type { SentMoves } from "./sent-moves";

export const JOIN_TIMEOUT_MS: number = 15_000;

/** One player, on either protocol. */
export interface Bot {
  readonly id: number;
  /** Where it last moved to, or was put. */
  readonly position: Position;
  /** The zone's name and map, where the protocol tells them. */
  readonly zone: { readonly name: string; readonly map: GridMap } | undefined;
  /** The zone's walls, where the protocol tells them. */
  readonly level?: BotLevel;
  /** Whether it had a top speed when it joined, where the protocol tells that. */
  readonly hasTopSpeed?: boolean;
  /** How far from its true place a bot at rest may be drawn, on each axis. */
  readonly maxError: number;
  /** The others in view, or undefined unless the bot is a watcher. */
  view(): ReadonlyMap<number, Position> | undefined;
  move(to: Position): void;
  /** Called while it stands still. A bot with no timer of its own sends what has become due, such as its stop. */
  poll?(): void;
  say(text: string): void;
  send(id: number, body: Uint8Array): void;
  close(): void;
}

/** What a bot is given to join with. */
export interface BotOptions {
  readonly name: string;
  /** See `Hello.client`. By default it is new. */
  readonly client?: string;
  /** The classic protocol has no tokens. */
  readonly token: string | undefined;
  /** Watchers are a sample of the bots. They time the moves that they receive, and have their views checked. */
  readonly isWatcher: boolean;
  readonly sentMoves: SentMoves;
  readonly levels: BotLevels;
  /** The server has refused one of its moves. */
  corrected(): void;
  /** A watcher got another bot's move. */
  heard(id: number, sentAtMs: number): void;
  /** Someone has come into a compact watcher's view, or has gone from it. */
  entered(id: number): void;
  left(id: number): void;
  /** A compact watcher got a message. */
  received(id: number, body: Uint8Array): void;
  /** A compact bot has moved to another node, or was asked to and could not. */
  transferred(): void;
  transferFailed(): void;
  /** The server or the network ended the connection. `ninegrid dev` does so at each reload. */
  dropped(why: string, isReload?: boolean): void;
}

export function helloOf({ name, levels, client = crypto.randomUUID() }: BotOptions): Partial<Hello> {
  const params = [{ key: "name", value: name }];
  return { version: COMPACT_VERSION, params, client, walls: levels.hashes };
}
