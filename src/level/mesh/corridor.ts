// A* over a mesh's faces, and the tightest line through the faces that it chose.

import { clamp } from "../../base/clamp";
import { MinHeap } from "../paths/min-heap";
import { lengthOf, type Spot } from "../walls";
import type { CarvedMesh, Link } from "./carved-mesh";
import { type Portal, spotBetween, turn } from "./convex";
import type { Place } from "./places";

/** Faces between two yields. Each takes about a microsecond. */
const BATCH: number = 64;
const TAKEN: number = -1;
const STRAIGHT: number = 1e-9;

interface Visit {
  readonly face: number;
  /** Where the way enters the face, by which edge, and from where. */
  readonly spot: Spot;
  readonly link: Link | undefined;
  readonly previous: Visit | undefined;
  readonly cost: number;
}

/** The edges to cross, in order. It yields the work done. */
export function* findCorridor(mesh: CarvedMesh, from: Place, to: Place): Generator<number, Link[] | undefined, void> {
  const frontier = new Frontier(to.entry);
  frontier.offer({ face: from.face.id, spot: from.entry, link: undefined, previous: undefined, cost: 0 });
  let work = 0;
  let visit = frontier.take();
  for (; visit && visit.face !== to.face.id; visit = frontier.take()) {
    frontier.expand(visit, mesh.linksOf(visit.face));
    if (++work < BATCH) continue;
    yield work;
    work = 0;
  }
  yield work;
  return visit && linksTo(visit);
}

class Frontier {
  private readonly visits: Visit[] = [];
  private readonly open: MinHeap = new MinHeap();
  /** For each face, the shortest whole way that it has been offered, or TAKEN. */
  private readonly estimates: Map<number, number> = new Map();

  constructor(private readonly goal: Spot) {}

  offer(visit: Visit): void {
    const estimate = visit.cost + lengthOf(visit.spot, this.goal);
    if (estimate >= (this.estimates.get(visit.face) ?? Infinity)) return;
    this.estimates.set(visit.face, estimate);
    this.open.push(this.visits.push(visit) - 1, estimate);
  }

  expand(previous: Visit, links: readonly Link[]): void {
    for (const link of links) {
      const spot = bestCrossing(link, previous.spot, this.goal);
      this.offer({ face: link.target, spot, link, previous, cost: previous.cost + lengthOf(previous.spot, spot) });
    }
  }

  /** Each face comes out once. */
  take(): Visit | undefined {
    while (this.open.size > 0) {
      const visit = this.visits[this.open.pop()];
      if (!visit || this.estimates.get(visit.face) === TAKEN) continue;
      this.estimates.set(visit.face, TAKEN);
      return visit;
    }
    return undefined;
  }
}

/** The spot on an edge by which the way is shortest. Edges' middles would make a walker zigzag over open ground. */
function bestCrossing({ right, left }: Portal, from: Spot, to: Spot): Spot {
  const spanX = left.x - right.x;
  const spanZ = left.z - right.z;
  const before = Math.abs(turn(right, left, from));
  const mean = spotBetween(from, to, before / (before + Math.abs(turn(right, left, to))) || 0);
  const share = ((mean.x - right.x) * spanX + (mean.z - right.z) * spanZ) / (spanX * spanX + spanZ * spanZ);
  return spotBetween(right, left, clamp(share, 0, 1));
}

function linksTo(last: Visit): Link[] {
  const links: Link[] = [];
  for (let visit: Visit | undefined = last; visit?.link; visit = visit.previous) links.push(visit.link);
  return links.reverse();
}

/** The funnel algorithm. It gives the corners after `from`, and then `to`. */
export function pullTight(from: Spot, corridor: readonly Portal[], to: Spot): Spot[] {
  const portals = [...corridor, { right: to, left: to }];
  const corners: Spot[] = [];
  let [apex, right, left] = [from, from, from];
  let [rightAt, leftAt] = [-1, -1];
  for (let at = 0; at < portals.length; at++) {
    const portal = portals[at] ?? { right, left };
    const isPastLeft = turn(apex, left, portal.right) > STRAIGHT;
    if (isPastLeft || turn(apex, right, portal.left) < -STRAIGHT) {
      [apex, at] = isPastLeft ? [left, leftAt] : [right, rightAt];
      [right, left, rightAt, leftAt] = [apex, apex, at, at];
      corners.push(apex);
      continue;
    }
    if (turn(apex, right, portal.right) >= -STRAIGHT) [right, rightAt] = [portal.right, at];
    if (turn(apex, left, portal.left) <= STRAIGHT) [left, leftAt] = [portal.left, at];
  }
  return [...corners, to];
}
