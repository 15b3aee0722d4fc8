import type { CompactWriter } from "../../../protocol/compact/frames";
import { Column } from "../../../protocol/compact/motion-rows";
import { type Baseline, holds } from "./baseline";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";
import { encodeViewFrames, NO_VIEW_FRAMES, type Patch, type ViewFrames } from "./view-frames";

/** The frames that take a client from one baseline to the current one. */
export interface ViewDelta {
  readonly from: Baseline;
  readonly to: Baseline;
  readonly frames: ViewFrames;
}

/** `to` must be current, and `scratch` empty. */
export function deltaBetween(from: Baseline, to: Baseline, replicas: Replicas, scratch: CompactWriter): ViewDelta {
  return { from, to, frames: new Comparison(from, to, replicas).encode(scratch) };
}

/** For a write that leaves the view as it is. */
export function unchanged(baseline: Baseline): ViewDelta {
  return { from: baseline, to: baseline, frames: NO_VIEW_FRAMES };
}

class Comparison {
  private readonly rows: number[] = [];
  private readonly patches: Patch[] = [];
  private readonly left: number[] = [];
  private readonly reused: number[] = [];
  /** The kinds of the entities that entered. */
  private readonly kinds: number[] = [];

  constructor(
    private readonly from: Baseline,
    private readonly to: Baseline,
    private readonly replicas: Replicas,
  ) {
    const { table } = replicas;
    const { ids: oldIds, revision: known } = from;
    let old = 0;
    for (let index = 0; index < to.ids.length; index++) {
      const id = to.ids[index] ?? 0;
      const row = to.rows[index] ?? 0;
      while (old < oldIds.length && (oldIds[old] ?? 0) < id) this.left.push(oldIds[old++] ?? 0);
      if (old < oldIds.length && oldIds[old] === id) {
        old++;
        if (table.get(row, Field.eventRevision) > known) this.update(id, row);
      } else this.enter(id, row);
    }
    while (old < oldIds.length) this.left.push(oldIds[old++] ?? 0);
  }

  encode(scratch: CompactWriter): ViewFrames {
    const { patches, left, reused, replicas } = this;
    if (this.rows.length + patches.length + left.length === 0) return NO_VIEW_FRAMES;
    const kindFrames: Uint8Array[] = [];
    for (const kind of this.kinds) {
      const frame = replicas.kindFrames[kind];
      if (frame && !this.knowsKind(kind)) kindFrames.push(frame);
    }
    const rows = { values: replicas.table.values, starts: this.rows };
    return encodeViewFrames({ reused, kindFrames, rows, patches, left }, scratch);
  }

  private enter(id: number, row: number): void {
    const { table } = this.replicas;
    const kind = table.get(row, Column.kind);
    const state = table.ownerOf(row)?.state;
    this.rows.push(row);
    if (state) this.patches.push({ id, state, known: 0 });
    if (!this.kinds.includes(kind)) this.kinds.push(kind);
  }

  private update(id: number, row: number): void {
    const known = this.from.revision;
    const replica = this.replicas.table.ownerOf(row);
    if (replica === undefined || replica.firstRevision > known) {
      this.reused.push(id);
      this.enter(id, row);
      return;
    }
    if (replica.landingRevision > known) this.rows.push(row);
    const { state } = replica;
    if (state && state.revision > known) this.patches.push({ id, state, known });
  }

  /** A client knows the kind of whatever stayed in its view. So no list is kept of the kinds that each was sent. */
  private knowsKind(kind: number): boolean {
    const { table } = this.replicas;
    return this.to.rows.some((row: number): boolean => {
      if (table.get(row, Column.kind) !== kind) return false;
      const id = table.get(row, Column.id);
      return holds(this.from, id) && !this.reused.includes(id);
    });
  }
}
