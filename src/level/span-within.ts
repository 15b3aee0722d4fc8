import type { Volume } from "../api/level";
import type { Vector } from "../api/position";

/** The shares of the way at which a straight move enters and leaves the volume. The first is the greater if it misses. */
export function spanWithin(volume: Volume, from: Vector, to: Vector): [enters: number, leaves: number] {
  const { minY = Number.NEGATIVE_INFINITY, maxY = Number.POSITIVE_INFINITY } = volume;
  let [enters, leaves] = [0, 1];
  for (const [start, end, min, max] of [
    [from.x, to.x, volume.minX, volume.maxX],
    [from.y, to.y, minY, maxY],
    [from.z, to.z, volume.minZ, volume.maxZ],
  ] as const) {
    if (start === end && (start < min || start > max)) return [1, 0];
    if (start === end) continue;
    const [atMin, atMax] = [(min - start) / (end - start), (max - start) / (end - start)];
    enters = Math.max(enters, Math.min(atMin, atMax));
    leaves = Math.min(leaves, Math.max(atMin, atMax));
  }
  return [enters, leaves];
}
