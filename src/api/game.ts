import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { Eventually } from "../base/eventually";
import type { Log } from "../base/log";
import type { ArgumentsOf, ArgumentTypes, CommandOptions } from "./commands";
import type { Departure } from "./departure";
import type { DashAttempt, EntityRef, MoveRejection, Npc, Player } from "./entities";
import { defineKind, type Frozen, type Kind, type SavedOf } from "./kinds";
import type { Drafts, Login, Participants, RecordRef } from "./saved";
import type { Audience, Point, Position, TimerOwner } from "./values";
import type { Zone, ZoneOptions } from "./zones";

/** What a rule returns: nothing to continue, a new value to continue with that value, or false to stop. */
// biome-ignore lint/suspicious/noConfusingVoidType: a rule that returns nothing must fit, however it is declared
export type Verdict<Value> = Eventually<Value | false | void>;

/** A message from a client: by its schema, by its bare id, or one of the three built-in ones. */
export type MessageKey = DescMessage | number | "chat" | "move" | "action";

export interface Incoming {
  readonly id: number;
  /** Its protobuf type name, its built-in name, or its bare id as text. */
  readonly name: string;
  /** What the handler will get. */
  readonly content: unknown;
}

/** Runs before the handler. Return false, or throw a Refusal, to stop the message. */
export type Middleware<P extends Kind = Kind> = (player: Player<P>, message: Incoming) => Verdict<true>;

export interface Group extends Audience {
  readonly name: string;
  players(): Promise<EntityRef[]>;
}

export interface TimeoutOption {
  readonly timeoutMs?: number;
}

export interface HandlerOptions extends TimeoutOption {
  /** How many of these messages each player may send a second. A burst may have that many, plus one. The rest are skipped. */
  readonly perSecond?: number;
}

/** What a game registers while it is being defined. Hooks of one sort run in the order registered. */
export interface GameHooks<P extends Kind = Kind> {
  /** Handles a message. One player's messages run one at a time and in order, async handlers included. */
  on<Schema extends DescMessage>(
    schema: Schema,
    handler: (player: Player<P>, message: MessageShape<Schema>) => unknown,
    options?: HandlerOptions,
  ): void;
  on(id: number, handler: (player: Player<P>, body: Uint8Array) => unknown, options?: HandlerOptions): void;
  /** Handles a message that gets exactly one answer: the handler's reply, or a `ninegrid.Failure`. */
  onRequest<Request extends DescMessage, Reply extends DescMessage>(
    request: Request,
    reply: Reply,
    handler: (player: Player<P>, request: MessageShape<Request>) => Eventually<MessageInitShape<Reply>>,
    options?: HandlerOptions,
  ): void;
  /** Handles what an entity is told. The schema needs no id. */
  onTold<Schema extends DescMessage>(
    schema: Schema,
    handler: (self: Player<P> | Npc, message: MessageShape<Schema>) => unknown,
  ): void;
  use(middleware: Middleware<P>): void;
  use(messages: readonly MessageKey[], middleware: Middleware<P>): void;

  /** Runs before the default rule, which is `player.say(text)`. */
  onChat(rule: (player: Player<P>, text: string) => Verdict<string>): void;
  /**
   * Runs before the default rule, which is `player.moveTo(to)`. A client whose move is not taken is corrected.
   * `isPredicted` marks the server's own steps between a compact client's reports, which may overshoot a stop.
   */
  onMove(rule: (player: Player<P>, to: Position, isPredicted: boolean) => Verdict<Point>): void;
  /** Runs for each dash that is within `player.dash`. Return false, or throw a Refusal, and the client is put back. */
  onDash(rule: (player: Player<P>, dash: DashAttempt) => Verdict<true>): void;
  /** Runs for each of a client's moves that is rejected, and never for a predicted step. Lag can cause one too. */
  onMoveRejected(hook: (player: Player<P>, rejection: MoveRejection) => unknown): void;
  /** Runs before the default rule, which is `player.act(action)`. It can only stop the action, not replace it. */
  onAction(rule: (player: Player<P>, action: number) => Verdict<true>): void;

