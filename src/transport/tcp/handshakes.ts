import type { Cancel, Clock } from "../../base/clock";

export interface HandshakeLimits {
  readonly handshakeTimeoutMs: number;
  readonly maxHandshakes: number;
}

export interface Handshake {
  /** Must close the connection. With no fault, the listener is stopping. */
  abandon(fault?: "handshake-timeout" | "too-many-handshakes"): void;
}

/** Bounds in time and number the connections that are not yet players. */
export class Handshakes {
  /** Oldest first. */
  private readonly pending: Map<Handshake, Cancel> = new Map();

  constructor(
    private readonly limits: HandshakeLimits,
    private readonly clock: Clock,
  ) {}

  begin(handshake: Handshake): void {
    // The oldest makes room, so that stalled connections cannot lock out a prompt one.
    const [oldest] = this.pending.size >= this.limits.maxHandshakes ? this.pending.keys() : [];
    oldest?.abandon("too-many-handshakes");
    this.pending.set(
      handshake,
      this.clock.after(this.limits.handshakeTimeoutMs, () => handshake.abandon("handshake-timeout")),
    );
  }

  end(handshake: Handshake): void {
    this.pending.get(handshake)?.();
    this.pending.delete(handshake);
  }

  abandonAll(): void {
    for (const handshake of this.pending.keys()) handshake.abandon();
  }
}
