import type { Departure } from "../api/departure";
import type { Cancel, Clock } from "../base/clock";
import type { Traffic } from "../base/telemetry";
import { TokenBucket } from "../base/token-bucket";
import type { Settings } from "../config/settings";
import { HEADER_BYTES } from "../protocol/classic/frames";
import type { FrameSink, FrameSource, OversizedFrame } from "../protocol/framing";
import type { Connection, Receiver } from "../transport/connection";
import type { SendQueue } from "../transport/send-queue";
import type { SendBacklog, SlowClient } from "./send-backlog";

/** Rejecting a body costs an exception, which is as much work as this many valid messages. */
const MALFORMED_COST: number = 20;

/** What a chunk that waits costs beyond its bytes. */
const HELD_CHUNK_COST_BYTES: number = 64;

type SessionLimits = Pick<
  Settings,
  | "frameLayout"
  | "maxFrameBytes"
  | "frameTimeoutMs"
  | "maxMessagesPerSecond"
  | "maxBytesPerSecond"
  | "maxQueuedBytes"
  | "maxPendingBytes"
>;

export interface SessionOwner {
  /** The body is `bytes[start..end]`. */
  message(id: number, bytes: Uint8Array, start: number, end: number): void;
  /** Called once, possibly in the middle of a flush. The owner closes the connection when it is ready to. */
  ended(departure: Departure): void;
  /** Frees the messages that wait for the next flush, and takes no more. */
  discardMessages(): void;
  /** Called when the connection is lost. Returns whether the session waits for the client to resume. */
  waitForResume(cause: string): boolean;
}

/** One client's connection as a stream of messages, held to its limits in both directions. */
export class Session implements Receiver, FrameSink, SlowClient {
  private frames: FrameSource;
  readonly messageRate: TokenBucket;
  readonly byteRate: TokenBucket;
  readonly startedAtMs: number;
  /** When the latest bytes came, or else when the client connected. */
  receivedAtMs: number;
  /** When the first byte of the unfinished frame came. */
  private frameStartMs: number = 0;
  private cancelFrameTimer: Cancel | undefined;
  private departure: Departure | undefined;
  private messageBytes: number = 0;
  /** Set while it is paused: what has happened to it since, in order. */
  private paused: { readonly events: (() => void)[]; bytes: number; isDoomed: boolean } | undefined;

  constructor(
    public connection: Connection,
    private readonly limits: SessionLimits,
    private readonly clock: Clock,
    private readonly backlog: SendBacklog,
    private readonly owner: SessionOwner,
    readonly traffic: Traffic,
    private readonly readFrames: (sink: FrameSink) => FrameSource,
  ) {
    this.startedAtMs = this.receivedAtMs = clock.now();
    this.frames = readFrames(this);
    this.messageRate = new TokenBucket(limits.maxMessagesPerSecond);
    this.byteRate = new TokenBucket(limits.maxBytesPerSecond);
  }

  get hasEnded(): boolean {
    return this.departure !== undefined;
  }

  /** The server ended the session, and not the client. */
  get wasDropped(): boolean {
    return this.departure !== undefined && this.departure.reason !== "disconnected";
  }

  get isPaused(): boolean {
    return this.paused !== undefined;
  }

  /** It has ended, or will end or lose its link when it is unpaused. */
  get isDoomed(): boolean {
    return this.hasEnded || this.paused?.isDoomed === true;
  }

  get queuedBytes(): number {
    return this.connection.queuedBytes + this.messageBytes;
  }

  get queue(): SendQueue | undefined {
    return this.connection.queue;
  }

  /** The next write would have to wait in the queue. */
  get isBehind(): boolean {
    return (this.connection.queue?.length ?? 0) > 0;
  }

  /** Counts the messages that wait for the next flush. Otherwise a burst of large answers could fill the memory first. */
  notePending(messageBytes: number): void {
    const addedBytes = messageBytes - this.messageBytes;
    this.messageBytes = messageBytes;
    if (addedBytes > 0) this.backlog.note(this, addedBytes);
  }

  write(bytes: Uint8Array, start: number, end: number, isShared: boolean = false): void {
    this.traffic.writes++;
    this.traffic.bytesOut += end - start;
    this.connection.write(bytes, start, end, isShared);
    const { queuedBytes } = this.connection;
    if (queuedBytes === 0) return;
    const { maxQueuedBytes } = this.limits;
    const outsideBytes = Math.min(queuedBytes - (this.queue?.length ?? 0), end - start);
    if (queuedBytes > maxQueuedBytes) this.dropAsSlow(`More than ${maxQueuedBytes} bytes went unread.`);
    else this.backlog.note(this, outsideBytes, isShared ? bytes : undefined);
  }

  dropAsSlow(why: string): void {
    this.end({ reason: "slow-reader", message: why });
    this.owner.discardMessages();
    this.connection.abort();
  }

  chargeForMalformed(): void {
    this.messageRate.take(MALFORMED_COST - 1, this.receivedAtMs);
  }

  /** For a transfer. Until `unpause` its input waits unread, and so does anything that would end it. */
  pause(): void {
    this.paused ??= { events: [], bytes: 0, isDoomed: false };
  }

