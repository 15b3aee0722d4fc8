// A* that stops only where a shortest path may have to turn: just past the end of a wall. Such a path takes its
// diagonal steps first, so between a node and its parent lie some diagonal steps and then some straight ones.

import { type BitLines, DEAD_END } from "./bit-lines";
import type { Grid } from "./grid";
import type { Heuristic } from "./heuristic";
import { DIAGONAL, STRAIGHT } from "./landmarks";
import type { NodeTable } from "./node-table";

/** About how many microseconds each takes. */
const WORK_PER_SCAN: number = 0.03;
const WORK_PER_NODE: number = 0.1;
const MAX_DIAGONAL_STEPS: number = 64;
const EXPANDED: number = -1;

export interface GridNode {
  readonly x: number;
  readonly z: number;
}

export class JumpPointSearch {
  /** Rises as it runs. */
  work: number = 0;
  private readonly rows: BitLines;
  private readonly columns: BitLines;
  private readonly goalX: number;
  private readonly goalZ: number;
  private parent: number = 0;

  /** The start and the goal must be in one region. */
  constructor(
    grid: Grid,
    private readonly heuristic: Heuristic,
    private readonly nodes: NodeTable,
    start: GridNode,
    goal: GridNode,
  ) {
    this.rows = grid.rows;
    this.columns = grid.columns;
    this.goalX = goal.x;
    this.goalZ = goal.z;
    nodes.clear();
    this.reach(start.x, start.z, 0, 0, 0);
  }

  /** Gives true once the goal is reached, and false when `work` passes the limit first. */
  run(limit: number): boolean {
    const { nodes } = this;
    while (this.work < limit) {
      if (nodes.open.size === 0) throw new Error("a path search ran out of nodes within one region");
      const node = nodes.open.pop();
      const heading = nodes.headings[node] ?? EXPANDED;
      if (heading === EXPANDED) continue;
      nodes.headings[node] = EXPANDED;
      this.parent = node;
      const x = nodes.xs[node] ?? 0;
      const z = nodes.zs[node] ?? 0;
      if (x === this.goalX && z === this.goalZ) return true;
      this.expand(x, z, (heading & 3) - 1, (heading >> 2) - 1, nodes.costs[node] ?? 0);
    }
    return false;
  }

  /** The z and x of the goal, of each turn before it, and of the start. So popping gives the path in order. */
  turns(): number[] {
    const { xs, zs, parents } = this.nodes;
    const turns: number[] = [];
    let [x, z, lastHeading] = [this.goalX, this.goalZ, EXPANDED];
    function stepBack(toX: number, toZ: number): void {
      if (toX === x && toZ === z) return;
      const heading = headingOf(Math.sign(toX - x), Math.sign(toZ - z));
      if (heading !== lastHeading) turns.push(z, x);
      lastHeading = heading;
      x = toX;
      z = toZ;
    }
    for (let node = this.parent; node !== 0; ) {
      node = parents[node] ?? 0;
      const fromX = xs[node] ?? 0;
      const fromZ = zs[node] ?? 0;
      const diagonals = Math.min(Math.abs(x - fromX), Math.abs(z - fromZ));
      stepBack(x < fromX ? fromX - diagonals : fromX + diagonals, z < fromZ ? fromZ - diagonals : fromZ + diagonals);
      stepBack(fromX, fromZ);
    }
    turns.push(z, x);
    return turns;
  }

  private expand(x: number, z: number, stepX: number, stepZ: number, cost: number): void {
    const { rows } = this;
    if (stepX !== 0 && stepZ !== 0) this.jumpDiagonally(x, z, stepX, stepZ, cost);
    else if (stepX !== 0) {
      this.jumpAlongX(x, z, stepX, cost);
      for (let side = -1; side <= 1; side += 2) {
        if (!rows.isFree(x, z + side) || rows.isFree(x - stepX, z + side)) continue;
        this.jumpAlongZ(x, z, side, cost);
        this.jumpDiagonally(x, z, stepX, side, cost);
      }
    } else if (stepZ !== 0) {
      this.jumpAlongZ(x, z, stepZ, cost);
      for (let side = -1; side <= 1; side += 2) {
        if (!rows.isFree(x + side, z) || rows.isFree(x + side, z - stepZ)) continue;
        this.jumpAlongX(x, z, side, cost);
        this.jumpDiagonally(x, z, side, stepZ, cost);
      }
    } else {
      for (let side = -1; side <= 1; side += 2) {
        this.jumpAlongX(x, z, side, cost);
        this.jumpAlongZ(x, z, side, cost);
        this.jumpDiagonally(x, z, side, -1, cost);
        this.jumpDiagonally(x, z, side, 1, cost);
      }
    }
  }

  private jumpAlongX(x: number, z: number, step: number, cost: number): boolean {
    const goal = z === this.goalZ ? this.goalX : DEAD_END;
    const stop = step > 0 ? this.rows.scanForward(x, z, goal) : this.rows.scanBackward(x, z, goal);
    this.work += WORK_PER_SCAN;
    return stop !== DEAD_END && this.reach(stop, z, step, 0, cost + Math.abs(stop - x) * STRAIGHT);
  }

  private jumpAlongZ(x: number, z: number, step: number, cost: number): boolean {
    const goal = x === this.goalX ? this.goalZ : DEAD_END;
    const stop = step > 0 ? this.columns.scanForward(z, x, goal) : this.columns.scanBackward(z, x, goal);
    this.work += WORK_PER_SCAN;
    return stop !== DEAD_END && this.reach(x, stop, 0, step, cost + Math.abs(stop - z) * STRAIGHT);
  }

  /** Scans both ways from each step. Once that finds something, the rest of the diagonal waits for its turn. */
  private jumpDiagonally(fromX: number, fromZ: number, stepX: number, stepZ: number, fromCost: number): void {
    const { rows } = this;
    let isPaused = false;
    for (let x = fromX, z = fromZ, cost = fromCost, count = 0; ; count++) {
      if (!(rows.isFree(x + stepX, z + stepZ) && rows.isFree(x + stepX, z) && rows.isFree(x, z + stepZ))) return;
      if (isPaused || count === MAX_DIAGONAL_STEPS) {
        this.reach(x, z, stepX, stepZ, cost);
        return;
      }
      x += stepX;
      z += stepZ;
      cost += DIAGONAL;
      if (x === this.goalX && z === this.goalZ) {
        this.reach(x, z, stepX, stepZ, cost);
        return;
      }
      isPaused = this.jumpAlongX(x, z, stepX, cost);
      isPaused = this.jumpAlongZ(x, z, stepZ, cost) || isPaused;
    }
  }

  /** Gives whether this is the best way there so far. */
  private reach(x: number, z: number, stepX: number, stepZ: number, cost: number): boolean {
    const { nodes } = this;
    const node = nodes.nodeAt(x, z);
    if (cost >= (nodes.costs[node] ?? 0)) return false;
    nodes.costs[node] = cost;
    nodes.parents[node] = this.parent;
    nodes.headings[node] = headingOf(stepX, stepZ);
    nodes.open.push(node, cost + this.heuristic.estimate(x, z));
    this.work += WORK_PER_NODE;
    return true;
  }
}

function headingOf(stepX: number, stepZ: number): number {
  return (stepX + 1) | ((stepZ + 1) << 2);
}
