import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import type { Cancel } from "../base/clock";
import type { SendOptions } from "./send-options";

export type { LinkStats } from "./link-stats";
export type { Point, Position, Vector } from "./position";
export type { Visibility } from "./visibility";
export type { SendOptions };

/** Some players: one, a list, a group, a zone or everyone. Each gets its reliable messages in the order of the calls. */
export interface Audience {
  /** The id comes from the message's `(ninegrid.id)` option. */
  send<Schema extends DescMessage>(schema: Schema, message: MessageInitShape<Schema>, options?: SendOptions): void;
  /** A bare id carries raw bytes. */
  send(id: number, body: Uint8Array, options?: SendOptions): void;
  /** A chat line from the server. */
  announce(text: string): void;
}

/** Timers fire on the first tick at or after their time, and end with their owner. */
export interface TimerOwner {
  after(delayMs: number, task: () => unknown): Cancel;
  every(periodMs: number, task: () => unknown): Cancel;
}
