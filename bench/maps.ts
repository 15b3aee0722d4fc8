// Seeded maps for benchmarks, as one text for each row: "." is free and "#" is solid. Every free tile can reach every other.

import { UnionFind } from "../src/level/paths/union-find";
import { seeded } from "../test/support/random";

export interface MazeOptions {
  /** In tiles. Walls are one tile thick. */
  readonly corridor?: number;
  /** The share of the remaining walls that is opened. With 0, there is just one way between any two places. */
  readonly loops?: number;
  /** Digs depth first, which gives few forks and very long ways. Otherwise walls are opened in random order. */
  readonly isWinding?: boolean;
}

/** Square rooms, each `room` tiles wide with its wall. Four walls in five have a doorway, somewhere along them. */
export function roomsMap(side: number, room: number, seed: number, doorway: number = 1): string[] {
  return dig(side, room, doorway, seeded(seed), 0.6, false);
}

export function mazeMap(side: number, seed: number, options: MazeOptions = {}): string[] {
  const { corridor = 1, loops = 0, isWinding = false } = options;
  return dig(side, corridor + 1, corridor, seeded(seed), loops, isWinding);
}

/** Two neighbouring cells, the lower first. */
type Passage = readonly [number, number];

/** Cells in a square, joined by a spanning tree and by a share of the other passages. */
function dig(
  side: number,
  pitch: number,
  opening: number,
  random: () => number,
  loops: number,
  isWinding: boolean,
): string[] {
  const count = Math.floor(side / pitch);
  const rows = Array.from({ length: side }, () => new Array<string>(side).fill("#"));
  const cornerOf = (cell: number): [number, number] => [
    (cell % count) * pitch + 1,
    Math.floor(cell / count) * pitch + 1,
  ];
  function clear(x: number, z: number, width: number, depth: number): void {
    for (let row = z; row < z + depth; row++) rows[row]?.fill(".", x, x + width);
  }
  function open([cell, next]: Passage): void {
    const [x, z] = cornerOf(next);
    const offset = Math.floor(random() * (pitch - opening));
    if (next === cell + 1) clear(x - 1, z + offset, 1, opening);
    else clear(x + offset, z - 1, opening, 1);
  }
  const passages: Passage[] = [];
  for (let cell = 0; cell < count * count; cell++) {
    clear(...cornerOf(cell), pitch - 1, pitch - 1);
    if (cell % count > 0) passages.push([cell - 1, cell]);
    if (cell >= count) passages.push([cell - count, cell]);
  }
  const tree = (isWinding ? depthFirstTree : kruskalTree)(count * count, shuffled(passages, random));
  for (const passage of passages) if (tree.has(passage) || random() < loops) open(passage);
  return rows.map((row: string[]) => row.join(""));
}

function kruskalTree(cells: number, passages: readonly Passage[]): Set<Passage> {
  const sets = new UnionFind(cells);
  return new Set(passages.filter(([a, b]: Passage) => sets.join(a, b)));
}

function depthFirstTree(cells: number, passages: readonly Passage[]): Set<Passage> {
  const exits = Array.from({ length: cells }, (): Passage[] => []);
  for (const passage of passages) for (const cell of passage) exits[cell]?.push(passage);
  const [tree, visited, stack] = [new Set<Passage>(), new Set([0]), [0]];
  for (let cell = stack.pop(); cell !== undefined; cell = stack.pop()) {
    const passage = exits[cell]?.find(([a, b]: Passage) => !(visited.has(a) && visited.has(b)));
    if (passage === undefined) continue;
    const next = passage[0] === cell ? passage[1] : passage[0];
    tree.add(passage);
    visited.add(next);
    stack.push(cell, next);
  }
  return tree;
}

function shuffled<Item>(items: readonly Item[], random: () => number): Item[] {
  const drawn = items.map((item: Item) => ({ item, order: random() }));
  return drawn.sort((a, b) => a.order - b.order).map(({ item }) => item);
}
