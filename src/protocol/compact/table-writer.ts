import { IntList } from "../../base/int-list";
import { ByteWriter } from "../byte-writer";
import { appendZeros, copyBits } from "./bits";
import { TableLayout } from "./table-layout";

/** Writes tables of rows that lie in a larger array. */
export class TableWriter {
  private readonly layout: TableLayout;
  private readonly ids: IntList = new IntList();

  constructor(columnCount: number) {
    this.layout = new TableLayout(columnCount);
  }

  /** Each row is a run of `values`, from one of the `starts`. The rows must ascend by id. */
  append(out: ByteWriter, values: Float64Array, starts: IntList): void {
    const { layout } = this;
    layout.measure(values, starts);
    const place = layout.appendIds(out, lookUp(values, starts, this.ids));
    layout.storeValues(out.view, place, values, starts);
  }
}

/** Rows that are packed once, for many tables that each take some of them. A table then only copies their bits. */
export class PackedRows {
  private readonly layout: TableLayout;
  private readonly packed: ByteWriter = new ByteWriter();
  private readonly rowBytes: number;
  private readonly ids: Float64Array;
  private readonly pickedIds: IntList = new IntList();

  /** The rows are as for `TableWriter`. */
  constructor(values: Float64Array, starts: IntList, columnCount: number) {
    const { packed } = this;
    this.layout = new TableLayout(columnCount);
    this.layout.measure(values, starts);
    this.rowBytes = Math.ceil(this.layout.valueBits / 8);
    const rowBits = 8 * this.rowBytes;
    const firstBit = appendZeros(packed, rowBits * starts.length);
    this.layout.storeValues(packed.view, { firstBit, rowBits }, values, starts);
    this.ids = new Float64Array(lookUp(values, starts, this.pickedIds).copy());
  }

  /** `picks` counts the rows from 0, and must ascend. */
  append(out: ByteWriter, picks: IntList): void {
    const { layout, packed, rowBytes } = this;
    const { firstBit, rowBits } = layout.appendIds(out, lookUp(this.ids, picks, this.pickedIds));
    for (let index = 0; index < picks.length; index++)
      copyBits(packed.view, picks.at(index) * rowBytes, layout.valueBits, out.view, firstBit + index * rowBits);
  }
}

/** Fills `found` with the value at each index, and returns it. */
function lookUp(values: Float64Array, indexes: IntList, found: IntList): IntList {
  const items = found.storage(indexes.length);
  for (let index = 0; index < indexes.length; index++) items[index] = values[indexes.at(index)] ?? 0;
  found.length = indexes.length;
  return found;
}
