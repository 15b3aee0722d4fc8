// A* over a mesh's faces, and the tightest line through the faces that it chose.

import { clamp } from "../../base/clamp";
import { lengthOf, type Spot } from "../walls";
import type { CarvedMesh, Link } from "./carved-mesh";
import { type Portal, spotBetween, turn } from "./convex";
import { Heap } from "./heap";
import type { Place } from "./places";

/** Faces between two yields. Each takes about a microsecond. */
const BATCH: number = 64;
const STRAIGHT: number = 1e-9;

interface Visit {
  readonly face: number;
  /** Where the way enters the face, by which edge, and from where. */
  readonly spot: Spot;
  readonly link: Link | undefined;
  readonly previous: Visit | undefined;
  readonly cost: number;
  readonly rank: number;
}

/** The edges to cross, in order. It yields the work done. */
export function* findCorridor(mesh: CarvedMesh, from: Place, to: Place): Generator<number, Link[] | undefined, void> {
  const ranks = new Map<number, number>([[from.face.id, 0]]);
  const open = new Heap<Visit>();
  open.push({ face: from.face.id, spot: from.entry, link: undefined, previous: undefined, cost: 0, rank: 0 });
  let work = 0;
  for (let visit = open.pop(); visit; visit = open.pop()) {
    if (visit.face === to.face.id) {
      yield work;
      return linksTo(visit);
    }
    if (ranks.get(visit.face) === -Infinity) continue;
    ranks.set(visit.face, -Infinity);
    expand(mesh, visit, to.entry, ranks, open);
    if (++work < BATCH) continue;
    yield work;
    work = 0;
  }
  yield work;
  return undefined;
}

/** `ranks` holds the best that each face has been offered, and -Infinity once it is done with. */
function expand(mesh: CarvedMesh, visit: Visit, goal: Spot, ranks: Map<number, number>, open: Heap<Visit>): void {
  for (const link of mesh.linksOf(visit.face)) {
    const known = ranks.get(link.target) ?? Infinity;
    if (known === -Infinity) continue;
    const spot = bestCrossing(link, visit.spot, goal);
    const cost = visit.cost + lengthOf(visit.spot, spot);
    const rank = cost + lengthOf(spot, goal);
    if (rank >= known) continue;
    ranks.set(link.target, rank);
    open.push({ face: link.target, spot, link, previous: visit, cost, rank });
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
