// Lines against the solid triangles, each of which stops a line from either side.

import type { Vector } from "../../api/position";
import { clamp } from "../../base/clamp";
import { difference, dot } from "../../motion/predict";
import { buildTree, type ItemVisitor, visitAlong } from "./box-tree";
import type { TriangleData } from "./data";
import { between, cross, moved, normalOf, sizeOf, vectorAt } from "./vectors";

/** A margin that closes only the seams that rounding leaves between triangles. */
export const SEAM: number = 1e-4;
/** A margin that also closes the cracks between pieces that were placed by eye. */
export const CRACK: number = 0.05;

const ORIGIN: Vector = { x: 0, y: 0, z: 0 };

export interface Hit {
  /** Of the line's length. */
  readonly share: number;
  /** Has length 1, and points to the side that the line came from. */
  readonly normal: Vector;
}

export interface Crossing extends Hit {
  readonly isFront: boolean;
  /** The line missed the triangle itself, and passed within the margin. */
  readonly isBeside: boolean;
}

export function indexTriangles(triangles: Float32Array): TriangleData {
  const pointsOf = (item: number): Float32Array => triangles.subarray(9 * item, 9 * item + 9);
  return { triangles, tree: buildTree(triangles.length / 9, pointsOf) };
}

/** Each triangle counts as `margin` wider than it is, and no thicker. */
export function firstCrossing(solid: TriangleData, from: Vector, to: Vector, margin: number): Crossing | undefined {
  const ray = new Ray(solid.triangles, from, to, margin, undefined);
  visitAlong(solid.tree, from, to, margin, ray);
  return ray.first;
}

/** Nearest first. Of two in the same place, a front comes before a back. */
export function allCrossings(solid: TriangleData, from: Vector, to: Vector, margin: number): Crossing[] {
  const all: Crossing[] = [];
  visitAlong(solid.tree, from, to, margin, new Ray(solid.triangles, from, to, margin, all));
  const lead = SEAM / sizeOf(difference(to, from));
  const rank = ({ share, isFront }: Crossing): number => (isFront ? share - lead : share);
  return all.sort((a: Crossing, b: Crossing): number => rank(a) - rank(b));
}

class Ray implements ItemVisitor {
  share: number = Infinity;
  first: Crossing | undefined;

  constructor(
    private readonly triangles: Float32Array,
    private readonly from: Vector,
    private readonly to: Vector,
    private readonly margin: number,
    private readonly all: Crossing[] | undefined,
  ) {}

  /** Each end's side is judged by itself, so no chain of lines slips through by stopping on the surface. */
  visit(item: number): void {
    const { triangles, from, to } = this;
    const a = vectorAt(triangles, 9 * item);
    const normal = normalOf(a, vectorAt(triangles, 9 * item + 3), vectorAt(triangles, 9 * item + 6));
    const before = dot(normal, difference(from, a));
    const after = dot(normal, difference(to, a));
    if (before >= 0 === after >= 0) return;
    const share = before / (before - after);
    if (share < this.share) this.tryPoint(item, share, before >= 0);
  }

  private tryPoint(item: number, share: number, isFront: boolean): void {
    const a = vectorAt(this.triangles, 9 * item);
    const b = vectorAt(this.triangles, 9 * item + 3);
    const c = vectorAt(this.triangles, 9 * item + 6);
    const point = between(this.from, this.to, share);
    const normal = normalOf(a, b, c);
    const gap =
      isBehind(point, a, b, normal) && isBehind(point, b, c, normal) && isBehind(point, c, a, normal)
        ? 0
        : Math.min(gapTo(point, a, b), gapTo(point, b, c), gapTo(point, c, a));
    if (gap > this.margin) return;
    const unit = moved(ORIGIN, normal, (isFront ? 1 : -1) / sizeOf(normal));
    const crossing = { share, normal: unit, isFront, isBeside: gap > SEAM };
    if (this.all) this.all.push(crossing);
    else [this.share, this.first] = [share, crossing];
  }
}

/** Whether a point in a triangle's plane is on the triangle's side of the edge from `a` to `b`. */
function isBehind(point: Vector, a: Vector, b: Vector, normal: Vector): boolean {
  return dot(cross(difference(b, a), difference(point, a)), normal) >= 0;
}

function gapTo(point: Vector, a: Vector, b: Vector): number {
  const edge = difference(b, a);
  const offset = difference(point, a);
  return sizeOf(moved(offset, edge, -clamp(dot(offset, edge) / dot(edge, edge), 0, 1)));
}
