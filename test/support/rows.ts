import { IntList } from "../../src/base/int-list";
import { TableWriter } from "../../src/protocol/compact/table-writer";

/** Writes plain rows, which are all as long. */
export function appendTable(out, rows: number[][], columnCount: number) {
  const starts = listOf(rows.map((row, index) => index * row.length));
  new TableWriter(columnCount).append(out, Float64Array.from(rows.flat()), starts);
}

export function listOf(values: number[]) {
  const list = new IntList();
  list.pushAll(values);
  return list;
}
