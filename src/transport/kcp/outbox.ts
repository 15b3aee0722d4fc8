import type { Cancel, Clock } from "../../base/clock";
import type { UdpPeer } from "./connection";

/** Each datagram brings an acknowledgement back, and the kernel's receive buffer holds about 250. */
const DATAGRAMS_PER_TURN: number = 128;
/** Past this the socket has long been stuck, and KCP will resend. */
const MAX_WAITING: number = 100_000;
const MAX_FAILURES_IN_A_ROW: number = 3;
const FULL_RETRY_MS: number = 1;
/** Data, port and address. */
const FIELDS: number = 3;

type Packets = (Uint8Array | string | number)[];

/** Sends datagrams in batches, letting the event loop read between them. */
export class Outbox {
  private readonly waiting: Packets = [];
  private cancel: Cancel | undefined;

  constructor(
    /** Returns how many went out. It may throw, having sent none. */
    private readonly sendMany: (packets: Packets) => number,
    private readonly clock: Clock,
  ) {}

  push(datagram: Uint8Array, { host, port }: UdpPeer): void {
    if (this.waiting.length < MAX_WAITING * FIELDS) this.waiting.push(datagram, port, host);
    this.cancel ??= this.clock.after(0, () => this.sendBatch());
  }

  /** Sends what the socket will take now, and nothing later. */
  finish(): void {
    this.send(this.waiting.splice(0));
    this.cancel?.();
  }

  private sendBatch(): void {
    const unsent = this.send(this.waiting.splice(0, DATAGRAMS_PER_TURN * FIELDS));
    this.waiting.unshift(...unsent);
    this.cancel =
      this.waiting.length > 0
        ? this.clock.after(unsent.length > 0 ? FULL_RETRY_MS : 0, () => this.sendBatch())
        : undefined;
  }

  /** Returns what a full socket would not take. */
  private send(packets: Packets): Packets {
    for (let failures = 0; packets.length > 0; ) {
      try {
        const sent = this.sendMany(packets);
        if (sent === 0) break;
        packets.splice(0, sent * FIELDS);
        failures = 0;
      } catch {
        // A peer that has gone fails the *next* send, whoever that is for, so the same datagram is
        // tried again. Only one that keeps failing is at fault itself.
        if (++failures % MAX_FAILURES_IN_A_ROW === 0) packets.splice(0, FIELDS);
      }
    }
    return packets;
  }
}
