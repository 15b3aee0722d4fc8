// The two questions that a body asks of a wall's edges. Each is shown the edges one at a time, and keeps the best answer.

/** Slower than this, a body counts as moving along an edge and not toward it. */
const MIN_APPROACH: number = 1e-9;

export interface EdgeVisitor {
  visit(ax: number, az: number, bx: number, bz: number): void;
}

/** A circle that moves in a straight line, and where it first touches. One that touches already may move away. */
export class Sweep implements EdgeVisitor {
  readonly length: number;
  readonly headingX: number;
  readonly headingZ: number;
  /** How far it could go. Infinity until it hits something. */
  distance: number = Number.POSITIVE_INFINITY;
  /** Points from the wall to the circle's centre, and has length 1. */
  normalX: number = 0;
  normalZ: number = 0;

  constructor(
    private readonly x: number,
    private readonly z: number,
    byX: number,
    byZ: number,
    private readonly radius: number,
  ) {
    this.length = Math.sqrt(byX * byX + byZ * byZ);
    this.headingX = byX / this.length || 0;
    this.headingZ = byZ / this.length || 0;
  }

  /** The share of its way that it gets, or undefined if it gets all the way. */
  get share(): number | undefined {
    return this.distance <= this.length ? this.distance / this.length : undefined;
  }

  /** The corner `b` is left to the polygon's next edge. */
  visit(ax: number, az: number, bx: number, bz: number): void {
    this.hitSide(ax - this.x, az - this.z, bx - ax, bz - az);
    this.hitCorner(ax - this.x, az - this.z);
  }

  private hitSide(startX: number, startZ: number, spanX: number, spanZ: number): void {
    const { headingX, headingZ } = this;
    const length = Math.sqrt(spanX * spanX + spanZ * spanZ);
    const offset = (startX * spanZ - startZ * spanX) / length;
    const side = offset > 0 ? 1 : -1;
    const normalX = (-side * spanZ) / length;
    const normalZ = (side * spanX) / length;
    const approach = -(headingX * normalX + headingZ * normalZ);
    if (!(approach > MIN_APPROACH)) return;
    const distance = Math.max(0, (side * offset - this.radius) / approach);
    const along = ((headingX * distance - startX) * spanX + (headingZ * distance - startZ) * spanZ) / length;
    if (along >= 0 && along <= length) this.keep(distance, normalX, normalZ);
  }

  private hitCorner(x: number, z: number): void {
    const { headingX, headingZ, radius } = this;
    const ahead = x * headingX + z * headingZ;
    const aside = x * headingZ - z * headingX;
    if (ahead <= MIN_APPROACH || Math.abs(aside) > radius) return;
    const distance = Math.max(0, ahead - Math.sqrt(radius * radius - aside * aside));
    const [awayX, awayZ] = [headingX * distance - x, headingZ * distance - z];
    const gap = Math.sqrt(awayX * awayX + awayZ * awayZ);
    this.keep(distance, awayX / gap, awayZ / gap);
  }

  private keep(distance: number, normalX: number, normalZ: number): void {
    if (distance >= this.distance) return;
    this.distance = distance;
    this.normalX = normalX;
    this.normalZ = normalZ;
  }
}

/** The gap between a point and the nearest edge. */
export class Gap implements EdgeVisitor {
  distance: number = Number.POSITIVE_INFINITY;
  /** From the nearest place on an edge to the point. */
  awayX: number = 0;
  awayZ: number = 0;

  constructor(
    private readonly x: number,
    private readonly z: number,
  ) {}

  visit(ax: number, az: number, bx: number, bz: number): void {
    const [x, z, spanX, spanZ] = [this.x - ax, this.z - az, bx - ax, bz - az];
    const share = Math.min(1, Math.max(0, (x * spanX + z * spanZ) / (spanX * spanX + spanZ * spanZ) || 0));
    const [awayX, awayZ] = [x - spanX * share, z - spanZ * share];
    const distance = Math.sqrt(awayX * awayX + awayZ * awayZ);
    if (distance >= this.distance) return;
    this.distance = distance;
    this.awayX = awayX;
    this.awayZ = awayZ;
  }
}

/** By the even-odd rule. `corners` holds the x and z of each in turn. */
export function encloses(corners: readonly number[], x: number, z: number): boolean {
  let isInside = false;
  for (let a = corners.length - 2, b = 0; b < corners.length; a = b, b += 2) {
    const [ax, az, bx, bz] = [corners[a] ?? 0, corners[a + 1] ?? 0, corners[b] ?? 0, corners[b + 1] ?? 0];
    if (az > z !== bz > z && x < ax + ((bx - ax) * (z - az)) / (bz - az)) isInside = !isInside;
  }
  return isInside;
}
