import type { EntityRef } from "../../api/entities";
import type { Volume } from "../../api/level";
import type { ZoneMap } from "../../api/map";
import type { Visibility } from "../../api/visibility";
import type { Zone } from "../../api/zones";
import type { Cancel } from "../../base/clock";
import type { QueueAnswer, QueueQuestion } from "../../gen/ninegrid/queues_pb";
import type { LoadedLevel } from "../../level/load/loaded-level";
import type { Entity, EntityObserver, Message } from "../../world/entity";
import type { RemoteStorage } from "./remote-storage";

/** Selects players on any node. With no field set, it selects everyone. */
export interface Reach {
  readonly zone?: number;
  readonly group?: string;
  readonly ids?: number[];
}

/** All that a node needs in order to make a zone. */
export interface ZonePlan {
  readonly name: string;
  readonly type: string;
  readonly map: ZoneMap;
  readonly level?: LoadedLevel;
  readonly destroyWhenEmptyMs?: number;
}

/** A trigger's handlers. */
export interface TriggerSink {
  crossed(entity: EntityRef, isInside: boolean): void;
}

export interface QueueReply {
  readonly answer: QueueAnswer;
  /** Those whom the answer names. */
  readonly players: readonly EntityRef[];
}

/** The other nodes, as the game's handles need them. Nothing here concerns this node's own players. */
export interface Cluster {
  /** This node's id among the others. */
  readonly node: number;
  readonly otherNodes: readonly number[];
  /** Includes this node. */
  readonly nodeCount: number;
  /** Whether this node holds its lease. */
  readonly isInTouch: boolean;
  /** It is handing its players over, or shutting down. Never true of a node that runs alone. */
  readonly isStopping: boolean;
  readonly storage: RemoteStorage;
  nextId(): number;
  /** Starts to replicate one of this node's entities to the other nodes. */
  publish(entity: Entity): EntityObserver | undefined;
  /** Subscribes this node to the messages for a zone or a group. */
  listen(reach: Reach): Cancel;
  /** With a visibility, the message goes only to the players who may see an entity of that visibility. */
  post(reach: Reach, message: Message, visibility?: Visibility): void;
  postNearby(about: Entity, message: Message): void;
  find(id: number): Promise<EntityRef | undefined>;
  findAccount(
    account: string,
  ): Promise<{ readonly player: EntityRef | undefined; readonly clients: readonly string[] }>;
  players(reach: Reach): Promise<EntityRef[]>;
  /** From each node that answers, its players in the zones of a type, by the zone's id. */
  headCounts(type: string): Promise<Readonly<Record<number, number>>[]>;
  /** The other node that has this id, if any does. */
  ownerOf(id: number): number | undefined;
  /** The node that has this id, which may be this one, and during a transfer the next. */
  nodesOf(id: number): readonly number[];
  /** A group's members who may be about to arrive here, or to come back. */
  expectedIn(group: string): number[];
  /** Undefined if no answer comes in time. */
  askQueues(node: number, question: QueueQuestion, timeoutMs: number): Promise<QueueReply | undefined>;
  kickAccount(account: string, reason: string): void;
  /** Resolves once this node or another has set the zone up. */
  createZone(plan: ZonePlan): Promise<Zone>;
  /** Gives the other nodes a closed door, or with `trigger` an area whose crossings they must report. */
  shareArea(zone: number, area: Volume, trigger?: TriggerSink): Cancel;
  /** A player who stands in one of this node's shared triggers has come from another node, or has gone to one. */
  noteTransferInside(trigger: TriggerSink, player: EntityRef, isHere: boolean): void;
  zoneDestroyed(zone: Zone): void;
  /** How long the other nodes have had no player in the zone. 0 if any node has a player there, or does not answer. */
  zoneEmptyForMs(id: number): Promise<number>;
}
