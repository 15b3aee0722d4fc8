// A bounding volume hierarchy in flat arrays. Nodes are in depth-first order, so a walk needs no stack.

import type { Volume } from "../../api/level";
import type { Vector } from "../../api/position";

const LEAF_SIZE: number = 4;
/** Stands in for zero as a divisor. */
const TINY: number = 1e-30;

export type Box = Required<Volume>;

export interface BoxTree {
  /** Each node's lowest x, y and z, then its highest. */
  readonly boxes: Float32Array;
  /** For each node, the first that is not beneath it. A leaf's is the very next. */
  readonly skips: Uint32Array;
  /** Where each node's items start. A leaf's end where the next node's start. */
  readonly starts: Uint32Array;
  readonly items: Uint32Array;
}

export interface ItemVisitor {
  /** Items beyond this share of the way are of no more interest. */
  readonly share: number;
  visit(item: number): void;
}

/** `pointsOf` gives the x, y and z of each of an item's points in turn. */
export function buildTree(count: number, pointsOf: (item: number) => ArrayLike<number>): BoxTree {
  const own = new Float32Array(6 * count);
  for (let item = 0; item < count; item++) {
    const { minX, minY, minZ, maxX, maxY, maxZ } = boxOf(pointsOf(item));
    own.set([minX, minY, minZ, maxX, maxY, maxZ], 6 * item);
  }
  const items = new Uint32Array(count).map((_: number, index: number): number => index);
  const boxes = new Float32Array(12 * count);
  const [skips, starts] = [new Uint32Array(2 * count), new Uint32Array(2 * count + 1)];
  let nodes = 0;

  const lowOf = (item: number, axis: number): number => own[6 * item + axis] ?? 0;
  const highOf = (item: number, axis: number): number => own[6 * item + axis + 3] ?? 0;

  function addNode(start: number, end: number): void {
    const node = nodes++;
    let [widest, longAxis, middle] = [0, 0, 0];
    for (let axis = 0; axis < 3; axis++) {
      let [low, high] = [Infinity, -Infinity];
      for (let at = start; at < end; at++) {
        low = Math.min(low, lowOf(items[at] ?? 0, axis));
        high = Math.max(high, highOf(items[at] ?? 0, axis));
      }
      [boxes[6 * node + axis], boxes[6 * node + axis + 3]] = [low, high];
      if (high - low > widest) [widest, longAxis, middle] = [high - low, axis, (low + high) / 2];
    }
    starts[node] = start;
    if (end - start > LEAF_SIZE) {
      const split = splitOf(start, end, longAxis, widest, middle);
      addNode(start, split);
      addNode(split, end);
    }
    skips[node] = nodes;
  }

  /** Large items, such as a floor, are set apart first. Left among the rest, they would swell every box above them. */
  function splitOf(start: number, end: number, axis: number, width: number, middle: number): number {
    const isLarge = (item: number): boolean => highOf(item, axis) - lowOf(item, axis) > width / 2;
    const isLow = (item: number): boolean => highOf(item, axis) + lowOf(item, axis) < 2 * middle;
    return partition(items, start, end, isLarge) ?? partition(items, start, end, isLow) ?? (start + end) >> 1;
  }

  if (count > 0) addNode(0, count);
  starts[nodes] = count;
  return { boxes: boxes.slice(0, 6 * nodes), skips: skips.slice(0, nodes), starts: starts.slice(0, nodes + 1), items };
}

/** Moves the items that pass to the front, and gives where the others start. Undefined if it is all or none. */
function partition(
  items: Uint32Array,
  start: number,
  end: number,
  passes: (item: number) => boolean,
): number | undefined {
  let split = start;
  for (let at = start; at < end; at++) {
    const item = items[at] ?? 0;
    if (!passes(item)) continue;
    items[at] = items[split] ?? 0;
    items[split++] = item;
  }
  return split > start && split < end ? split : undefined;
}

/** At least the items that overlap the volume. */
export function itemsIn({ boxes, skips, starts, items }: BoxTree, volume: Volume): number[] {
  const { minX, minY = -Infinity, minZ, maxX, maxY = Infinity, maxZ } = volume;
  const found: number[] = [];
  for (let node = 0; node < skips.length; ) {
    const at = 6 * node;
    const skip = skips[node] ?? 0;
    const isNear =
      (boxes[at] ?? 0) <= maxX &&
      (boxes[at + 3] ?? 0) >= minX &&
      (boxes[at + 2] ?? 0) <= maxZ &&
      (boxes[at + 5] ?? 0) >= minZ &&
      (boxes[at + 1] ?? 0) <= maxY &&
      (boxes[at + 4] ?? 0) >= minY;
    if (isNear && skip === node + 1)
      for (let index = starts[node] ?? 0; index < (starts[skip] ?? 0); index++) found.push(items[index] ?? 0);
    node = isNear ? node + 1 : skip;
  }
  return found;
}

/** Visits at least the items within `margin` of a line, which must be above zero. */
export function visitAlong(tree: BoxTree, from: Vector, to: Vector, margin: number, visitor: ItemVisitor): void {
  const { boxes, skips, starts, items } = tree;
  const perX = 1 / (to.x - from.x || TINY);
  const perY = 1 / (to.y - from.y || TINY);
  const perZ = 1 / (to.z - from.z || TINY);
  // On each axis, the line enters a box by its low side or by its high one.
  const entryX = perX > 0 ? 0 : 3;
  const entryY = perY > 0 ? 1 : 4;
  const entryZ = perZ > 0 ? 2 : 5;
  const padX = margin * Math.abs(perX);
  const padY = margin * Math.abs(perY);
  const padZ = margin * Math.abs(perZ);
  const { x, y, z } = from;
  for (let node = 0; node < skips.length; ) {
    const at = 6 * node;
    const skip = skips[node] ?? 0;
    const entry = Math.max(
      0,
      ((boxes[at + entryX] ?? 0) - x) * perX - padX,
      ((boxes[at + entryY] ?? 0) - y) * perY - padY,
      ((boxes[at + entryZ] ?? 0) - z) * perZ - padZ,
    );
    const isNear =
      entry <= ((boxes[at + 3 - entryX] ?? 0) - x) * perX + padX &&
      entry <= ((boxes[at + 7 - entryZ] ?? 0) - z) * perZ + padZ &&
      entry <= ((boxes[at + 5 - entryY] ?? 0) - y) * perY + padY &&
      entry <= 1 &&
      entry <= visitor.share;
    if (isNear && skip === node + 1)
      for (let index = starts[node] ?? 0; index < (starts[skip] ?? 0); index++) visitor.visit(items[index] ?? 0);
    node = isNear ? node + 1 : skip;
  }
}

/** The box around all items. */
export function extentOf(tree: BoxTree): Box {
  return boxOf(tree.boxes.subarray(0, 6));
}

export function boxOf(points: ArrayLike<number>): Box {
  const box = { minX: Infinity, maxX: -Infinity, minY: Infinity, maxY: -Infinity, minZ: Infinity, maxZ: -Infinity };
  for (let at = 0; at < points.length; at += 3) {
    box.minX = Math.min(box.minX, points[at] ?? 0);
    box.maxX = Math.max(box.maxX, points[at] ?? 0);
    box.minY = Math.min(box.minY, points[at + 1] ?? 0);
    box.maxY = Math.max(box.maxY, points[at + 1] ?? 0);
    box.minZ = Math.min(box.minZ, points[at + 2] ?? 0);
    box.maxZ = Math.max(box.maxZ, points[at + 2] ?? 0);
  }
  return box;
}
