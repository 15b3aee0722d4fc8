import type { Position } from "../api/position";
import type { CellMessages } from "./cell-messages";

/** An entity as it was when a message about it was sent. */
export interface Sighting<Entity> extends Position {
  readonly entity: Entity;
  readonly id: number;
  readonly state: Uint8Array | undefined;
  /** Set by the next flush if the entity is still visible to all, and did not come and go within that flush. */
  wasShown: boolean;
}

/** A message, encoded once however many receive it. */
export interface MessageAbout<Entity> {
  readonly id: number;
  readonly body: Uint8Array;
  /** Only a client that knows this entity may get the message. */
  readonly about?: Sighting<Entity>;
  /** The message may be sent in a datagram, or dropped. The classic protocol has no such choice. */
  readonly isUnreliable?: boolean;
  /** For compact clients, in place of `body`. */
  readonly compactBody?: Uint8Array;
  /** The number of the compact client's request that this message answers. */
  readonly ticket?: number;
  /** How many broadcasts came before this message. Set when it is posted. */
  broadcastsBefore?: number;
  /** Set when it is posted to several. */
  isShared?: boolean;
}

export interface Outlet {
  /** The next write would have to wait in a queue. */
  readonly isBehind: boolean;
  /** Shared bytes must never change, since a queue holds them by reference. */
  write(bytes: Uint8Array, start: number, end: number, isShared?: boolean): void;
  /** Reports the bytes that wait for the next flush. Called only for a large amount, and with 0 once that has gone. */
  notePending(messageBytes: number): void;
}

/** A client, as the world sees it: where to write, and the messages that wait for the next write. */
export class ViewerOf<Entity> {
  readonly isCompact: boolean = false;
  /** Undefined for a client that was refused before it began to join. */
  entity: Entity | undefined;
  /** These are all older than the messages in `nearby`. */
  readonly messages: MessageAbout<Entity>[] = [];
  /** Whether `messages` holds any. Every round asks, and reading the list would be a cache miss. */
  hasMessages: boolean = false;
  /** For a compact client: its cell's messages, and the number of the first that it has not been given. */
  nearby: CellMessages<MessageAbout<Entity>> | undefined;
  nextNearby: number = 0;
  /** The memory of this client's own messages. The outbox counts shared messages, except while `isHeld`. */
  messageBytes: number = 0;
  /** The number of the first broadcast that the client has not been sent. */
  nextBroadcast: number = 0;
  /** Messages are held while the player joins, so that the login frames go first. */
  isHeld: boolean = true;
  /** The connection has closed, so messages to the client are dropped. */
  isClosed: boolean = false;
  /** The client is in the outbox's `viewersToWrite`. */
  isListed: boolean = false;
  /** When a transfer last put its player on this node. */
  transferredAtMs: number | undefined;
  /** Its player's private state, encoded. */
  privateState: Uint8Array | undefined;

  constructor(readonly outlet: Outlet) {}
}
