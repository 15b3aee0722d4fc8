// A navigation mesh with one zone's closed doors cut out of it. The shared polygons stay as they are: each that a door
// covers is stood in for by the convex pieces that are left of it. A new one is made whenever the doors change.

import type { Volume } from "../../api/level";
import type { Area } from "../../api/map";
import { boxAround, type Spot } from "../walls";
import { itemsIn } from "./box-tree";
import { areaOf, centreOf, clipPolygon, clipPortal, edgesOf, heightOn, type Portal, spotAt } from "./convex";
import { LINK_LENGTH, type NavMeshData, rowOf, type Walkers } from "./data";

/** Added to each side of a door, so that no cut runs exactly along a polygon's edge. */
const OFFSET: number = Math.PI * 1e-5;
const MIN_AREA: number = 1e-12;
const EVERYWHERE: Area = { minX: -Infinity, maxX: Infinity, minZ: -Infinity, maxZ: Infinity };

/** A whole polygon, whose id is its index, or the piece of one that lies in `within`. */
export interface Face {
  readonly id: number;
  readonly polygon: number;
  readonly corners: ArrayLike<number>;
  readonly within: Area;
}

export interface Link extends Portal {
  /** A face's id. */
  readonly target: number;
}

export class CarvedMesh {
  private readonly piecesByPolygon: Map<number, Face[]> = new Map();
  /** Their ids follow the polygons'. */
  private readonly pieces: Face[] = [];
  private readonly cutIslands: Set<number | undefined> = new Set();
  private readonly besideCuts: Set<number> = new Set();
  /** For each face, 1 more than the id of the face whose flood reached it. */
  private floods: Int32Array | undefined;

  constructor(
    readonly data: NavMeshData,
    private readonly walkers: Walkers,
    doors: Iterable<Volume>,
  ) {
    const leftOver = new Map<number, Area[]>();
    for (const door of doors) {
      const hole = boxAround({ x: door.minX, z: door.minZ }, { x: door.maxX, z: door.maxZ }, data.radius + OFFSET);
      for (const polygon of itemsIn(data.tree, hole)) {
        if (!this.blocks(door, hole, polygon)) continue;
        const areas = leftOver.get(polygon) ?? [EVERYWHERE];
        leftOver.set(
          polygon,
          areas.flatMap((area: Area): Area[] => subtract(area, hole)),
        );
      }
    }
    for (const [polygon, areas] of leftOver) this.cut(polygon, areas);
  }

  /** At least those that overlap the volume. */
  facesIn(volume: Volume): Face[] {
    const faces: Face[] = [];
    for (const polygon of itemsIn(this.data.tree, volume)) faces.push(...this.facesOf(polygon));
    return faces;
  }

  /** Within a few voxels of the real floor. */
  heightAt(polygon: number, spot: Spot): number {
    return heightOn(rowOf(this.data.surfaces, polygon), spot);
  }

  linksOf(id: number): Link[] {
    const { starts, values } = this.data.links;
    const piece = this.pieceOf(id);
    const polygon = piece?.polygon ?? id;
    const links: Link[] = [];
    for (let at = starts[polygon] ?? 0; at < (starts[polygon + 1] ?? 0); at += LINK_LENGTH) {
      const link = { target: (values[at] ?? 0) | 0, right: spotAt(values, at + 1), left: spotAt(values, at + 3) };
      if (!piece && !this.piecesByPolygon.has(link.target)) links.push(link);
      else addLinks(links, clipPortal(link, piece?.within ?? EVERYWHERE), this.facesOf(link.target));
    }
    if (!piece) return links;
    const siblings = this.facesOf(polygon).filter((face: Face): boolean => face !== piece);
    for (const edge of edgesOf(piece.corners)) addLinks(links, edge, siblings);
    return links;
  }

  connects(a: Face, b: Face): boolean {
    const island = this.data.islands[a.polygon];
    if (island !== this.data.islands[b.polygon]) return false;
    if (!this.cutIslands.has(island)) return true;
    this.floods ??= new Int32Array(this.data.islands.length + this.pieces.length);
    if (this.floods[a.id] === 0) this.flood(a.id, this.floods);
    return this.floods[a.id] === this.floods[b.id];
  }

  /** Away from doors it reads the shared links in place, which is several times faster. */
  private flood(start: number, floods: Int32Array): void {
    const { starts, values } = this.data.links;
    const open: number[] = [];
    const reach = (id: number): void => {
      if (floods[id] === 0) open.push(id);
      floods[id] = start + 1;
    };
    reach(start);
    for (let id = open.pop(); id !== undefined; id = open.pop()) {
      if (this.pieceOf(id) || this.besideCuts.has(id)) for (const { target } of this.linksOf(id)) reach(target);
      else for (let at = starts[id] ?? 0; at < (starts[id + 1] ?? 0); at += LINK_LENGTH) reach((values[at] ?? 0) | 0);
    }
  }

  private pieceOf(id: number): Face | undefined {
    return id < this.data.islands.length ? undefined : this.pieces[id - this.data.islands.length];
  }

  private facesOf(polygon: number): readonly Face[] {
    const pieces = this.piecesByPolygon.get(polygon);
    return pieces ?? [{ id: polygon, polygon, corners: rowOf(this.data.corners, polygon), within: EVERYWHERE }];
  }

  /** A walker passes under a door that is above its head, and steps over a low one. */
  private blocks({ minY = -Infinity, maxY = Infinity }: Volume, hole: Area, polygon: number): boolean {
    const covered = clipPolygon(rowOf(this.data.corners, polygon), hole);
    if (areaOf(covered) < MIN_AREA) return false;
    const spots = [centreOf(covered), ...edgesOf(covered).map(({ right }: Portal): Spot => right)];
    const heights = spots.map((spot: Spot): number => this.heightAt(polygon, spot));
    return minY < Math.max(...heights) + this.walkers.height && maxY > Math.min(...heights) + this.walkers.maxStep / 2;
  }

  private cut(polygon: number, areas: readonly Area[]): void {
    const first = this.pieces.length;
    for (const within of areas) {
      const corners = clipPolygon(rowOf(this.data.corners, polygon), within);
      const id = this.data.islands.length + this.pieces.length;
      if (areaOf(corners) >= MIN_AREA) this.pieces.push({ id, polygon, corners, within });
    }
    this.piecesByPolygon.set(polygon, this.pieces.slice(first));
    this.cutIslands.add(this.data.islands[polygon]);
    const links = rowOf(this.data.links, polygon);
    for (let at = 0; at < links.length; at += LINK_LENGTH) this.besideCuts.add(links[at] ?? 0);
  }
}

function addLinks(links: Link[], portal: Portal | undefined, faces: readonly Face[]): void {
  if (!portal) return;
  for (const { id, within } of faces) {
    const shared = clipPortal(portal, within);
    if (shared) links.push({ target: id, right: shared.right, left: shared.left });
  }
}

/** Up to four areas. */
function subtract(area: Area, hole: Area): Area[] {
  const [minX, maxX] = [Math.max(area.minX, hole.minX), Math.min(area.maxX, hole.maxX)];
  if (minX >= maxX || hole.minZ >= area.maxZ || hole.maxZ <= area.minZ) return [area];
  return [
    { ...area, maxX: minX },
    { ...area, minX: maxX },
    { minX, maxX, minZ: area.minZ, maxZ: hole.minZ },
    { minX, maxX, minZ: hole.maxZ, maxZ: area.maxZ },
  ].filter((part: Area): boolean => part.minX < part.maxX && part.minZ < part.maxZ);
}
