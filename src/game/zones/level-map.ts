import type { Area, MapOptions, ZoneMap } from "../../api/map";
import { clamp } from "../../base/clamp";
import { resolveMap } from "../../config/resolve";
import type { LoadedLevel } from "../../level/load/loaded-level";

/** The map of a zone with a level. The level gives its bounds, and its spawn area unless the game gives one. */
export function mapOfLevel({ bounds, spawn }: LoadedLevel, options: MapOptions = {}): ZoneMap {
  return resolveMap({ ...options, ...bounds, spawn: options.spawn ?? (spawn && cutTo(bounds, spawn.area)) });
}

/** The `world` setting always has a spawn area, so here the level's own comes first. */
export function mainMapOf(level: LoadedLevel, world: ZoneMap): ZoneMap {
  const fits = Bun.deepEquals(cutTo(level.bounds, world.spawn), world.spawn);
  return mapOfLevel(level, { ...world, spawn: fits && !level.spawn ? world.spawn : undefined });
}

function cutTo(bounds: Area, { minX, maxX, minZ, maxZ }: Area): Area {
  const [x, z] = [
    (value: number): number => clamp(value, bounds.minX, bounds.maxX),
    (value: number): number => clamp(value, bounds.minZ, bounds.maxZ),
  ];
  return { minX: x(minX), maxX: x(maxX), minZ: z(minZ), maxZ: z(maxZ) };
}
