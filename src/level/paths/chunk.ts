import { isSet, lowestBit, PAGE_MASK, PAGE_SIDE, transposed, wordIndex } from "./bits";
import { UnionFind } from "./union-find";

/** A square of nodes, with its connected components. It never changes, so zones share those that no door touches. */
export interface Chunk {
  readonly rows: Int32Array;
  /** The same nodes, so that a scan along z also reads 32 at a time. */
  readonly columns: Int32Array;
  /** For each row the index of its first run of free nodes, and then the count of all runs. */
  readonly firstRuns: Uint16Array;
  readonly runStarts: Uint8Array;
  readonly runComponents: Uint16Array;
  readonly componentCount: number;
}

export function chunkOf(rows: Int32Array): Chunk {
  const firstRuns = new Uint16Array(PAGE_SIDE + 1);
  // Each run's start, and the node after its end.
  const bounds: number[] = [];
  for (let line = 0; line < PAGE_SIDE; line++) {
    let before = 1;
    for (let along = 0; along < PAGE_SIDE; along += 32) {
      const word = rows[wordIndex(along, line)] ?? 0;
      for (let changes = word ^ ((word << 1) | before); changes !== 0; changes &= changes - 1)
        bounds.push(along + lowestBit(changes));
      before = word >>> 31;
    }
    if (before === 0) bounds.push(PAGE_SIDE);
    firstRuns[line + 1] = bounds.length / 2;
  }
  const { labels, count } = joinRuns(firstRuns, bounds).finish();
  const runStarts = new Uint8Array(labels.length);
  for (let run = 0; run < runStarts.length; run++) runStarts[run] = bounds[2 * run] ?? 0;
  const runComponents = new Uint16Array(labels);
  return { rows, columns: transposed(rows), firstRuns, runStarts, runComponents, componentCount: count };
}

/** The node must be free. */
export function componentAt({ firstRuns, runStarts, runComponents }: Chunk, x: number, z: number): number {
  let run = (firstRuns[z + 1] ?? 0) - 1;
  while ((runStarts[run] ?? 0) > x) run--;
  return runComponents[run] ?? 0;
}

/** Pairs of components that touch: one of `chunk`, then one of the next chunk along an axis. */
export function linksBetween(chunk: Chunk, next: Chunk | undefined, axis: "x" | "z"): number[] {
  const links: number[] = [];
  if (next === undefined) return links;
  const [near, far] = axis === "x" ? [chunk.columns, next.columns] : [chunk.rows, next.rows];
  let wasOpen = false;
  for (let at = 0; at < PAGE_SIDE; at++) {
    const isOpen = !isSet(near, at, PAGE_MASK) && !isSet(far, at, 0);
    if (isOpen && !wasOpen) {
      const own = axis === "x" ? componentAt(chunk, PAGE_MASK, at) : componentAt(chunk, at, PAGE_MASK);
      const other = axis === "x" ? componentAt(next, 0, at) : componentAt(next, at, 0);
      if (own !== links.at(-2) || other !== links.at(-1)) links.push(own, other);
    }
    wasOpen = isOpen;
  }
  return links;
}

/** Joins each run to those that it overlaps in the row before. */
function joinRuns(firstRuns: Uint16Array, bounds: readonly number[]): UnionFind {
  const sets = new UnionFind(bounds.length / 2);
  for (let line = 1; line < PAGE_SIDE; line++) {
    const first = firstRuns[line] ?? 0;
    const end = firstRuns[line + 1] ?? 0;
    for (let above = firstRuns[line - 1] ?? 0, run = first; above < first && run < end; ) {
      const aboveEnd = bounds[2 * above + 1] ?? 0;
      const runEnd = bounds[2 * run + 1] ?? 0;
      if ((bounds[2 * above] ?? 0) < runEnd && (bounds[2 * run] ?? 0) < aboveEnd) sets.join(above, run);
      if (aboveEnd < runEnd) above++;
      else run++;
    }
  }
  return sets;
}
