// A table of integers, in which each column takes only as many bits as its spread needs:
//
//   count | first id | mask | for each column in the mask: base, width | rows, bit-packed
//
// A row holds each value less its column's base. Column 0 is the id, stored as the gap from the row
// before. A column of zeros is left out of the mask, and one that is constant has a width of 0.

import type { ByteReader } from "../byte-reader";
import { BitReader, MAX_WIDTH } from "./bits";

export type Row = number[];

/** Each row gets at least `columnCount` values. Any further columns come from a later version, and do no harm. */
export function readTable(source: ByteReader, columnCount: number, mayRepeatIds: boolean = false): Row[] {
  const count = source.varint();
  if (count === 0) return [];
  let id = source.varint();
  const columns: { base: number; width: number }[] = [];
  for (let mask = source.varint(); mask > 0 || columns.length < columnCount; mask = Math.floor(mask / 2)) {
    const column = mask % 2 === 1 ? { base: source.signed(), width: source.varint() } : { base: 0, width: 0 };
    if (column.width > MAX_WIDTH) throw new RangeError(`a column is ${column.width} bits wide`);
    columns.push(column);
  }
  // With this check each row takes at least a bit, so a short table cannot claim a huge count.
  const isDistinct = columns.slice(0, mayRepeatIds ? columnCount : 1).some(({ width }) => width > 0);
  if (count > 1 && !isDistinct) throw new RangeError("a table repeats an id");

  const bits = new BitReader(source);
  const rows: Row[] = [];
  while (rows.length < count) {
    const row = columns.map(({ base, width }) => base + bits.read(width));
    id += row[0] ?? 0;
    row[0] = id;
    rows.push(row);
  }
  return rows;
}
