// When a snapshot is over a client's budget, the client gets the rows of highest priority, and the rest stay pending.
// Each round raises a pending entity's priority, faster for nearer entities. The entity is pending, not its
// encoded row, so a newer position replaces an unsent one.
//
// These loops run for every throttled viewer in every round. The CPU could not predict branches there, so they use
// `+(condition)` as a number instead.

import type { Vector } from "../../../api/position";
import { IntList } from "../../../base/int-list";
import { widthOf } from "../../../protocol/compact/bits";
import type { MovingSet } from "./moving-set";

/** The nearest entity gains priority this many times as fast as the farthest. So even the farthest is sent in time. */
const NEAREST_WEIGHT: number = 32;
/** Priorities are whole numbers. The farthest entity gains this much in a round. */
const UNIT: number = 8;
/** Priorities are ranked by this many of their top bits, so that they can be counted and need no sorting. */
const RANK_BITS: number = 8;

/** The entities whose updates one viewer has not been sent, in order of id, and the priority of each. */
export class Pending {
  readonly ids: IntList = new IntList();
  readonly priorities: IntList = new IntList();
}

export class PriorityAccumulator {
  /** The movers that are pending or have changed, by their index. */
  private readonly candidates: IntList = new IntList();
  /** One for each mover. */
  private readonly priorities: IntList = new IntList();
  private readonly picks: IntList = new IntList();
  /** How many candidates have each rank. */
  private readonly counts: Int32Array = new Int32Array(2 ** RANK_BITS);

  /**
   * Picks up to `room` of the movers that are pending or changed after `revision`, and leaves the rest in `pending`. The
   * result holds their indexes, and is valid until the next call.
   */
  pick(movers: MovingSet, pending: Pending, revision: number, eye: Vector, room: number): IntList {
    const priorities = this.priorities.storage(movers.count).fill(0);
    carryOver(pending, movers, priorities);
    this.findCandidates(movers, priorities, revision);
    const shift = Math.max(0, widthOf(this.raise(movers, priorities, eye)) - RANK_BITS);
    const counts = this.countRanks(priorities, shift);
    // All above the cutoff fit, and so do the first `tiedRoom` at it. Those left out have a higher priority next time.
    let cutoff = counts.length - 1;
    let tiedRoom = room;
    while (cutoff > 0 && tiedRoom > (counts[cutoff] ?? 0)) tiedRoom -= counts[cutoff--] ?? 0;

    const { length } = this.candidates;
    const candidates = this.candidates.storage(length);
    const picks = this.picks.storage(length);
    const pendingIds = pending.ids.storage(length);
    const pendingPriorities = pending.priorities.storage(length);
    let picked = 0;
    for (let index = 0; index < length; index++) {
      const mover = candidates[index] ?? 0;
      const priority = priorities[mover] ?? 0;
      picks[picked] = mover;
      pendingIds[index - picked] = movers.ids[mover] ?? 0;
      pendingPriorities[index - picked] = priority;
      picked += +(priority >> shift > cutoff);
      if (priority >> shift === cutoff && tiedRoom-- > 0) picked++;
    }
    this.picks.length = picked;
    pending.ids.length = pending.priorities.length = length - picked;
    return this.picks;
  }

  private findCandidates({ count, revisions }: MovingSet, priorities: Uint32Array, revision: number): void {
    const candidates = this.candidates.storage(count);
    let found = 0;
    for (let mover = 0; mover < count; mover++) {
      candidates[found] = mover;
      found += +((priorities[mover] ?? 0) > 0) | +((revisions[mover] ?? 0) > revision);
    }
    this.candidates.length = found;
  }

  /** Returns a number with as many bits as the highest priority. */
  private raise(movers: MovingSet, priorities: Uint32Array, eye: Vector): number {
    const { candidates } = this;
    const { x, z } = movers;
    const { x: eyeX, z: eyeZ } = eye;
    const typical = movers.meanSquaredDistance(eye);
    const close = typical / NEAREST_WEIGHT;
    let all = 0;
    for (let index = 0; index < candidates.length; index++) {
      const mover = candidates.at(index);
      const dx = (x[mover] ?? 0) - eyeX;
      const dz = (z[mover] ?? 0) - eyeZ;
      const squared = dx * dx + dz * dz;
      const gain = ((UNIT * (squared + typical)) / (squared + close)) | 0;
      const priority = (priorities[mover] ?? 0) + gain;
      priorities[mover] = priority;
      all |= priority;
    }
    return all;
  }

  private countRanks(priorities: Uint32Array, shift: number): Int32Array {
    const { candidates } = this;
    const counts = this.counts.fill(0);
    for (let index = 0; index < candidates.length; index++) {
      const rank = (priorities[candidates.at(index)] ?? 0) >> shift;
      counts[rank] = (counts[rank] ?? 0) + 1;
    }
    return counts;
  }
}

/** Gives each pending mover its priority. An entity that has stopped or left the view is no longer pending. */
function carryOver(pending: Pending, { ids, count }: MovingSet, priorities: Uint32Array): void {
  for (let index = 0, mover = 0; index < pending.ids.length; index++) {
    const id = pending.ids.at(index);
    while (mover < count && (ids[mover] ?? 0) < id) mover++;
    if (mover < count && ids[mover] === id) priorities[mover] = pending.priorities.at(index);
  }
}
