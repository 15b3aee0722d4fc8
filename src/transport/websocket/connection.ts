import type { ServerWebSocket } from "bun";
import type { Cancel, Clock } from "../../base/clock";
import { type Connection, LINGER_MS } from "../connection";

/** As long as TCP keepalive's probes take. */
const PONG_TIMEOUT_MS: number = 10_000;
const LAST_PING: string = "closing";
const TIMED_PING: string = "timing";
const NORMAL_CLOSURE: number = 1000;
/** What Bun's `send` returns for a message that it queued, and for one that it threw away. */
const QUEUED: number = -1;
const DROPPED: number = 0;

/** One binary message for each write. Bun keeps the send queue. */
export class WebSocketConnection implements Connection {
  readonly transport = "websocket";
  /** Set when this side ended the connection without being asked to. */
  fault: string | undefined;
  private state: "open" | "closing" | "closed" = "open";
  /** Spares a native call for each write while nothing is queued. */
  private hasQueue: boolean = false;
  private heardAtMs: number;
  private timedAtMs: number | undefined;
  private roundTripMs: number | undefined;
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly socket: ServerWebSocket<unknown>,
    readonly address: string,
    private readonly keepAliveMs: number,
    private readonly clock: Clock,
  ) {
    this.heardAtMs = clock.now();
    this.watchSilence();
  }

  get queuedBytes(): number {
    return this.hasQueue ? this.socket.getBufferedAmount() : 0;
  }

  write(bytes: Uint8Array, start: number, end: number): void {
    if (this.state !== "open" || start === end) return;
    const status = this.socket.sendBinary(bytes.subarray(start, end));
    if (status === QUEUED) this.hasQueue = true;
    else if (status === DROPPED) this.fail("a message to it could not be queued");
  }

  close(): void {
    if (this.state !== "open") return;
    this.state = "closing";
    this.cancelTimer?.();
    this.cancelTimer = this.clock.after(LINGER_MS, () =>
      this.hasQueue ? this.abort() : this.socket.close(NORMAL_CLOSURE),
    );
    // Bun's close shuts the socket at once, and the peer's next message would then reset away all that
    // it has not read. The answer to this ping shows that it has read everything.
    this.socket.ping(LAST_PING);
  }

  abort(): void {
    this.handleClose();
    this.socket.terminate();
  }

  measureRoundTripMs(): number | undefined {
    if (this.state === "open" && this.timedAtMs === undefined) {
      this.timedAtMs = this.clock.now();
      this.socket.ping(TIMED_PING);
    }
    return this.roundTripMs;
  }

  /** Any message or pong shows that the peer is there. Bun's own idle time-out counts what we send, too. */
  handleSignOfLife(): void {
    this.heardAtMs = this.clock.now();
  }

  handlePong(payload: Buffer): void {
    this.handleSignOfLife();
    if (this.timedAtMs !== undefined && payload.toString() === TIMED_PING) {
      this.roundTripMs = this.heardAtMs - this.timedAtMs;
      this.timedAtMs = undefined;
    }
    if (this.state === "closing" && payload.toString() === LAST_PING) this.socket.close(NORMAL_CLOSURE);
  }

  handleDrain(): void {
    this.hasQueue = this.queuedBytes > 0;
  }

  handleClose(): void {
    this.state = "closed";
    this.hasQueue = false;
    this.cancelTimer?.();
  }

  private watchSilence(): void {
    const { heardAtMs, clock } = this;
    const untilPingMs = heardAtMs + this.keepAliveMs - clock.now();
    if (untilPingMs > 0) {
      this.cancelTimer = clock.after(untilPingMs, () => this.watchSilence());
      return;
    }
    this.socket.ping();
    this.cancelTimer = clock.after(PONG_TIMEOUT_MS, () =>
      this.heardAtMs === heardAtMs ? this.fail("timed out: no answer to a ping") : this.watchSilence(),
    );
  }

  private fail(fault: string): void {
    this.fault = fault;
    this.abort();
  }
}