  unpause(): void {
    const events = this.paused?.events ?? [];
    this.paused = undefined;
    for (const event of events) event();
  }

  end(departure: Departure): void {
    if (this.departure || this.putOff(() => this.end(departure))) return;
    this.departure = departure;
    this.frames.stop();
    this.cancelFrameTimer?.();
    this.owner.ended(departure);
  }

  /** Ends the session, unless the client may resume it. */
  dropLink(departure: Departure): void {
    if (this.putOff(() => this.dropLink(departure))) return;
    if (!this.hasEnded && !this.owner.waitForResume(departure.message)) this.end(departure);
  }

  /** Drops the connection, and any frame that was half read from it. With no `lingerMs`, later writes to it do nothing. */
  detach(lingerMs?: number): void {
    const { connection } = this;
    this.frames.stop();
    if (lingerMs === undefined) connection.abort();
    else this.clock.after(lingerMs, () => connection.abort());
  }

  /** Resumes on a new connection. The rate limits allow for the outage, since its messages will come all at once. */
  attach(connection: Connection): void {
    for (const rate of [this.messageRate, this.byteRate]) rate.makeUpFor(this.clock.now() - this.receivedAtMs);
    this.connection = connection;
    this.frames = this.readFrames(this);
  }

  receive(chunk: Uint8Array): void {
    if (this.paused) {
      this.hold(new Uint8Array(chunk), this.paused);
      return;
    }
    this.receivedAtMs = this.clock.now();
    this.traffic.bytesIn += chunk.length;
    if (!this.frames.isMidFrame) this.frameStartMs = this.receivedAtMs;
    this.frames.push(chunk);
    if (this.cancelFrameTimer === undefined) this.watchUnfinishedFrame();
  }

  charge(bytes: number, nowMs: number = this.clock.now()): void {
    if (!this.byteRate.take(bytes, nowMs)) this.endOverRate(`${this.limits.maxBytesPerSecond} bytes`);
  }

  closed(cause: string, hasLeft: boolean = false): void {
    const departure: Departure = { reason: "disconnected", message: cause };
    if (hasLeft) this.end(departure);
    else this.dropLink(departure);
  }

  frame(id: number, bytes: Uint8Array, start: number, end: number): void {
    this.frameStartMs = this.receivedAtMs;
    if (this.admitFrame(end - start)) this.owner.message(id, bytes, start, end);
  }

  /** Call it for each datagram, and then `admitFrame` for each of its frames. */
  noteDatagram(bytes: number, overheadBytes: number): void {
    this.receivedAtMs = this.clock.now();
    this.traffic.bytesIn += bytes;
    this.charge(overheadBytes, this.receivedAtMs);
  }

  oversized({ claimedBytes, fitsLayout }: OversizedFrame): void {
    const message = `A frame of ${claimedBytes} bytes is too large: the limit is ${this.limits.maxFrameBytes}.`;
    const hint = `Its header looks ${fitsLayout}, but this server's frameLayout is ${this.limits.frameLayout}.`;
    this.end(
      fitsLayout ? { reason: "wrong-layout", message: `${message} ${hint}` } : { reason: "frame-too-large", message },
    );
  }

  /** Applies the rate limits to a frame that has just come. Returns whether to handle it. */
  admitFrame(bodyBytes: number): boolean {
    const { limits, receivedAtMs } = this;
    this.traffic.messagesIn++;
    if (!this.messageRate.take(1, receivedAtMs)) this.endOverRate(`${limits.maxMessagesPerSecond} messages`);
    else if (!this.byteRate.take(HEADER_BYTES + bodyBytes, receivedAtMs))
      this.endOverRate(`${limits.maxBytesPerSecond} bytes`);
    return !this.hasEnded;
  }

  /** Returns whether the session is paused. */
  private putOff(ending: () => void): boolean {
    if (this.paused) this.paused.isDoomed = true;
    return this.paused?.events.push(ending) !== undefined;
  }

  private hold(chunk: Uint8Array, paused: NonNullable<Session["paused"]>): void {
    const { maxPendingBytes } = this.limits;
    if (paused.bytes > maxPendingBytes) return;
    paused.events.push(() => this.receive(chunk));
    paused.bytes += HELD_CHUNK_COST_BYTES + chunk.length;
    if (paused.bytes > maxPendingBytes)
      this.dropLink({ reason: "backlog", message: "Too much came during a transfer." });
  }

  private endOverRate(limit: string): void {
    this.end({ reason: "rate-limit", message: `Sending too fast: the rate limit is ${limit} a second.` });
  }

  /** One timer serves any number of frames: when it fires, it checks the frame that is unfinished then. */
  private watchUnfinishedFrame(): void {
    this.cancelFrameTimer = undefined;
    if (!this.frames.isMidFrame) return;
    const { frameTimeoutMs } = this.limits;
    const remainingMs = this.frameStartMs + frameTimeoutMs - this.clock.now();
    if (remainingMs > 0) this.cancelFrameTimer = this.clock.after(remainingMs, () => this.watchUnfinishedFrame());
    else
      this.dropLink({
        reason: "frame-timeout",
        message: `Timed out: a frame stayed unfinished for ${frameTimeoutMs} ms.`,
      });
  }
}
