import type { Clock } from "../../base/clock";
import type { TokenBucket } from "../../base/token-bucket";
import type { TunnelSegment } from "../../gen/ninegrid/tunnel_pb";
import { type Connection, LINGER_MS, type Receiver } from "../connection";
import { type Route, TunnelEnd } from "./end";
import { REPORT_BYTES } from "./exit";

const QUEUE_POLL_MS: number = 20;

/** The end that has the client's socket. */
export class TunnelEntry extends TunnelEnd implements Receiver {
  private reportedQueuedBytes: number = 0;
  private arrivedBytes: number = 0;
  private isWatching: boolean = false;
  private isOverRate: boolean = false;

  constructor(
    route: Route,
    private readonly connection: Connection,
    /** The session applies the real limit. This one keeps a flood off the bus while the exit is slow to do so. */
    private readonly inputRate: TokenBucket,
    private readonly clock: Clock,
  ) {
    super(route);
    // The exit's window cuts frames anywhere.
    connection.allowCutFrames?.();
    this.post({ case: "open", value: { transport: connection.transport, address: connection.address } });
  }

  receive(chunk: Uint8Array): void {
    if (this.isOverRate) return;
    this.isOverRate = !this.inputRate.take(chunk.length, this.clock.now());
    // The wait lets the session's own Close reach the client first.
    if (this.isOverRate) this.clock.after(LINGER_MS, () => this.fail("it sent too fast"));
    else this.post({ case: "data", value: chunk });
  }

  charge(bytes: number): void {
    this.chargedBytes += bytes;
    if (this.chargedBytes >= REPORT_BYTES) this.post(undefined);
  }

  closed(cause: string, hasLeft: boolean = false): void {
    this.hangUp(cause, hasLeft);
  }

  protected handle({ event }: TunnelSegment): void {
    if (event.case !== "data") return;
    this.arrivedBytes += event.value.length;
    this.connection.write(event.value, 0, event.value.length);
    this.watchQueue();
  }

  protected ended(_cause: string, isOrderly: boolean): void {
    if (isOrderly) this.connection.close();
    else this.connection.abort();
  }

  private watchQueue(): void {
    if (this.hasEnded) return;
    const { arrivedBytes } = this;
    const { queuedBytes } = this.connection;
    if (queuedBytes !== this.reportedQueuedBytes || arrivedBytes >= REPORT_BYTES) {
      this.post({ case: "report", value: { queuedBytes, arrivedBytes } });
      this.arrivedBytes = 0;
    }
    this.reportedQueuedBytes = queuedBytes;
    if (queuedBytes === 0 || this.isWatching) return;
    this.isWatching = true;
    this.clock.after(QUEUE_POLL_MS, (): void => {
      this.isWatching = false;
      this.watchQueue();
    });
  }
}
