// The widths and bases of a table's columns, as `table.ts` describes them. The loops go a column at a time, so that
// each is short and even.

import type { IntList } from "../../base/int-list";
import type { ByteWriter } from "../byte-writer";
import { appendSigned, appendVarint } from "../varint";
import { appendZeros, storeBits, widthOf } from "./bits";

/** Where the rows of a table take their values, which follow each row's id. */
export interface ValueBits {
  readonly firstBit: number;
  readonly rowBits: number;
}

export class TableLayout {
  /** The bits in a row, less those of its id. */
  valueBits: number = 0;
  private readonly bases: Float64Array;
  private readonly widths: Int32Array;

  constructor(private readonly columnCount: number) {
    this.bases = new Float64Array(columnCount);
    this.widths = new Int32Array(columnCount);
  }

  /** Fits the columns to some rows. Each row is a run of `values`, from one of the `starts`. */
  measure(values: Float64Array, starts: IntList): void {
    this.valueBits = 0;
    for (let column = 1; column < this.columnCount; column++) {
      let base = values[starts.at(0) + column] ?? 0;
      let top = base;
      for (let index = 1; index < starts.length; index++) {
        const value = values[starts.at(index) + column] ?? 0;
        // Twice as fast as Math.min and Math.max, which must look for NaN and -0.
        if (value < base) base = value;
        if (value > top) top = value;
      }
      this.bases[column] = base;
      this.widths[column] = widthOf(top - base);
      this.valueBits += widthOf(top - base);
    }
  }

  /** Appends a whole table with these ids, which must ascend, and with zero bits for all other values. */
  appendIds(out: ByteWriter, ids: IntList): ValueBits {
    let gaps = 0;
    for (let index = 1; index < ids.length; index++) gaps |= ids.at(index) - ids.at(index - 1);
    const idBits = widthOf(gaps >>> 0);
    const rowBits = idBits + this.valueBits;
    this.widths[0] = idBits;
    appendVarint(out, ids.length);
    if (ids.length > 0) this.appendHeader(out, ids.at(0));
    const firstBit = appendZeros(out, rowBits * ids.length);
    for (let index = 1; index < ids.length; index++)
      storeBits(out.view, firstBit + index * rowBits, ids.at(index) - ids.at(index - 1));
    return { firstBit: firstBit + idBits, rowBits };
  }

  /** Stores the values of the rows that were measured, into bits that are zero. */
  storeValues(view: DataView, { firstBit, rowBits }: ValueBits, values: Float64Array, starts: IntList): void {
    for (let column = 1, columnBit = firstBit; column < this.columnCount; columnBit += this.widths[column++] ?? 0) {
      if (this.widths[column] === 0) continue;
      const base = this.bases[column] ?? 0;
      for (let index = 0, bit = columnBit; index < starts.length; index++, bit += rowBits)
        storeBits(view, bit, (values[starts.at(index) + column] ?? 0) - base);
    }
  }

  private appendHeader(out: ByteWriter, firstId: number): void {
    const { bases, widths, columnCount } = this;
    let mask = 0;
    for (let column = 0; column < columnCount; column++)
      if (bases[column] !== 0 || widths[column] !== 0) mask |= 1 << column;
    appendVarint(out, firstId);
    appendVarint(out, mask);
    for (let column = 0; column < columnCount; column++) {
      if ((mask & (1 << column)) === 0) continue;
      appendSigned(out, bases[column] ?? 0);
      appendVarint(out, widths[column] ?? 0);
    }
  }
}
