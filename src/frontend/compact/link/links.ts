import type { Clock } from "../../../base/clock";
import { secretUint32 } from "../../../base/random";
import { withWorker } from "../../../base/worker-tag";
import { sessionOf } from "../../../protocol/compact/datagram";
import type { ResendBuffer } from "../../../session/resend-buffer";
import type { Session } from "../../../session/session";
import type { UdpPeer } from "../../../transport/connection";
import { Link, type LinkSettings } from "./link";
import { SideChannel, type SidePort } from "./side-channel";

const CHECK_INTERVAL_MS: number = 200;

export interface LinkOwner {
  /** Called for each authenticated datagram, and never for a duplicate. */
  datagram(bytes: Uint8Array): void;
}

/** All compact clients' links. One timer checks them all, and each datagram is routed to its link. */
export class Links {
  private readonly all: Set<Link> = new Set();
  private readonly bySession: Map<number, { readonly side: SideChannel; readonly owner: LinkOwner }> = new Map();
  private isChecking: boolean = false;

  constructor(
    private readonly settings: LinkSettings,
    private readonly clock: Clock,
    /** Times on the wire count from this. */
    readonly epochMs: number,
    private readonly worker: number,
    private readonly reportStray: (from: UdpPeer) => void,
  ) {}

  open(session: Session, sent: ResendBuffer, port: SidePort | undefined, owner: LinkOwner): Link {
    const side = port && new SideChannel(this.unusedSession(), port);
    const link = new Link(session, sent, side, this.settings, this.epochMs, this.clock.now());
    if (side) this.bySession.set(side.seal.session, { side, owner });
    this.all.add(link);
    if (!this.isChecking) this.checkAll();
    return link;
  }

  close(link: Link): void {
    if (!this.all.delete(link)) return;
    link.close();
    if (link.side) this.bySession.delete(link.side.seal.session);
  }

  receive(datagram: Uint8Array, from: UdpPeer): void {
    const entry = this.bySession.get(sessionOf(datagram));
    if (!entry?.side.seal.accept(datagram)) {
      this.reportStray(from);
      return;
    }
    entry.owner.datagram(datagram);
    entry.side.checkAddress(datagram, from);
  }

  private unusedSession(): number {
    const session = withWorker(secretUint32(), this.worker);
    return this.bySession.has(session) ? this.unusedSession() : session;
  }

  private checkAll(): void {
    this.isChecking = this.all.size > 0;
    if (this.isChecking) this.clock.after(CHECK_INTERVAL_MS, () => this.checkAll());
    const nowMs = this.clock.now();
    for (const link of this.all) link.check(nowMs);
  }
}
