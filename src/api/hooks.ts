import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { Eventually } from "../base/eventually";
import type { SpokenLine } from "./chat";
import type { ArgumentsOf, ArgumentTypes, CommandOptions } from "./commands";
import type { Departure } from "./departure";
import type { DashAttempt, EntityRef, MoveRejection, Npc, Player } from "./entities";
import type { Kind, OneOf } from "./kinds";
import type { Login } from "./saved";
import type { Point, Position } from "./values";
import type { Region, Zone } from "./zones";

/** What a rule returns: nothing to continue, a new value to continue with that value, or false to stop. */
// biome-ignore lint/suspicious/noConfusingVoidType: a rule that returns nothing must fit, however it is declared
export type Verdict<Value> = Eventually<Value | false | void>;

/** An entity of a kind as its owner has it: a player if that is the players' kind. */
export type Owned<K extends Kind, P extends Kind> = K extends P ? Player<P> : Npc<K>;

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

export interface TimeoutOption {
  readonly timeoutMs?: number;
}

export interface HandlerOptions extends TimeoutOption {
  /** How many of these messages each player may send a second. A burst may have that many, plus one. The rest are skipped. */
  readonly perSecond?: number;
}

export interface TransferHooks<P extends Kind = Kind> {
  /** Runs on the node that the player is about to leave. Its timers end after this, and its messages and tells wait for `onIn`. */
  onOut?(player: Player<P>): unknown;
  /** Runs once after each `onOut`, before the player's next message: on the new node, or on the same one if the transfer failed. */
  onIn?(player: Player<P>): unknown;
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
  /** Handles what entities of a kind are told. Each kind may have its own handler, and a kind with none ignores the message. */
  onTold<K extends Kind, Schema extends DescMessage>(
    kind: OneOf<K>,
    schema: Schema,
    handler: (self: Owned<K, P>, message: MessageShape<Schema>) => unknown,
  ): void;
  /** Handles what an entity is told, unless its kind has a handler of its own. The schema needs no id. */
  onTold<Schema extends DescMessage>(
    schema: Schema,
    handler: (self: Player<P> | Npc, message: MessageShape<Schema>) => unknown,
  ): void;
  use(middleware: Middleware<P>): void;
  use(messages: readonly MessageKey[], middleware: Middleware<P>): void;

  /** Runs before the default rule, which is `player.say(text)`. */
  onChat(rule: (player: Player<P>, text: string) => Verdict<string>): void;
  /** Runs for each listener of an entity's chat line, on the listener's node. Return false to withhold the line. It cannot be async. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a rule that returns nothing must fit, however it is declared
  onHear(rule: (listener: Player<P>, line: SpokenLine) => boolean | void): void;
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
  /**
   * Runs once the player stands in the world, where every query finds it. This hook and the next two take their turns with
   * the player's messages, and `onLeave` waits for them.
   */
  onJoined(hook: (player: Player<P>) => unknown): void;
  /** Runs when a link that can resume has dropped. The player stays in the world, and `onResume` or `onLeave` follows. */
  onDisconnect(hook: (player: Player<P>) => unknown): void;
  /** Runs when the client is back, before the messages that it sent meanwhile. */
  onResume(hook: (player: Player<P>) => unknown): void;
  /** Runs once for each player whose join hooks finished, while it still stands in the world. */
  onLeave(hook: (player: Player<P>, departure: Departure) => unknown): void;
  /** Runs where an entity is owned, just after the code that changed its state, and once for all such changes. What these hooks do to that entity does not count. */
  onStateChange<K extends Kind>(kind: OneOf<K>, hook: (entity: Owned<K, P>) => unknown): void;
  /** As `onStateChange`, for an entity that has moved to another zone. A player may still be loading it. */
  onZoneChange<K extends Kind>(kind: OneOf<K>, hook: (entity: Owned<K, P>) => unknown): void;
  /** Runs after the flush that showed `other` to the player. */
  onEnterView(hook: (player: Player<P>, other: EntityRef) => unknown): void;
  /** Runs once for each `onEnterView`, even when it is the player that left. */
  onLeaveView(hook: (player: Player<P>, other: EntityRef) => unknown): void;
  /** `seconds` is fixed: 1 / tickRate. */
  onTick(hook: (seconds: number) => unknown): void;
  /**
   * Runs on one node of the world, before any player joins. Create zones and spawn here. If it fails, start-up stops.
   * It runs again on another node if that one dies, stops or is cut off, and players may be online then.
   */
  onWorldSetup(hook: () => unknown): void;
  /** Runs on one node for each zone of a type, before `createZone` resolves, and again as `onWorldSetup` does. The main zone's type is "main". */
  onZoneSetup(type: string, hook: (zone: Zone) => unknown): void;
  /**
   * Runs for each region of a zone of a type, after the zone's own set-up, on the node that serves the region. When another
   * node comes to serve it, what the hook spawned and started ends, and it runs there. It cannot spawn persistent entities.
   */
  onRegionSetup(type: string, hook: (zone: Zone, region: Region) => unknown): void;
  /**
   * Lets compact players move to the node that serves their region or zone, and off a node that is stopping. Timers,
   * closures and module variables stay behind, so start them again in `onIn`.
   */
  allowTransfers(hooks?: TransferHooks<P>): void;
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
