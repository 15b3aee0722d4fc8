import { Column } from "../../../protocol/compact/motion-rows";
import { Field, type ReplicaTable } from "./replica-table";

/**
 * The entities in a view at one revision. It never changes, so clients with the same view share it. The server keeps
 * only a reference to the last baseline that each client was sent.
 */
export interface Baseline {
  /** In ascending order. */
  readonly ids: readonly number[];
  /** The row of each. Once the revision has passed, a row may be another entity's. */
  readonly rows: readonly number[];
  readonly revision: number;
}

export const EMPTY_BASELINE: Baseline = { ids: [], rows: [], revision: 0 };

/** Sorts rows by id, and marks them as sent. Those that are also in `similar` take their order from it. */
export function baselineOf(rows: readonly number[], similar: Baseline, table: ReplicaTable<unknown>): Baseline {
  const unsorted = table.nextRevision();
  const revision = table.nextRevision();
  const idOf = (row: number): number => table.get(row, Column.id);
  for (const row of rows) table.set(row, Field.sentRevision, unsorted);

  const kept: number[] = [];
  for (let index = 0; index < similar.rows.length; index++) {
    const row = similar.rows[index] ?? 0;
    if (table.get(row, Field.sentRevision) !== unsorted || idOf(row) !== similar.ids[index]) continue;
    table.set(row, Field.sentRevision, revision);
    kept.push(row);
  }
  const added: number[] = [];
  for (let index = 0; kept.length + added.length < rows.length && index < rows.length; index++) {
    const row = rows[index] ?? 0;
    if (table.get(row, Field.sentRevision) === revision) continue;
    table.set(row, Field.sentRevision, revision);
    added.push(row);
  }
  if (added.length > 1) added.sort((a: number, b: number) => idOf(a) - idOf(b));

  // Merges from the end, into `kept` itself.
  let from = kept.length - 1;
  for (const row of added) kept.push(row);
  for (let to = kept.length - 1, next = added.length - 1; next >= 0; to--) {
    const isKeptLater = from >= 0 && idOf(kept[from] ?? 0) > idOf(added[next] ?? 0);
    kept[to] = (isKeptLater ? kept[from--] : added[next--]) ?? 0;
  }
  return { ids: kept.map(idOf), rows: kept, revision };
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
