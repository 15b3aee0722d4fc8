// Which nodes a wall blocks: those nearer to it than the radius, and, where one of its corners comes too near to the
// line between two nodes, the nearer of the two. So a step between free neighbours is always clear, and so is a diagonal
// step across a square of four.

import type { Area } from "../../api/map";
import { encloses, Gap } from "../contacts";
import { FREE, type Polygon, type Shape, SOLID, STEPS_PER_TILE, type WallMap } from "../wall-map";
import { PAGE_MASK, PAGE_SIDE, PAGE_WORDS, setBits, setSpan } from "./bits";
import { EPSILON, type Lattice, nodeAt, placeOf } from "./lattice";

/** Draws a map's walls, and doors, on the pages of one lattice. `left` and `top` are a page's first node. */
export class Rasterizer {
  private readonly radius: number;
  /** A corner blocks the nodes within the radius on one axis, and within this on the other. */
  private readonly halfStep: number;
  /** How many nodes a stamp starts before its tile. */
  private readonly margin: number;
  /** For each shape, the nodes that it blocks around its tile: a word for each row. */
  private readonly stamps: (Int32Array | undefined)[];

  constructor(
    private readonly map: WallMap,
    private readonly lattice: Lattice,
  ) {
    this.radius = lattice.radius - EPSILON;
    this.halfStep = Math.min(lattice.spacing / 2 + EPSILON, this.radius);
    this.margin = Math.ceil(lattice.radius / lattice.spacing);
    this.stamps = map.shapes.map(() => undefined);
  }

  /** Whatever blocks a node of the page touches this area. */
  reachOf(left: number, top: number): Area {
    const { lattice, radius } = this;
    const [minX, minZ] = [placeOf(lattice, left) - radius, placeOf(lattice, top) - radius];
    const side = PAGE_MASK * lattice.spacing + 2 * radius;
    return { minX, maxX: minX + side, minZ, maxZ: minZ + side };
  }

  drawWalls(left: number, top: number): Int32Array {
    const { columns, rows, tiles } = this.map;
    const page = new Int32Array(PAGE_WORDS);
    const { minX, maxX, minZ, maxZ } = this.reachOf(left, top);
    // With nodes further apart than tiles, a stamp would differ from tile to tile, and a shape is too small to matter.
    const lastBox = this.lattice.spacing > 1 ? Number.POSITIVE_INFINITY : SOLID;
    const end = Math.min(columns, Math.ceil(maxX));
    for (let row = Math.max(0, Math.floor(minZ)); row < Math.min(rows, maxZ); row++) {
      for (let column = Math.max(0, Math.floor(minX)); column < end; column++) {
        const shape = tiles[row * columns + column] ?? FREE;
        if (shape === FREE) continue;
        if (shape > lastBox) {
          this.drawShape(page, left, top, shape, column, row);
          continue;
        }
        const first = column;
        while (column + 1 < end && tiles[row * columns + column + 1] === shape) column++;
        this.drawBox(page, left, top, { minX: first, maxX: column + 1, minZ: row, maxZ: row + 1 });
      }
    }
    this.drawBorder(page, left, top);
    return page;
  }

  drawBox(page: Int32Array, left: number, top: number, { minX, maxX, minZ, maxZ }: Area): void {
    const { lattice, radius, halfStep } = this;
    const last = Math.min(PAGE_MASK, nodeAt(lattice, maxZ + radius) - top);
    for (let line = Math.max(0, nodeAt(lattice, minZ - radius) + 1 - top); line <= last; line++) {
      const z = placeOf(lattice, top + line);
      const gap = Math.max(minZ - z, z - maxZ);
      const reach = gap <= halfStep ? radius : Math.max(halfStep, Math.sqrt(Math.max(0, radius * radius - gap * gap)));
      setSpan(page, line, nodeAt(lattice, minX - reach) + 1 - left, nodeAt(lattice, maxX + reach) - left);
    }
  }

  private drawBorder(page: Int32Array, left: number, top: number): void {
    const [lastX, lastZ] = [nodeAt(this.lattice, this.map.columns), nodeAt(this.lattice, this.map.rows)];
    for (let line = 0; line < PAGE_SIDE; line++) {
      const isOnMap = top + line > 0 && top + line <= lastZ;
      setSpan(page, line, isOnMap ? lastX + 1 - left : 0, PAGE_MASK);
      if (left === 0) setSpan(page, line, 0, 0);
    }
  }

  private drawShape(page: Int32Array, left: number, top: number, shape: number, column: number, row: number): void {
    const { lattice, margin } = this;
    const stamp = this.stamps[shape] ?? this.stampOf(this.map.shapes[shape] ?? []);
    this.stamps[shape] = stamp;
    const firstX = nodeAt(lattice, column) - margin - left;
    const firstZ = nodeAt(lattice, row) - margin - top;
    for (let line = Math.max(0, firstZ); line < Math.min(PAGE_SIDE, firstZ + stamp.length); line++)
      setBits(page, line, firstX, stamp[line - firstZ] ?? 0);
  }

  private stampOf(shape: Shape): Int32Array {
    const { lattice, margin } = this;
    const first = nodeAt(lattice, 0) - margin;
    const stamp = new Int32Array(1 / lattice.spacing + 2 * margin + 1);
    for (const polygon of shape) {
      const corners = polygon.map((steps: number) => steps / STEPS_PER_TILE);
      for (let line = 0; line < stamp.length; line++)
        for (let along = 0; along < stamp.length; along++)
          if (this.blocks(corners, placeOf(lattice, first + along), placeOf(lattice, first + line)))
            stamp[line] = (stamp[line] ?? 0) | (1 << along);
    }
    return stamp;
  }

  private blocks(corners: Polygon, x: number, z: number): boolean {
    const gap = new Gap(x, z);
    for (let a = corners.length - 2, b = 0; b < corners.length; a = b, b += 2) {
      const [cornerX, cornerZ] = [corners[b] ?? 0, corners[b + 1] ?? 0];
      const [awayX, awayZ] = [Math.abs(cornerX - x), Math.abs(cornerZ - z)];
      if (Math.min(awayX, awayZ) < this.halfStep && Math.max(awayX, awayZ) < this.radius) return true;
      gap.visit(corners[a] ?? 0, corners[a + 1] ?? 0, cornerX, cornerZ);
    }
    return gap.distance < this.radius || encloses(corners, x, z);
  }
}
