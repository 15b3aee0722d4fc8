import { GarbageLimit } from "../base/garbage-limit";
import { empty } from "../base/lists";
import { MESSAGE_COST_BYTES } from "./cell-messages";
import type { Message, Viewer, WorldCell } from "./entity";

/** A client's waiting messages are reported to its outlet only above this size. */
const MIN_REPORTED_BYTES: number = 16_384;
/** The memory that a shared message's entry in one client's list takes. */
const ENTRY_COST_BYTES: number = 16;
/** A message to many needs room for itself, for its frame in each protocol, and for the garbage of making those. */
const SHARED_COPIES: number = 4;
/** A longer list frees its storage when it is emptied. */
const MAX_KEPT_LENGTH: number = 256;

export interface OutboxLimit {
  /** The setting maxTotalQueuedBytes. */
  readonly maxBytes: number;
  flushNow(): void;
}

/**
 * The messages that wait for the next flush. A broadcast is kept once, not once per client. So is a message to a cell's compact
 * clients, which may wait for their next round. Every message but a broadcast records how many broadcasts came before it, so that the order is kept.
 */
export class Outbox {
  readonly broadcasts: Message[] = [];
  /** The number of `broadcasts[0]`, counting every broadcast since the server started. */
  firstBroadcast: number = 0;
  readonly viewersToWrite: Viewer[] = [];
  /** The cells that have had new messages since the last flush. */
  readonly cellsToWrite: WorldCell[] = [];
  /** Every client that is in the world. */
  readonly everyone: Set<Viewer> = new Set();
  /** Clients whose messages are held. Each broadcast is added to their own lists, since a flush clears `broadcasts`. */
  private readonly joining: Set<Viewer> = new Set();
  /** The memory that the next flush needs for the messages to many. These count toward no single client's limit. */
  private sharedBytes: number = 0;
  private readonly garbage: GarbageLimit;

  constructor(
    private readonly requestFlush: () => void,
    private readonly limit: OutboxLimit,
  ) {
    this.garbage = new GarbageLimit(limit.maxBytes);
  }

  get maxBytes(): number {
    return this.limit.maxBytes;
  }

  get broadcastCount(): number {
    return this.firstBroadcast + this.broadcasts.length;
  }

  /** Starts to hold a joining client's messages, which must not go ahead of its login frames. */
  open(viewer: Viewer): void {
    if (!viewer.isClosed) this.joining.add(viewer);
  }

  admit(viewer: Viewer): void {
    this.stopHolding(viewer);
    this.everyone.add(viewer);
  }

  /** Throws if there is no room for a game's message to many. The server's own messages have other limits, and skip this. */
  checkRoom(message: Message): void {
    if (this.hasRoomFor(message)) return;
    this.countGarbage(message);
    throw new RangeError(
      `the messages that wait to be sent would take more than maxTotalQueuedBytes (${this.maxBytes}): send less at once`,
    );
  }

  /** Flushes if there is no room for a message from another node, which cannot be refused. Never call this from game code. */
  makeRoom(message: Message): void {
    if (!this.hasRoomFor(message)) this.flushNow();
  }

  /** Never call this from game code. */
  flushNow(): void {
    this.limit.flushNow();
  }

  /** Counts a message that goes to many, once however often it is called. */
  countShared(message: Message): void {
    if (message.isShared) return;
    message.isShared = true;
    const bytes = SHARED_COPIES * bodyBytesOf(message) + MESSAGE_COST_BYTES;
    this.sharedBytes += bytes;
    this.garbage.add(bytes);
    this.requestFlush();
  }

  /** Counts a message toward one client's queue, until its messages are next sent. */
  countFor(viewer: Viewer, bodyBytes: number): void {
    viewer.messageBytes += bodyBytes + MESSAGE_COST_BYTES;
    if (viewer.messageBytes > MIN_REPORTED_BYTES) viewer.outlet.notePending(viewer.messageBytes);
  }

  post(viewer: Viewer, message: Message): void {
    if (viewer.isClosed) {
      if (!message.isShared) this.countGarbage(message);
      return;
    }
    message.broadcastsBefore = this.broadcastCount;
    this.collectNearby(viewer);
    viewer.messages.push(message);
    viewer.hasMessages = true;
    this.requestWrite(viewer);
    // A flush resets `sharedBytes`, but a held message outlasts the flush, so it counts toward the client's own queue.
    if (message.isShared && !viewer.isHeld) this.sharedBytes += ENTRY_COST_BYTES;
    else this.countFor(viewer, bodyBytesOf(message));
  }

  postToEach(viewers: readonly Viewer[], message: Message): void {
    if (viewers.length > 1) this.countShared(message);
    for (const viewer of viewers) this.post(viewer, message);
  }

