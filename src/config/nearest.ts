import { closest, distance } from "fastest-levenshtein";

/** The candidate that `given` is probably a slip for, whatever its letter case and separators. */
export function nearest(given: string, candidates: readonly string[]): string | undefined {
  const target = plain(given);
  const spellings = candidates.map(plain);
  const best = closest(target, spellings);
  const isClose =
    distance(target, best) <= Math.max(2, target.length / 3) || (target.length > 3 && best.startsWith(target));
  return isClose ? candidates[spellings.indexOf(best)] : undefined;
}

/** Without letter case and separators. */
export function plain(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}
