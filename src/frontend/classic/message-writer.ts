import type { Traffic } from "../../base/telemetry";
import type { FrameLayout } from "../../config/choices";
import { FrameWriter } from "../../protocol/classic/frames";
import { MAX_JOINED_BYTES, MAX_WRITE_BYTES } from "../../transport/connection";
import type { Message, Viewer } from "../../world/entity";
import type { Outbox } from "../../world/outbox";
import { saw, sees } from "../../world/sight";
import { MIN_SHARED_BYTES, SharedFrames, type Span } from "../shared-frames";

/** Frames each client's messages. A message to many clients is framed once. */
export class ClassicMessageWriter {
  private readonly shared: SharedFrames<FrameWriter>;

  constructor(
    private readonly out: FrameWriter,
    layout: FrameLayout,
    private readonly outbox: Outbox,
    private readonly traffic: Traffic,
  ) {
    this.shared = new SharedFrames(outbox, new FrameWriter(layout), (frames: FrameWriter, { id, body }: Message) =>
      frames.appendFrame(id, body),
    );
  }

  /**
   * Appends a client's waiting messages to its write, which begins at `start`, and marks them as sent. If the write
   * grows large, part of it is sent at once.
   */
  append(viewer: Viewer, start: number): void {
    const self = viewer.entity;
    this.outbox.uncount(viewer);
    for (const message of viewer.messages) {
      const { about, broadcastsBefore = 0 } = message;
      this.appendBroadcasts(viewer, start, broadcastsBefore);
      if (about === undefined || (self !== undefined && (sees(self, about.entity) || saw(self, about.entity))))
        this.appendMessage(viewer, start, message);
    }
    this.appendBroadcasts(viewer, start, this.outbox.broadcastCount);
    this.outbox.discard(viewer);
  }

  /** Sends the bytes from `start` on, and removes them from the buffer. */
  send(viewer: Viewer, start: number): void {
    if (this.out.length > start) viewer.outlet.write(this.out.bytes, start, this.out.length);
    this.out.length = start;
  }

  endFlush(): void {
    this.shared.clear();
  }

  private appendMessage(viewer: Viewer, start: number, message: Message): void {
    this.traffic.messagesOut++;
    if (message.isShared && message.body.length >= MIN_SHARED_BYTES) {
      this.appendShared(viewer, start, this.shared.of(message));
      return;
    }
    if (this.out.length - start > MAX_WRITE_BYTES) this.send(viewer, start);
    this.out.appendFrame(message.id, message.body);
  }

  private appendBroadcasts(viewer: Viewer, start: number, until: number): void {
    if (until <= viewer.nextBroadcast) return;
    for (const span of this.shared.broadcasts(viewer.nextBroadcast, until)) this.appendShared(viewer, start, span);
    this.traffic.messagesOut += until - viewer.nextBroadcast;
    viewer.nextBroadcast = until;
  }

  private appendShared(viewer: Viewer, start: number, span: Span): void {
    const { length } = span.view;
    const mayJoin = !viewer.outlet.isBehind && this.out.length - start + length <= MAX_JOINED_BYTES;
    if (length < MIN_SHARED_BYTES || mayJoin) {
      this.out.append(span.view);
      return;
    }
    this.send(viewer, start);
    viewer.outlet.write(span.bytes, span.start, span.end, true);
  }
}
