import { create } from "@bufbuild/protobuf";
import { type Ticket, type TicketChanges, TicketChangesSchema } from "../../gen/ninegrid/queues_pb";

/** Past this many more changes than tickets, nobody is asking, and the log starts again. */
const SLACK: number = 1000;
/** How many new tickets one answer tells of. Thousands at once would hold up a pass, and make one huge bus message. */
export const TICKETS_PER_ANSWER: number = 1000;

interface Logged {
  readonly ticket: Ticket;
  readonly players: readonly unknown[];
  readonly sinceMs: number;
  readonly hold: unknown;
}

/** Tells the matcher which of this node's tickets have changed. One that lacks the last answer starts afresh. */
export class ChangeLog {
  private version: number = 1;
  /** Tickets that the matcher has been told of. Their changes never wait, or it would propose them again. */
  private readonly changed: Set<string> = new Set();
  /** The oldest first. */
  private untold: Set<string> = new Set();

  constructor(private readonly waits: ReadonlyMap<string, Logged>) {}

  noteNew(ticket: string): void {
    // A ticket that comes back may be one that the matcher still has.
    if (!this.changed.has(ticket)) this.untold.add(ticket);
  }

  note(ticket: string): void {
    if (this.untold.has(ticket)) {
      if (!this.waits.has(ticket)) this.untold.delete(ticket);
    } else if (this.changed.add(ticket).size > this.waits.size + SLACK) this.nextVersion();
  }

  since(version: number, nowMs: number): TicketChanges {
    const isWhole = version !== this.version;
    if (isWhole) this.untold = new Set(this.waits.keys());
    const added = this.untold.values().take(TICKETS_PER_ANSWER).toArray();
    for (const id of added) this.untold.delete(id);
    const changes = create(TicketChangesSchema, { isWhole });
    for (const id of isWhole ? added : [...this.changed, ...added]) {
      const wait = this.waits.get(id);
      if (wait === undefined) changes.ended.push(id);
      else {
        const { ticket, players, sinceMs, hold } = wait;
        const isHeld = hold !== undefined;
        const $typeName = "ninegrid.TicketChanges.Waiting";
        changes.waiting.push({ $typeName, ticket, waitedMs: nowMs - sinceMs, isHeld, playerCount: players.length });
      }
    }
    changes.version = this.nextVersion();
    return changes;
  }

  private nextVersion(): number {
    this.changed.clear();
    return ++this.version;
  }
}
