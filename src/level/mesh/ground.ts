// Heights come from the solid triangles, since a navigation mesh knows them only roughly.

import type { Vector } from "../../api/position";
import { lengthOf, type Spot } from "../walls";
import { type Box, extentOf } from "./box-tree";
import { spotBetween } from "./convex";
import type { MeshData } from "./data";
import { allCrossings, CRACK, firstCrossing } from "./rays";
import { radians } from "./vectors";

/** Surfaces this close above a floor, such as the underside of what stands on it, are part of it. */
const FLUSH: number = 0.02;
/** Allows for the rounding of steps and headroom to whole voxels. */
const PLAY: number = 0.1;

export class Ground {
  readonly extent: Box;
  /** The greatest rise for each unit walked. */
  private readonly gradient: number;

  constructor(private readonly level: MeshData) {
    this.extent = extentOf(level.solid.tree);
    this.gradient = Math.tan(radians(level.walkers.maxSlope));
  }

  /** The top surface at a spot, of those within `range` of a height. */
  heightNear({ x, z }: Spot, y: number, range: number): number | undefined {
    const hit = firstCrossing(this.level.solid, { x, y: y + range, z }, { x, y: y - range, z }, CRACK);
    return hit && rounded(y + range - 2 * range * hit.share);
  }

  hasSurfaceBelow({ x, y, z }: Vector): boolean {
    const top = { x, y: y + this.level.walkers.maxStep, z };
    return firstCrossing(this.level.solid, top, { x, y: Math.min(y, this.extent.minY - 1), z }, CRACK) !== undefined;
  }

  /** The heights at a spot that have headroom, highest first. With a `y`, only the one that a walker there would land on. */
  floorsAt({ x, z }: Spot, y?: number): number[] {
    const { solid, walkers } = this.level;
    const [top, bottom] = [this.extent.maxY + 1, this.extent.minY - 1];
    const floors: number[] = [];
    let [ceiling, last, isInSolid] = [Infinity, Infinity, false];
    for (const { share, isFront, isBeside } of allCrossings(solid, { x, y: top, z }, { x, y: bottom, z }, CRACK)) {
      const height = rounded(top + (bottom - top) * share);
      if (last - height > FLUSH) ceiling = last;
      // A back that is not a solid's underside, such as a rug with flipped faces, is walked on too.
      const isLanding = (isFront || !isInSolid) && (y === undefined || height <= y + walkers.maxStep);
      if (isLanding && ceiling - height >= walkers.height - PLAY && floors.at(-1) !== height) floors.push(height);
      if (isBeside) continue;
      if (isLanding && y !== undefined) break;
      [last, isInSolid] = [height, isFront];
    }
    return floors;
  }

  /**
   * Points on the ground after `from`, up to `to`, at most `spacing` apart. `isBroken` says that somewhere there was
   * none within a step of the last.
   */
  follow(from: Vector, to: Spot, spacing: number): { points: Vector[]; isBroken: boolean } {
    const count = Math.ceil(lengthOf(from, to) / spacing);
    const { maxStep, height } = this.level.walkers;
    const range = Math.min(maxStep + spacing * this.gradient + PLAY, height - PLAY);
    const points: Vector[] = [];
    let [y, isBroken] = [from.y, false];
    for (let done = 1; done <= count; done++) {
      const spot = done === count ? to : spotBetween(from, to, done / count);
      const found = this.heightNear(spot, y, range);
      if (found === undefined) isBroken = true;
      else y = found;
      points.push({ x: spot.x, y, z: spot.z });
    }
    return { points, isBroken };
  }
}

/** So that a floor at a round height is given as that. */
export function rounded(coordinate: number): number {
  return Math.round(coordinate * 1e5) / 1e5 + 0;
}
