import type { DescMessage, Message } from "@bufbuild/protobuf";
import type { Earshot, EntityRef, Npc, ShotOptions } from "../../api/entities";
import { distance } from "../../api/geometry";
import type { Kind, OneOf } from "../../api/kinds";
import type { Audience, Point, Position, SendOptions, Visibility } from "../../api/values";
import type { Zone } from "../../api/zones";
import { checkAction, checkText } from "../../base/checks";
import type { Eventually } from "../../base/eventually";
import type { Settings } from "../../config/settings";
import type { Geometry } from "../../level/geometry";
import { BuiltInId, encodeAction } from "../../protocol/built-in-messages";
import type { Message as ClientMessage, Entity } from "../../world/entity";
import { admits } from "../../world/visibility";
import { channelOf, checkAudience, inEarshot } from "../chat/audience";
import type { Chat } from "../chat/chat";
import { checkNumber, checkPoint, checkVisibility, kindNames } from "../hooks/arguments";
import type { ChangeHooks } from "../hooks/change-hooks";
import type { SetUpLease } from "../hooks/lease-scope";
import { type TimerParts, TimerScope } from "../hooks/timer-scope";
import { Handle, type ListParts, Recipients } from "../messages/recipients";
import type { Tells } from "../messages/tells";
import type { Push, Pushes } from "../movement/pushes";
import type { Kinds } from "../node/kinds";
import { refOf } from "../node/population";
import { ReadOnlyRef } from "./entity-ref";
import type { HomeZone, HomeZones } from "./home-zone";
import type { Launcher } from "./launcher";
import { changedState } from "./state";

const MAX_PUSH_MS: number = 60_000;

export interface EntityParts extends ListParts, TimerParts {
  readonly settings: Settings;
  readonly kinds: Kinds;
  readonly tells: Tells;
  readonly stateChanges: ChangeHooks;
  readonly zoneChanges: ChangeHooks;
  readonly chat: Chat;
  readonly pushes: Pushes;
  readonly zones: HomeZones;
  readonly projectiles: Launcher;
}

/** What players and server entities have in common. See `Entity` in the API for each member's meaning. */
export abstract class OwnedEntity<Body extends Entity, Parts extends EntityParts> extends Handle<Parts> {
  abstract readonly isPlayer: boolean;
  data: unknown;
  /** The lease of the set-up that spawned the entity, directly or not. */
  lease: SetUpLease | undefined;
  // These two are made on first use, since many entities never need them.
  private reference: ReadOnlyRef | undefined;
  private currentState: Message | undefined;
  protected timers: TimerScope = new TimerScope(this.parts, this);

  constructor(
    parts: Parts,
    public entity: Body,
    readonly definition: Kind,
    private currentZone: HomeZone,
    state?: object,
  ) {
    super(parts);
    entity.handle = this;
    if (state) this.changeState(state);
  }

  abstract kick(reason?: string): void;
  abstract notePush(push: Push): void;
  abstract notePushEnd(): void;

  get ref(): ReadOnlyRef {
    this.reference ??= new ReadOnlyRef(this.parts, this);
    return this.reference;
  }

  set ref(ref: ReadOnlyRef) {
    this.reference = ref;
    ReadOnlyRef.retarget(ref, this);
  }

  get id(): number {
    return this.entity.id;
  }

  get kind(): string {
    return this.definition.name;
  }

  get account(): string | undefined {
    return undefined;
  }

  get exists(): boolean {
    return this.entity.stage !== "gone";
  }

  get zone(): HomeZone {
    return this.currentZone;
  }

  /** The walls that hold it. */
  get walls(): Geometry | undefined {
    return this.currentZone.walls;
  }

  get isPushed(): boolean {
    return this.exists && this.parts.pushes.has(this.entity);
  }

  get position(): Position {
    const { x, y, z, facing } = this.entity;
    return { x, y, z, facing };
  }

  /** Its position, but for any part that is only predicted. */
  get confirmedPosition(): Position {
    return this.position;
  }

  get state(): Message {
    this.currentState ??= changedState(this.definition.state, undefined, {}).value;
    return this.currentState;
  }

  /** The `name` field of the state, or empty if there is none. */
  get name(): string {
    return this.parts.kinds.nameFieldOf(this.kind) ? (Reflect.get(this.state, "name") ?? "") : "";
  }

  get visibility(): Visibility {
    return this.entity.visibility;
  }

  set visibility(visibility: Visibility) {
    const checked = checkVisibility(visibility);
    if (this.exists) this.parts.world.setVisibility(this.entity, checked);
  }

  is(kind: Kind): boolean {
    return kind.name === this.kind;
  }

  setState(changes: object): void {
    if (!this.exists) return;
    const { stateChanges } = this.parts;
    const before = this.entity.state;
    this.changeState(changes);
    // Or two hooks that copy state to each other's entity would never rest.
    if (stateChanges.watches(this) && !Bun.deepEquals(before, this.entity.state)) stateChanges.note(this);
  }

  moveTo(point: Point): void {
    this.place(point, this.currentZone, false);
  }

  teleport(point: Point): void {
    this.place(point, this.currentZone, true);
  }

  push(by: Point, durationMs: number): void {
    const { x, y, z } = checkPoint(by, { y: 0, facing: 0 });
    checkNumber("a push's time in milliseconds", durationMs, 0, MAX_PUSH_MS);
    const { entity } = this;
    // Nobody sees a player who is joining or loading.
    if (entity.cell === undefined) this.moveTo({ x: entity.x + x, y: entity.y + y, z: entity.z + z });
    else this.parts.pushes.start(this, by, durationMs);
  }

