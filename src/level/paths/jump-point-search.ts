// A* that stops only where a shortest path may have to turn: just past the end of a wall. Such a path takes its
// diagonal steps first, so between a node and its parent lie some diagonal steps and then some straight ones.

import { type BitLines, bendOf, DEAD_END, nodeOf } from "./bit-lines";
import type { Grid } from "./grid";
import type { Heuristic } from "./heuristic";
import { DIAGONAL, STRAIGHT } from "./landmarks";
import { NO_PARENT, type NodeTable } from "./node-table";
import { Turns } from "./turns";

/** About how many microseconds each takes. */
const WORK_PER_SCAN: number = 0.04;
const WORK_PER_NODE: number = 0.2;
const MAX_DIAGONAL_STEPS: number = 64;
/** A corridor with no fork is followed through so many bends at a time, since it may be a ring. */
const MAX_BENDS: number = 32;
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
  private current: number = NO_PARENT;

  /** The start and the goal must be in one island. */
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
    this.reach(start.x, start.z, headingOf(0, 0), 0, NO_PARENT);
  }

  /** Gives true once the goal is reached, and false when `work` passes the limit first. */
  run(limit: number): boolean {
    const { nodes } = this;
    while (this.work < limit) {
      if (nodes.open.size === 0) throw new Error("a path search ran out of nodes within one island");
      const node = nodes.open.pop();
      const heading = nodes.headings[node] ?? EXPANDED;
      if (heading === EXPANDED) continue;
      nodes.headings[node] = EXPANDED;
      this.current = node;
      const x = nodes.xOf(node);
      const z = nodes.zOf(node);
      if (x === this.goalX && z === this.goalZ) return true;
      this.expand(x, z, (heading & 3) - 1, (heading >> 2) - 1, nodes.costs[node] ?? 0);
    }
    return false;
  }

  /** From the goal, once it is reached, back to the start. */
  turns(): Turns {
    return new Turns(this.nodes, this.current);
  }

  private expand(x: number, z: number, stepX: number, stepZ: number, cost: number): void {
    const { rows, columns } = this;
    if (stepX !== 0 && stepZ !== 0) this.jumpDiagonally(x, z, stepX, stepZ, cost);
    else if (stepX !== 0) {
      this.jump(rows, x, z, stepX, cost);
      for (let side = -1; side <= 1; side += 2) {
        if (!rows.opensAt(x, z + side, stepX)) continue;
        this.jump(columns, z, x, side, cost);
        this.jumpDiagonally(x, z, stepX, side, cost);
      }
    } else if (stepZ !== 0) {
      this.jump(columns, z, x, stepZ, cost);
      for (let side = -1; side <= 1; side += 2) {
        if (!columns.opensAt(z, x + side, stepZ)) continue;
        this.jump(rows, x, z, side, cost);
        this.jumpDiagonally(x, z, side, stepZ, cost);
      }
    } else {
      for (let side = -1; side <= 1; side += 2) {
        this.jump(rows, x, z, side, cost);
        this.jump(columns, z, x, side, cost);
        this.jumpDiagonally(x, z, side, -1, cost);
        this.jumpDiagonally(x, z, side, 1, cost);
      }
    }
  }

  /** Goes straight, and around each bend that leaves no choice, to the next jump point. Gives whether that was news. */
  private jump(lines: BitLines, along: number, line: number, step: number, cost: number): boolean {
    const { nodes, rows, columns } = this;
    const sizeBefore = nodes.size;
    for (let parent = this.current, bends = 0; ; bends++) {
      const isRow = lines === rows;
      const goal = line !== (isRow ? this.goalZ : this.goalX) ? DEAD_END : isRow ? this.goalX : this.goalZ;
      const stop = step > 0 ? lines.scanForward(along, line, goal) : lines.scanBackward(along, line, goal);
      this.work += WORK_PER_SCAN;
      if (stop === DEAD_END) break;
      const end = nodeOf(stop);
      cost += (end - along) * step * STRAIGHT;
      const x = isRow ? end : line;
      const z = isRow ? line : end;
      const side = bends < MAX_BENDS ? bendOf(stop) : 0;
      if (side === 0) {
        if (this.reach(x, z, isRow ? headingOf(step, 0) : headingOf(0, step), cost, parent)) return true;
        break;
      }
      parent = nodes.append(x, z, parent);
      lines = isRow ? columns : rows;
      along = line;
      line = end;
      step = side;
    }
    nodes.size = sizeBefore;
    return false;
  }

  /** Jumps both ways from each step. Once that finds something, the rest of the diagonal waits for its turn. */
  private jumpDiagonally(x: number, z: number, stepX: number, stepZ: number, cost: number): void {
    const { rows, columns } = this;
    for (let count = 0, isPaused = false; ; count++) {
      if (!(rows.isFree(x + stepX, z + stepZ) && rows.isFree(x + stepX, z) && rows.isFree(x, z + stepZ))) return;
      if (isPaused || count === MAX_DIAGONAL_STEPS) break;
      x += stepX;
      z += stepZ;
      cost += DIAGONAL;
      if (x === this.goalX && z === this.goalZ) break;
      isPaused = this.jump(rows, x, z, stepX, cost);
      isPaused = this.jump(columns, z, x, stepZ, cost) || isPaused;
    }
    this.reach(x, z, headingOf(stepX, stepZ), cost, this.current);
  }

  /** Gives whether this is the best way there so far. */
  private reach(x: number, z: number, heading: number, cost: number, parent: number): boolean {
    const { nodes } = this;
    const node = nodes.nodeAt(x, z);
    if (cost >= (nodes.costs[node] ?? 0)) return false;
    nodes.costs[node] = cost;
    nodes.parents[node] = parent;
    nodes.headings[node] = heading;
    nodes.open.push(node, cost + this.heuristic.estimate(x, z));
    this.work += WORK_PER_NODE;
    return true;
  }
}

function headingOf(stepX: number, stepZ: number): number {
  return (stepX + 1) | ((stepZ + 1) << 2);
}
