import type { Area, MapOptions, ZoneMap } from "../../api/map";
import { clamp } from "../../base/clamp";
import { messageOf } from "../../base/errors";
import { StartupError } from "../../base/startup-error";
import { resolveMap } from "../../config/resolve";
import type { LoadedLevel } from "../../level/load/loaded-level";

/** The map of a zone with a level. The level gives its bounds, and its spawn area unless the game gives one. */
export function mapOfLevel({ bounds, spawn }: LoadedLevel, options: MapOptions = {}): ZoneMap {
  return resolveMap({ ...options, ...bounds, spawn: options.spawn ?? (spawn && cutTo(bounds, spawn.area)) });
}

/** The `world` setting always has a spawn area, which counts here only if it is not the default one. */
export function mainMapOf(level: LoadedLevel, { spawn, ...grid }: ZoneMap): ZoneMap {
  const isGiven = !Bun.deepEquals(spawn, resolveMap(grid).spawn);
  try {
    return mapOfLevel(level, { ...grid, spawn: isGiven ? spawn : undefined });
  } catch (cause) {
    throw new StartupError(`world does not fit the level: ${String(messageOf(cause)).replaceAll("map.", "world.")}.`, {
      cause,
    });
  }
}

function cutTo(bounds: Area, { minX, maxX, minZ, maxZ }: Area): Area {
  const [x, z] = [
    (value: number): number => clamp(value, bounds.minX, bounds.maxX),
    (value: number): number => clamp(value, bounds.minZ, bounds.maxZ),
  ];
  return { minX: x(minX), maxX: x(maxX), minZ: z(minZ), maxZ: z(maxZ) };
}
