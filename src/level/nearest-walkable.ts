import { clamp } from "../base/clamp";
import { FREE, SOLID, type WallMap } from "./wall-map";
import { lengthOf, type Spot, type Walls } from "./walls";

/** The place keeps this far from walls, in tiles, so that rounding does not put it back in one. */
const MARGIN: number = 1 / 16;
/** How many places are tried along each side of a tile: one with walls of its own, or a free one by a door or a wall. */
const SHAPE_SAMPLES: number = 8;
const FREE_SAMPLES: number = 2;
/** A body that fits nowhere would otherwise be tried all over the map, which takes seconds. Solid tiles do not count. */
const MAX_TRIES: number = 25_000;

/** Searches square rings of tiles outward, until no further ring can hold a nearer place. */
export function nearestWalkable(walls: Walls, spot: Spot, radius: number): Spot | undefined {
  if (walls.isWalkable(spot, radius)) return spot;
  const { minX, minZ, tileSize, columns, rows, tiles } = walls.map;
  const clearance = radius + MARGIN * tileSize;
  const column = clamp(Math.floor((spot.x - minX) / tileSize), 0, columns - 1);
  const row = clamp(Math.floor((spot.z - minZ) / tileSize), 0, rows - 1);
  // For a spot off the map, distances count from the map's edge.
  const from = { x: clamp(spot.x, minX, walls.bounds.maxX), z: clamp(spot.z, minZ, walls.bounds.maxZ) };
  let best: { readonly spot: Spot; readonly distance: number } | undefined;
  let tries = 0;

  function tryPlace(x: number, z: number, room: number): boolean {
    const distance = lengthOf(from, { x, z });
    if (best && distance >= best.distance) return true;
    tries++;
    const isFree = walls.isWalkable({ x, z }, room);
    if (isFree) best = { spot: { x, z }, distance };
    return isFree;
  }

  function tryTile(atColumn: number, atRow: number): void {
    const shape = tiles[atRow * columns + atColumn];
    const [left, near] = [minX + atColumn * tileSize, minZ + atRow * tileSize];
    const inset = Math.min(clearance, tileSize / 2);
    const x = clamp(from.x, left + inset, left + tileSize - inset);
    const z = clamp(from.z, near + inset, near + tileSize - inset);
    if (tryPlace(x, z, radius) && shape === FREE) return;
    const samples = shape === FREE ? FREE_SAMPLES : SHAPE_SAMPLES;
    const step = tileSize / samples;
    for (let across = 0; across < samples; across++)
      for (let along = 0; along < samples; along++) tryPlace(left + across * step, near + along * step, clearance);
  }

  for (let ring = 0; ring < Math.max(columns, rows) && tries < MAX_TRIES; ring++) {
    if (best && best.distance < (ring - 1) * tileSize) break;
    forEachInRing(walls.map, column, row, ring, tryTile);
  }
  return best?.spot;
}

/** Visits the tiles that are not solid, among those that are `ring` tiles from one along either axis. */
function forEachInRing(
  { columns, rows, tiles }: WallMap,
  column: number,
  row: number,
  ring: number,
  visit: (column: number, row: number) => void,
): void {
  const [lastColumn, lastRow] = [Math.min(columns - 1, column + ring), Math.min(rows - 1, row + ring)];
  for (let atRow = Math.max(0, row - ring); atRow <= lastRow; atRow++) {
    const stride = Math.abs(atRow - row) === ring ? 1 : 2 * ring;
    const first = column >= ring ? column - ring : stride === 1 ? 0 : column + ring;
    for (let atColumn = first; atColumn <= lastColumn; atColumn += stride)
      if (tiles[atRow * columns + atColumn] !== SOLID) visit(atColumn, atRow);
  }
}
