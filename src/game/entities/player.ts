import type { DescMessage, Message } from "@bufbuild/protobuf";
import type { Accounts } from "../../accounts/accounts";
import type { LoadedCharacter, Place } from "../../accounts/loaded-character";
import type { Identity } from "../../accounts/tokens";
import type { Player } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { SavedShape } from "../../api/saved";
import { checkText } from "../../base/checks";
import { type Eventually, endsWithin, isPending } from "../../base/eventually";
import type { Protocol } from "../../base/telemetry";
import { TokenBucket } from "../../base/token-bucket";
import type { Session } from "../../session/session";
import { type Message as ClientMessage, Entity, type PlayerEntity, type Viewer } from "../../world/entity";
import { checkKickReason } from "../hooks/arguments";
import type { Hook } from "../hooks/faults";
import { TimerScope } from "../hooks/timer-scope";
import { returningPlace } from "../movement/free-place";
import type { Reach } from "../node/cluster";
import type { Groups } from "../node/groups";
import type { TransferLink } from "../node/transfer-link";
import type { ActionLimit, ActionLimits } from "./action-limit";
import type { ReadOnlyRef } from "./entity-ref";
import { HeldSends } from "./held-sends";
import type { HomeZone } from "./home-zone";
import { type MovingParts, MovingPlayer } from "./moving-player";
import { changedState } from "./state";

const HANDLER_BURST_MS: number = 1000;

export interface PlayerParts extends MovingParts {
  readonly accounts: Accounts;
  readonly groups: Groups;
  readonly actionLimits: ActionLimits;
}

interface PlayerPresence {
  readonly isConnected: boolean;
  /** Calls `before` and then the hook, when their turn comes in the player's inbox. */
  runInTurn(hook: Hook<[PlayerHandle]> | undefined, before?: () => void): void;
}

/** What a player comes from: its client and its saved data. */
export interface PlayerOrigin {
  readonly session: Session;
  readonly viewer: Viewer;
  readonly protocol: Protocol;
  readonly params: Player["params"];
  readonly loaded: LoadedCharacter;
  /** By default, a new one. */
  readonly id?: number;
  /** By default, the one where it was saved, or else the main zone. */
  readonly zone?: HomeZone;
}

/** See `Player` in the API. It is on this node only after `beginJoining` or `transferIn`. */
export class PlayerHandle extends MovingPlayer<PlayerParts> {
  readonly session: Session;
  readonly protocol: Protocol;
  readonly params: Player["params"];
  readonly loaded: LoadedCharacter;
  lastPlace: Player["lastPlace"];
  readonly chatRate: TokenBucket;
  readonly actionLimit: ActionLimit;
  /** The ticket of the request that is being handled, if a compact client gave it one. */
  ticket: number = 0;
  hasAppeared: boolean = false;
  presence: PlayerPresence | undefined;
  /** Undefined for a guest. */
  identity: Identity | undefined;
  /** See `PlayerKeys`. */
  adminKey: string | undefined;
  /** Set for a client that follows transfers. */
  transferLink: TransferLink | undefined;
  /** It has been transferred. The handle then only passes messages on. */
  hasMovedAway: boolean = false;
  /** The limits of the handlers that have `perSecond`, by message id. */
  handlerLimits: Map<number, TokenBucket> | undefined;
  /** Its unfinished work outside its inbox. */
  private runningCount: number = 0;
  private currentPrivateState: Message | undefined;
  private held: HeldSends | undefined;
  private hasPin: boolean = false;

  constructor(parts: PlayerParts, kind: Kind, origin: PlayerOrigin) {
    const { viewer, loaded, id = parts.cluster.nextId() } = origin;
    const { place } = loaded;
    const zone = origin.zone ?? ((place && parts.zones.find(place.zone)) || parts.zones.main);
    super(parts, new Entity(id, kind.name, zone.grid, viewer), kind, zone);
    this.session = origin.session;
    this.protocol = origin.protocol;
    this.params = origin.params;
    this.loaded = loaded;
    this.lastPlace = place ? lastPlaceOf(place) : undefined;
    this.chatRate = new TokenBucket(parts.settings.maxChatLinesPerSecond);
    this.actionLimit = parts.actionLimits.forPlayer(parts.clock.now());
    viewer.entity = this.entity;
  }

