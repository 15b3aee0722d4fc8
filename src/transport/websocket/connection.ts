import type { Cancel, Clock } from "../../base/clock";
import { type Connection, LINGER_MS, MAX_JOINED_BYTES } from "../connection";
import { SendQueue } from "../send-queue";

/** As long as TCP keepalive's probes take. */
const PONG_TIMEOUT_MS: number = 10_000;
const CLOSING_PING: string = "closing";
const ROUND_TRIP_PING: string = "timing";
const NORMAL_CLOSURE: number = 1000;
/** What Bun's `send` returns for a message that it queued, and for one that it threw away. */
export const QUEUED: number = -1;
const DROPPED: number = 0;

/** The part of Bun's ServerWebSocket that we use. */
export interface MessageSocket {
  sendBinary(message: Uint8Array): number;
  getBufferedAmount(): number;
  ping(payload?: string): void;
  close(code: number, reason?: string): void;
  terminate(): void;
}

/**
 * Sends one binary message for each write. Bun copies what the socket does not take, so later writes wait in our own
 * queue until Bun's buffer is empty.
 */
export class WebSocketConnection implements Connection {
  readonly transport = "websocket";
  /** Why the transport itself ended the connection, if it did. */
  fault: string | undefined;
  private state: "open" | "closing" | "closed" = "open";
  /** Exists while Bun's buffer is not empty, and holds the bytes that were written since. */
  queue: SendQueue | undefined;
  private maxSharedMessageBytes: number = Number.POSITIVE_INFINITY;
  private receivedAtMs: number;
  private pingSentAtMs: number | undefined;
  private roundTripMs: number | undefined;
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly socket: MessageSocket,
    readonly address: string,
    private readonly keepAliveMs: number,
    private readonly clock: Clock,
  ) {
    this.receivedAtMs = clock.now();
    this.watchSilence();
  }

  get queuedBytes(): number {
    return this.queue ? this.queue.length + this.socket.getBufferedAmount() : 0;
  }

  write(bytes: Uint8Array, start: number, end: number, isShared?: boolean): void {
    let at = start;
    while (at < end && this.state === "open" && !this.queue) {
      const until = isShared ? Math.min(end, at + this.maxSharedMessageBytes) : end;
      const message = until - at === bytes.length ? bytes : bytes.subarray(at, until);
      if (!this.send(message) && this.state === "open") this.queue = new SendQueue();
      at = until;
    }
    if (this.state === "open") this.queue?.push(bytes, at, end, isShared);
  }

  allowCutFrames(): void {
    this.maxSharedMessageBytes = MAX_JOINED_BYTES;
  }

  close(): void {
    if (this.state !== "open") return;
    this.state = "closing";
    this.cancelTimer?.();
    this.cancelTimer = this.clock.after(LINGER_MS, () =>
      this.queue ? this.abort() : this.socket.close(NORMAL_CLOSURE),
    );
    // Bun's close shuts the socket at once. The peer's next message would then cause a reset, which discards all that
    // the peer has not read. So wait for the answer to this ping, which shows that it has read everything.
    if (!this.queue) this.socket.ping(CLOSING_PING);
  }

  abort(): void {
    this.handleClose();
    this.socket.terminate();
  }

  measureRoundTripMs(): number | undefined {
    if (this.state === "open" && this.pingSentAtMs === undefined) {
      this.pingSentAtMs = this.clock.now();
      this.socket.ping(ROUND_TRIP_PING);
    }
    return this.roundTripMs;
  }

  /** Any message or pong shows that the peer is alive. Bun's idle time-out is no use, since our sends restart it. */
  handleSignOfLife(): void {
    this.receivedAtMs = this.clock.now();
  }

  handlePong(payload: Buffer): void {
    this.handleSignOfLife();
    if (this.pingSentAtMs !== undefined && payload.toString() === ROUND_TRIP_PING) {
      this.roundTripMs = this.receivedAtMs - this.pingSentAtMs;
      this.pingSentAtMs = undefined;
    }
    if (this.state === "closing" && payload.toString() === CLOSING_PING) this.socket.close(NORMAL_CLOSURE);
  }

  handleDrain(): void {
    const { queue } = this;
    if (!queue || this.socket.getBufferedAmount() > 0) return;
    while (queue.length > 0) {
      const message = queue.peek(this.maxSharedMessageBytes);
      const isFull = !this.send(message);
      queue.consume(message.length);
      if (isFull) return;
    }
    this.queue = undefined;
    if (this.state === "closing") this.socket.ping(CLOSING_PING);
  }

  handleClose(): void {
    this.state = "closed";
    this.queue?.clear();
    this.queue = undefined;
    this.cancelTimer?.();
  }

  /** Returns whether the socket took the whole message. */
  private send(message: Uint8Array): boolean {
    const status = this.socket.sendBinary(message);
    if (status === DROPPED) this.fail("a message to it could not be queued");
    return status !== QUEUED && status !== DROPPED;
  }

  private watchSilence(): void {
    const { receivedAtMs, clock } = this;
    const untilPingMs = receivedAtMs + this.keepAliveMs - clock.now();
    if (untilPingMs > 0) {
      this.cancelTimer = clock.after(untilPingMs, () => this.watchSilence());
      return;
    }
    this.socket.ping();
    this.cancelTimer = clock.after(PONG_TIMEOUT_MS, () =>
      this.receivedAtMs === receivedAtMs ? this.fail("timed out: no answer to a ping") : this.watchSilence(),
    );
  }

  private fail(fault: string): void {
    this.fault = fault;
    this.abort();
  }
}
