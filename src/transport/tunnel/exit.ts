import type { Cancel, Clock } from "../../base/clock";
import type { TunnelSegment } from "../../gen/ninegrid/tunnel_pb";
import { type Accept, type Connection, LINGER_MS, type Receiver, type Transport } from "../connection";
import { SendQueue } from "../send-queue";
import { type Route, TunnelEnd } from "./end";

/** The entry acknowledges at least once per this many bytes. Fewer bytes in flight do not count as queued. */
export const REPORT_BYTES: number = 16_384;
/** The most bytes in flight or queued at the entry. Those bytes are copies, so the rest stays in this queue. */
const WINDOW_BYTES: number = 2 * REPORT_BYTES;
const CLOSED_HERE: string = "the server closed it";

/** The end that has the session: the connection of a client whose socket is on another node. */
export class TunnelExit extends TunnelEnd implements Connection {
  readonly isTunnelled: boolean = true;
  readonly queue: SendQueue = new SendQueue(REPORT_BYTES / 8);
  transport: Transport = "tcp";
  address: string = "";
  private receiver: Receiver | undefined;
  private unreportedBytes: number = 0;
  private queuedAtEntry: number = 0;
  /** Set while it is closing. */
  private cancelLinger: Cancel | undefined;

  constructor(
    route: Route,
    readonly isRelayed: boolean,
    private readonly accept: Accept,
    private readonly clock: Clock,
  ) {
    super(route);
  }

  get queuedBytes(): number {
    if (this.hasEnded) return 0;
    return this.queue.length + this.queuedAtEntry + (this.unreportedBytes < REPORT_BYTES ? 0 : this.unreportedBytes);
  }

  write(bytes: Uint8Array, start: number, end: number, isShared?: boolean): void {
    if (this.hasEnded || this.cancelLinger) return;
    this.queue.push(bytes, start, end, isShared);
    this.flush();
  }

  close(): void {
    if (this.hasEnded || this.cancelLinger) return;
    this.cancelLinger = this.clock.after(LINGER_MS, () => this.abort());
    this.flush();
  }

  abort(): void {
    this.fail(CLOSED_HERE);
  }

  protected handle({ event, chargedBytes }: TunnelSegment): void {
    if (chargedBytes > 0) this.receiver?.charge(chargedBytes);
    // Copied, since the receiver may keep it, and a view would keep the whole batch alive.
    if (event.case === "data") this.receiver?.receive(new Uint8Array(event.value));
    else if (event.case === "report") {
      this.queuedAtEntry = event.value.queuedBytes;
      this.unreportedBytes -= event.value.arrivedBytes;
      this.flush();
    } else if (event.case === "open") {
      this.transport = event.value.transport as Transport;
      this.address = event.value.address;
      this.receiver = this.accept(this);
    }
  }

  protected ended(cause: string, hasLeft: boolean): void {
    this.queue.clear();
    this.cancelLinger?.();
    // Later, since the receiver may be in the middle of the call that ended it.
    queueMicrotask(() => this.receiver?.closed(cause, hasLeft));
  }

  private flush(): void {
    const bytes = this.queue.take(Math.max(0, WINDOW_BYTES - this.unreportedBytes - this.queuedAtEntry));
    this.unreportedBytes += bytes.length;
    if (bytes.length > 0) this.post({ case: "data", value: bytes });
    if (this.cancelLinger && this.queue.length === 0 && this.hangUp(CLOSED_HERE, true)) this.ended(CLOSED_HERE, false);
  }
}
