import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import type { Frozen, Kind, OneOf, SavedOf, StateOf } from "./kinds";
import type { BodyOptions, Volume } from "./level";
import type { Audience, LinkStats, Point, Position, TimerOwner, Vector, Visibility } from "./values";
import type { SpawnOptions, Zone } from "./zones";

/**
 * A live, read-only reference to an entity, which is what queries return. To change the entity,
 * `tell` it. Compare entities by `id`. Sending to an entity that has no client does nothing.
 */
export interface EntityRef<K extends Kind = Kind> extends Audience {
  /** A positive int32, which classic clients know as the Pid. */
  readonly id: number;
  /** The name of its kind. */
  readonly kind: K["name"];
  readonly isPlayer: boolean;
  /** Undefined for a guest, and for a server entity. */
  readonly account: string | undefined;
  /** False once it has left or despawned. From then on, whatever would change it or reach it does nothing. */
  readonly exists: boolean;
  readonly zone: Zone;
  readonly position: Position;
  readonly state: StateOf<K["state"]>;
  readonly visibility: Visibility;
  /** Tests its kind, and so gives `state` its type. */
  is<Other extends Kind>(kind: Other): this is EntityRef<Other>;
  /** Sends a message to the entity's `onTold` handler, which runs later, where the entity is owned. */
  tell<Schema extends DescMessage>(schema: Schema, message: MessageInitShape<Schema>): void;
  /** Disconnects a player, and shows it the reason. */
  kick(reason?: string): void;
}

/** One signature for players and server entities alike, since TypeScript cannot narrow by a union of two. */
interface OwnedKindTest {
  /** Tests its kind, and so gives `state` and `data` their types. */
  is<Other extends Kind>(kind: Other): this is Player<Other> | Npc<Other>;
}

/** An entity that this code owns, and so may change. Its timers end when it does. */
export interface Entity<K extends Kind = Kind> extends Omit<EntityRef<K>, "is">, OwnedKindTest, TimerOwner {
  readonly data: ReturnType<K["data"]>;
  visibility: Visibility;
  /** Replaces the given fields of the public state. */
  setState(changes: MessageInitShape<K["state"]>): void;
  /** One step of continuous motion. A compact client's own motion continues on top of it. Like every position, it is clamped to the map. */
  moveTo(point: Point): void;
  /** A jump, which clients should not smooth. */
  teleport(point: Point): void;
  /** Spawns a projectile here, which flies straight until it hits an entity or a wall, or its range ends. It cannot be moved. */
  shoot<Bolt extends Kind>(kind: Bolt, options: ShotOptions<Bolt>): Npc<Bolt>;
  /**
   * Moves it by that much over that time, in a straight line that ends at the first wall. Its own moves wait meanwhile.
   * What is left of an earlier push is added, and a teleport ends it.
   */
  push(by: Omit<Point, "facing">, durationMs: number): void;
  readonly isPushed: boolean;
  /** Changes zone. With no point, it lands in the zone's spawn area. */
  enter(zone: Zone, point?: Point): void;
  /** Only those of a kind, nearest first. */
  nearby<Other extends Kind>(radius: number, kind: OneOf<Other>): EntityRef<Other>[];
  /** The other entities within a ground distance, including hidden ones. Throws past `maxNearbyRadius`. */
  nearby(radius: number): EntityRef[];
  /** Whether the other's visibility lets this entity see it, at any distance. */
  canSee(other: EntityRef): boolean;
  /** Sends to every player who sees this entity, itself included. */
  readonly sendNearby: Audience["send"];
  /** Shows an action to every player who sees this entity. */
  act(action: number): void;
  /** A chat line from this entity, to everyone by default. It reaches only those who may see the entity. */
  say(text: string, to?: Audience | Earshot): void;
}

/** The speaker, and the players near it. */
export interface Earshot {
  /** A ground distance, of at most `maxNearbyRadius`. */
  readonly radius: number;
  /** The line skips each player for whom this returns false. */
  readonly canHear?: (other: EntityRef) => boolean;
}

