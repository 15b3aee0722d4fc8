import { create } from "@bufbuild/protobuf";
import type { Clock } from "../../base/clock";
import type { TransferLink } from "../../game/node/transfer-link";
import { type LinkState, LinkStateSchema } from "../../gen/ninegrid/transfer_pb";
import { FOLLOW_MODES } from "../../motion/smoother";
import type { Session } from "../../session/session";
import type { Piece } from "../../transport/send-queue";
import type { World } from "../../world/world";
import type { CompactInput } from "./input";
import type { Links } from "./link/links";
import type { CompactViewer } from "./view/viewer";
import { transferFrame } from "./welcome";

/** What a transfer uses of a `CompactSession`. */
interface Source {
  readonly session: Session;
  readonly viewer: CompactViewer;
  readonly input: CompactInput;
  readonly client: string;
  readonly isResumable: boolean;
  readonly loadsZones: boolean;
  readonly secrets: Uint8Array[];
  setLoggedIn(isLoggedIn: boolean): void;
  release(): void;
}

interface DepartingParts {
  readonly clock: Clock;
  readonly world: World;
  readonly links: Links;
}

/** See `TransferLink`. */
export class DepartingSession implements TransferLink {
  constructor(
    private readonly source: Source,
    private readonly parts: DepartingParts,
  ) {}

  get client(): string {
    return this.source.client;
  }

  get isReady(): boolean {
    const { session, viewer, input } = this.source;
    const hasLink = !session.isDoomed && !viewer.link.isClosed && !viewer.link.sent.hasOverflowed;
    return hasLink && viewer.welcome === undefined && input.rebase === undefined;
  }

  offer(urls: readonly string[], ticket: Uint8Array, onDecline: () => void): void {
    const { viewer, input } = this.source;
    // A decline may be late, and so be of an earlier offer.
    input.onDecline = (declined: Uint8Array): void => void (Buffer.compare(declined, ticket) === 0 && onDecline());
    viewer.link.writeFrame(transferFrame(urls, ticket), this.parts.clock.now());
  }

  pause(): void {
    this.source.session.pause();
  }

  unpause(): void {
    this.source.session.unpause();
  }

  saveState(received: number): LinkState | undefined {
    const { session, viewer, client, isResumable, loadsZones, secrets } = this.source;
    const { link, tracking } = viewer;
    if (!this.flush()) return undefined;
    link.prepareForTransfer(received, this.parts.clock.now());
    if (link.sent.hasOverflowed) return undefined;
    const follow = tracking?.follow;
    return create(LinkStateSchema, {
      hello: { client, isResumable, loadsZones, followsTransfers: true, walls: viewer.wallHashes },
      secrets,
      received: link.receivedCount,
      sent: link.sent.sentCount,
      confirmed: link.sent.acknowledgedCount,
      frames: Buffer.concat(link.sent.contents().map(({ bytes, start, end }: Piece) => bytes.subarray(start, end))),
      shown: [...viewer.shown.ids],
      follow: follow && { mode: FOLLOW_MODES.indexOf(follow.mode), kinds: [...follow.kinds], within: follow.within },
      heardAtMs: session.receivedAtMs,
      messagesAvailable: session.messageRate.available(session.receivedAtMs),
      bytesAvailable: session.byteRate.available(session.receivedAtMs),
      epochMs: this.parts.links.epochMs,
      viewBytesPerSecond: link.budget.bytesPerSecond,
    });
  }

  setAway(isAway: boolean): void {
    this.source.setLoggedIn(!isAway);
  }

  release(): void {
    this.source.release();
  }

  /** Returns whether nothing waits for the client any more. A flush's hooks may send it more. */
  private flush(): boolean {
    const { viewer } = this.source;
    const { outbox } = this.parts.world;
    const isFlushed = (): boolean => !viewer.isListed && !outbox.hasMessagesFor(viewer);
    if (isFlushed()) return true;
    outbox.requestWrite(viewer);
    outbox.flushNow();
    return isFlushed();
  }
}
