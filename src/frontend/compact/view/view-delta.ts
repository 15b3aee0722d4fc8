import { IntList } from "../../../base/int-list";
import { Column } from "../../../protocol/compact/motion-rows";
import { STREAM_WRITE_COST_BYTES } from "../link/link";
import { type Baseline, holds } from "./baseline";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";
import type { Snapshot } from "./snapshot";
import { NO_VIEW_FRAMES, type ViewFrames, ViewFrameWriter } from "./view-frames";

/** The frames that take a client from one baseline to the current one. */
export interface ViewDelta {
  readonly from: Baseline;
  readonly to: Baseline;
  readonly frames: ViewFrames;
  /** The neighbours' delta, if this one differs only in entities that stayed as they were. */
  readonly shared?: ViewDelta;
}

/** For a write that leaves the view as it is. */
export function unchanged(baseline: Baseline): ViewDelta {
  return { from: baseline, to: baseline, frames: NO_VIEW_FRAMES };
}

/** What a write takes from its client's budget. Messages take nothing, nor does a packet that has only those. */
export function costOf({ frames }: ViewDelta, snapshot: Snapshot | undefined): number {
  const viewBytes = frames.entries.length + frames.leaves.length;
  return viewBytes + (snapshot?.costBytes || (viewBytes > 0 ? STREAM_WRITE_COST_BYTES : 0));
}

export class DeltaEncoder {
  private readonly writer: ViewFrameWriter;
  /** The rows that entered the view, their kinds, and the rows that stayed and may have new state. */
  private readonly entered: IntList = new IntList();
  private readonly kinds: IntList = new IntList();
  private readonly changed: IntList = new IntList();

  constructor(private readonly replicas: Replicas) {
    this.writer = new ViewFrameWriter(replicas.kindFrames);
  }

  /** `to` must be current. */
  between(from: Baseline, to: Baseline): ViewDelta {
    const { writer } = this;
    const { table } = this.replicas;
    this.compare(from, to);
    // A loop of its own for each job, so that the CPU can wait for many rows' cache misses at once.
    this.addKinds(from, to);
    for (let index = 0; index < this.entered.length; index++) this.addPatch(this.entered.at(index), 0);
    for (let index = 0; index < this.changed.length; index++) this.addPatch(this.changed.at(index), from.revision);
    return { from, to, frames: writer.take(table.values) };
  }

  private compare({ ids: oldIds, revision: known }: Baseline, { ids, rows }: Baseline): void {
    const { writer } = this;
    const { table } = this.replicas;
    this.entered.clear();
    this.changed.clear();
    let old = 0;
    for (let index = 0; index < ids.length; index++) {
      const id = ids[index] ?? 0;
      const row = rows[index] ?? 0;
      while (old < oldIds.length && (oldIds[old] ?? 0) < id) writer.left.push(oldIds[old++] ?? 0);
      if (old < oldIds.length && oldIds[old] === id) {
        old++;
        if (table.get(row, Field.eventRevision) > known) this.update(id, row, known);
      } else this.enter(row);
    }
    while (old < oldIds.length) writer.left.push(oldIds[old++] ?? 0);
  }

  private enter(row: number): void {
    this.writer.rows.push(row);
    this.entered.push(row);
  }

  private update(id: number, row: number, known: number): void {
    const replica = this.replicas.table.ownerOf(row);
    if (replica === undefined || replica.firstRevision > known) {
      // Only a foreign baseline has entities at revision 0, and they are the same ones.
      if (known > 0) this.writer.reused.push(id);
      this.enter(row);
      return;
    }
    if (replica.landingRevision > known) this.writer.rows.push(row);
    this.changed.push(row);
  }

  private addPatch(row: number, known: number): void {
    const { table } = this.replicas;
    this.writer.addPatch(table.get(row, Column.id), table.stateOf(row)?.patchSince(known));
  }

  private addKinds(from: Baseline, to: Baseline): void {
    const { entered } = this;
    const kinds = this.kinds.clear();
    for (let index = 0; index < entered.length; index++) {
      const kind = this.replicas.table.get(entered.at(index), Column.kind);
      if (!kinds.includes(kind)) kinds.push(kind);
    }
    for (let index = 0; index < kinds.length; index++)
      if (from.revision === 0 || !this.hasStayer(kinds.at(index), from, to)) this.writer.kinds.push(kinds.at(index));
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
