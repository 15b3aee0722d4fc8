import type { Cancel } from "../base/clock";
import type { Reach } from "../game/node/cluster";
import type { ZoneHandle } from "../game/zones/zone";
import type { Description } from "../gen/ninegrid/entities_pb";
import type { Bookmark, MessageLog } from "./message-log";
import { type MessageRouter, reaches } from "./message-router";
import type { Occupant } from "./sector";
import type { Sectors } from "./sectors";

/** A player who may be about to arrive here, or to come back. */
export interface Expectation {
  readonly entity: Description;
  readonly groups: readonly string[];
  /** The player may be owed any message from here on. */
  readonly bookmark: Bookmark;
  /** Does nothing the second time. */
  close(): void;
}

interface ExpectationParts {
  readonly sectors: Sectors;
  readonly router: MessageRouter;
  readonly messageLog: MessageLog;
}

/** Makes this node see and hear all that some players would if they were here. */
export class Expectations {
  private readonly byId: Map<number, Expectation> = new Map();

  constructor(private readonly parts: ExpectationParts) {}

  has(id: number): boolean {
    return this.byId.has(id);
  }

  /** Those whom a `Reach` selects. For a moment no node has them, and a query must not miss them then. */
  in(reach: Reach): Description[] {
    return this.select(({ entity, groups }: Expectation) =>
      reaches(reach, entity, (group: string) => groups.includes(group)),
    );
  }

  ofAccount(account: string): Description[] {
    return this.select(({ entity }: Expectation) => entity.account === account);
  }

  open(entity: Description, groups: readonly string[], zone: ZoneHandle): Expectation {
    const { sectors, router, messageLog } = this.parts;
    const occupant: Occupant = { changed(): void {} };
    const tile = sectors.place(occupant, undefined, zone, entity);
    const subscriptions: Cancel[] = groups.map((group: string) => router.listen({ group }));
    const bookmark = messageLog.open();
    const close = (): void => {
      if (this.byId.get(entity.id) !== expectation) return;
      this.byId.delete(entity.id);
      sectors.remove(occupant, tile);
      for (const cancel of subscriptions) cancel();
      messageLog.close(bookmark);
      zone.release();
    };
    const expectation: Expectation = { entity, groups, bookmark, close };
    zone.hold();
    this.byId.set(entity.id, expectation);
    return expectation;
  }

  private select(matches: (expectation: Expectation) => boolean): Description[] {
    return [...this.byId.values()].filter(matches).map(({ entity }: Expectation) => entity);
  }
}
