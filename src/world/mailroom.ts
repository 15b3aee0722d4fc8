import { empty } from "./changes";
import type { Message, Viewer } from "./viewer";

/**
 * The reliable messages that wait for the next flush. One to everyone is kept once, not once per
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
    message.broadcastsBefore = this.broadcastCount;
    if (viewer.mail.push(message) > 1 || viewer.isMailHeld) return;
    this.viewersWithMail.push(viewer);
    this.requestFlush();
  }

  postToAll(message: Message): void {
    this.broadcasts.push(message);
    this.requestFlush();
  }

  /** A last message. A client that never got in gets this alone, and none of what was held for it. */
  postParting(viewer: Viewer, message: Message): void {
    if (viewer.isMailHeld) {
      empty(viewer.mail);
      viewer.isMailHeld = false;
      viewer.nextBroadcast = this.broadcastCount;
    }
    this.post(viewer, message);
  }

  /** Called when a flush has written everyone's mail. */
  clear(): void {
    this.firstBroadcast = this.broadcastCount;
    empty(this.broadcasts);
    empty(this.viewersWithMail);
  }
}
