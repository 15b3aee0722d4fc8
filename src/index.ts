export type { AccountExport } from "./api/accounts";

export type { ChatChannel, ChatLine, SpokenLine } from "./api/chat";
export type { Departure } from "./api/departure";
export type {
  Dash,
  DashAttempt,
  Earshot,
  Entity,
  EntityRef,
  FollowOptions,
  MoveRejection,
  Npc,
  Player,
  RayHit,
  RayOptions,
  RejectionReason,
  ShotOptions,
} from "./api/entities";
export { defineGame, type Game, type GameDefinition, type Group } from "./api/game";
export { direction, distance, isInside } from "./api/geometry";
export type { Middleware, TransferHooks } from "./api/hooks";
export type { HttpClient, HttpHandler } from "./api/http";
export { defineKind, type Kind, type SeenFrom } from "./api/kinds";
export type { BodyOptions, Level, LevelObject, LevelOptions, Volume } from "./api/level";
export type { MemoryClient } from "./api/memory-client";
export type { Instance, Match, Queue, QueueOptions, RatingRange, WaitEnd } from "./api/queues";
export { Refusal } from "./api/refusal";
export { type CharacterRef, defineRecords, type Login, type RecordRef, type SavedShape } from "./api/saved";
export type { Server } from "./api/server";
export type { EntityDraft, ListOptions, RecordPage, Transaction, ZoneDraft } from "./api/storage";
export type { Audience, LinkStats, Point, Position, SendOptions, Vector, Visibility } from "./api/values";
export type { Region, TriggerHandlers, Zone, ZoneOptions } from "./api/zones";
export { AngleQuantizer, Quantizer } from "./protocol/quantizer";
export { createServer, type ServerOptions } from "./server/create-server";
export { FakeClock } from "./testing/fake-clock";
