// From a point that a game gives to a floor, and from there to the navigation mesh.

import type { Point, Vector } from "../../api/position";
import { clamp } from "../../base/clamp";
import { boxAround, lengthOf, type Spot } from "../walls";
import type { CarvedMesh, Face } from "./carved-mesh";
import { nearestIn } from "./convex";
import type { Walkers } from "./data";
import type { Ground } from "./ground";
import type { Obstacles } from "./obstacles";
import { SEAM } from "./rays";
import { raised } from "./vectors";

/** The ground between a point and the mesh is tried at this spacing. */
const SPACING: number = 0.1;
/** In the search for the nearest place, height counts this many times, so that a wall's side beats its top. */
const HEIGHT_WEIGHT: number = 8;

export interface Place {
  /** On the floor, at the x and z that were asked for. */
  readonly point: Vector;
  /** Where a walker from there joins the mesh, which keeps its radius from walls. It may be `point` itself. */
  readonly entry: Vector;
  readonly face: Face;
}

interface Candidate {
  readonly face: Face;
  readonly spot: Spot;
  readonly height: number;
  readonly distance: number;
}

export class Places {
  constructor(
    private readonly walkers: Walkers,
    private readonly ground: Ground,
    private readonly obstacles: Obstacles,
  ) {}

  /** A point with no `y` is on the walkable floor nearest to `near`, or on the lowest. */
  locate(mesh: CarvedMesh, point: Point, near?: number): Place | undefined {
    const { x, z } = point;
    const floors = this.ground.floorsAt(point, point.y);
    if (point.y === undefined)
      floors.sort((a: number, b: number) => (near === undefined ? a - b : Math.abs(a - near) - Math.abs(b - near)));
    for (const y of floors) {
      const place = this.join(mesh, { x, y, z });
      if (place) return place;
    }
    return undefined;
  }

  /** Looks in ever larger squares, until none further out can hold a nearer place. */
  nearest(mesh: CarvedMesh, point: Point): Vector | undefined {
    const { minX, maxX, minY, maxY, minZ, maxZ } = this.ground.extent;
    const from = { x: clamp(point.x, minX, maxX), z: clamp(point.z, minZ, maxZ) };
    // With no height given, low floors are preferred, but only just.
    const [y, weight] = point.y === undefined ? [minY, SEAM] : [clamp(point.y, minY, maxY), HEIGHT_WEIGHT];
    const costOf = ({ distance, height }: Candidate): number => Math.hypot(distance, (height - y) * weight);
    for (let range = 2; ; range *= 2) {
      const isAll = range > maxX - minX && range > maxZ - minZ;
      let best: Candidate | undefined;
      for (const face of mesh.facesIn(boxAround(from, from, range))) {
        const candidate = candidateOf(mesh, face, from);
        if (!best || costOf(candidate) < costOf(best)) best = candidate;
      }
      if (best && (isAll || costOf(best) <= range)) {
        const { spot, height } = best;
        return { x: spot.x, y: this.ground.heightNear(spot, height, this.walkers.height / 2) ?? height, z: spot.z };
      }
      if (isAll) return undefined;
    }
  }

  /** The nearest place on the mesh to which there is a short, straight walk. */
  private join(mesh: CarvedMesh, point: Vector): Place | undefined {
    const { height, maxStep } = this.walkers;
    // Enough to get out of a corner.
    const range = 2 * mesh.data.radius + 3 * mesh.data.voxelSize;
    const { minX, maxX, minZ, maxZ } = boxAround(point, point, range);
    const nearby: Candidate[] = [];
    for (const face of mesh.facesIn({ minX, maxX, minZ, maxZ, minY: point.y - height, maxY: point.y + height })) {
      const candidate = candidateOf(mesh, face, point);
      if (candidate.distance <= SEAM && Math.abs(candidate.height - point.y) < height / 2)
        return { point, entry: point, face };
      if (candidate.distance <= range) nearby.push(candidate);
    }
    for (const candidate of nearby.sort((a: Candidate, b: Candidate): number => a.distance - b.distance)) {
      const { points, isBroken } = this.ground.follow(point, candidate.spot, SPACING);
      const entry = points.at(-1);
      if (!entry || isBroken || Math.abs(candidate.height - entry.y) >= height / 2) continue;
      const knee = maxStep + SPACING;
      if (!this.obstacles.firstHit(raised(point, knee), raised(entry, knee), SEAM))
        return { point, entry, face: candidate.face };
    }
    return undefined;
  }
}

function candidateOf(mesh: CarvedMesh, face: Face, from: Spot): Candidate {
  const spot = nearestIn(face.corners, from);
  return { face, spot, height: mesh.heightAt(face.polygon, spot), distance: lengthOf(from, spot) };
}
