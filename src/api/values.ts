import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import type { Cancel } from "../base/clock";

export type { Position } from "../wire/position";
export type { Visibility } from "../world/visibility";

/** A place to go. What is left out stays as it was. A NaN or an Infinity throws. */
export interface Point {
  readonly x: number;
  readonly z: number;
  readonly y?: number;
  readonly facing?: number;
}

/** Some players: one, a list, a group, a zone or everyone. Each gets its messages in the order of the calls. */
export interface Audience {
  /** The id comes from the message's `(ninegrid.id)` option. */
  send<Schema extends DescMessage>(schema: Schema, message: MessageInitShape<Schema>): void;
  /** A bare id carries raw bytes. */
  send(id: number, body: Uint8Array): void;
  /** A chat line from the server. */
  announce(text: string): void;
}

/** Timers fire on the first tick at or after their time, and end with their owner. */
export interface TimerOwner {
  after(delayMs: number, task: () => unknown): Cancel;
  every(periodMs: number, task: () => unknown): Cancel;
}
