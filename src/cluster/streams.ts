import type { Clock } from "../base/clock";
import { secretUint32 } from "../base/random";
import { ByteWriter } from "../protocol/byte-writer";
import { BATCH_HEADER_BYTES, storeHeader } from "./batch";
import type { Exchange } from "./exchange";
import { SILENT_SWEEPS_TO_DIE, SWEEPS_PER_HEARTBEAT } from "./peers";

/** A batch that has grown to this is sent without waiting. */
const FULL_BYTES: number = 64 * 1024;

/** The batches that go to one other node. */
export class Stream {
  readonly records: ByteWriter = new ByteWriter();
  /** How many of this node's entities the other has. */
  entityCount: number = 0;
  /** A new stream's first batch is whole, since the other node should have nothing from this one. */
  isWhole: boolean = true;
  /** Starts at random, so that the other node does not take this for an earlier stream. */
  sequence: number = secretUint32();
  sweepsSinceRecord: number = 0;

  constructor(readonly node: number) {
    this.clear();
  }

  get hasRecords(): boolean {
    return this.records.length > BATCH_HEADER_BYTES;
  }

  clear(): void {
    this.records.reset();
    this.records.length = BATCH_HEADER_BYTES;
  }
}

/** Gathers records for other nodes, and sends each node one batch. */
export class Streams {
  private readonly byNode: Map<number, Stream> = new Map();
  private readonly pending: Stream[] = [];
  private isFull: boolean = false;

  constructor(
    private readonly exchange: Exchange,
    private readonly clock: Clock,
  ) {
    exchange.beforeEnvelope = (): void => this.sendPending();
  }

  /** The stream to a node, for appending a record. */
  to(node: number): Stream {
    const stream = this.streamOf(node);
    this.isFull ||= stream.records.length >= FULL_BYTES;
    if (!stream.hasRecords) this.pending.push(stream);
    return stream;
  }

  /** Call it before each record, and not between its copies, which must all have one serial. */
  sendIfFull(): void {
    if (this.isFull) this.sendPending();
  }

  sendPending(): void {
    if (this.pending.length > 0) this.exchange.nextSerial();
    this.isFull = false;
    for (let stream = this.pending.pop(); stream; stream = this.pending.pop()) if (stream.hasRecords) this.send(stream);
  }

  /** `describeAll` appends every entity that the node should have. */
  sendWhole(node: number, describeAll: (records: ByteWriter) => void): void {
    const stream = this.streamOf(node);
    this.sendPending();
    describeAll(stream.records);
    stream.isWhole = true;
    this.send(stream);
  }

  /** An idle stream sends empty batches, so that the other node keeps its entities, and notices if the last batch was lost. */
  sweep(): void {
    for (const stream of this.byNode.values()) stream.sweepsSinceRecord++;
    this.sendPending();
    for (const stream of this.byNode.values()) {
      const idleSweeps = stream.sweepsSinceRecord;
      if (idleSweeps > 0 && idleSweeps % SWEEPS_PER_HEARTBEAT === 0) this.send(stream);
      if (stream.entityCount === 0 && stream.sweepsSinceRecord >= SILENT_SWEEPS_TO_DIE) this.byNode.delete(stream.node);
    }
  }

  private streamOf(node: number): Stream {
    const known = this.byNode.get(node);
    if (known) return known;
    const stream = new Stream(node);
    this.byNode.set(node, stream);
    return stream;
  }

  private send(stream: Stream): void {
    if (stream.hasRecords) {
      stream.sequence = (stream.sequence + 1) >>> 0;
      stream.sweepsSinceRecord = 0;
    }
    const { records, sequence, isWhole } = stream;
    const { node, serial } = this.exchange;
    storeHeader(records, { node, sequence, isWhole, serial }, this.clock.now());
    this.exchange.sendBatch(stream.node, records.bytes.slice(0, records.length));
    stream.isWhole = false;
    stream.clear();
  }
}
