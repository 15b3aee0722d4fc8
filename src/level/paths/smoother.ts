import type { Vector } from "../../api/position";
import { spotOf } from "./anchors";
import type { Lattice } from "./lattice";
import type { Sight } from "./sight";
import type { Turns } from "./turns";

/** A bend with a smaller sine than this is none. */
const MIN_BEND: number = 1e-9;
/** About how many microseconds it takes to read and place a turn. */
const WORK_PER_TURN: number = 0.05;

/** Keeps only those turns of a path over the lattice that the walker cannot go straight past. */
export class Smoother {
  readonly path: Vector[];
  private next: Vector;

  constructor(
    private readonly sight: Sight,
    private readonly lattice: Lattice,
    private readonly turns: Turns,
    private readonly from: Vector,
    private readonly to: Vector,
  ) {
    this.path = [from];
    this.next = this.placeTurn();
  }

  /** Gives true once the path is whole, and false when the work of `sight` passes the limit first. */
  run(limit: number): boolean {
    const { path, turns, sight } = this;
    while (sight.work < limit) {
      const { next } = this;
      const before = path.length > 1 ? path[path.length - 2] : undefined;
      const last = path[path.length - 1];
      if (before && last && (isOnTheWay(before, last, next) || sight.isClear(before, next))) path.pop();
      else {
        path.push(next);
        if (next === this.to) return true;
        this.next = turns.advance() ? this.placeTurn() : this.to;
        sight.work += WORK_PER_TURN;
      }
    }
    return false;
  }

  private placeTurn(): Vector {
    const { x, z } = spotOf(this.sight.walls.map, this.lattice, this.turns.x, this.turns.z);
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
