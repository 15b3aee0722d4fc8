// A table of integers, in which each column takes only as many bits as its spread needs:
//
//   count | first id | mask | for each column in the mask: base, width | rows, bit-packed
//
// A row holds each value less its column's base. Column 0 is the id, stored as the gap from the row
// before. A column of zeros is left out of the mask, and one that is constant has a width of 0.

import type { ByteReader } from "../byte-reader";
import type { ByteWriter } from "../byte-writer";
import { appendSigned, appendVarint } from "../varint";
import { BitReader, BitWriter, MAX_WIDTH, widthOf } from "./bits";

export type Row = number[];

/** Some rows of a larger array. Each one's values follow one another from its start. */
export interface Rows {
  readonly values: Float64Array;
  readonly starts: readonly number[];
}

/** Rows must ascend by id, and only their first `columnCount` values are written. */
export function appendTable(out: ByteWriter, { values, starts }: Rows, columnCount: number): void {
  appendVarint(out, starts.length);
  if (starts.length === 0) return;
  const firstId = values[starts[0] ?? 0] ?? 0;
  const idWidth = widthOf(widestGap(values, starts));
  const present: Spread[] = [];
  let mask = +(idWidth > 0);
  let rowBits = idWidth;
  for (let column = 1; column < columnCount; column++) {
    const spread = spreadOf(values, starts, column);
    if (spread.base === 0 && spread.width === 0) continue;
    present.push(spread);
    mask |= 1 << column;
    rowBits += spread.width;
  }

  appendVarint(out, firstId);
  appendVarint(out, mask);
  if (idWidth > 0) appendSpread(out, 0, idWidth);
  for (const { base, width } of present) appendSpread(out, base, width);
  const varying = present.filter(({ width }: Spread) => width > 0);
  const bits = new BitWriter(out, rowBits * starts.length);
  let previousId = firstId;
  for (const start of starts) {
    const id = values[start] ?? 0;
    bits.write(id - previousId, idWidth);
    previousId = id;
    for (const { column, base, width } of varying) bits.write((values[start + column] ?? 0) - base, width);
  }
  bits.finish();
}

/** A table with only the column of ids, which must ascend. */
export function appendIdTable(out: ByteWriter, ids: readonly number[]): void {
  appendTable(out, { values: Float64Array.from(ids), starts: ids.map((_, index: number) => index) }, 1);
}

/** Each row gets at least `columnCount` values. Any further columns come from a later version, and do no harm. */
export function readTable(source: ByteReader, columnCount: number): Row[] {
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
  if (count > 1 && columns[0]?.width === 0) throw new RangeError("a table repeats an id");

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

interface Spread {
  readonly column: number;
  readonly base: number;
  readonly width: number;
}

function spreadOf(values: Float64Array, starts: readonly number[], column: number): Spread {
  let base = Number.POSITIVE_INFINITY;
  let top = Number.NEGATIVE_INFINITY;
  for (const start of starts) {
    const value = values[start + column] ?? 0;
    if (value < base) base = value;
    if (value > top) top = value;
  }
  return { column, base, width: widthOf(top - base) };
}

function appendSpread(out: ByteWriter, base: number, width: number): void {
  appendSigned(out, base);
  appendVarint(out, width);
}

function widestGap(values: Float64Array, starts: readonly number[]): number {
  let gap = 0;
  for (let index = 1; index < starts.length; index++)
    gap = Math.max(gap, (values[starts[index] ?? 0] ?? 0) - (values[starts[index - 1] ?? 0] ?? 0));
  return gap;
}
