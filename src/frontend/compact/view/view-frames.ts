import { IntList } from "../../../base/int-list";
import { NO_BYTES } from "../../../protocol/byte-writer";
import { CompactWriter, FrameType } from "../../../protocol/compact/frames";
import { VIEW_COLUMNS } from "../../../protocol/compact/motion-rows";
import { TableLayout } from "../../../protocol/compact/table-layout";
import { TableWriter } from "../../../protocol/compact/table-writer";
import { appendVarint } from "../../../protocol/varint";

/** The numbered frames that change a client's view. Its messages go between the two parts. */
export interface ViewFrames {
  readonly entries: Uint8Array;
  readonly leaves: Uint8Array;
  /** How many frames there are in both. */
  readonly count: number;
  /** There is a view frame with rows in it. */
  readonly hasRows: boolean;
}

export const NO_VIEW_FRAMES: ViewFrames = { entries: NO_BYTES, leaves: NO_BYTES, count: 0, hasRows: false };

/** Gathers the changes to a view, and frames them. Rows and ids must be added in order of id. */
export class ViewFrameWriter {
  /** The rows of entities that entered, teleported or stopped. */
  readonly rows: IntList = new IntList();
  readonly left: IntList = new IntList();
  /** Ids that now belong to another entity. The old one leaves before the new one enters. */
  readonly reused: IntList = new IntList();
  /** The kinds that the client may not know. */
  readonly kinds: IntList = new IntList();
  private readonly patches: CompactWriter = new CompactWriter();
  private readonly out: CompactWriter = new CompactWriter();
  private readonly tables: TableWriter = new TableWriter(VIEW_COLUMNS);
  private readonly idsAlone: TableLayout = new TableLayout(1);

  constructor(private readonly kindFrames: readonly Uint8Array[]) {}

  addPatch(id: number, patch: Uint8Array | undefined): void {
    if (patch === undefined) return;
    appendVarint(this.patches, id);
    this.patches.append(patch);
  }

  /** `values` holds the rows. Leaves this writer empty. */
  take(values: Float64Array): ViewFrames {
    const { out, reused, kinds, left } = this;
    const hasRows = this.rows.length > 0;
    const hasView = this.rows.length + this.patches.length > 0;
    const count = +(reused.length > 0) + kinds.length + +hasView + +(left.length > 0);
    if (count === 0) return NO_VIEW_FRAMES;
    this.appendLeaves(reused);
    for (let index = 0; index < kinds.length; index++) out.append(this.kindFrames[kinds.at(index)] ?? NO_BYTES);
    kinds.clear();
    if (hasView) this.appendView(values);
    const entries = out.length > 0 ? out.take() : NO_BYTES;
    this.appendLeaves(left);
    const leaves = out.length > 0 ? out.take() : NO_BYTES;
    out.reset();
    return { entries, leaves, count, hasRows };
  }

  private appendView(values: Float64Array): void {
    const { out, rows, patches } = this;
    const frame = out.beginFrame(FrameType.view);
    this.tables.append(out, values, rows);
    if (patches.length > 0) out.append(patches.contents());
    out.endFrame(frame);
    rows.clear();
    patches.reset();
  }

  private appendLeaves(ids: IntList): void {
    if (ids.length === 0) return;
    const frame = this.out.beginFrame(FrameType.leave);
    this.idsAlone.appendIds(this.out, ids);
    this.out.endFrame(frame);
    ids.clear();
  }
}
