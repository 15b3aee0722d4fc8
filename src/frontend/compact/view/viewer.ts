import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Vector } from "../../../api/position";
import { Recent } from "../../../base/recent";
import type { DashSchema, PlaceSchema } from "../../../gen/ninegrid/compact_pb";
import { KEPT_WALLS } from "../../../protocol/compact/frames";
import type { StateLog } from "../../../protocol/compact/state-log";
import type { Entity } from "../../../world/entity";
import { type Outlet, ViewerOf } from "../../../world/viewer";
import type { Link } from "../link/link";
import { type Baseline, EMPTY_BASELINE } from "./baseline";
import type { Pending } from "./priority-accumulator";
import { Tracking } from "./tracking";

/** What one compact client has been sent, and the frames that wait for its next write. */
export class CompactViewer extends ViewerOf<Entity> {
  override readonly isCompact: boolean = true;
  /** The last baseline that was sent. */
  shown: Baseline = EMPTY_BASELINE;
  /** All motion up to this revision has been sent, or is in `pending`. */
  snapshotRevision: number = 0;
  snapshotAtMs: number = 0;
  /** The client's last round was skipped, so its budget is saved for the next round. */
  missedRound: boolean = false;
  /** Set only while some rows are pending. */
  pending: Pending | undefined;
  hadMotion: boolean = false;
  tracking: Tracking | undefined;
  privateLog: StateLog | undefined;
  privateRevision: number = 0;
  sentPrivateState: Uint8Array | undefined;
  welcome: Uint8Array | undefined;
  /** It came from another node, so its first private state replaces one. */
  isTransferred: boolean = false;
  place: MessageInitShape<typeof PlaceSchema> | undefined;
  /** The walls of the zone in `place`. */
  walls: Uint8Array | undefined;
  shift: Vector | undefined;
  dash: MessageInitShape<typeof DashSchema> | undefined;
  loadedPlace: number | undefined;
  /** The hashes of the walls that the client has. It drops old ones by the same rule. */
  private keptWalls: Recent<true> | undefined;

  constructor(
    outlet: Outlet,
    public link: Link,
  ) {
    super(outlet);
  }

  get wallHashes(): string[] {
    return this.keptWalls?.keys ?? [];
  }

  startTracking(): Tracking {
    this.tracking ??= new Tracking(this.snapshotRevision, this.shown.revision);
    return this.tracking;
  }

  /** Notes that the client has some walls from now on, and returns whether it had them before. */
  keepWalls(hash: string): boolean {
    this.keptWalls ??= new Recent(KEPT_WALLS);
    const wasKept = this.keptWalls.get(hash) ?? false;
    this.keptWalls.set(hash, true);
    return wasKept;
  }

  /** Throws for a client that was refused before it began to join. */
  get player(): Entity {
    if (this.entity === undefined) throw new Error("the client has no player");
    return this.entity;
  }
}
