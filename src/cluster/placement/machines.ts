import type { NodeStatus } from "../../gen/ninegrid/placement_pb";
import { type Claim, type Seat, seatsFor } from "./slots";

export type Status = Readonly<Omit<NodeStatus, "$typeName" | "$unknown">>;

export interface Member {
  readonly node: number;
  readonly status: Status;
}

/** The nodes that clients reach at one address: the workers of a process. */
export interface Machine {
  readonly urls: readonly string[];
}

export interface SeatedMachine extends Machine, Seat {
  readonly key: string;
  readonly members: readonly Member[];
  /** The workers that it was started with, so that the map stays as it is while one is replaced. */
  readonly weight: number;
  readonly takesPlayers: boolean;
  /** The types of zone whose set-up its game has, and those whose regions' set-up it has. */
  readonly zoneTypes: readonly string[];
  readonly regionTypes: readonly string[];
}

/** A zone, which may not exist yet. */
export interface ZoneKey {
  readonly id: number;
  readonly type: string;
}

export function machineKeyOf({ urls, process }: Pick<Status, "urls" | "process">): string {
  return urls.length > 0 ? urls.toSorted().join() : String(process);
}

/** In the order of their places, whatever order the members come in. */
export function machinesOf(members: readonly Member[]): SeatedMachine[] {
  const sorted = members.toSorted((a: Member, b: Member) => a.node - b.node);
  const groups = [...Map.groupBy(sorted, ({ status }: Member) => machineKeyOf(status))];
  groups.sort(([a], [b]) => (a < b ? -1 : 1));
  const seats = seatsFor(groups.map(([, group]) => claimOf(group)));
  return groups
    .map(([key, group], index: number) => ({
      ...(seats[index] as Seat),
      key,
      members: group,
      urls: group[0]?.status.urls ?? [],
      weight: Math.max(1, ...group.map(({ status }: Member) => status.workers)),
      takesPlayers: group.every(({ status }: Member) => status.takesPlayers),
      zoneTypes: group[0]?.status.zoneTypes ?? [],
      regionTypes: group[0]?.status.regionTypes ?? [],
    }))
    .sort((a: Seat, b: Seat) => a.place - b.place);
}

/** Deals the regions to the workers in turn. A worker that is replaced gets its own back. */
export function nodeForRegion({ members, weight }: SeatedMachine, region: number): number | undefined {
  const able = preferring(members, ({ status }: Member) => status.worker === region % weight);
  return able[Math.floor(region / weight) % able.length]?.node;
}

/** Rendezvous hashing: every node picks the same machine, and keeps to it while others come and go. */
export function machineForZone(machines: readonly SeatedMachine[], { id, type }: ZoneKey): SeatedMachine | undefined {
  const able = preferring(machines, ({ zoneTypes }: SeatedMachine) => zoneTypes.includes(type));
  const scoreOf = ({ key }: SeatedMachine): number => Bun.hash.xxHash32(key, id);
  return preferring(able, ({ takesPlayers }: SeatedMachine) => takesPlayers).toSorted(
    (a: SeatedMachine, b: SeatedMachine) => scoreOf(a) - scoreOf(b),
  )[0];
}

/** Those that pass the test, or all if none does. */
export function preferring<Item>(items: readonly Item[], test: (item: Item) => boolean): readonly Item[] {
  return items.some(test) ? items.filter(test) : items;
}

/** Workers may disagree for a moment. Each then adopts the lowest claim. */
function claimOf(members: readonly Member[]): Claim {
  const lowest = (field: keyof Claim): number | undefined => {
    const claimed = members.flatMap(({ status }: Member) => status[field] ?? []);
    return claimed.length > 0 ? Math.min(...claimed) : undefined;
  };
  return { slot: lowest("slot"), place: lowest("place") };
}
