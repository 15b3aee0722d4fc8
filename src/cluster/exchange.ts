import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import type { Cancel } from "../base/clock";
import { messageOf } from "../base/errors";
import type { Incidents } from "../base/incidents";
import type { Telemetry } from "../base/telemetry";
import type { Bus } from "../bus/bus";
import type { LeaseScope } from "../game/hooks/lease-scope";
import { type Envelope, EnvelopeSchema, type Fragment } from "../gen/ninegrid/cluster_pb";
import { BatchReader, isBatch } from "./batch";

/** Room for the envelope around a fragment. */
const OVERHEAD_BYTES: number = 64;
const IDLE_SWEEPS_TO_DROP: number = 8;
/** Longer than a transfer takes to reach its handover. */
const SWEEPS_TO_KEEP_SERIAL: number = 60;
export const TO_ALL: string = "all";

export type Body = NonNullable<MessageInitShape<typeof EnvelopeSchema>["body"]>;
type Case = NonNullable<Envelope["body"]["case"]>;
type Handler<Of extends Case> = (value: Extract<Envelope["body"], { case: Of }>["value"], from: number) => void;

export function toNode(node: number): string {
  return `node.${node}`;
}

/** Which node sent a message for players, and where it stands in that node's series. */
export interface Stamp {
  readonly from: number;
  readonly serial: number;
}

/** Serials are u32, and wrap around. */
export function isAfter(serial: number, other: number): boolean {
  return ((serial - other) | 0) > 0;
}

export interface ExchangeParts {
  readonly telemetry: Telemetry;
  readonly incidents: Incidents;
  readonly leaseScope: LeaseScope;
}

/** Sends and receives this node's envelopes and batches. One that is too large for the bus goes in fragments. */
export class Exchange {
  onBatch: (batch: BatchReader) => void = (): void => {};
  /** Sends the batches that wait, so that no envelope overtakes a message in one. */
  beforeEnvelope: () => void = (): void => {};
  /** Of the last post, kick or set of batches that was sent. */
  serial: number = 0;
  /** Of what is being handled. */
  received: Stamp = { from: 0, serial: 0 };
  /** The last serial from each node. */
  private readonly heard: Map<number, number> = new Map();
  /** For how many sweeps each of those has been gone. A cut must still name it, or its last messages would come twice. */
  private readonly forgotten: Map<number, number> = new Map();
  private readonly handlers: Map<Case | undefined, (value: never, from: number) => void> = new Map();
  private readonly subscriptions: Map<string, { count: number; readonly cancel: Cancel }> = new Map();
  /** Unfinished envelopes, by sender. A sender's fragments arrive one after another. */
  private readonly fragments: Map<number, { readonly parts: Fragment[]; idleSweeps: number }> = new Map();
  private fragmentCount: number = 0;
  private isClosed: boolean = false;

  constructor(
    readonly node: number,
    private readonly bus: Bus,
    private readonly prefix: string,
    private readonly game: ExchangeParts,
  ) {
    this.on("fragment", (fragment: Fragment, from: number) => this.reassemble(fragment, from));
    this.listen(TO_ALL);
    this.listen(toNode(node));
  }

  on<Of extends Case>(of: Of, handler: Handler<Of>): void {
    this.handlers.set(of, handler);
  }

  listen(subject: string): Cancel {
    const subscription = this.subscriptions.get(subject) ?? {
      count: 0,
      cancel: this.bus.subscribe(`${this.prefix}.${subject}`, (bytes: Uint8Array) => this.receive(bytes)),
    };
    this.subscriptions.set(subject, subscription);
    subscription.count++;
    return (): void => void (--subscription.count === 0 && this.subscriptions.delete(subject) && subscription.cancel());
  }

  send(subject: string, body: Body): void {
    this.beforeEnvelope();
    const isForPlayers = body.case === "post" || body.case === "kick";
    this.sendBytes(subject, this.encode(body, isForPlayers ? this.nextSerial() : undefined));
  }

  nextSerial(): number {
    this.serial = (this.serial + 1) >>> 0;
    return this.serial;
  }

