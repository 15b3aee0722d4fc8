import type { Clock } from "../../../base/clock";
import { secretUint32 } from "../../../base/random";
import { withWorker } from "../../../base/worker-tag";
import { sessionOf } from "../../../protocol/compact/datagram";
import { CompactWriter } from "../../../protocol/compact/frames";
import type { ResendBuffer } from "../../../session/resend-buffer";
import type { Session } from "../../../session/session";
import type { UdpPeer } from "../../../transport/connection";
import { Lateness } from "./lateness";
import { Link, type LinkParts, type LinkSettings } from "./link";
import { type DatagramOwner, SideChannel, type SidePort } from "./side-channel";

/** The timer also measures the server's lateness, and may miss this much of each delay. */
const TIMER_INTERVAL_MS: number = 50;
const CHECK_INTERVAL_MS: number = 200;
/** The part of maxTotalQueuedBytes that links may hold as bundles. Past it, bundles go to the resend buffers. */
const HELD_PART_OF_LIMIT: number = 1 / 8;

/** All compact clients' links. One timer checks them all, and each datagram is routed to its link. */
export class Links {
  private readonly all: Set<Link> = new Set();
  /** The keys are signed, since a Map finds those fastest. */
  private readonly bySession: Map<number, SideChannel> = new Map();
  private readonly parts: LinkParts;
  private isTimerSet: boolean = false;
  private checkAtMs: number = Number.NEGATIVE_INFINITY;

  constructor(
    settings: LinkSettings,
    private readonly clock: Clock,
    /** Times on the wire count from this. */
    readonly epochMs: number,
    private readonly worker: number,
    private readonly reportStray: (from: UdpPeer) => void,
  ) {
    const heldBundles = { freeBytes: Math.floor(settings.maxTotalQueuedBytes * HELD_PART_OF_LIMIT) };
    this.parts = { settings, epochMs, heldBundles, lateness: new Lateness(), scratch: new CompactWriter() };
  }

  open(session: Session, sent: ResendBuffer, port: SidePort | undefined, owner: DatagramOwner): Link {
    const side = port && new SideChannel(this.unusedSession(), port, owner);
    const link = new Link(session, sent, side, this.parts, this.clock.now());
    if (side) this.bySession.set(side.session | 0, side);
    this.all.add(link);
    if (!this.isTimerSet) this.runTimer();
    return link;
  }

  close(link: Link): void {
    if (!this.all.delete(link)) return;
    link.close();
    if (link.side) this.bySession.delete(link.side.session | 0);
  }

  receive(datagram: Uint8Array, from: UdpPeer): void {
    if (!this.bySession.get(sessionOf(datagram) | 0)?.receive(datagram, from)) this.reportStray(from);
  }

  private unusedSession(): number {
    const session = withWorker(secretUint32(), this.worker);
    return this.bySession.has(session | 0) ? this.unusedSession() : session;
  }

  private runTimer(): void {
    const nowMs = this.clock.now();
    this.isTimerSet = this.all.size > 0;
    this.parts.lateness.noteTimer(nowMs, this.isTimerSet ? TIMER_INTERVAL_MS : Number.POSITIVE_INFINITY);
    if (this.isTimerSet) this.clock.after(TIMER_INTERVAL_MS, () => this.runTimer());
    if (nowMs < this.checkAtMs) return;
    // Half an interval early, so that a timer that is a little early does not put off the check.
    this.checkAtMs = nowMs + CHECK_INTERVAL_MS - TIMER_INTERVAL_MS / 2;
    for (const link of this.all) link.check(nowMs);
  }
}