  /** Runs for each token, before anything is loaded. Throw a Refusal to refuse the login, or return which character to load. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that returns nothing must fit, however it is declared
  onLogin(hook: (login: Login) => Eventually<{ readonly character?: string } | void>): void;
  /** Runs after each change to a player's saved data, by itself or in a transaction. */
  onSavedChange(hook: (player: Player<P>) => unknown): void;
  /** Runs before anyone sees the player, and before its messages. Throw a Refusal to keep it out. */
  onJoin(hook: (player: Player<P>) => unknown): void;
  /** Runs once for each player whose join hooks finished, while it still stands in the world. */
  onLeave(hook: (player: Player<P>, departure: Departure) => unknown): void;
  /** Runs after the flush that showed `other` to the player. */
  onEnterView(hook: (player: Player<P>, other: EntityRef) => unknown): void;
  /** Runs once for each `onEnterView`, even when it is the player that left. */
  onLeaveView(hook: (player: Player<P>, other: EntityRef) => unknown): void;
  /** `seconds` is fixed: 1 / tickRate. */
  onTick(hook: (seconds: number) => unknown): void;
  /** Runs once for the whole world, before any player joins. Create zones and spawn here. If it fails, start-up stops. */
  onWorldSetup(hook: () => unknown): void;
  /** Runs once for each zone of a type, before `createZone` resolves. The main zone's type is "main". */
  onZoneSetup(type: string, hook: (zone: Zone) => unknown): void;
  /** Runs before players are dropped. */
  onShutdown(hook: () => unknown): void;

  /**
   * Adds a command for operators, on the live map and over HTTP. What the handler returns is the answer, as
   * JSON. Throw a Refusal to say no.
   */
  command<const Types extends ArgumentTypes = Record<never, never>>(
    name: string,
    options: CommandOptions<Types>,
    handler: (args: ArgumentsOf<Types>) => unknown,
  ): void;

  /**
   * Wraps a function so that it runs on a worker thread. `module` is the URL of the file that exports
   * it, such as `import.meta.url`. Arguments and results are copied, as by `structuredClone`.
   */
  task<Args extends unknown[], Result>(
    module: string | URL,
    task: (...args: Args) => Result,
    options?: TimeoutOption,
  ): (...args: Args) => Promise<Awaited<Result>>;
}

/** Sending to the game sends to every player. */
export interface Game<P extends Kind = Kind> extends GameHooks<P>, Audience, TimerOwner {
  readonly mainZone: Zone;
  readonly log: Log;
  /** Milliseconds since 1970, which never go back. A FakeClock starts at 0. */
  now(): number;
  /** Resolves when the zone is set up. If the name is taken, it resolves with that zone. */
  createZone(name: string, options?: ZoneOptions): Promise<Zone>;
  zone(name: string): Zone | undefined;
  /** A group exists by having members: see `player.joinGroup`. */
  group(name: string): Group;
  /** An audience of the listed players. A player who is listed twice gets a message once. */
  to(players: Iterable<EntityRef | number>): Audience;
  find(id: number): Promise<EntityRef | undefined>;
  /** The account's player, if it is in the world. */
  findAccount(account: string): Promise<EntityRef | undefined>;
  /** Disconnects an account, even one that is still logging in or joining. */
  kickAccount(account: string, reason?: string): void;
  /** A record that has never been written has its initial value. */
  read<Value extends object>(record: RecordRef<Value>): Promise<Frozen<Value>>;
  /**
   * Changes players' saved data and records, all together or not at all. It resolves once that is stored. `change` gets
   * a copy of each, must not be async, and may run again if another server changed a record first.
   */
  transact<const Given extends Participants, Result>(
    participants: Given,
    change: (drafts: Drafts<Given, SavedOf<P>>) => Result,
  ): Promise<Result>;
  /** The players that this node owns. */
  localPlayers(): Player<P>[];
  /** The server entities of a kind that this node owns. */
  localNpcs<K extends Kind>(kind: K): Npc<K>[];
}

/** The default export of a game file. Made by `defineGame`. */
export interface GameDefinition<P extends Kind = Kind> {
  readonly playerKind: P;
  setUp(game: Game<P>): unknown;
}

/** `setUp` registers the game's handlers and hooks. It may be async, and runs once on every node. */
export function defineGame(setUp: (game: Game) => unknown): GameDefinition;
/** With a kind for players, their state and data are typed. */
export function defineGame<P extends Kind>(playerKind: P, setUp: (game: Game<P>) => unknown): GameDefinition<P>;
export function defineGame(first: Kind | ((game: Game) => unknown), second?: (game: Game) => unknown): GameDefinition {
  if (typeof first === "function") return { playerKind: defineKind("player"), setUp: first };
  if (typeof second !== "function") throw new TypeError("defineGame needs a function, as in defineGame((game) => {})");
  return { playerKind: first, setUp: second };
}
