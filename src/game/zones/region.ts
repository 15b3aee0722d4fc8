import type { LevelObject } from "../../api/level";
import type { Area } from "../../api/map";
import type { Point } from "../../api/position";
import type { Region, Zone } from "../../api/zones";
import { checkPlace } from "../hooks/arguments";

/** See `Region` in the API. */
export function regionOf({ map, level }: Zone, { index, area }: Pick<Region, "index" | "area">): Region {
  // A border belongs to the region after it, and the outer regions reach past the map's edges.
  const reach: Area = {
    minX: area.minX > map.minX ? area.minX : Number.NEGATIVE_INFINITY,
    maxX: area.maxX < map.maxX ? area.maxX : Number.POSITIVE_INFINITY,
    minZ: area.minZ > map.minZ ? area.minZ : Number.NEGATIVE_INFINITY,
    maxZ: area.maxZ < map.maxZ ? area.maxZ : Number.POSITIVE_INFINITY,
  };
  const has = ({ x, z }: Point): boolean => x >= reach.minX && x < reach.maxX && z >= reach.minZ && z < reach.maxZ;
  return {
    index,
    area: { ...area },
    objects: level?.objects.filter(({ position }: LevelObject) => has(position)) ?? [],
    contains: (point: Point): boolean => has(checkPlace(point)),
  };
}