  /** Posts to all of a cell's compact clients. False if too much waits there, and each must be posted its own. */
  postToCell(cell: WorldCell, message: Message): boolean {
    const { messages } = cell;
    if (!messages.add(message)) return false;
    message.broadcastsBefore = this.broadcastCount;
    this.countShared(message);
    if (!messages.isListed) this.cellsToWrite.push(cell);
    messages.isListed = true;
    return true;
  }

  /** A compact client keeps the messages of the cell that it leaves, and gets none of the new cell's earlier ones. */
  moveViewer(viewer: Viewer, cell: WorldCell | undefined): void {
    // A client that keeps crossing an edge could miss the rounds of both cells, and none comes for a client in no cell.
    if (viewer.hasMessages || (cell === undefined && hasNearby(viewer))) this.requestWrite(viewer);
    this.collectNearby(viewer);
    viewer.nearby = cell?.messages;
    viewer.nextNearby = cell?.messages.end ?? 0;
  }

  /** All that waits for a client but the broadcasts, in order. */
  messagesFor(viewer: Viewer): readonly Message[] {
    this.collectNearby(viewer);
    return viewer.messages;
  }

  close(viewer: Viewer): void {
    viewer.isClosed = true;
    this.joining.delete(viewer);
    this.discard(viewer);
  }

  /** Has the next flush write to a client, even if it has no messages. */
  requestWrite(viewer: Viewer): void {
    if (viewer.isListed || viewer.isHeld) return;
    viewer.isListed = true;
    this.viewersToWrite.push(viewer);
    this.requestFlush();
  }

  hasMessagesFor(viewer: Viewer): boolean {
    return viewer.hasMessages || viewer.nextBroadcast < this.broadcastCount || hasNearby(viewer);
  }

  postToAll(message: Message): void {
    this.countShared(message);
    for (const viewer of this.joining) this.post(viewer, message);
    this.broadcasts.push(message);
    this.requestFlush();
  }

  /** Posts a client's last message. A client that never finished joining gets only this, and none of its held messages. */
  postLast(viewer: Viewer, message: Message): void {
    if (viewer.isHeld) {
      this.discard(viewer);
      this.stopHolding(viewer);
    }
    this.post(viewer, message);
  }

  /** Called when a flush has written every client's messages. */
  clear(): void {
    this.firstBroadcast = this.broadcastCount;
    this.sharedBytes = 0;
    release(this.broadcasts);
    for (const viewer of this.viewersToWrite) viewer.isListed = false;
    empty(this.viewersToWrite);
    for (const { messages } of this.cellsToWrite) messages.isListed = false;
    empty(this.cellsToWrite);
    this.garbage.collectIfDue();
    this.garbage.discountFlush();
  }

  /** Empties what waits for a client, whether it was sent or not. */
  discard(viewer: Viewer): void {
    this.uncount(viewer);
    if (viewer.hasMessages) release(viewer.messages);
    viewer.hasMessages = false;
    viewer.nextNearby = viewer.nearby?.end ?? 0;
  }

  /** The client's messages are about to be written, and will count in its send queue instead. */
  uncount(viewer: Viewer): void {
    if (viewer.messageBytes > MIN_REPORTED_BYTES) viewer.outlet.notePending(0);
    viewer.messageBytes = 0;
  }

  private collectNearby(viewer: Viewer): void {
    const { nearby, nextNearby } = viewer;
    if (nearby === undefined || nextNearby === nearby.end) return;
    viewer.nextNearby = nearby.end;
    if (viewer.isClosed) return;
    for (const message of nearby.from(nextNearby)) viewer.messages.push(message);
    viewer.hasMessages = true;
  }

  private stopHolding(viewer: Viewer): void {
    this.joining.delete(viewer);
    viewer.isHeld = false;
    viewer.nextBroadcast = this.broadcastCount;
  }

  /** Counts a dropped message as garbage, since a game may create any number of them before the next flush. */
  private countGarbage(message: Message): void {
    this.garbage.add(bodyBytesOf(message) + MESSAGE_COST_BYTES);
    this.garbage.collectIfDue();
  }

  private hasRoomFor(message: Message): boolean {
    return this.sharedBytes + bodyBytesOf(message) <= this.maxBytes;
  }
}

function hasNearby({ nearby, nextNearby }: Viewer): boolean {
  return nearby !== undefined && nextNearby < nearby.end;
}

function bodyBytesOf({ body, compactBody }: Message): number {
  return body.length + (compactBody?.length ?? 0);
}

function release(messages: Message[]): void {
  if (messages.length > MAX_KEPT_LENGTH) messages.length = 0;
  else empty(messages);
}
