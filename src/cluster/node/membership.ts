import type { Cluster } from "../../game/node/cluster";
import type { TransferHost } from "../../game/transfer/arriving-client";
import type { Tunnels } from "../../transport/tunnel/tunnels";
import type { Placement } from "../placement/placement";

/** The `Cluster`, with the calls that only the server makes. */
export interface Membership extends Cluster {
  /** Absent on a node that runs alone. */
  readonly tunnels?: Tunnels;
  /** The sectors that this node listens to. */
  readonly sectorCount: number;
  /** Other nodes' entities that are in this node's world. */
  readonly mirrorCount: number;
  /** The lost batches that had to be repaired. */
  readonly gapCount: number;
  /** Undefined for a node on its own. */
  readonly placement?: Placement;
  /** Undefined for a node on its own. */
  readonly transfers?: TransferHost;
  /** Resolves once some node has set up the world. Rejects with a StartupError. */
  join(): Promise<void>;
  /** Another node is known to have ended, so its entities go now. */
  declareDead(node: number): void;
  /** The node will stop. It gives its zones, regions and players to the others, if any will stay. It may be called again. */
  handOver(): Promise<void>;
  /** The node is stopping, so it takes over no more set-ups. */
  retire(): void;
  leave(): Promise<void>;
}
