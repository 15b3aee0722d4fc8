import { codeOf } from "../base/errors";
import type { UdpRecipient } from "./connection";

/** Takes a flat list of (datagram, port, host) triples. Returns how many were sent: 0 if the send buffer is full. */
export type SendMany = (packets: (Uint8Array | number | string)[]) => number;

const MAX_DATAGRAMS: number = 32;
const SLOT_BYTES: number = 2048;
const FIELDS: number = 3;
const MAX_ATTEMPTS: number = 16;

/** Gathers the datagrams of one task, to send many with each system call. */
export class SendBatch {
  private readonly slab: Uint8Array = new Uint8Array(MAX_DATAGRAMS * SLOT_BYTES);
  /** By length and then by slot. They are kept, since making a view costs four times as much as copying a datagram. */
  private readonly views: (Uint8Array | undefined)[][] = [];
  private readonly packets: Parameters<SendMany>[0] = [];
  private readonly recipients: UdpRecipient[] = [];
  private count: number = 0;
  private isFlushQueued: boolean = false;

  constructor(private readonly sendMany: SendMany) {}

  /** Copies the datagram, which may have up to 2,048 bytes. */
  add(datagram: Uint8Array, to: UdpRecipient): void {
    const { packets } = this;
    const slot = this.count++;
    const view = this.viewOf(slot, datagram.length);
    view.set(datagram);
    packets[slot * FIELDS] = view;
    packets[slot * FIELDS + 1] = to.port;
    packets[slot * FIELDS + 2] = to.host;
    this.recipients[slot] = to;
    if (this.count === MAX_DATAGRAMS) this.flush();
    if (!this.isFlushQueued) this.queueFlush();
  }

  /**
   * An ICMP error from one peer fails the *next* send, to any peer, so a failed send is tried again. A full send buffer
   * would not empty between attempts, so then the remaining datagrams are dropped.
   */
  flush(): void {
    const { count, packets } = this;
    this.count = 0;
    for (let done = 0, attempt = 1; done < count; attempt++) {
      const isWhole = count - done === MAX_DATAGRAMS;
      const sent = this.trySending(isWhole ? packets : packets.slice(done * FIELDS, count * FIELDS));
      if (sent === undefined && attempt < MAX_ATTEMPTS) continue;
      if (sent === 0) {
        for (const recipient of this.recipients.slice(done, count)) recipient.dropped?.();
        return;
      }
      done += sent ?? 1;
      attempt = 0;
    }
  }

  private queueFlush(): void {
    this.isFlushQueued = true;
    queueMicrotask((): void => {
      this.isFlushQueued = false;
      this.flush();
    });
  }

  private viewOf(slot: number, length: number): Uint8Array {
    const bySlot = this.views[length] ?? new Array(MAX_DATAGRAMS);
    const view = bySlot[slot];
    if (view) return view;
    this.views[length] = bySlot;
    bySlot[slot] = this.slab.subarray(slot * SLOT_BYTES, slot * SLOT_BYTES + length);
    return bySlot[slot];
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
