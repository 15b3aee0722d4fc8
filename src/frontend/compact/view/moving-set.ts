import type { Vector } from "../../../api/position";
import { IntList } from "../../../base/int-list";
import { Column, predictAxis, SNAPSHOT_COLUMNS } from "../../../protocol/compact/motion-rows";
import { PackedRows } from "../../../protocol/compact/table-writer";
import type { Baseline } from "./baseline";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";

/** A view's moving entities in order of id, with an array for each field. Each throttled viewer picks some of them. */
export class MovingSet {
  readonly count: number;
  readonly ids: Uint32Array;
  readonly x: Float64Array;
  readonly z: Float64Array;
  readonly revisions: Float64Array;
  readonly packed: PackedRows;
  private readonly centreX: number;
  private readonly centreZ: number;
  private readonly variance: number;

  constructor(view: Baseline, { table, codec, epochMs }: Replicas, nowMs: number) {
    const rows = new IntList();
    for (const row of view.rows) if (table.isMoving(row)) rows.push(row);
    this.count = rows.length;
    this.ids = new Uint32Array(rows.length);
    this.x = new Float64Array(rows.length);
    this.z = new Float64Array(rows.length);
    this.revisions = new Float64Array(rows.length);
    this.packed = new PackedRows(table.values, rows, SNAPSHOT_COLUMNS);
    for (let index = 0; index < rows.length; index++) {
      const row = rows.at(index);
      this.ids[index] = table.get(row, Column.id);
      this.x[index] = predictAxis(codec, table.values, row, Column.x, Column.vx, nowMs - epochMs);
      this.z[index] = predictAxis(codec, table.values, row, Column.z, Column.vz, nowMs - epochMs);
      this.revisions[index] = table.get(row, Field.motionRevision);
    }
    this.centreX = meanOf(this.x, (x: number) => x);
    this.centreZ = meanOf(this.z, (z: number) => z);
    this.variance =
      Number.EPSILON +
      meanOf(this.x, (x: number) => (x - this.centreX) ** 2) +
      meanOf(this.z, (z: number) => (z - this.centreZ) ** 2);
  }

  /** Distances are compared with this, so that priorities work alike in dense and sparse crowds. */
  meanSquaredDistance(eye: Vector): number {
    return this.variance + (eye.x - this.centreX) ** 2 + (eye.z - this.centreZ) ** 2;
  }
}

function meanOf(values: Float64Array, figureOf: (value: number) => number): number {
  return values.reduce((sum: number, value: number) => sum + figureOf(value), 0) / Math.max(values.length, 1);
}
