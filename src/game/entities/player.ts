import type { DescMessage, Message } from "@bufbuild/protobuf";
import type { Accounts } from "../../accounts/accounts";
import type { LoadedCharacter, Place } from "../../accounts/loaded-character";
import type { Identity } from "../../accounts/tokens";
import type { Player } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { SavedShape } from "../../api/saved";
import { checkText } from "../../base/checks";
import type { Protocol } from "../../base/telemetry";
import { TokenBucket } from "../../base/token-bucket";
import type { Session } from "../../session/session";
import { type Message as ClientMessage, Entity, type PlayerEntity, type Viewer } from "../../world/entity";
import { checkKickReason } from "../hooks/arguments";
import { returningPlace } from "../movement/free-place";
import type { Groups } from "../node/groups";
import type { ActionLimits } from "./action-limit";
import { HeldSends } from "./held-sends";
import { type MovingParts, MovingPlayer } from "./moving-player";
import { changedState } from "./state";

export interface PlayerParts extends MovingParts {
  readonly accounts: Accounts;
  readonly groups: Groups;
  readonly actionLimits: ActionLimits;
}

/** See `Player` in the API. It starts out joining, where it was saved or else in the main zone's spawn area. */
export class PlayerHandle extends MovingPlayer<PlayerParts> {
  readonly lastPlace: Player["lastPlace"];
  readonly chatRate: TokenBucket;
  readonly mayAct: (nowMs: number) => boolean;
  /** The ticket of the request that is being handled, if a compact client gave it one. */
  ticket: number = 0;
  hasAppeared: boolean = false;
  presence: { readonly isConnected: boolean } | undefined;
  /** Undefined for a guest. */
  identity: Identity | undefined;
  private currentPrivateState: Message | undefined;
  private held: HeldSends | undefined;
  private hasPin: boolean = false;

  constructor(
    parts: PlayerParts,
    kind: Kind,
    readonly session: Session,
    viewer: Viewer,
    readonly protocol: Protocol,
    readonly params: Player["params"],
    readonly loaded: LoadedCharacter,
    id: number = parts.cluster.nextId(),
  ) {
    const { population, settings, world, zones } = parts;
    const savedZone = loaded.place && zones.find(loaded.place.zone);
    const zone = savedZone || zones.main;
    super(parts, new Entity(id, kind.name, zone.grid, viewer), kind, zone);
    this.chatRate = new TokenBucket(settings.maxChatLinesPerSecond);
    this.mayAct = parts.actionLimits.forPlayer(parts.clock.now());
    viewer.entity = this.entity;
    world.outbox.open(viewer);
    const { place } = loaded;
    this.lastPlace = place ? lastPlaceOf(place) : undefined;
    world.move(
      this.entity,
      place && savedZone ? returningPlace(place, zone.walls, zone.plan.level?.geometry) : zone.spawnPoint(protocol),
    );
    population.add(this.entity);
    zone.add(this.entity);
  }

  get address(): string {
    return this.session.connection.address;
  }

  get isConnected(): boolean {
    return this.presence?.isConnected ?? false;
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

  setPrivateState(changes: object): void {
    if (!this.exists) return;
    const { value, bytes } = changedState(this.definition.privateState, this.currentPrivateState, changes);
    this.currentPrivateState = value;
    this.parts.world.setPrivateState(this.entity, bytes);
  }

  async updateSaved<Result>(change: (draft: object) => Result): Promise<Result> {
    return this.savedCharacter().update(change);
  }

  async save(): Promise<void> {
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

  kick(reason?: string): void {
    this.session.end({ reason: "kicked", message: checkKickReason(reason) });
  }

  recipients(): Iterable<PlayerEntity> {
    return this.exists ? [this.entity] : [];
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
