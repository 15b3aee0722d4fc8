// When a snapshot is over a client's budget, the client gets the rows of highest priority, and the rest stay pending.
// Each round raises a pending entity's priority, faster for nearer entities. The entity is pending, not its
// encoded row, so a newer position replaces an unsent one.
//
// Each round loops over all moving entities for every throttled viewer. The CPU could not predict branches
// there, so the loops use `+(condition)` as a number instead.

import type { Vector } from "../../../api/position";
import { selectNth } from "../../../base/select";
import { Column } from "../../../protocol/compact/motion-rows";
import type { Baseline } from "./baseline";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";

/** The nearest entity gains priority this many times as fast as the farthest. So even the farthest is sent in time. */
const NEAREST_WEIGHT: number = 32;

/** A baseline's moving entities, with an array for each field. */
export class MovingSet {
  readonly rows: readonly number[];
  readonly ids: Uint32Array;
  readonly x: Float64Array;
  readonly z: Float64Array;
  readonly revisions: Float64Array;
  /** Scratch arrays, reused for each viewer. */
  readonly priorities: Float64Array;
  readonly ranking: Float64Array;
  readonly picks: Uint32Array;
  private readonly centre: { x: number; z: number } = { x: 0, z: 0 };
  private variance: number = Number.EPSILON;

  constructor({ rows }: Baseline, { table, codec, epochMs }: Replicas, nowMs: number) {
    this.rows = rows.filter((row: number) => table.isMoving(row));
    const count = this.rows.length;
    const column = (): Float64Array => new Float64Array(count);
    [this.x, this.z, this.revisions, this.priorities, this.ranking] = [
      column(),
      column(),
      column(),
      column(),
      column(),
    ];
    [this.ids, this.picks] = [new Uint32Array(count), new Uint32Array(count)];
    this.rows.forEach((row: number, index: number): void => {
      const x = codec.predictAxis(table.values, row, Column.x, Column.vx, nowMs - epochMs);
      const z = codec.predictAxis(table.values, row, Column.z, Column.vz, nowMs - epochMs);
      this.ids[index] = table.get(row, Column.id);
      this.x[index] = x;
      this.z[index] = z;
      this.revisions[index] = table.get(row, Field.motionRevision);
      this.centre.x += x / count;
      this.centre.z += z / count;
    });
    this.x.forEach((x: number, index: number): void => {
      this.variance += squaredDistance({ x, z: this.z[index] ?? 0 }, this.centre) / count;
    });
  }

  /** Distances are compared with this, so that priorities work alike in dense and sparse crowds. */
  meanSquaredDistance(eye: Vector): number {
    return this.variance + squaredDistance(eye, this.centre);
  }
}

/** The updates that one viewer has not been sent. */
export class PriorityAccumulator {
  pendingCount: number = 0;
  /** The moving entities at the last snapshot, and the priority of each. 0 means that nothing is pending. */
  private ids: Uint32Array = new Uint32Array(0);
  private priorities: Float32Array = new Float32Array(0);

  /** Chooses up to `room` rows, sorted by id, from those that are pending or changed after `revision`. */
  choose(movers: MovingSet, revision: number, eye: Vector, room: number): number[] {
    const { rows, priorities, picks, ids } = movers;
    this.carryOver(movers);
    const pendingCount = addPriorities(movers, revision, eye);
    const cutoff =
      pendingCount > room ? selectNth(movers.ranking.subarray(0, pendingCount), pendingCount - room) : Number.MIN_VALUE;
    let pickCount = 0;
    for (let index = 0; index < ids.length; index++) {
      picks[pickCount] = index;
      pickCount += +((priorities[index] ?? 0) >= cutoff);
    }

    const chosen: number[] = [];
    // Equal priorities may have given too many picks. Those left out have a higher priority next time.
    for (let pick = 0, excess = pickCount - room; pick < pickCount; pick++) {
      const index = picks[pick] ?? 0;
      const row = rows[index];
      if (row === undefined || (priorities[index] === cutoff && excess-- > 0)) continue;
      chosen.push(row);
      priorities[index] = 0;
    }
    this.pendingCount = pendingCount - chosen.length;
    this.ids = ids;
    if (this.priorities.length < ids.length) this.priorities = new Float32Array(Math.ceil(ids.length * 1.25));
    this.priorities.set(priorities);
    return chosen;
  }

  /** Both lists are sorted by id. */
  private carryOver({ ids, priorities }: MovingSet): void {
    const { ids: oldIds, priorities: oldPriorities } = this;
    for (let index = 0, old = 0; index < ids.length; index++) {
      const id = ids[index] ?? 0;
      while (old < oldIds.length && (oldIds[old] ?? 0) < id) old++;
      priorities[index] = old < oldIds.length && oldIds[old] === id ? (oldPriorities[old++] ?? 0) : 0;
    }
  }
}

/** Raises each pending entity's priority, and lists these priorities in `ranking`. Returns how many there are. */
function addPriorities(movers: MovingSet, revision: number, eye: Vector): number {
  const { x, z, revisions, priorities, ranking } = movers;
  const { x: eyeX, z: eyeZ } = eye;
  const typical = movers.meanSquaredDistance(eye);
  const close = typical / NEAREST_WEIGHT;
  let pendingCount = 0;
  for (let index = 0; index < x.length; index++) {
    const dx = (x[index] ?? 0) - eyeX;
    const dz = (z[index] ?? 0) - eyeZ;
    const squared = dx * dx + dz * dz;
    const before = priorities[index] ?? 0;
    const isPending = +(before > 0) | +((revisions[index] ?? 0) > revision);
    const priority = isPending * (before + (squared + typical) / (squared + close));
    priorities[index] = ranking[pendingCount] = priority;
    pendingCount += isPending;
  }
  return pendingCount;
}

function squaredDistance(a: Pick<Vector, "x" | "z">, b: Pick<Vector, "x" | "z">): number {
  return (a.x - b.x) ** 2 + (a.z - b.z) ** 2;
}
