import { IntList } from "../../../base/int-list";
import { Column } from "../../../protocol/compact/motion-rows";
import { Field, type ReplicaTable } from "./replica-table";

/**
 * The entities in a view at one revision. It never changes, so clients with the same view share it. The server keeps
 * only a reference to the last baseline that each client was sent.
 */
export interface Baseline {
  /** In ascending order. */
  readonly ids: Uint32Array;
  /** The row of each. Once the revision has passed, a row may be another entity's. */
  readonly rows: Uint32Array;
  readonly revision: number;
}

export const EMPTY_BASELINE: Baseline = { ids: new Uint32Array(0), rows: new Uint32Array(0), revision: 0 };

/** The view that another node has sent a client. Each of its entities must be sent afresh, or leave. */
export function foreignBaseline(ids: readonly number[]): Baseline {
  return { ...EMPTY_BASELINE, ids: Uint32Array.from(ids).sort() };
}

/** Sorts a view's rows by id. A view changes little between rounds, so most rows take their order from an earlier one. */
export class BaselineSorter {
  private readonly kept: IntList = new IntList();
  private readonly added: IntList = new IntList();

  constructor(private readonly table: ReplicaTable<unknown>) {}

  /** Marks the rows as sent. Any baseline will do for `similar`. */
  sort(rows: IntList, similar: Baseline): Baseline {
    const { table } = this;
    const kept = this.kept.storage(similar.rows.length);
    // A row's sent revision also shows whether it has been put in one of the two lists.
    const unlisted = table.nextRevision();
    const revision = table.nextRevision();
    for (let index = 0; index < rows.length; index++) table.set(rows.at(index), Field.sentRevision, unlisted);
    let keptCount = 0;
    for (let index = 0; index < similar.rows.length; index++) {
      const row = similar.rows[index] ?? 0;
      if (table.get(row, Field.sentRevision) !== unlisted || this.idOf(row) !== similar.ids[index]) continue;
      table.set(row, Field.sentRevision, revision);
      kept[keptCount++] = row;
    }
    this.kept.length = keptCount;
    if (keptCount === rows.length && keptCount === similar.rows.length)
      return { ids: similar.ids, rows: similar.rows, revision };
    const added = this.added.clear();
    for (let index = 0; keptCount + added.length < rows.length && index < rows.length; index++) {
      if (table.get(rows.at(index), Field.sentRevision) === revision) continue;
      table.set(rows.at(index), Field.sentRevision, revision);
      added.push(rows.at(index));
    }
    added.sortBy((row: number) => this.idOf(row));
    return this.merge(revision);
  }

  private merge(revision: number): Baseline {
    const { kept, added } = this;
    const ids = new Uint32Array(kept.length + added.length);
    const rows = new Uint32Array(ids.length);
    for (let index = 0, nextAdded = 0; index < ids.length; index++) {
      const nextKept = index - nextAdded;
      const isKeptFirst =
        nextAdded === added.length ||
        (nextKept < kept.length && this.idOf(kept.at(nextKept)) < this.idOf(added.at(nextAdded)));
      const row = isKeptFirst ? kept.at(nextKept) : added.at(nextAdded++);
      ids[index] = this.idOf(row);
      rows[index] = row;
    }
    return { ids, rows, revision };
  }

  private idOf(row: number): number {
    return this.table.get(row, Column.id);
  }
}

export function holds({ ids }: Pick<Baseline, "ids">, id: number): boolean {
  let low = 0;
  let high = ids.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ids[middle] ?? 0) < id) low = middle + 1;
    else high = middle;
  }
  return low < ids.length && ids[low] === id;
}
