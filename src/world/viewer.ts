import { inSight } from "../aoi/grid";
import type { Entity } from "./entity";

/** A reliable message, encoded once however many receive it. */
export interface Message {
  readonly id: number;
  readonly body: Uint8Array;
  /** Only a client that knows this entity may get the message. */
  readonly about?: Entity;
}

export interface Outlet {
  write(bytes: Uint8Array, start: number, end: number): void;
}

/** A client, as the world sees it: a point of view, and the messages that wait for its next write. */
export class Viewer {
  /** Undefined until the client is in the world. */
  entity: Entity | undefined;
  readonly mail: Message[] = [];

  constructor(readonly outlet: Outlet) {}

  /** Whether the client has `other` in view at some point of the write that this flush gives it. */
  knows(other: Entity): boolean {
    return inSight(this.entity?.cell, other.cell) || inSight(this.entity?.shownCell, other.shownCell);
  }
}
