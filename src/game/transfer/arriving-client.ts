import type { Departure } from "../../api/departure";
import type { Kind } from "../../api/kinds";
import type { Description } from "../../gen/ninegrid/entities_pb";
import type { LinkState, MoveState } from "../../gen/ninegrid/transfer_pb";
import type { HomeZone } from "../entities/home-zone";
import type { PlayerHandle } from "../entities/player";
import type { ReadPlayer } from "./player-state";

/** All that another node has handed over. */
export interface ArrivingSession {
  readonly entity: Description;
  readonly zone: HomeZone;
  readonly player: ReadPlayer;
  readonly moves: MoveState;
  readonly link: LinkState;
  /** This node's clock less the other's. */
  readonly skewMs: number;
}

/** A connection that has come with a ticket. */
export interface ArrivingClient {
  readonly ticket: Uint8Array;
  /** Its `Hello.client`. */
  readonly client: string;
  readonly playerKind: Kind;
  readonly isGone: boolean;
  /** Counts it toward the connection limits, or returns why not. */
  reserve(): Departure | undefined;
  /** Resolves with how many numbered frames it has received, or with undefined if it has gone. */
  ping(): Promise<number | undefined>;
  refuseTicket(): void;
  /** Its ticket was valid. This logs nothing, since the old node does. */
  refuse(message: string): void;
  /**
   * Starts its session, even if it has gone. `enter` must put the player into the world. Then onIn runs, and it is welcomed.
   * If this throws, the session has been ended.
   */
  admit(session: ArrivingSession, enter: (player: PlayerHandle) => void): PlayerHandle;
}

/** The node's part in transfers, as a frontend needs it. */
export interface TransferHost {
  /** It never rejects. */
  accept(client: ArrivingClient): Promise<void>;
}
