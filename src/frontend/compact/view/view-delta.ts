import { IntList } from "../../../base/int-list";
import { Column } from "../../../protocol/compact/motion-rows";
import { type Baseline, holds } from "./baseline";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";
import { NO_VIEW_FRAMES, type ViewFrames, ViewFrameWriter } from "./view-frames";

/** The frames that take a client from one baseline to the current one. */
export interface ViewDelta {
  readonly from: Baseline;
  readonly to: Baseline;
  readonly frames: ViewFrames;
}

/** For a write that leaves the view as it is. */
export function unchanged(baseline: Baseline): ViewDelta {
  return { from: baseline, to: baseline, frames: NO_VIEW_FRAMES };
}

export class DeltaEncoder {
  private readonly writer: ViewFrameWriter;
  private readonly enteredKinds: IntList = new IntList();

  constructor(private readonly replicas: Replicas) {
    this.writer = new ViewFrameWriter(replicas.kindFrames);
  }

  /** `to` must be current. */
  between(from: Baseline, to: Baseline): ViewDelta {
    const { writer, enteredKinds } = this;
    const { table } = this.replicas;
    const { ids: oldIds, revision: known } = from;
    const { ids, rows } = to;
    let old = 0;
    for (let index = 0; index < ids.length; index++) {
      const id = ids[index] ?? 0;
      const row = rows[index] ?? 0;
      while (old < oldIds.length && (oldIds[old] ?? 0) < id) writer.left.push(oldIds[old++] ?? 0);
      if (old < oldIds.length && oldIds[old] === id) {
        old++;
        if (table.get(row, Field.eventRevision) > known) this.update(id, row, known);
      } else this.enter(id, row);
    }
    while (old < oldIds.length) writer.left.push(oldIds[old++] ?? 0);

    for (let index = 0; index < enteredKinds.length; index++)
      if (!this.hasStayer(enteredKinds.at(index), from, to)) writer.kinds.push(enteredKinds.at(index));
    enteredKinds.clear();
    return { from, to, frames: writer.take(table.values) };
  }

  private enter(id: number, row: number): void {
    const { table } = this.replicas;
    const kind = table.get(row, Column.kind);
    this.writer.rows.push(row);
    this.writer.addPatch(id, table.stateOf(row)?.patchSince(0));
    if (!this.enteredKinds.includes(kind)) this.enteredKinds.push(kind);
  }

  private update(id: number, row: number, known: number): void {
    const { table } = this.replicas;
    const replica = table.ownerOf(row);
    if (replica === undefined || replica.firstRevision > known) {
      this.writer.reused.push(id);
      this.enter(id, row);
      return;
    }
    if (replica.landingRevision > known) this.writer.rows.push(row);
    this.writer.addPatch(id, table.stateOf(row)?.patchSince(known));
  }

  /** A client knows the kind of whatever stayed in its view. So no list is kept of the kinds that each was sent. */
  private hasStayer(kind: number, from: Baseline, { ids, rows }: Baseline): boolean {
    const { table } = this.replicas;
    for (let index = 0; index < rows.length; index++) {
      const id = ids[index] ?? 0;
      const isOfKind = table.get(rows[index] ?? 0, Column.kind) === kind;
      if (isOfKind && holds(from, id) && !this.writer.reused.includes(id)) return true;
    }
    return false;
  }
}
