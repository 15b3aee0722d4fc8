import type { Settings } from "../config/settings";
import type { ZonePlan } from "../game/node/cluster";

/** Raise this with any change to cluster.proto or batch.ts, or to their use, that an older node would misread. */
const CLUSTER_VERSION: number = 2;

/** The values that must be the same on all nodes of one world, by name. */
export type Traits = Readonly<Record<string, number | string>>;

export function traitsOf({ maxNearbyRadius }: Settings, { map, level }: ZonePlan, storeIdentity: string): Traits {
  const { spawn, ...grid } = map;
  const named = (prefix: string, values: object): [string, number][] =>
    Object.entries(values).map(([name, value]) => [prefix + name, value]);
  const entries = [...named("world.", grid), ...named("world.spawn.", spawn)].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    "the cluster protocol's version": CLUSTER_VERSION,
    "the database": storeIdentity,
    "the hash of the level's walls": level?.hash ?? "none",
    maxNearbyRadius,
    ...Object.fromEntries(entries),
  };
}

/** Describes the differences, or returns "" if there are none. */
export function differenceOf(ours: Traits, theirs: Traits): string {
  return Object.keys(ours)
    .filter((name: string) => ours[name] !== theirs[name])
    .map((name: string) => `${name} is ${ours[name]} here and ${theirs[name]} there`)
    .join(", ");
}

/** Goes into every subject, so that nodes which differ never hear each other. */
export function fingerprintOf(traits: Traits): string {
  return Bun.SHA256.hash(JSON.stringify(traits), "hex").slice(0, 8);
}
