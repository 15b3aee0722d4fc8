// During a transfer, both nodes get all of the player's messages. Each carries its sender's serial, and the old node
// hands over a cut: the last serial that it had from each sender. So the new node delivers exactly the rest.

import type { Visibility } from "../api/visibility";
import type { Clock } from "../base/clock";
import type { ChatMessage } from "../game/chat/hearing";
import type { Reach } from "../game/node/cluster";
import { MESSAGE_COST_BYTES } from "../world/cell-messages";
import type { Entity, Message, WorldCell } from "../world/entity";
import type { Sighting } from "../world/viewer";
import { isAfter, type Stamp } from "./exchange";

const MAX_BYTES: number = 64 * 1024 * 1024;
/** Longer than a message can take on a working bus. */
const CUT_LIFE_MS: number = 10_000;

export type Delivery =
  | { readonly type: "post"; readonly message: ChatMessage; readonly visibility: Visibility; readonly reach: Reach }
  | {
      readonly type: "nearby";
      readonly message: Message;
      readonly visibility: Visibility;
      readonly about: Sighting<Entity>;
      readonly cell: WorldCell;
    }
  | { readonly type: "tell"; readonly target: number; readonly name: string; readonly body: Uint8Array }
  | { readonly type: "kick"; readonly player?: number; readonly account?: string; readonly reason: string };

/** By sender, the serial of the last message that a player has been given. */
export type Cut = Readonly<Record<number, number>>;

/** A place in the log. All that follows it is kept until it is closed. */
export interface Bookmark {
  readonly start: number;
}

interface Entry extends Stamp {
  readonly delivery: Delivery;
}

/** A player's cut, where it is ahead of what this node has had from the sender. */
interface Lead {
  readonly player: number;
  readonly serial: number;
  readonly untilMs: number;
}

/** The messages that this node has sent or received while it expected a player. */
export class MessageLog {
  private readonly bookmarks: Set<Bookmark> = new Set();
  private entries: Entry[] = [];
  /** The number of `entries[0]`. */
  private first: number = 0;
  private bytes: number = 0;
  /** By sender. */
  private readonly leads: Map<number, Lead[]> = new Map();

  constructor(private readonly clock: Clock) {}

  get isOpen(): boolean {
    return this.bookmarks.size > 0;
  }

  open(): Bookmark {
    const bookmark = { start: this.first + this.entries.length };
    this.bookmarks.add(bookmark);
    return bookmark;
  }

  close(bookmark: Bookmark): void {
    this.bookmarks.delete(bookmark);
    if (!this.isOpen) this.dropBefore(this.first + this.entries.length);
  }

  /** False if the log has overflowed since. */
  hasAllSince({ start }: Bookmark): boolean {
    return start >= this.first;
  }

  add({ from, serial }: Stamp, delivery: Delivery): void {
    if (!this.isOpen || ("message" in delivery && delivery.message.isUnreliable)) return;
    this.entries.push({ from, serial, delivery });
    this.bytes += bytesOf(delivery);
    if (this.bytes > MAX_BYTES) this.dropBefore(this.first + Math.ceil(this.entries.length / 2));
  }

  /** What came after both, in order. */
  since({ start }: Bookmark, cut: Cut): Delivery[] {
    return this.entries.slice(Math.max(0, start - this.first)).flatMap(({ from, serial, delivery }: Entry) => {
      const last = cut[from];
      return last === undefined || isAfter(serial, last) ? delivery : [];
    });
  }

  /** A player has arrived, and may have had messages that are still on their way here. `heard` is this node's own cut. */
  noteCut(player: number, cut: Cut, heard: Cut): void {
    const untilMs = this.clock.now() + CUT_LIFE_MS;
    for (const [node, serial] of Object.entries(cut)) {
      const last = heard[Number(node)];
      if (last === undefined || isAfter(serial, last))
        this.leads.getOrInsert(Number(node), []).push({ player, serial, untilMs });
    }
  }

  /** The players who were given a message by their last node. Undefined if there are none, as is usual. */
  whoHad({ from, serial }: Stamp): ReadonlySet<number> | undefined {
    if (!this.leads.has(from)) return undefined;
    const ahead = this.keepLeads(from, (lead: Lead) => !isAfter(serial, lead.serial));
    return ahead.length > 0 ? new Set(ahead.map(({ player }: Lead) => player)) : undefined;
  }

  sweep(): void {
    const [oldest] = this.bookmarks;
    if (oldest) this.dropBefore(oldest.start);
    for (const node of this.leads.keys()) this.keepLeads(node, ({ untilMs }: Lead) => untilMs > this.clock.now());
  }

  private keepLeads(node: number, keeps: (lead: Lead) => boolean): Lead[] {
    const kept = this.leads.get(node)?.filter(keeps) ?? [];
    if (kept.length > 0) this.leads.set(node, kept);
    else this.leads.delete(node);
    return kept;
  }

  private dropBefore(number: number): void {
    const dropped = this.entries.splice(0, Math.max(0, number - this.first));
    this.first += dropped.length;
    for (const { delivery } of dropped) this.bytes -= bytesOf(delivery);
  }
}

function bytesOf(delivery: Delivery): number {
  if (delivery.type === "kick") return MESSAGE_COST_BYTES + delivery.reason.length;
  return MESSAGE_COST_BYTES + (delivery.type === "tell" ? delivery : delivery.message).body.length;
}
