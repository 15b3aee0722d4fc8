// Cuts a map among machines, and into fixed regions. Both are k-d splits along the same axes, so their borders often agree.

import type { Area, GridMap } from "../../api/map";
import type { Point } from "../../api/position";
import { clamp } from "../../base/clamp";

/**
 * A cut this near the middle is made there. So among equal machines a join or a leave shifts the borders of 16 at most,
 * however many there are, and no area is more than an eighth above the mean.
 */
const CUT_TOLERANCE: number = 1 / 32;
/** 512 regions at most, which is 8 for each of 64 machines. */
const MAX_REGION_DEPTH: number = 9;
const MIN_REGION_CELLS: number = 2;
/** A player may pace across a whole view, which is three cells. Each half cell more costs about a tenth more mirrors. */
const MARGIN_CELLS: number = 1.5;
/** Of an area's side. On a small map, a wider margin would swallow the neighbours. */
const MAX_MARGIN_SHARE: number = 1 / 4;

const X = { min: "minX", max: "maxX", cell: "cellX" } as const;
const Z = { min: "minZ", max: "maxZ", cell: "cellZ" } as const;
type Axis = typeof X | typeof Z;

export interface RegionPlan {
  readonly index: number;
  readonly area: Area;
}

/**
 * An area for each place, in proportion to its weight. The first cut parts even places from odd ones, the next goes by
 * their second bit, and so on. So one more place splits one area, and shifts the other borders only a little.
 */
export function areasOf(map: Area, weights: readonly number[]): Area[] {
  const areas: Area[] = [];
  const weightOf = (places: readonly number[]): number =>
    places.reduce((sum: number, place: number) => sum + (weights[place] ?? 0), 0);
  function share(area: Area, places: readonly number[], depth: number): void {
    if (places.length <= 1) {
      for (const place of places) areas[place] = area;
      return;
    }
    const even = places.filter((_: number, index: number) => index % 2 === 0);
    const odd = places.filter((_: number, index: number) => index % 2 === 1);
    const axis = axisAt(map, depth);
    const exact = weightOf(even) / weightOf(places);
    const ratio = Math.abs(exact - 1 / 2) < CUT_TOLERANCE ? 1 / 2 : exact;
    const [low, high] = cut(area, axis, area[axis.min] + lengthOf(area, axis) * ratio);
    share(low, even, depth + 1);
    share(high, odd, depth + 1);
  }
  share(boundsOf(map), [...weights.keys()], 0);
  return areas;
}

/** Regions of nearly equal size that tile the map. Those that are close in the list are close on the map. */
export function regionsOf(map: GridMap): RegionPlan[] {
  let areas = [boundsOf(map)];
  const sides = new Map([X, Z].map((axis: Axis) => [axis, lengthOf(map, axis)]));
  const sideOf = (axis: Axis): number => sides.get(axis) ?? 0;
  for (let depth = 0; depth < MAX_REGION_DEPTH; depth++) {
    const [axis] = [X, Z]
      .filter((each: Axis) => sideOf(each) / 2 >= MIN_REGION_CELLS * map[each.cell])
      .sort((a: Axis, b: Axis) => sideOf(b) - sideOf(a));
    if (axis === undefined) break;
    sides.set(axis, sideOf(axis) / 2);
    areas = areas.flatMap((area: Area) => cut(area, axis, (area[axis.min] + area[axis.max]) / 2));
  }
  return areas.map((area: Area, index: number) => Object.freeze({ index, area: Object.freeze(area) }));
}

/** The area that a player must leave before it is sent to another machine. */
export function withMargin(area: Area, map: GridMap): Area {
  const marginOf = (axis: Axis): number =>
    Math.min(MARGIN_CELLS * map[axis.cell], lengthOf(area, axis) * MAX_MARGIN_SHARE);
  const [x, z] = [marginOf(X), marginOf(Z)];
  return { minX: area.minX - x, maxX: area.maxX + x, minZ: area.minZ - z, maxZ: area.maxZ + z };
}

export function centreOf({ minX, maxX, minZ, maxZ }: Area): Point {
  return { x: (minX + maxX) / 2, z: (minZ + maxZ) / 2 };
}

/** The first of those whose area holds the point, or else the closest. */
export function nearestTo<Item extends { readonly area: Area }>(
  { x, z }: Point,
  items: readonly Item[],
): Item | undefined {
  let nearest: Item | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const item of items) {
    const { minX, maxX, minZ, maxZ } = item.area;
    const squared = (x - clamp(x, minX, maxX)) ** 2 + (z - clamp(z, minZ, maxZ)) ** 2;
    if (squared < least) [nearest, least] = [item, squared];
  }
  return nearest;
}

/** The longer side, had every earlier cut been in the middle. If it depended on the machines, one more could turn a cut. */
function axisAt(map: Area, depth: number): Axis {
  let [width, length] = [lengthOf(map, X), lengthOf(map, Z)];
  for (let cuts = 0; cuts < depth; cuts++) {
    if (width >= length) width /= 2;
    else length /= 2;
  }
  return width >= length ? X : Z;
}

function cut(area: Area, axis: Axis, at: number): [low: Area, high: Area] {
  return [
    { ...area, [axis.max]: at },
    { ...area, [axis.min]: at },
  ];
}

function lengthOf(area: Area, axis: Axis): number {
  return area[axis.max] - area[axis.min];
}

function boundsOf({ minX, maxX, minZ, maxZ }: Area): Area {
  return { minX, maxX, minZ, maxZ };
}
