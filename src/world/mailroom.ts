import { empty } from "../base/lists";
import type { Message, Viewer } from "./viewer";

/** Less than this is not worth a client's place among the laggards. */
const NOTABLE_BYTES: number = 16_384;
const MESSAGE_COST_BYTES: number = 64;

/**
 * The messages that wait for the next flush. One to everyone is kept once, not once per
 * client, and every other message notes how many of those came before it, so that order holds.
 */
export class Mailroom {
  readonly broadcasts: Message[] = [];
  /** The number of `broadcasts[0]`, counting every broadcast since the server started. */
  firstBroadcast: number = 0;
  readonly viewersWithMail: Viewer[] = [];
  /** Every client that is in the world. */
  readonly everyone: Set<Viewer> = new Set();

  constructor(private readonly requestFlush: () => void) {}

  get broadcastCount(): number {
    return this.firstBroadcast + this.broadcasts.length;
  }

  /** Starts to hold a joining client's mail, which must not go ahead of its login frames. */
  open(viewer: Viewer): void {
    viewer.nextBroadcast = this.broadcastCount;
  }

  admit(viewer: Viewer): void {
    viewer.isMailHeld = false;
    viewer.nextBroadcast = Math.max(viewer.nextBroadcast, this.firstBroadcast);
    this.everyone.add(viewer);
  }

  post(viewer: Viewer, message: Message): void {
    if (viewer.isShut) return;
    if (message.broadcastsBefore === undefined) viewer.mailBytes += message.body.length + MESSAGE_COST_BYTES;
    message.broadcastsBefore = this.broadcastCount;
    viewer.mail.push(message);
    this.callOn(viewer);
    if (viewer.mailBytes > NOTABLE_BYTES) viewer.outlet.expect(viewer.mailBytes);
  }

  shut(viewer: Viewer): void {
    viewer.isShut = true;
    this.discard(viewer);
  }

  /** Has the next flush write to a client, whether or not it has mail. */
  callOn(viewer: Viewer): void {
    if (viewer.isListed || viewer.isMailHeld) return;
    viewer.isListed = true;
    this.viewersWithMail.push(viewer);
    this.requestFlush();
  }

  hasMailFor(viewer: Viewer): boolean {
    return viewer.mail.length > 0 || viewer.nextBroadcast < this.broadcastCount;
  }

  /** Hands over all that waits for a client, in order. */
  collect(viewer: Viewer, take: (message: Message) => void): void {
    const takeBroadcasts = (until: number): void => {
      for (; viewer.nextBroadcast < until; viewer.nextBroadcast++) {
        const broadcast = this.broadcasts[viewer.nextBroadcast - this.firstBroadcast];
        if (broadcast) take(broadcast);
      }
    };
    for (const message of viewer.mail) {
      takeBroadcasts(message.broadcastsBefore ?? 0);
      take(message);
    }
    takeBroadcasts(this.broadcastCount);
    this.discard(viewer);
  }

  postToAll(message: Message): void {
    this.broadcasts.push(message);
    this.requestFlush();
  }

  /** A last message. A client that never got in gets this alone, and none of what was held for it. */
  postParting(viewer: Viewer, message: Message): void {
    if (viewer.isMailHeld) {
      this.discard(viewer);
      viewer.isMailHeld = false;
      viewer.nextBroadcast = this.broadcastCount;
    }
    this.post(viewer, message);
  }

  /** Called when a flush has written everyone's mail. */
  clear(): void {
    this.firstBroadcast = this.broadcastCount;
    empty(this.broadcasts);
    for (const viewer of this.viewersWithMail) viewer.isListed = false;
    empty(this.viewersWithMail);
  }

  /** Empties what waits for a client, whether it was sent or not. */
  discard(viewer: Viewer): void {
    if (viewer.mailBytes > NOTABLE_BYTES) viewer.outlet.expect(0);
    viewer.mailBytes = 0;
    empty(viewer.mail);
  }
}
