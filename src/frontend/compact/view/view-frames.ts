import { NO_BYTES } from "../../../protocol/byte-writer";
import { type CompactWriter, FrameType } from "../../../protocol/compact/frames";
import { VIEW_COLUMNS } from "../../../protocol/compact/motion-rows";
import type { StateLog } from "../../../protocol/compact/state-patch";
import { appendIdTable, appendTable, type Rows } from "../../../protocol/compact/table";
import { appendVarint } from "../../../protocol/varint";

/** The numbered frames that change a client's view. Its messages go between the two parts. */
export interface ViewFrames {
  readonly entries: Uint8Array;
  readonly leaves: Uint8Array;
  /** How many frames there are in both. */
  readonly count: number;
}

export const NO_VIEW_FRAMES: ViewFrames = { entries: NO_BYTES, leaves: NO_BYTES, count: 0 };

export interface Patch {
  readonly id: number;
  readonly state: StateLog;
  /** The revision of that state that the client has. */
  readonly known: number;
}

export interface ViewChanges {
  /** Ids that now belong to another entity. The old one leaves before the new one enters. */
  readonly reused: readonly number[];
  readonly kindFrames: readonly Uint8Array[];
  /** The entities that entered, teleported or stopped. */
  readonly rows: Rows;
  readonly patches: readonly Patch[];
  readonly left: readonly number[];
}

/** `out` must be empty, and is left so. */
export function encodeViewFrames(
  { reused, kindFrames, rows, patches, left }: ViewChanges,
  out: CompactWriter,
): ViewFrames {
  const hasView = rows.starts.length + patches.length > 0;
  appendLeaves(out, reused);
  for (const frame of kindFrames) out.append(frame);
  if (hasView) appendView(out, rows, patches);
  const entries = out.length > 0 ? out.take() : NO_BYTES;
  appendLeaves(out, left);
  const leaves = out.length > 0 ? out.take() : NO_BYTES;
  return { entries, leaves, count: +(reused.length > 0) + kindFrames.length + +hasView + +(left.length > 0) };
}

function appendView(out: CompactWriter, rows: Rows, patches: readonly Patch[]): void {
  const frame = out.beginFrame(FrameType.view);
  appendTable(out, rows, VIEW_COLUMNS);
  for (const { id, state, known } of patches) {
    appendVarint(out, id);
    state.appendPatch(out, known);
  }
  out.endFrame(frame);
}

function appendLeaves(out: CompactWriter, ids: readonly number[]): void {
  if (ids.length === 0) return;
  const frame = out.beginFrame(FrameType.leave);
  appendIdTable(out, ids);
  out.endFrame(frame);
}