export interface Player<K extends Kind = Kind> extends Entity<K> {
  readonly isPlayer: true;
  /** The client's IP address. */
  readonly address: string;
  readonly protocol: "classic" | "compact";
  /** What the client gave when it connected, unchecked. A classic client gives none. */
  readonly params: Readonly<Record<string, string | undefined>>;
  /** Undefined for a classic client, and during the join hooks. */
  readonly link: LinkStats | undefined;
  /** False from when its link drops until `onResume`, and once its session has ended. */
  readonly isConnected: boolean;
  /** True while its client loads the zone. Meanwhile the player and all others are out of each other's views and `nearby`. */
  readonly isLoading: boolean;
  readonly privateState: StateOf<K["privateState"]>;
  /** The name that it logs in by, if its account has a password on this server. */
  readonly loginName: string | undefined;
  /** The character that the login hook chose. By default it is "". */
  readonly character: string;
  readonly saved: Frozen<SavedOf<K>>;
  /** Where it was saved before this login, whether or not that zone exists now. Undefined for a guest, and the first time. */
  readonly lastPlace: { readonly zone: string; readonly position: Position } | undefined;
  readonly groups: ReadonlySet<string>;
  /** Ground units a second. A faster move is rejected. 0 roots the player, and Infinity turns the check off. */
  topSpeed: number;
  /** The dash that its client may start by itself. A classic client cannot. */
  dash: Dash | undefined;
  /** Lets the player pass through the level's walls and doors. */
  ignoresWalls: boolean;
  /** Keeps the player on this node, in a game that allows transfers. */
  isPinned: boolean;
  /** Where this player's screen had `other` when it sent the message being handled. Out of its view, where `other` is. */
  positionSeen(other: EntityRef): Position;
  /** Only those of a kind. */
  nearbySeen<Other extends Kind>(radius: number, kind: OneOf<Other>): EntityRef<Other>[];
  /** Those whom its screen then had within a ground distance, and not behind a wall. Nearest first. */
  nearbySeen(radius: number): EntityRef[];
  /** What a ray from the player to a point met first on its screen: an entity, a wall, or nothing. */
  raycastSeen(to: Point, options?: RayOptions): RayHit | undefined;
  /** Replaces the given fields of the private state. */
  setPrivateState(changes: MessageInitShape<K["privateState"]>): void;
  /**
   * Runs `change` on a copy of the saved data, and keeps the copy unless it throws. That happens at once, or
   * just after any transaction that is being committed. It is written within `saveIntervalMs`.
   */
  updateSaved<Result>(change: (draft: SavedOf<K>) => Result): Promise<Result>;
  /** Once it resolves, the zone, position and saved data as of now survive a crash. A guest is never written. */
  save(): Promise<void>;
  joinGroup(name: string): void;
  leaveGroup(name: string): void;
}

export interface ShotOptions<K extends Kind> extends SpawnOptions<K> {
  /** Gives the direction. The projectile flies on past it. */
  readonly toward: Point;
  /** Units a second. */
  readonly speed: number;
  readonly range: number;
  /** How near it must pass to an entity. The default is 0.5. Walls stop only its centre. */
  readonly radius?: number;
  /** Runs once, with the projectile where it hit, which then despawns. No target means a wall or a door. */
  readonly onHit?: (projectile: Npc<K>, target: EntityRef | undefined) => unknown;
  /** It passes through each entity for which this returns false. It never hits its shooter, a projectile, or what its shooter may not see. */
  readonly canHit?: (other: EntityRef) => boolean;
}

export interface Dash {
  /** In ground units. */
  readonly distance: number;
  /** From 20 to 1,000. */
  readonly durationMs: number;
  /** From the start of one dash to the start of the next. */
  readonly cooldownMs: number;
}

/** A dash that a client has started, within its grant. A wall may yet stop it short. */
export interface DashAttempt {
  readonly from: Position;
  readonly to: Position;
  readonly durationMs: number;
}

/** "dash" is one that was not granted, too long or too early. "rule" is the game's own rule or middleware. */
export type RejectionReason = "speed" | "wall" | "dash" | "rule";

export interface MoveRejection {
  readonly reason: RejectionReason;
  /** Where the move would have put the player. */
  readonly to: Position;
}

export interface RayOptions {
  /** How near the ray must pass to an entity. The default is 0.5. */
  readonly radius?: number;
  /** The ray passes through each entity for which this returns false. */
  readonly canHit?: (other: EntityRef) => boolean;
}

export interface RayHit {
  readonly point: Vector;
  /** Undefined for a wall. */
  readonly entity: EntityRef | undefined;
}

/** An entity that the server runs: a monster, an item. Classic clients see it as a player. */
export interface Npc<K extends Kind = Kind> extends Entity<K> {
  readonly isPlayer: false;
  /** Where it is walking to, if it is. A follower has none while it stands. */
  readonly destination: Position | undefined;
  /** The area that it closes to players, paths and rays, as a door does. It stays put if the entity moves within its zone. */
  blocks: Volume | undefined;
  /** Walks in a straight line, facing ahead, at units a second. Any other move ends the walk, with no `onArrive`. */
  walkTo(point: Point, speed: number, onArrive?: () => unknown): void;
  /** As `walkTo`, but around walls and closed doors. If there is no way, it returns false and changes nothing. */
  navigateTo(point: Point, speed: number, onArrive?: () => unknown, options?: BodyOptions): boolean;
  /** Keeps near an entity, around walls, until the entity is gone or any other move ends it. It waits while there is no way. */
  follow(target: EntityRef | Entity, options: FollowOptions): void;
  stop(): void;
  despawn(): void;
}

export interface FollowOptions extends BodyOptions {
  /** Ground units a second. */
  readonly speed: number;
  /** It stops this near to the target, with a clear line to it. The default is 1.5. */
  readonly distance?: number;
}
