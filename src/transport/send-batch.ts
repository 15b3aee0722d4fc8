import { codeOf } from "../base/errors";
import type { UdpRecipient } from "./connection";

/** Takes a flat list of (datagram, port, host) triples. Returns how many were sent: 0 if the send buffer is full. */
export type SendMany = (packets: (Uint8Array | number | string)[]) => number;

const MAX_DATAGRAMS: number = 32;
const SLAB_BYTES: number = MAX_DATAGRAMS * 2048;
const FIELDS: number = 3;
const MAX_ATTEMPTS: number = 16;

/** Gathers the datagrams of one task, to send many with each system call. */
export class SendBatch {
  private readonly slab: Uint8Array = new Uint8Array(SLAB_BYTES);
  private usedBytes: number = 0;
  private packets: Parameters<SendMany>[0] = [];
  private recipients: UdpRecipient[] = [];
  private isFlushQueued: boolean = false;

  constructor(private readonly sendMany: SendMany) {}

  /** Copies the datagram, which may have up to 2,048 bytes. */
  add(datagram: Uint8Array, to: UdpRecipient): void {
    this.recipients.push(to);
    const start = this.usedBytes;
    this.usedBytes += datagram.length;
    this.slab.set(datagram, start);
    if (this.packets.push(this.slab.subarray(start, this.usedBytes), to.port, to.host) === MAX_DATAGRAMS * FIELDS)
      this.flush();
    if (this.isFlushQueued) return;
    this.isFlushQueued = true;
    queueMicrotask((): void => {
      this.isFlushQueued = false;
      this.flush();
    });
  }

  /**
   * An ICMP error from one peer fails the *next* send, to any peer, so a failed send is tried again. A full send buffer
   * would not empty between attempts, so then the remaining datagrams are dropped.
   */
  flush(): void {
    let rest = this.packets;
    const { recipients } = this;
    this.packets = [];
    this.recipients = [];
    this.usedBytes = 0;
    for (let attempt = 1; rest.length > 0; attempt++) {
      const sent = this.trySending(rest);
      if (sent === 0) {
        for (const recipient of recipients.slice(-rest.length / FIELDS)) recipient.dropped?.();
        return;
      }
      if (sent === undefined && attempt < MAX_ATTEMPTS) continue;
      rest = rest.slice((sent ?? 1) * FIELDS);
      attempt = 0;
    }
  }

  /** Returns how many datagrams were sent, or undefined after an error other than a full buffer. */
  private trySending(packets: Parameters<SendMany>[0]): number | undefined {
    try {
      return this.sendMany(packets);
    } catch (error) {
      return codeOf(error) === "EAGAIN" || codeOf(error) === "ENOBUFS" ? 0 : undefined;
    }
  }
}
