import type { Lender } from "../accounts/transactions";
import type { EntityRef } from "../api/entities";
import type { Cancel } from "../base/clock";
import type { Entity, Witness } from "../world/entity";
import type { Message } from "../world/viewer";
import type { Visibility } from "../world/visibility";
import type { ZoneHandle } from "./handles/zone";
import type { ZonePlan } from "./zones";

/** Some players, wherever they are. With nothing set, everyone. */
export interface Reach {
  readonly zone?: number;
  readonly group?: string;
  readonly ids?: number[];
}

/** The other nodes, as the game's handles need them. Nothing here concerns this node's own players. */
export interface Cluster {
  /** This one too. */
  readonly nodeCount: number;
  /** It holds its lease. */
  readonly isInTouch: boolean;
  nextId(): number;
  /** Tells other nodes of one of our entities. */
  heraldFor(entity: Entity): Witness;
  /** Has what is posted to a zone or a group come here. */
  listen(reach: Reach): Cancel;
  /** With a visibility, only to those whom it admits. */
  post(reach: Reach, message: Message, visibility?: Visibility): void;
  postNearby(about: Entity, message: Message): void;
  find(id: number): Promise<EntityRef | undefined>;
  findAccount(
    account: string,
  ): Promise<{ readonly player: EntityRef | undefined; readonly clients: readonly string[] }>;
  players(reach: Reach): Promise<EntityRef[]>;
  kickAccount(account: string, reason: string): void;
  /** Undefined if no other node has that id. */
  lenderOf(id: number): Lender | undefined;
  createZone(plan: ZonePlan): Promise<ZoneHandle>;
  zoneDestroyed(zone: ZoneHandle): void;
  /** 0 if any node has a player in it, or does not answer. */
  zoneEmptyForMs(zone: ZoneHandle): Promise<number>;
}
