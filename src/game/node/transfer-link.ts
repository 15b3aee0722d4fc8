import type { LinkState } from "../../gen/ninegrid/transfer_pb";

/** A compact client's session, as a transfer needs it on the node that the player leaves. */
export interface TransferLink {
  /** Its `Hello.client`. */
  readonly client: string;
  /** It has joined, its link is up, and it has confirmed its last transfer. */
  readonly isReady: boolean;
  /** `onDecline` is called if the client says that it could not connect. */
  offer(urls: readonly string[], ticket: Uint8Array, onDecline: () => void): void;
  /** Until `unpause`, its input waits unread, and nothing ends the session. */
  pause(): void;
  unpause(): void;
  /** Sends the client all that waits for it. Undefined if there is still more, or some frames can no longer be resent. */
  saveState(received: number): LinkState | undefined;
  /** Its player has left this node, or has come back. */
  setAway(isAway: boolean): void;
  /** Forgets the session, and closes its connection with no Close. */
  release(): void;
}
