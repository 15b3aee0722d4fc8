import type { Vector } from "../../api/position";
import { spotOf } from "./anchors";
import type { Lattice } from "./lattice";
import type { Sight } from "./sight";

/** A bend with a smaller sine than this is none. */
const MIN_BEND: number = 1e-9;

/** Keeps only those turns of a path over the lattice that the walker cannot go straight past. */
export class Smoother {
  readonly path: Vector[];

  /** It uses up `turns`, which are as the search gives them. */
  constructor(
    private readonly sight: Sight,
    private readonly lattice: Lattice,
    private readonly turns: number[],
    private readonly from: Vector,
    private readonly to: Vector,
  ) {
    this.path = [from];
  }

  /** Gives true once the path is whole, and false when the work of `sight` passes the limit first. */
  run(limit: number): boolean {
    const { path, turns, sight } = this;
    while (sight.work < limit) {
      const next = turns.length > 0 ? this.nextTurn() : this.to;
      const before = path.length > 1 ? path[path.length - 2] : undefined;
      const last = path[path.length - 1];
      if (before && last && (isOnTheWay(before, last, next) || sight.isClear(before, next))) path.pop();
      else {
        path.push(next);
        if (turns.length === 0) return true;
        turns.pop();
        turns.pop();
      }
    }
    return false;
  }

  private nextTurn(): Vector {
    const { turns, lattice } = this;
    const { x, z } = spotOf(this.sight.walls.map, lattice, turns[turns.length - 1] ?? 0, turns[turns.length - 2] ?? 0);
    return { x, y: this.from.y, z };
  }
}

function isOnTheWay(from: Vector, via: Vector, to: Vector): boolean {
  const inX = via.x - from.x;
  const inZ = via.z - from.z;
  const outX = to.x - via.x;
  const outZ = to.z - via.z;
  return Math.abs(inX * outZ - inZ * outX) <= MIN_BEND * (inX * outX + inZ * outZ);
}