  /** No handler, timer or hook of its own is running. */
  get isIdle(): boolean {
    return this.runningCount === 0 && !this.inbox?.isBusy;
  }

  get address(): string {
    return this.session.connection.address;
  }

  get isConnected(): boolean {
    return !this.hasMovedAway && (this.presence?.isConnected ?? false);
  }

  get isPinned(): boolean {
    return this.hasPin;
  }

  set isPinned(isPinned: boolean) {
    if (typeof isPinned !== "boolean") throw new TypeError(`isPinned must be true or false, not ${isPinned}`);
    this.hasPin = isPinned;
  }

  override get account(): string | undefined {
    return this.loaded.lease?.account;
  }

  get loginName(): string | undefined {
    return this.identity?.own?.name;
  }

  get character(): string {
    return this.loaded.lease?.character ?? "";
  }

  get saved(): object {
    return this.loaded.saved;
  }

  get privateState(): Message {
    this.currentPrivateState ??= changedState(this.definition.privateState, undefined, {}).value;
    return this.currentPrivateState;
  }

  get groups(): ReadonlySet<string> {
    return new Set(this.entity.groups);
  }

  /** Puts it where it was saved, or else in its zone's spawn area. Nobody sees it yet. */
  beginJoining(): void {
    const { entity, zone, parts } = this;
    const { place } = this.loaded;
    const isReturning = place?.zone === zone.name;
    parts.world.outbox.open(entity.viewer);
    parts.world.move(
      entity,
      isReturning ? returningPlace(place, zone.walls, zone.plan.level?.geometry) : zone.spawnPoint(this.protocol),
    );
    parts.population.add(entity);
    zone.add(entity);
  }

  /** Takes over the entity of a mirror, with its reference. It is in this handle's zone. */
  transferIn(mirrored: Entity, ref: ReadOnlyRef, groups: readonly string[]): void {
    const { parts, zone } = this;
    const { viewer, state } = this.entity;
    parts.world.setViewer(mirrored, viewer);
    const entity = mirrored as PlayerEntity;
    this.entity = viewer.entity = entity;
    viewer.transferredAtMs = parts.clock.now();
    entity.handle = this;
    this.ref = ref;
    this.hasAppeared = true;
    this.hasMovedAway = false;
    if (state && !Bun.deepEquals(state, entity.state)) this.publishState(state);
    for (const name of groups) parts.groups.add(entity, name);
    // Its client already sees what its groups do.
    entity.shownGroups = entity.groups;
    parts.population.add(entity);
    zone.add(entity);
    zone.sensors.transferIn(entity, this.confirmedPosition);
    this.controller?.moves.continueCourse();
    this.controller?.noteLimits();
  }

  /** Gives up its entity, which stays in the world for a mirror to take. The handle keeps a stand-in that has gone. */
  transferOut(): Entity {
    const { entity, parts, zone } = this;
    const standIn = new Entity(entity.id, entity.kind, entity.grid, entity.viewer);
    standIn.standAt(entity, entity.grid);
    Object.assign(standIn, { stage: "gone", visibility: entity.visibility, handle: this });
    for (const name of this.groups) this.leaveGroup(name);
    parts.population.remove(entity);
    zone.sensors.transferOut(entity);
    zone.remove(entity);
    parts.world.setViewer(entity, undefined);
    this.timers.end();
    this.entity = standIn.viewer.entity = standIn;
    this.hasMovedAway = true;
    return entity;
  }

  /** Ends its timers, and lets it start new ones. */
  resetTimers(): void {
    this.timers.end();
    this.timers = new TimerScope(this.parts, this);
  }

  override noteWork(work: Eventually<unknown>): void {
    const { settings, clock } = this.parts;
    if (this.transferLink === undefined || !isPending(work)) return;
    this.runningCount++;
    void endsWithin(settings.handlerTimeoutMs, clock, work).then(() => this.runningCount--);
  }

  handlerLimit(id: number, perSecond: number): TokenBucket {
    this.handlerLimits ??= new Map();
    const limit = this.handlerLimits.get(id) ?? new TokenBucket(perSecond, HANDLER_BURST_MS);
    this.handlerLimits.set(id, limit);
    // The limit may have come from a node with another version of the game.
    limit.perSecond = perSecond;
    return limit;
  }

