// When a snapshot is over a client's budget, it gets the rows that matter most, and is owed the rest.
// What is owed is an entity and not its bytes, so a newer position replaces an unsent one.

import { selectNth } from "../../base/select";
import type { Vector } from "../../wire/position";
import type { Row } from "../../wire/table";
import type { Replica } from "./replica";
import type { Scene } from "./scene";

/** The nearest are worth this many times the farthest, and so wait that much less. Being finite, it starves none. */
const NEAREST_WEIGHT: number = 16;
/** Added to each wait, so that distance counts for an update that has only just come. */
const HEAD_START_MS: number = 100;
const NOT_OWED: number = -1;

/** A scene's moving entities in columns, since every throttled viewer goes through them all. */
export interface Crowd {
  readonly rows: readonly Row[];
  readonly ids: Int32Array;
  readonly x: Float64Array;
  readonly z: Float64Array;
  readonly revisions: Float64Array;
  /** Room to work in. */
  readonly priorities: Float64Array;
  readonly ranking: Float64Array;
  readonly owedSinceMs: Float64Array;
}

export function crowdOf({ replicas }: Scene): Crowd {
  const moving = replicas.filter((replica: Replica) => replica.isMoving);
  return {
    rows: moving.map((replica: Replica) => replica.row),
    ids: new Int32Array(moving.map((replica: Replica) => replica.id)),
    x: new Float64Array(moving.map((replica: Replica) => replica.entity.x)),
    z: new Float64Array(moving.map((replica: Replica) => replica.entity.z)),
    revisions: new Float64Array(moving.map((replica: Replica) => replica.motionRevision)),
    priorities: new Float64Array(moving.length),
    ranking: new Float64Array(moving.length),
    owedSinceMs: new Float64Array(moving.length),
  };
}

/** The updates that one viewer has not been sent. */
export class Throttle {
  owedCount: number = 0;
  /** The crowd as of the last snapshot, and since when each of it has been owed. */
  private ids: Int32Array = new Int32Array(0);
  private owedSinceMs: Float64Array = new Float64Array(0);

  /** Up to `room` rows, in order of id: of those owed, and those that changed after `revision`. */
  choose(crowd: Crowd, revision: number, eye: Vector, room: number, nowMs: number): Row[] {
    const { rows, priorities, owedSinceMs } = crowd;
    this.listOwed(crowd, revision, nowMs);
    const owedCount = prioritize(crowd, eye, nowMs);
    const cutoff = owedCount > room ? selectNth(crowd.ranking.subarray(0, owedCount), owedCount - room) : 0;
    let tiesAllowed = room;
    for (let index = 0; index < rows.length; index++) if ((priorities[index] ?? 0) > cutoff) tiesAllowed--;

    const chosen: Row[] = [];
    for (let index = 0, row = rows[0]; row; row = rows[++index]) {
      const priority = priorities[index] ?? 0;
      if (priority === 0 || priority < cutoff || (priority === cutoff && tiesAllowed-- <= 0)) continue;
      chosen.push(row);
      owedSinceMs[index] = NOT_OWED;
    }
    this.owedCount = owedCount - chosen.length;
    this.keep(crowd);
    return chosen;
  }

  /** Carries the old debts over to the new crowd. Both are in order of id. */
  private listOwed({ ids, revisions, owedSinceMs }: Crowd, revision: number, nowMs: number): void {
    for (let index = 0, old = 0; index < ids.length; index++) {
      const id = ids[index] ?? 0;
      while (old < this.ids.length && (this.ids[old] ?? 0) < id) old++;
      const sinceMs = old < this.ids.length && this.ids[old] === id ? (this.owedSinceMs[old] ?? 0) : NOT_OWED;
      owedSinceMs[index] = sinceMs === NOT_OWED && (revisions[index] ?? 0) > revision ? nowMs : sinceMs;
    }
  }

  private keep({ ids, owedSinceMs }: Crowd): void {
    this.ids = ids;
    if (this.owedSinceMs.length < ids.length) this.owedSinceMs = new Float64Array(Math.ceil(ids.length * 1.25));
    this.owedSinceMs.set(owedSinceMs);
  }
}

/** Fills `priorities`, with 0 for those not owed, and lists the others in `ranking`. Returns how many are owed. */
function prioritize({ x, z, owedSinceMs, priorities, ranking }: Crowd, eye: Vector, nowMs: number): number {
  let total = 0;
  for (let index = 0; index < x.length; index++) {
    const dx = (x[index] ?? 0) - eye.x;
    const dz = (z[index] ?? 0) - eye.z;
    total += priorities[index] = dx * dx + dz * dz;
  }
  // Near is measured against the crowd's own spread, so it means the same on a dance floor and on a field.
  const typical = total / x.length + Number.EPSILON;
  let owedCount = 0;
  for (let index = 0; index < x.length; index++) {
    const sinceMs = owedSinceMs[index] ?? NOT_OWED;
    const weight = Math.min(Math.max(typical / (priorities[index] ?? 0), 1), NEAREST_WEIGHT);
    priorities[index] = sinceMs === NOT_OWED ? 0 : (nowMs - sinceMs + HEAD_START_MS) * weight;
    if (sinceMs !== NOT_OWED) ranking[owedCount++] = priorities[index] ?? 0;
  }
  return owedCount;
}
