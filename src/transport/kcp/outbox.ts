import type { Clock } from "../../base/clock";
import type { UdpPeer } from "./connection";

/** Each datagram brings an acknowledgement back, and a small receive buffer holds only a few hundred. */
const DATAGRAMS_PER_TURN: number = 128;
/** Past this the socket has long been stuck, and KCP will resend. */
const MAX_WAITING: number = 100_000;
const MAX_ATTEMPTS: number = 16;

export interface DatagramSocket {
  send(datagram: Uint8Array, port: number, host: string, done: (error: Error | null) => void): void;
}

interface Outgoing {
  readonly datagram: Uint8Array;
  readonly to: UdpPeer;
  attempts: number;
}

/** Sends datagrams in slices, letting the event loop read between them. */
export class Outbox {
  private readonly waiting: Outgoing[] = [];
  private isScheduled: boolean = false;
  private isFinished: boolean = false;

  constructor(
    private readonly socket: DatagramSocket,
    private readonly clock: Clock,
  ) {}

  push(datagram: Uint8Array, to: UdpPeer): void {
    if (this.waiting.length < MAX_WAITING) this.waiting.push({ datagram, to, attempts: 0 });
    this.schedule();
  }

  /** Sends what is waiting, and nothing later. */
  finish(): void {
    for (const outgoing of this.waiting.splice(0)) this.send(outgoing);
    this.isFinished = true;
  }

  private schedule(): void {
    if (this.isScheduled || this.waiting.length === 0) return;
    this.isScheduled = true;
    this.clock.after(0, (): void => {
      for (const outgoing of this.waiting.splice(0, DATAGRAMS_PER_TURN)) this.send(outgoing);
      this.isScheduled = false;
      this.schedule();
    });
  }

  private send(outgoing: Outgoing): void {
    const { datagram, to } = outgoing;
    if (this.isFinished) return;
    // A peer that has gone fails the *next* send, whoever that is for, so a failed one is tried again.
    this.socket.send(datagram, to.port, to.host, (error: Error | null): void => {
      if (error && ++outgoing.attempts < MAX_ATTEMPTS) this.send(outgoing);
    });
  }
}
