import type { Volume } from "../../api/level";
import type { Area } from "../../api/map";
import type { Vector } from "../../api/position";
import { difference } from "../../motion/predict";
import { type EdgeVisitor, Gap, Sweep } from "../contacts";
import type { Doors } from "../geometry";
import { boxAround, lengthOf } from "../walls";
import { visitAlong } from "./box-tree";
import type { MeshData } from "./data";
import { firstCrossing, type Hit, SEAM } from "./rays";
import { between, normalOf, radians, sizeOf, vectorAt } from "./vectors";

const UP: Vector = { x: 0, y: 1, z: 0 };

/** The solid triangles, with one zone's closed doors. */
export class Obstacles {
  readonly bounds: Area;

  constructor(
    private readonly level: MeshData,
    private readonly doors: Doors,
  ) {
    this.bounds = level.bounds;
  }

  /** A line that starts in a door hits it at once. */
  firstHit(from: Vector, to: Vector, margin: number): Hit | undefined {
    let first: Hit | undefined = firstCrossing(this.level.solid, from, to, margin);
    if (this.doors.size === 0) return first;
    for (const door of this.doors.near(boxAround(from, to))) {
      const hit = hitVolume(door, from, to, margin);
      if (hit && !(first && first.share <= hit.share)) first = hit;
    }
    return first;
  }

  /** The share of its way at which a level disc first touches a wall. */
  firstTouch(from: Vector, to: Vector, radius: number): number | undefined {
    if (lengthOf(from, to) === 0) return undefined;
    const sweep = new Sweep(from.x, from.z, to.x - from.x, to.z - from.z, radius - SEAM);
    this.visitWalls(from, to, radius, sweep);
    return sweep.share;
  }

  /** Whether a level disc touches no wall. */
  hasRoom(centre: Vector, radius: number): boolean {
    const gap = new Gap(centre.x, centre.z);
    this.visitWalls(centre, centre, radius, gap);
    return gap.distance >= radius - SEAM;
  }

  /** Cuts the doors, and the triangles too steep to walk on, with the plane that holds the line and does not lean sideways. */
  private visitWalls(from: Vector, to: Vector, radius: number, visitor: EdgeVisitor): void {
    const { solid, walkers } = this.level;
    const way = difference(to, from);
    const climb = way.y / lengthOf(from, to) ** 2 || 0;
    const heightAt = (x: number, z: number): number => from.y + ((x - from.x) * way.x + (z - from.z) * way.z) * climb;
    const flattest = Math.cos(radians(walkers.maxSlope)) - SEAM;
    const visit = (item: number): void => {
      const at = 9 * item;
      const [a, b, c] = [
        vectorAt(solid.triangles, at),
        vectorAt(solid.triangles, at + 3),
        vectorAt(solid.triangles, at + 6),
      ];
      const normal = normalOf(a, b, c);
      if (Math.abs(normal.y) < flattest * sizeOf(normal)) visitCut([a, b, c], heightAt, visitor);
    };
    visitAlong(solid.tree, from, to, radius, { share: 1, visit });
    for (const door of this.doors.near(boxAround(from, to, radius))) {
      const { minX, maxX, minZ, maxZ } = door;
      const around = boxAround({ x: minX, z: minZ }, { x: maxX, z: maxZ }, radius);
      if (!hitVolume({ ...around, minY: door.minY, maxY: door.maxY }, from, to, 0)) continue;
      visitor.visit(minX, minZ, maxX, minZ);
      visitor.visit(maxX, minZ, maxX, maxZ);
      visitor.visit(maxX, maxZ, minX, maxZ);
      visitor.visit(minX, maxZ, minX, minZ);
    }
  }
}

function visitCut(corners: readonly Vector[], heightAt: (x: number, z: number) => number, visitor: EdgeVisitor): void {
  const [start, end] = corners.flatMap((a: Vector, index: number): Vector[] => {
    const b = corners[(index + 1) % corners.length] ?? a;
    const [overA, overB] = [a.y - heightAt(a.x, a.z), b.y - heightAt(b.x, b.z)];
    return overA > 0 === overB > 0 ? [] : [between(a, b, overA / (overA - overB))];
  });
  if (!start || !end || lengthOf(start, end) === 0) return;
  // A visitor looks at only the first corner of each edge.
  visitor.visit(start.x, start.z, end.x, end.z);
  visitor.visit(end.x, end.z, start.x, start.z);
}

/** It reaches `margin` lower than it says, which closes the gap under a door. */
function hitVolume(volume: Volume, from: Vector, to: Vector, margin: number): Hit | undefined {
  const { minX, maxX, minY = -Infinity, maxY = Infinity, minZ, maxZ } = volume;
  let [entry, exit, normal] = [0, 1, UP];
  for (const [axis, min, max] of [
    ["x", minX, maxX],
    ["y", minY - margin, maxY],
    ["z", minZ, maxZ],
  ] as const) {
    const span = to[axis] - from[axis];
    if (span === 0) {
      if (from[axis] < min || from[axis] > max) return undefined;
      continue;
    }
    const enters = ((span > 0 ? min : max) - from[axis]) / span;
    if (enters >= entry) [entry, normal] = [enters, { x: 0, y: 0, z: 0, [axis]: -Math.sign(span) }];
    exit = Math.min(exit, ((span > 0 ? max : min) - from[axis]) / span);
  }
  return entry <= exit && exit > 0 ? { share: entry, normal } : undefined;
}
