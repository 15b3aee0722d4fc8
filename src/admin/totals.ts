// Merges the reports of several nodes.

import type { CodeTime, NodeStatus, ZoneSummary, ZoneView } from "./reports";
import { MAX_FOUND_PLAYERS, MAX_LISTED_ZONES, type Matches, sortZones } from "./search";
import { MAX_DOTS } from "./zone-view";

const MAX_LISTED_CODE: number = 8;

export function totalStatus(all: readonly NodeStatus[], zoneFilter: string): NodeStatus {
  const zones = Map.groupBy(
    all.flatMap(({ zones }: NodeStatus) => zones),
    ({ name }: ZoneSummary) => name,
  );
  const totals = [...zones.values()].flatMap((parts) => totalSummary(parts) ?? []);
  return {
    players: sum(all, "players"),
    resuming: sum(all, "resuming"),
    entities: sum(all, "entities"),
    zones: sortZones(totals, zoneFilter).slice(0, MAX_LISTED_ZONES),
    matchingZoneCount: max(all, "matchingZoneCount"),
    zoneCount: max(all, "zoneCount"),
    code: slowest(totalCodeTimes(all.flatMap(({ code }: NodeStatus) => code))),
    commands: all[0]?.commands ?? [],
  };
}

export function totalView(parts: readonly ZoneView[]): ZoneView | undefined {
  const total = totalSummary(parts);
  if (total === undefined) return undefined;
  const { levelHash, machines = [], isInstance = false } = parts[0] ?? {};
  const summary = { ...total, levelHash, machines, isInstance };
  const bins = Map.groupBy(
    parts.flatMap(({ heat }: ZoneView) => heat),
    ([x, z]) => `${x} ${z}`,
  );
  const heat = Array.from(bins.values(), (same) =>
    same.reduce((a, b) => [a[0], a[1], a[2], a[3], a[4] + b[4], a[5] + b[5]]),
  );
  const dots = parts.flatMap((part: ZoneView) => part.dots);
  const players = dots.filter(([, , , isPlayer]) => isPlayer);
  if (players.length > MAX_DOTS || parts.some(({ listed }: ZoneView) => listed === "none"))
    return { ...summary, heat, listed: "none", dots: [], keys: [], resuming: [] };
  const fitsAll = dots.length <= MAX_DOTS && parts.every(({ listed }: ZoneView) => listed === "all");
  return {
    ...summary,
    heat,
    listed: fitsAll ? "all" : "players",
    dots: fitsAll ? [...players, ...dots.filter(([, , , isPlayer]) => !isPlayer)] : players,
    keys: parts.flatMap(({ keys }: ZoneView) => keys),
    resuming: parts.flatMap(({ resuming }: ZoneView) => resuming),
  };
}

export function totalMatches(parts: readonly Matches[]): Matches {
  const players = parts.flatMap((part: Matches) => part.players).sort((a, b) => Number(b.isExact) - Number(a.isExact));
  return { players: players.slice(0, MAX_FOUND_PLAYERS), count: sum(parts, "count") };
}

export function totalCodeTimes(parts: readonly CodeTime[]): CodeTime[] {
  const byName = Map.groupBy(parts, ({ name, at }: CodeTime) => `${at}\n${name}`);
  return Array.from(byName.values(), (same: CodeTime[]) =>
    same.reduce((a: CodeTime, b: CodeTime) => ({
      name: a.name,
      at: a.at,
      calls: a.calls + b.calls,
      totalMs: a.totalMs + b.totalMs,
      longestMs: Math.max(a.longestMs, b.longestMs),
      stalls: a.stalls + b.stalls,
      suspicions: a.suspicions + b.suspicions,
    })),
  );
}

/** Code that held up a tick comes first, however rarely it runs, and then the most suspected. */
function slowest(all: readonly CodeTime[]): CodeTime[] {
  const rank = ({ stalls, suspicions }: CodeTime): number => (stalls > 0 ? Number.MAX_VALUE : suspicions);
  return all.toSorted((a, b) => rank(b) - rank(a) || b.totalMs - a.totalMs).slice(0, MAX_LISTED_CODE);
}

function totalSummary(parts: readonly ZoneSummary[]): ZoneSummary | undefined {
  const [first] = parts;
  if (first === undefined) return undefined;
  return { name: first.name, map: first.map, players: sum(parts, "players"), entities: sum(parts, "entities") };
}

export function sum<Field extends string>(parts: readonly Partial<Record<Field, number>>[], field: Field): number {
  return parts.reduce((total: number, part) => total + (part[field] ?? 0), 0);
}

export function max<Field extends string>(parts: readonly Partial<Record<Field, number>>[], field: Field): number {
  return Math.max(0, ...parts.map((part) => part[field] ?? 0));
}