  /** The last serial from each node, this one included. Every later message has a higher one. */
  cut(): Record<number, number> {
    this.beforeEnvelope();
    return { ...Object.fromEntries(this.heard), [this.node]: this.nextSerial() };
  }

  forget(node: number): void {
    if (this.heard.has(node)) this.forgotten.set(node, 0);
  }

  sendBatch(node: number, bytes: Uint8Array): void {
    this.sendBytes(toNode(node), bytes);
  }

  encode(body: Body, serial?: number): Uint8Array {
    return toBinary(EnvelopeSchema, create(EnvelopeSchema, { node: this.node, body, serial }));
  }

  /** Handles an envelope or a batch. One that cannot be used is reported. */
  open(bytes: Uint8Array): void {
    try {
      if (isBatch(bytes)) this.openBatch(new BatchReader(bytes));
      // Copied, since parts of the message are kept, and a view would keep the socket's whole read buffer alive.
      else this.openEnvelope(fromBinary(EnvelopeSchema, new Uint8Array(bytes)));
    } catch (error) {
      this.game.incidents.report("bad-bus-message", { detail: messageOf(error) });
    }
  }

  /** Drops unfinished envelopes by age. The sender may never have been a known peer, so its death would go unnoticed. */
  sweep(): void {
    for (const [node, held] of this.fragments)
      if (++held.idleSweeps >= IDLE_SWEEPS_TO_DROP) this.fragments.delete(node);
    for (const [node, sweeps] of this.forgotten)
      if (sweeps < SWEEPS_TO_KEEP_SERIAL) this.forgotten.set(node, sweeps + 1);
      else if (this.forgotten.delete(node)) this.heard.delete(node);
  }

  close(): void {
    this.isClosed = true;
    for (const { cancel } of this.subscriptions.values()) cancel();
    this.subscriptions.clear();
  }

  private sendBytes(subject: string, bytes: Uint8Array): void {
    if (this.isClosed) return;
    const room = this.bus.maxPayloadBytes - OVERHEAD_BYTES;
    if (bytes.length <= room) this.publish(subject, bytes);
    else {
      for (let start = 0; start < bytes.length; start += room) {
        const [serial, end] = [++this.fragmentCount >>> 0, start + room];
        const value = { serial, isFirst: start === 0, isLast: end >= bytes.length, bytes: bytes.subarray(start, end) };
        this.publish(subject, this.encode({ case: "fragment", value }));
      }
    }
  }

  private publish(subject: string, bytes: Uint8Array): void {
    this.game.telemetry.bus.bytesOut += bytes.length;
    this.bus.publish(`${this.prefix}.${subject}`, bytes);
  }

  private receive(bytes: Uint8Array): void {
    const { telemetry, leaseScope } = this.game;
    telemetry.bus.bytesIn += bytes.length;
    leaseScope.run(undefined, () => this.open(bytes));
  }

  private openBatch(batch: BatchReader): void {
    if (batch.node === this.node) return;
    this.noteSerial(batch.node, batch.serial);
    this.onBatch(batch);
  }

  private openEnvelope({ node, body, serial }: Envelope): void {
    if (node === this.node) return;
    if (serial !== undefined) this.noteSerial(node, serial);
    this.handlers.get(body.case)?.(body.value as never, node);
  }

  private noteSerial(from: number, serial: number): void {
    this.received = { from, serial };
    this.heard.set(from, serial);
    this.forgotten.delete(from);
  }

  private reassemble(fragment: Fragment, from: number): void {
    const parts = fragment.isFirst ? [] : (this.fragments.get(from)?.parts ?? []);
    this.fragments.delete(from);
    if (!fragment.isFirst && parts.at(-1)?.serial !== (fragment.serial - 1) >>> 0) return;
    parts.push(fragment);
    if (fragment.isLast) this.open(Buffer.concat(parts.map(({ bytes }: Fragment) => bytes)));
    else this.fragments.set(from, { parts, idleSweeps: 0 });
  }
}
