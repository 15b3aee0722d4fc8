// A track frame holds the rows that interpolation needs, which are all since the last and not only the newest:
//
//   stamp | a table, in which an id may repeat
//
// The stamp is the round's server time. It is 0 in all but the last frame of a round.

import { IntList } from "../../../base/int-list";
import { CompactWriter, FrameType } from "../../../protocol/compact/frames";
import { Column, TRACK_COLUMNS } from "../../../protocol/compact/motion-rows";
import type { Row } from "../../../protocol/compact/table";
import { TableWriter } from "../../../protocol/compact/table-writer";
import { appendVarint } from "../../../protocol/varint";
import { DATAGRAM_COST_BYTES } from "../link/link";
import { DATAGRAM_ROOM_BYTES } from "../link/side-channel";
import type { Baseline } from "./baseline";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";
import type { Snapshot } from "./snapshot";

const USUAL_ROWS_PER_FRAME: number = 96;

export class TrackEncoder {
  private readonly out: CompactWriter = new CompactWriter();
  private readonly tables: TableWriter = new TableWriter(TRACK_COLUMNS);
  private readonly starts: IntList = new IntList();
  private readonly values: Float64Array = new Float64Array(USUAL_ROWS_PER_FRAME * TRACK_COLUMNS);

  constructor(private readonly replicas: Replicas) {}

  /** Every entity's rows since `known`, for a client that interpolates. */
  whole(known: Baseline, view: Baseline, nowMs: number): Snapshot {
    return this.encode([], this.rowsSince(known, view, false), nowMs);
  }

  /** A snapshot with a stamp, and with the rows of projectiles, which every client interpolates. */
  after({ frames }: Snapshot, known: Baseline, view: Baseline, nowMs: number): Snapshot {
    return this.encode([...frames], this.rowsSince(known, view, true), nowMs);
  }

  hasProjectiles({ rows }: Baseline): boolean {
    const { table, projectileKinds } = this.replicas;
    return projectileKinds.length > 0 && rows.some((row: number) => projectileKinds[table.get(row, Column.kind) | 0]);
  }

  private rowsSince(known: Baseline, view: Baseline, onlyProjectiles: boolean): Row[] {
    const { table, projectileKinds } = this.replicas;
    const rows: Row[] = [];
    for (let index = 0, old = 0; index < view.rows.length; index++) {
      const row = view.rows[index] ?? 0;
      const isProjectile = projectileKinds[table.get(row, Column.kind) | 0] === true;
      if (isProjectile ? table.get(row, Field.motionRevision) === 0 : onlyProjectiles) continue;
      const id = view.ids[index] ?? 0;
      while (old < known.ids.length && (known.ids[old] ?? 0) < id) old++;
      const isNew = old === known.ids.length || known.ids[old] !== id;
      if (!isNew && table.get(row, Field.motionRevision) <= known.revision) continue;
      const entries = table.ownerOf(row)?.history.entries ?? [];
      // Where an entity was before it came into view is not this client's to know.
      const first = isNew && !isProjectile ? entries.findLastIndex(({ isExtra }) => !isExtra) : 0;
      const isAtRest = isNew && !isProjectile && !table.isMoving(row);
      for (let at = Math.max(0, first); at < entries.length && !isAtRest; at++) {
        const entry = entries[at];
        if (entry && (isNew || entry.revision > known.revision)) rows.push(entry.row);
      }
    }
    return rows;
  }

  private encode(frames: Uint8Array[], rows: readonly Row[], nowMs: number): Snapshot {
    const stampMs = Math.max(1, Math.floor(nowMs - this.replicas.epochMs));
    for (let done = 0, count = USUAL_ROWS_PER_FRAME; ; ) {
      const end = Math.min(done + count, rows.length);
      const frame = this.frameOf(rows, done, end, end === rows.length ? stampMs : 0);
      if (frame.length > DATAGRAM_ROOM_BYTES) count = Math.floor((end - done) * 0.75);
      else if (frames.push(frame) && end === rows.length) break;
      else done = end;
    }
    const bytes = frames.reduce((sum: number, { length }: Uint8Array) => sum + length, 0);
    return {
      frames,
      soleId: undefined,
      costBytes: bytes + Math.ceil(bytes / DATAGRAM_ROOM_BYTES) * DATAGRAM_COST_BYTES,
    };
  }

  private frameOf(rows: readonly Row[], start: number, end: number, stampMs: number): Uint8Array {
    const { out, starts, values } = this;
    starts.clear();
    for (let index = start; index < end; index++) {
      starts.push((index - start) * TRACK_COLUMNS);
      const row = rows[index] ?? [];
      for (let column = 0; column < TRACK_COLUMNS; column++)
        values[(index - start) * TRACK_COLUMNS + column] = row[column] ?? 0;
    }
    const frame = out.beginFrame(FrameType.track);
    appendVarint(out, stampMs);
    this.tables.append(out, values, starts);
    out.endFrame(frame);
    return out.take();
  }
}
