import type { Entity } from "./entity";

/** A reliable message, encoded once however many receive it. */
export interface Message {
  readonly id: number;
  readonly body: Uint8Array;
  /** Only a client that knows this entity may get the message. */
  readonly about?: Entity;
  /** Set when it is posted: its place among the messages to everyone. */
  broadcastsBefore?: number;
}

export interface Outlet {
  write(bytes: Uint8Array, start: number, end: number): void;
}

/** A client, as the world sees it: where to write, and the messages that wait for the next write. */
export class Viewer {
  /** Undefined for a client that was refused at the gate. */
  entity: Entity | undefined;
  readonly mail: Message[] = [];
  /** The number of the first message to everyone that it has not been sent. */
  nextBroadcast: number = 0;
  /** Mail waits until the login frames can go ahead of it. */
  isMailHeld: boolean = true;

  constructor(readonly outlet: Outlet) {}
}
