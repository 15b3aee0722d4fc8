import type { Socket } from "bun";
import type { Cancel, Clock } from "../../base/clock";
import { type Connection, LINGER_MS } from "../connection";
import { SendQueue } from "../send-queue";

/** Adds what Bun's socket leaves out: a queue for partial writes, and a close that loses nothing. */
export class TcpConnection implements Connection {
  readonly transport = "tcp";
  private queue: SendQueue | undefined;
  private state: "open" | "closing" | "closed" = "open";
  private cancelLinger: Cancel | undefined;

  constructor(
    private readonly socket: Socket<unknown>,
    readonly address: string,
    private readonly clock: Clock,
  ) {}

  get queuedBytes(): number {
    return this.queue?.length ?? 0;
  }

  write(bytes: Uint8Array, start: number, end: number): void {
    if (this.state !== "open") return;
    const written = this.queue ? 0 : this.socket.write(bytes, start, end - start);
    if (written < 0 || start + written === end) return;
    this.queue ??= new SendQueue();
    this.queue.push(bytes.subarray(start + written, end));
  }

  close(): void {
    if (this.state !== "open") return;
    this.state = "closing";
    this.cancelLinger = this.clock.after(LINGER_MS, () => (this.queue ? this.abort() : this.socket.end()));
    // Only our half: closing both with input unread sends a reset, which can overtake the last bytes.
    if (!this.queue) this.socket.shutdown();
  }

  abort(): void {
    this.handleClose();
    this.socket.terminate();
  }

  handleDrain(): void {
    if (!this.queue) return;
    this.queue.consume(Math.max(0, this.socket.write(this.queue.peek())));
    if (this.queue.length > 0) return;
    this.queue = undefined;
    if (this.state === "closing") this.socket.shutdown();
  }

  handleClose(): void {
    this.state = "closed";
    this.queue = undefined;
    this.cancelLinger?.();
  }
}
