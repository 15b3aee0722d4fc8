import type { Clock } from "../../base/clock";
import { pause } from "../../base/eventually";
import { StartupError } from "../../base/startup-error";
import type { KeyValue } from "../../bus/bus";
import { MAIN_ZONE_ID } from "../../game/zones/zones";
import type { NodeLease, Term } from "../node-lease";
import { differenceOf, type Traits } from "../traits";

/** When the last owner had other settings, its remaining nodes get this long to take the zone over first. */
const TAKEOVER_DELAY_MS: number = 2000;

interface Holder {
  readonly id: number;
  readonly term: string;
  /** Stored for the main zone only. */
  readonly traits?: Traits;
}

/** Decides which node owns each zone: the one whose live term is stored under the zone's name. */
export class ZoneClaims {
  constructor(
    private readonly keyValue: KeyValue,
    private readonly lease: NodeLease,
    private readonly traits: Traits,
    private readonly clock: Clock,
    /** Called before a dead term's zone is claimed, so that its entities are removed before new ones are spawned. */
    private readonly onDeadTerm: (term: string) => void,
  ) {}

  /** Never "gone" if `isNew`. Rejects with a StartupError if the main zone's owner has different settings. */
  async claim(name: string, id: number, term: Term, isNew: boolean): Promise<"ours" | "theirs" | "gone"> {
    const entry = await this.keyValue.read(keyOf(name));
    const holder: Holder | undefined = entry?.value ? JSON.parse(entry.value) : undefined;
    if (!isNew && entry && holder?.id !== id) return "gone";
    const difference = holder?.traits ? differenceOf(this.traits, holder.traits) : "";
    if (holder && holder.term !== term.name && (await this.lease.isAlive(holder.term))) {
      if (difference) throw new StartupError(`this node does not match the cluster that is running: ${difference}.`);
      return "theirs";
    }
    if (holder && holder.term !== term.name) this.onDeadTerm(holder.term);
    if (difference) await pause(TAKEOVER_DELAY_MS, this.clock);
    const ours: Holder = { id, term: term.name, traits: id === MAIN_ZONE_ID ? this.traits : undefined };
    return (await this.keyValue.write(keyOf(name), JSON.stringify(ours), entry?.revision ?? 0)) ? "ours" : "theirs";
  }

  /** Leaves a tombstone, so that a node that missed the zone's destruction does not take the zone over. */
  async giveUp(name: string, id: number): Promise<void> {
    const entry = await this.keyValue.read(keyOf(name));
    if (entry?.value && JSON.parse(entry.value).id === id) await this.keyValue.write(keyOf(name), "", entry.revision);
  }
}

function keyOf(name: string): string {
  return `zone.${Bun.SHA256.hash(name, "hex").slice(0, 32)}`;
}
