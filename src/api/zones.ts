import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Cancel } from "../base/clock";
import type { EntityRef, Npc } from "./entities";
import type { Kind, OneOf } from "./kinds";
import type { Level, LevelObject, LevelOptions, Volume } from "./level";
import type { Area, MapOptions, ZoneMap } from "./map";
import type { Audience, Point, TimerOwner, Visibility } from "./values";

/** A named part of the world, with a map of its own. Nothing is seen from one zone to another. */
export interface Zone extends Audience, TimerOwner {
  readonly name: string;
  /** Chooses its `onZoneSetup` and `onRegionSetup` hooks. */
  readonly type: string;
  readonly map: ZoneMap;
  /** Undefined in a zone without one. */
  readonly level: Level | undefined;
  /** False once it is destroyed. Spawning in it or entering it then throws. */
  readonly exists: boolean;
  spawn<K extends Kind>(kind: K, point: Point, options?: SpawnOptions<K>): Npc<K>;
  players(): Promise<EntityRef[]>;
  /** Calls the handlers as entities enter and leave an area, on any node. It ends with the zone. */
  trigger<K extends Kind = Kind>(area: Volume, handlers: TriggerHandlers<K>): Cancel;
  /** Removes its server entities, ends its timers, and sends its players to the main zone's spawn area. Persistent entities stay stored. */
  destroy(): void;
}

/** A piece of a zone's map, which one node serves. The regions of a zone depend on its map alone. */
export interface Region {
  /** Counts from 0 within its zone. */
  readonly index: number;
  readonly area: Area;
  /** The level's objects whose positions it contains. Empty in a zone without a level. */
  readonly objects: readonly LevelObject[];
  /** Each point is in exactly one region, even one on a border. A point off the map is in the nearest. */
  contains(point: Point): boolean;
}

/** `count` is how many are inside, once this one has entered or left. */
export interface TriggerHandlers<K extends Kind = Kind> {
  /** Others are neither reported nor counted. */
  readonly kind?: OneOf<K>;
  /** Also called for each entity that is in the area when the trigger is made. */
  readonly onEnter?: (entity: EntityRef<K>, count: number) => unknown;
  /** Also called for an entity that despawns, logs out or changes zone while inside. */
  readonly onLeave?: (entity: EntityRef<K>, count: number) => unknown;
}

export interface SpawnOptions<K extends Kind> {
  readonly state?: MessageInitShape<K["state"]>;
  readonly visibility?: Visibility;
}

export interface ZoneOptions {
  /** Names the set-up hooks to run, such as "dungeon" for "dungeon:7". The default is the zone's name. */
  readonly type?: string;
  /** As the `world` setting, with the same defaults. */
  readonly map?: MapOptions;
  /** A .tmx, .tmj, .json, .glb or .gltf file. It gives the zone its walls and its bounds. */
  readonly level?: string | URL;
  readonly levelOptions?: LevelOptions;
  /** Destroys the zone once it has had no player for this long. */
  readonly destroyWhenEmptyMs?: number;
}
