// A batch is what one node has to tell one other. It holds most of the traffic, so it is encoded by hand, little-endian:
//
//   0 (no Envelope starts with it) | node: u32 | sequence: u32 | time: u32 | whole: u8 | serial: u32 | records
//
// A record is a type: u8 | an entity's id: u32 | what the functions below append. A blob is a varint length and bytes.

import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { Position } from "../api/position";
import type { Visibility } from "../api/visibility";
import { type Description, DescriptionSchema } from "../gen/ninegrid/entities_pb";
import type { ByteWriter } from "../protocol/byte-writer";
import { appendVarint } from "../protocol/varint";
import type { Message } from "../world/entity";
import type { DescriptionInit } from "./descriptions";
import { appendMove, type Move, MoveReader, type Moving } from "./moves";

export const BATCH_HEADER_BYTES: number = 18;
const Type = { move: 1, state: 2, description: 3, left: 4, gone: 5, nearby: 6, tell: 7, envelope: 8, step: 9 } as const;
const Flag = { unreliable: 1, hidden: 2, group: 4 } as const;

export interface BatchHeader {
  readonly node: number;
  /** Counts the batches that hold records. An empty one repeats the last number, so that a loss is noticed. */
  readonly sequence: number;
  /** It describes all the entities that the receiver should have from this node. */
  readonly isWhole: boolean;
  /** The same in all the batches that are sent together. See `Exchange.serial`. */
  readonly serial: number;
}

/** Is given a batch's records, in order. A `Move` is reused for the next record. */
export interface RecordHandler {
  move(id: number, move: Move): void;
  /** It keeps its motion for clients to predict by, but stands here until the next record. */
  step(id: number, position: Position): void;
  state(id: number, state: Uint8Array): void;
  description(description: Description, move: Move): void;
  /** It is still in the world, but in no tile that the receiver wants. */
  left(id: number): void;
  gone(id: number): void;
  /** For those who see the entity. The visibility is repeated, since the batch that changed it may have been lost. */
  nearby(id: number, message: Message, visibility: Visibility): void;
  tell(target: number, type: string, body: Uint8Array): void;
  envelope(bytes: Uint8Array): void;
}

export function isBatch(bytes: Uint8Array): boolean {
  return bytes[0] === 0;
}

/** Fills in the room that was left at the start. */
export function storeHeader(
  { view }: ByteWriter,
  { node, sequence, isWhole, serial }: BatchHeader,
  nowMs: number,
): void {
  view.setUint8(0, 0);
  view.setUint32(1, node, true);
  view.setUint32(5, sequence, true);
  view.setUint32(9, Math.round(nowMs), true);
  view.setUint8(13, Number(isWhole));
  view.setUint32(14, serial, true);
}

export function appendMoved(out: ByteWriter, id: number, moving: Moving, nowMs: number): void {
  appendStart(out, Type.move, id);
  appendMove(out, moving, nowMs);
}

export function appendStep(out: ByteWriter, id: number, { x, y, z, facing }: Position): void {
  appendStart(out, Type.step, id);
  appendMove(out, { x, y, z, facing, motion: undefined }, 0);
}

export function appendState(out: ByteWriter, id: number, state: Uint8Array): void {
  appendStart(out, Type.state, id);
  appendBlob(out, state);
}

export function appendDescription(out: ByteWriter, description: DescriptionInit, moving: Moving, nowMs: number): void {
  appendStart(out, Type.description, 0);
  appendBlob(out, toBinary(DescriptionSchema, create(DescriptionSchema, description)));
  appendMove(out, moving, nowMs);
}

export function appendDeparture(out: ByteWriter, id: number, isGone: boolean): void {
  appendStart(out, isGone ? Type.gone : Type.left, id);
}

export function appendNearby(out: ByteWriter, id: number, message: Message, visibility: Visibility): void {
  const secrecy = visibility === "all" ? 0 : visibility === "none" ? Flag.hidden : Flag.group;
  appendStart(out, Type.nearby, id);
  appendVarint(out, secrecy | (message.isUnreliable ? Flag.unreliable : 0));
  appendVarint(out, message.id);
  appendBlob(out, message.body);
  if (typeof visibility === "object") appendBlob(out, Buffer.from(visibility.group));
}

export function appendTell(out: ByteWriter, target: number, type: string, body: Uint8Array): void {
  appendStart(out, Type.tell, target);
  appendBlob(out, Buffer.from(type));
  appendBlob(out, body);
}

export function appendEnvelope(out: ByteWriter, bytes: Uint8Array): void {
  appendStart(out, Type.envelope, 0);
  appendBlob(out, bytes);
}

function appendStart(out: ByteWriter, type: number, id: number): void {
  out.reserve(5);
  out.view.setUint8(out.length, type);
  out.view.setUint32(out.length + 1, id, true);
  out.length += 5;
}

function appendBlob(out: ByteWriter, bytes: Uint8Array): void {
  appendVarint(out, bytes.length);
  out.append(bytes);
}

/** Throws if the batch is malformed. The bytes that it hands out are copies, so none keeps the batch in memory. */
export class BatchReader extends MoveReader implements BatchHeader {
  readonly node: number;
  readonly sequence: number;
  readonly isWhole: boolean;
  readonly serial: number;
  private readonly sentAtMs: number;

  constructor(bytes: Uint8Array) {
    super(bytes, 1);
    this.node = this.uint32();
    this.sequence = this.uint32();
    this.sentAtMs = this.uint32();
    this.isWhole = this.byte() !== 0;
    this.serial = this.uint32();
  }

  readRecords(handler: RecordHandler, nowMs: number): void {
    while (this.remaining > 0) {
      const type = this.byte();
      const id = this.uint32();
      if (type === Type.move) handler.move(id, this.move(this.sentAtMs, nowMs));
      else if (type === Type.step) handler.step(id, this.move(this.sentAtMs, nowMs).position);
      else if (type === Type.state) handler.state(id, this.blob());
      else if (type === Type.nearby) this.readNearby(handler, id);
      else if (type === Type.tell) handler.tell(id, this.text(), this.blob());
      else if (type === Type.left) handler.left(id);
      else if (type === Type.gone) handler.gone(id);
      else if (type === Type.envelope) handler.envelope(this.blob());
      else if (type === Type.description)
        handler.description(fromBinary(DescriptionSchema, this.blob()), this.move(this.sentAtMs, nowMs));
      else throw new RangeError(`a batch holds a record of type ${type}`);
    }
  }

  private readNearby(handler: RecordHandler, about: number): void {
    const flags = this.varint();
    const message = { id: this.varint() >>> 0, body: this.blob(), isUnreliable: (flags & Flag.unreliable) !== 0 };
    const everyone = flags & Flag.hidden ? "none" : "all";
    handler.nearby(about, message, flags & Flag.group ? Object.freeze({ group: this.text() }) : everyone);
  }

  private blob(): Uint8Array {
    return this.take(this.varint());
  }

  private text(): string {
    const length = this.varint();
    return Buffer.from(this.bytes.buffer, this.bytes.byteOffset + this.skip(length), length).toString();
  }
}
