import type { MessageInitShape } from "@bufbuild/protobuf";
import type { PlaceSchema } from "../../gen/ninegrid/compact_pb";
import type { Link } from "../../link/link";
import type { Vector } from "../../wire/position";
import { StateLog } from "../../wire/state-patch";
import { type Outlet, Viewer } from "../../world/viewer";
import { EMPTY_SCENE, type Scene } from "./scene";
import type { Throttle } from "./throttle";

/** What one compact client has been told, and the frames of its own that wait for its next write. */
export class CompactViewer extends Viewer {
  override readonly isCompact: boolean = true;
  /** The last scene that went on its stream, and when a change to it last did. */
  shown: Scene = EMPTY_SCENE;
  viewSentAtMs: number = Number.NEGATIVE_INFINITY;
  /** It has been sent, or is owed, every motion up to this. */
  snapshotRevision: number = 0;
  snapshotAtMs: number = 0;
  /** Its last round was skipped, so the next must have first call on its budget. */
  isOwedRound: boolean = false;
  /** Only while it is owed something. */
  throttle: Throttle | undefined;
  readonly knownKinds: Set<number> = new Set();
  readonly privateLog: StateLog = new StateLog();
  sentPrivateState: Uint8Array | undefined;
  welcome: Uint8Array | undefined;
  place: MessageInitShape<typeof PlaceSchema> | undefined;
  shift: Vector | undefined;
  loadedPlace: number | undefined;

  constructor(
    outlet: Outlet,
    public link: Link,
  ) {
    super(outlet);
  }
}