  setPrivateState(changes: object): void {
    if (!this.exists) return;
    const { value, bytes } = changedState(this.definition.privateState, this.currentPrivateState, changes);
    this.currentPrivateState = value;
    this.parts.world.setPrivateState(this.entity, bytes);
  }

  async updateSaved<Result>(change: (draft: object) => Result): Promise<Result> {
    this.checkHere();
    return this.savedCharacter().update(change);
  }

  async save(): Promise<void> {
    this.checkHere();
    if (this.loaded.lease) await this.parts.accounts.writer.save(this.loaded);
  }

  /** Throws if the kind has no saved data. Any stored data then belongs to another game, and must not be changed. */
  savedCharacter(): LoadedCharacter {
    savedShapeOf(this.definition);
    return this.loaded;
  }

  override appear(): void {
    this.hasAppeared = true;
    super.appear();
    if (!this.isLoading) this.sendHeld();
  }

  /** Sends the reply or the failure of the request that is being handled. */
  answer(schema: DescMessage, content: unknown): void {
    this.answerTicket(this.ticket, this.parts.catalog.encode(schema, content));
  }

  answerTicket(ticket: number, message: ClientMessage): void {
    this.deliver({ ...message, ticket });
  }

  /** Called when the client has loaded the zone. */
  arrive(): void {
    this.parts.world.bringIn(this.entity);
    this.noteMove(this.entity, this.entity);
    this.sendHeld();
  }

  joinGroup(name: string): void {
    checkText("a group's name", name);
    if (this.exists) this.parts.groups.add(this.entity, name);
  }

  leaveGroup(name: string): void {
    this.parts.groups.remove(this.entity, checkText("a group's name", name));
  }

  override tell(schema: DescMessage, content: unknown): void {
    if (this.hasMovedAway) this.ref.tell(schema, content);
    else super.tell(schema, content);
  }

  kick(reason?: string): void {
    if (this.hasMovedAway) this.ref.kick(reason);
    else this.session.end({ reason: "kicked", message: checkKickReason(reason) });
  }

  recipients(): Iterable<PlayerEntity> {
    return this.exists ? [this.entity] : this.hasMovedAway ? this.ref.recipients() : [];
  }

  override reach(): Reach | undefined {
    return this.hasMovedAway ? this.ref.reach() : undefined;
  }

  override retire(): void {
    for (const name of this.groups) this.leaveGroup(name);
    this.parts.population.remove(this.entity);
    super.retire();
  }

  /** A joining player may still be hidden or refused, and a loading player has no neighbours yet. */
  protected override holdUntilShown(bodyBytes: number, send: (isPrivate: boolean) => void): void {
    if (!this.exists || this.session.wasDropped) return;
    this.held ??= new HeldSends();
    const { visibility } = this;
    // If it was hidden at the call and its visibility has changed since, only its own client gets the message.
    this.held.add(bodyBytes, () => send(visibility !== "all" && !Bun.deepEquals(visibility, this.visibility)));
    this.parts.world.outbox.countFor(this.entity.viewer, bodyBytes);
    // Otherwise a client that is slow to load could save up enough to overflow its neighbours' queues.
    if (this.held.bytes <= this.parts.settings.maxPendingBytes) return;
    this.held = undefined;
    this.session.end({ reason: "backlog", message: "Too many messages were waiting for you to appear." });
  }

  protected override deliverHere(message: ClientMessage): void {
    if (this.exists) this.parts.world.outbox.post(this.entity.viewer, message);
    else super.deliverHere(message);
  }

  private checkHere(): void {
    if (this.hasMovedAway)
      throw new Error("the player has been transferred to another node: tell it, or use game.transact");
  }

  private sendHeld(): void {
    const { held } = this;
    this.held = undefined;
    held?.sendAll((error: unknown) => this.parts.faults.report(undefined, error, { player: this.id }));
  }
}

function lastPlaceOf({ zone, ...position }: Place): Player["lastPlace"] {
  return Object.freeze({ zone, position: Object.freeze(position) });
}

export function savedShapeOf({ name, saved }: Kind): SavedShape {
  if (saved) return saved;
  throw new Error(`the kind "${name}" has no saved data: give defineKind { saved: { initial: () => ({}) } }`);
}