  notePushStep(from: Position, to: Position): void {
    this.currentZone.noteMove(this.entity, from, to);
  }

  enter(zone: Zone, point?: Point): void {
    const target = this.parts.zones.checkAlive(zone);
    this.place(point ?? target.spawnPoint(), target, true);
  }

  shoot<K extends Kind>(kind: K, options: ShotOptions<K>): Npc<K> {
    // One class serves every kind, as for a spawn.
    return this.parts.projectiles.shoot(this.entity, this.eye, this.zone, kind, options as never) as Npc<K>;
  }

  nearby<K extends Kind>(radius: number, kind?: OneOf<K>): EntityRef<K>[] {
    const { world, settings } = this.parts;
    checkNumber("nearby's radius (see maxNearbyRadius)", radius, 0, settings.maxNearbyRadius);
    let found = world.nearby(this.entity, radius);
    if (kind !== undefined) {
      const names = kindNames(kind);
      found = found.filter((other: Entity) => names.includes(other.kind));
      found.sort((a: Entity, b: Entity) => distance(this.entity, a) - distance(this.entity, b));
    }
    return found.map(refOf) as EntityRef<K>[];
  }

  canSee(other: EntityRef): boolean {
    return other.id === this.id || admits(other.visibility, this.entity.groups);
  }

  tell(schema: DescMessage, content: unknown): void {
    this.parts.tells.post(this, schema, content);
  }

  sendNearby(key: DescMessage | number, content: unknown, options?: SendOptions): void {
    this.postNearby(this.parts.catalog.encode(key, content, options));
  }

  act(action: number): void {
    this.postNearby({ id: BuiltInId.broadcast, body: encodeAction(this.id, checkAction(action)) });
  }

  say(text: string, to?: Audience | Earshot): void {
    const { entity, parts } = this;
    checkText("a chat line", text);
    const audience = checkAudience(to, parts.settings.maxNearbyRadius);
    const isLocal = audience !== undefined && !(audience instanceof Recipients);
    const say = (isPrivate?: boolean): void => {
      const line = { from: this.id, account: this.account, name: this.name, text, ...channelOf(audience) };
      parts.chat.say(entity, line, isPrivate ? this : isLocal ? inEarshot(this, audience, parts) : audience);
    };
    if (entity.stage === "present" && !(isLocal && entity.isLoading)) say();
    else this.holdUntilShown(text.length, say);
  }

  toJSON(): unknown {
    return { id: this.id, kind: this.kind, zone: this.zone.name, position: this.position };
  }

  /** Puts the entity where others can see it. */
  appear(): void {
    this.parts.world.show(this.entity);
    this.currentZone.noteMove(this.entity, this.entity, this.entity);
  }

  /** Is given what its timers, onTold handlers and hooks return. */
  noteWork(_work: Eventually<unknown>): void {}

  /** Where it aims from. */
  protected get eye(): Position {
    return this.position;
  }

  /** Runs no hook. */
  protected changeState(changes: object): void {
    const { value, bytes } = changedState(this.definition.state, this.currentState, changes);
    this.currentState = value;
    this.publishState(bytes);
  }

  protected publishState(bytes: Uint8Array): void {
    this.parts.world.setState(this.entity, bytes);
  }

  /** Where a move that the game asks for ends. `point` is what the game gave. */
  protected confine(position: Position, _point: Point, _zone: HomeZone, _isJump: boolean): Position {
    return position;
  }

  /** Called just before each move that the game asks for. */
  protected abstract willMove(isJump: boolean, zone: HomeZone): void;

  protected didMove(isJump: boolean, from: Position): void {
    const { entity } = this;
    if (isJump) this.parts.world.noteJump(entity);
    this.currentZone.noteMove(entity, isJump ? entity : from, entity);
  }

  /** Delays a message until a player appears. `isPrivate` means that only the player's own client may get it. */
  protected holdUntilShown(_bodyBytes: number, _send: (isPrivate: boolean) => void): void {}

  /** Removes the entity from the world permanently. */
  protected retire(): void {
    this.timers.end();
    this.parts.chat.forget(this.entity);
    this.leaveWorld();
    this.currentZone.remove(this.entity);
  }

  protected leaveWorld(): void {
    this.parts.world.remove(this.entity);
  }

  private postNearby(message: ClientMessage): void {
    this.parts.world.outbox.checkRoom(message);
    const post = (): void => {
      this.parts.world.sendNearby(this.entity, message);
      this.parts.cluster.postNearby(this.entity, message);
    };
    if (this.entity.stage === "present" && !this.entity.isLoading) post();
    else
      this.holdUntilShown(message.body.length, (isPrivate: boolean) =>
        isPrivate ? this.deliverHere(message) : post(),
      );
  }

  private place(point: Point, zone: HomeZone, isJump: boolean): void {
    const { entity, currentZone: former, position: from } = this;
    const asked = checkPoint(point, from);
    if (!this.exists) return;
    if (isJump) this.parts.pushes.cancel(entity);
    this.willMove(isJump, zone);
    this.parts.world.move(entity, this.confine(zone.grid.clamp(asked), point, zone, isJump), zone.grid);
    if (zone !== former) {
      this.currentZone = zone;
      former.remove(entity);
      zone.add(entity);
      this.parts.zoneChanges.note(this);
    }
    this.didMove(isJump, from);
    this.parts.pushes.carry(entity);
  }
}
