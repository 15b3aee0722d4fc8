import { IntList } from "../../../base/int-list";
import { CompactWriter, FrameType } from "../../../protocol/compact/frames";
import { Column, SNAPSHOT_COLUMNS } from "../../../protocol/compact/motion-rows";
import { type PackedRows, TableWriter } from "../../../protocol/compact/table-writer";
import { DATAGRAM_COST_BYTES } from "../link/link";
import { DATAGRAM_ROOM_BYTES } from "../link/side-channel";
import type { Baseline } from "./baseline";
import { Field, type ReplicaTable } from "./replica-table";

/** Each part has its own header, so leave room for it when splitting the rows. */
const PART_BYTES: number = DATAGRAM_ROOM_BYTES - 48;

/** Rows of moving entities, as frames that each fit a datagram and can be decoded alone. */
export interface Snapshot {
  readonly frames: readonly Uint8Array[];
  /** The id in its row, if it has only one. */
  readonly soleId: number | undefined;
  /** The size of the frames, plus one packet's headers for each. */
  readonly costBytes: number;
}

export const NO_ROWS: Snapshot = { frames: [], soleId: undefined, costBytes: 0 };

export class SnapshotEncoder {
  private readonly rows: IntList = new IntList();
  private readonly out: CompactWriter = new CompactWriter();
  private readonly tables: TableWriter = new TableWriter(SNAPSHOT_COLUMNS);
  /** The size of a row in the last large snapshot. It saves encoding the next one twice to find where to split it. */
  private rowBytes: number = 0;

  constructor(private readonly table: ReplicaTable<unknown>) {}

  /** The moving entities in a view whose motion has changed since a revision. */
  since(revision: number, view: Baseline): Snapshot {
    const { table, rows } = this;
    const changed = rows.storage(view.rows.length);
    let count = 0;
    for (let index = 0; index < view.rows.length; index++) {
      const row = view.rows[index] ?? 0;
      // With no branch, since the CPU could not predict it.
      changed[count] = row;
      count += +(table.get(row, Field.motionRevision) > revision) & +table.isMoving(row);
    }
    rows.length = count;
    return this.encode(rows, undefined, rows.length === 1 ? table.get(rows.at(0), Column.id) : undefined);
  }

  /** Some of the rows that have been packed. */
  picked(picks: IntList, packed: PackedRows): Snapshot {
    return this.encode(picks, packed, undefined);
  }

  private encode(rows: IntList, packed: PackedRows | undefined, soleId: number | undefined): Snapshot {
    const frames: Uint8Array[] = [];
    const bytes = rows.length > 0 ? this.addParts(frames, rows, packed, rows.length * this.rowBytes) : 0;
    if (bytes > PART_BYTES / 2) this.rowBytes = bytes / rows.length;
    return { frames, soleId, costBytes: bytes + frames.length * DATAGRAM_COST_BYTES };
  }

  /** Returns the size of the frames that it adds. */
  private addParts(frames: Uint8Array[], rows: IntList, packed: PackedRows | undefined, expectedBytes: number): number {
    const { out } = this;
    const rowsPerPart = Math.ceil(rows.length / Math.max(1, Math.ceil(expectedBytes / PART_BYTES)));
    let bytes = 0;
    for (let first = 0; first < rows.length; first += rowsPerPart) {
      const part = rowsPerPart === rows.length ? rows : rows.slice(first, first + rowsPerPart);
      const start = out.beginFrame(FrameType.snapshot);
      if (packed) packed.append(out, part);
      else this.tables.append(out, this.table.values, part);
      out.endFrame(start);
      const frame = out.take();
      const fits = frame.length <= DATAGRAM_ROOM_BYTES;
      if (fits) frames.push(frame);
      bytes += fits ? frame.length : this.addParts(frames, part, packed, frame.length);
    }
    return bytes;
  }
}
