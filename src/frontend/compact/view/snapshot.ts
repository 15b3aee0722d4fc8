import { type CompactWriter, FrameType } from "../../../protocol/compact/frames";
import { Column, SNAPSHOT_COLUMNS } from "../../../protocol/compact/motion-rows";
import { appendTable, type Rows } from "../../../protocol/compact/table";
import { DATAGRAM_COST_BYTES, DATAGRAM_ROOM_BYTES } from "../link/link";

/** Each part has its own header, so leave room for it when splitting the rows. */
const PART_BYTES: number = DATAGRAM_ROOM_BYTES - 48;
/** About what a walking entity's row takes. */
export const USUAL_ROW_BYTES: number = 8;

/** Rows of moving entities, as frames that each fit a datagram and can be decoded alone. */
export class Snapshot {
  readonly frames: Uint8Array[] = [];
  readonly rowCount: number;
  /** The id in its row, if it has only one. */
  readonly soleId: number | undefined;
  /** The size of the frames, plus one packet's headers for each. */
  costBytes: number = 0;

  /** `scratch` must be empty. `rowBytes` is an estimate that avoids encoding a large snapshot twice. */
  constructor(rows: Rows, scratch: CompactWriter, rowBytes: number = 0) {
    const { values, starts } = rows;
    this.rowCount = starts.length;
    this.soleId = starts.length === 1 ? values[(starts[0] ?? 0) + Column.id] : undefined;
    if (starts.length > 0) this.addParts(rows, starts.length * rowBytes, scratch);
  }

  private addParts(rows: Rows, totalBytes: number, out: CompactWriter): void {
    const { values, starts } = rows;
    const rowsPerPart = Math.ceil(starts.length / Math.max(1, Math.ceil(totalBytes / PART_BYTES)));
    for (let first = 0; first < starts.length; first += rowsPerPart) {
      const part = rowsPerPart === starts.length ? rows : { values, starts: starts.slice(first, first + rowsPerPart) };
      const frame = out.beginFrame(FrameType.snapshot);
      appendTable(out, part, SNAPSHOT_COLUMNS);
      out.endFrame(frame);
      const bytes = out.take();
      if (bytes.length > DATAGRAM_ROOM_BYTES) {
        this.addParts(part, bytes.length, out);
      } else {
        this.frames.push(bytes);
        this.costBytes += DATAGRAM_COST_BYTES + bytes.length;
      }
    }
  }
}
