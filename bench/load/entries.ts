import type { GridMap } from "../../src/api/map";
import { clamp } from "../../src/base/clamp";
import { type Place, TRAIL_MS, type Walker } from "../walker";

/** The search goes back in long strides, and then halves the last one. */
const STRIDE_MS: number = 32;
const PRECISION_MS: number = 2;

/**
 * For how long two walkers have truly been in each other's nine cells, looking back no further than `sinceMs`. It is 0 if
 * they are not yet. With a `margin`, they must stay in sight even if each is moved by that much.
 */
export function inSightForMs(
  map: GridMap,
  a: Walker,
  b: Walker,
  sinceMs: number,
  nowMs: number,
  margin: number,
): number {
  const limitMs = Math.min(nowMs - sinceMs, TRAIL_MS);
  const wasInSight = (agoMs: number): boolean =>
    agoMs <= limitMs && inSight(map, a.placeAt(nowMs - agoMs), b.placeAt(nowMs - agoMs), margin);
  if (!wasInSight(0)) return 0;
  let agoMs = 0;
  for (let strideMs = STRIDE_MS; strideMs >= PRECISION_MS; strideMs /= 2)
    while (wasInSight(agoMs + strideMs)) agoMs += strideMs;
  return agoMs;
}

function inSight({ minX, maxX, minZ, maxZ, cellX, cellZ }: GridMap, a: Place, b: Place, margin: number): boolean {
  return (
    cellsApart(a.x - minX, b.x - minX, margin, cellX, maxX - minX) <= 1 &&
    cellsApart(a.z - minZ, b.z - minZ, margin, cellZ, maxZ - minZ) <= 1
  );
}

function cellsApart(a: number, b: number, margin: number, cellSize: number, mapSize: number): number {
  const cellAt = (at: number): number => clamp(Math.floor(at / cellSize), 0, mapSize / cellSize - 1);
  return cellAt(Math.max(a, b) + margin) - cellAt(Math.min(a, b) - margin);
}
