import type { Traffic } from "../core/telemetry";
import type { FrameWriter } from "../wire/frames";
import type { Mailroom } from "../world/mailroom";
import { saw, sees } from "../world/sight";
import type { Viewer } from "../world/viewer";

/** Frames each client's messages. Those to everyone are framed once, and then copied in runs. */
export class ClassicMail {
  /** Where each broadcast's frame starts in `out`, and last, where they end. */
  private offsets: number[] = [];

  constructor(
    private readonly out: FrameWriter,
    private readonly mailroom: Mailroom,
    private readonly traffic: Traffic,
  ) {}

  frameBroadcasts(): void {
    this.offsets = [this.out.length];
    for (const { id, body } of this.mailroom.broadcasts) {
      this.out.appendFrame(id, body);
      this.offsets.push(this.out.length);
    }
  }

  /** Appends all that waits for a client, and marks it as sent. */
  append(viewer: Viewer): void {
    const self = viewer.entity;
    for (const { id, body, about, broadcastsBefore = 0 } of viewer.mail) {
      this.appendBroadcasts(viewer, broadcastsBefore);
      const isKnown = about === undefined || (self !== undefined && (sees(self, about) || saw(self, about)));
      if (!isKnown) continue;
      this.out.appendFrame(id, body);
      this.traffic.messagesOut++;
    }
    this.appendBroadcasts(viewer, this.mailroom.broadcastCount);
    this.mailroom.discard(viewer);
  }

  private appendBroadcasts(viewer: Viewer, until: number): void {
    if (until <= viewer.nextBroadcast) return;
    const { firstBroadcast } = this.mailroom;
    this.out.repeat(
      this.offsets[viewer.nextBroadcast - firstBroadcast] ?? 0,
      this.offsets[until - firstBroadcast] ?? 0,
    );
    this.traffic.messagesOut += until - viewer.nextBroadcast;
    viewer.nextBroadcast = until;
  }
}
