/** A closed polygon: the x and z of each corner in turn. A set of them covers what an odd number of them enclose. */
export type Ring = readonly number[];
/** 0 is x, and 1 is z. */
export type Axis = 0 | 1;

/** A stretch of a ring from one crossing of the line to the next, as seen from one of its two ends. */
class End {
  /** The stretch's other end. */
  far: End = this;
  /** The end that the line joins this one to. */
  joined: End = this;
  isUsed: boolean = false;

  constructor(
    readonly corners: readonly number[],
    readonly isFirst: boolean,
    readonly along: number,
  ) {}
}

/**
 * The part of some rings that lies strictly below (-1) or above (1) a line. Sutherland and Hodgman's method would join
 * a concave ring's parts by edges along the line, which would be walls. So crossings are paired in their order on it.
 */
export function clip(rings: readonly Ring[], axis: Axis, line: number, side: -1 | 1): Ring[] {
  const kept: Ring[] = [];
  const ends: End[] = [];
  for (const ring of rings) {
    const { length } = ring;
    const isIn = (at: number): boolean => ((ring[at + axis] ?? 0) - line) * side > 0;
    let start = 0;
    while (start < length && isIn(start)) start += 2;
    if (start === length) {
      kept.push(ring);
      continue;
    }
    let stretch: number[] = [];
    for (let step = 0, a = start; step < length; step += 2) {
      const b = (a + 2) % length;
      if (isIn(a) !== isIn(b)) {
        const along = crossing(ring, a, b, axis, line);
        stretch.push(axis === 0 ? line : along, axis === 0 ? along : line);
      }
      if (isIn(b)) stretch.push(ring[b] ?? 0, ring[b + 1] ?? 0);
      else if (stretch.length > 0) {
        addEnds(ends, stretch, axis);
        stretch = [];
      }
      a = b;
    }
  }
  // A single stretch, which is what a convex ring leaves, is closed by the line as it is.
  const only = ends.length === 2 ? ends[0] : undefined;
  if (only) kept.push(only.corners);
  return only || ends.length === 0 ? kept : kept.concat(join(ends));
}

/** How far along the line an edge crosses it. It is the same to the last bit for either direction of the edge. */
function crossing(ring: Ring, a: number, b: number, axis: Axis, line: number): number {
  const from = ring[a + axis] ?? 0;
  const to = ring[b + axis] ?? 0;
  if (from > to) return crossing(ring, b, a, axis, line);
  const start = ring[a + 1 - axis] ?? 0;
  const end = ring[b + 1 - axis] ?? 0;
  return to === line ? end : start + ((end - start) * (line - from)) / (to - from);
}

function addEnds(ends: End[], stretch: readonly number[], axis: Axis): void {
  const first = new End(stretch, true, stretch[1 - axis] ?? 0);
  const last = new End(stretch, false, stretch[stretch.length - 1 - axis] ?? 0);
  first.far = last;
  last.far = first;
  ends.push(first, last);
}

function join(ends: End[]): Ring[] {
  ends.sort((a: End, b: End) => a.along - b.along);
  for (const [index, end] of ends.entries()) end.joined = ends[index ^ 1] ?? end;
  const rings: Ring[] = [];
  for (const first of ends) {
    if (first.isUsed) continue;
    const ring: number[] = [];
    for (let end = first; !end.isUsed; end = end.far.joined) {
      const { corners, isFirst } = end;
      for (let step = 0; step < corners.length; step += 2) {
        const at = isFirst ? step : corners.length - 2 - step;
        ring.push(corners[at] ?? 0, corners[at + 1] ?? 0);
      }
      end.isUsed = end.far.isUsed = true;
    }
    rings.push(ring);
  }
  return rings;
}
