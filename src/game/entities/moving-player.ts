import type { Dash, EntityRef, RayHit, RayOptions, RejectionReason } from "../../api/entities";
import type { Kind, OneOf } from "../../api/kinds";
import type { Volume } from "../../api/level";
import type { LinkStats } from "../../api/link-stats";
import type { Point, Position, Vector } from "../../api/values";
import type { Clock } from "../../base/clock";
import type { TokenBucket } from "../../base/token-bucket";
import { overlaps } from "../../level/area-index";
import type { Geometry } from "../../level/geometry";
import { boxAround } from "../../level/walls";
import type { Inbox } from "../../session/inbox";
import type { PlayerEntity } from "../../world/entity";
import { checkNumber, checkPoint, checkRadius, kindNames } from "../hooks/arguments";
import { DashGuard } from "../movement/dash-guard";
import { freePlace, wayOut } from "../movement/free-place";
import { MoveGuard } from "../movement/move-guard";
import type { Push } from "../movement/pushes";
import { type RejectionParts, reportRejection } from "../movement/rejections";
import { createWallBudget } from "../movement/wall-check";
import type { Controller } from "./controller";
import type { HomeZone } from "./home-zone";
import { type EntityParts, OwnedEntity } from "./owned-entity";
import { nearbySeen, positionSeen, raycastSeen, type Screen, screenOf } from "./seen";

export interface MovingParts extends EntityParts, RejectionParts {
  readonly clock: Clock;
}

/** The half of a player that is about where it is: its moves and their limits, walls, pushes, and what its screen showed. */
export abstract class MovingPlayer<Parts extends MovingParts> extends OwnedEntity<PlayerEntity, Parts> {
  readonly isPlayer: true = true;
  readonly moveGuard: MoveGuard;
  readonly wallBudget: TokenBucket = createWallBudget();
  dashGuard: DashGuard | undefined;
  /** When the message that is being handled arrived. It may have waited in the inbox since. */
  messageArrivedAtMs: number = 0;
  isMessageReliable: boolean = true;
  /** A classic client's move has passed the server's checks, and the rules are about to apply it. */
  hasOwnMove: boolean = false;
  inbox: Inbox | undefined;
  /** Set for a compact client, once it has joined. */
  controller: Controller | undefined;
  private isExempt: boolean = false;

  constructor(parts: Parts, entity: PlayerEntity, kind: Kind, zone: HomeZone) {
    super(parts, entity, kind, zone);
    const { settings } = parts;
    this.moveGuard = new MoveGuard(
      settings.topSpeed === "off" ? Number.POSITIVE_INFINITY : settings.topSpeed,
      settings.maxLagMs,
    );
  }

  get link(): LinkStats | undefined {
    return this.controller?.link;
  }

  get isLoading(): boolean {
    return this.entity.isLoading;
  }

  get topSpeed(): number {
    return this.moveGuard.topSpeed;
  }

  set topSpeed(speed: number) {
    this.moveGuard.setTopSpeed(checkNumber("topSpeed", speed, 0, Number.POSITIVE_INFINITY), this.parts.clock.now());
    // After a handover, one more frame from this node would take the number of one from the next.
    if (!this.exists) return;
    this.controller?.moves.switchToSteps();
    this.controller?.noteLimits();
  }

  get dash(): Dash | undefined {
    return this.dashGuard?.current;
  }

  set dash(dash: Dash | undefined) {
    this.dashGuard ??= new DashGuard(this.parts.settings.maxLagMs);
    if (this.dashGuard.grant(dash, this.parts.clock.now()) && this.exists) this.controller?.noteLimits();
  }

  get ignoresWalls(): boolean {
    return this.isExempt;
  }

  set ignoresWalls(isExempt: boolean) {
    if (typeof isExempt !== "boolean") throw new TypeError(`ignoresWalls must be true or false, not ${isExempt}`);
    if (isExempt === this.isExempt || !this.exists) return;
    this.isExempt = isExempt;
    if (this.walls?.isWalkable(this.entity, 0) === false) this.teleport(this.position);
    // The client learns of the change with its place.
    else this.controller?.moves.correct();
  }

  override get walls(): Geometry | undefined {
    return this.isExempt ? undefined : this.zone.walls;
  }

  override get confirmedPosition(): Position {
    return this.controller?.moves.confirmed ?? this.position;
  }

  /** Takes what a transfer brings, with no hook and no word to the client. */
  restore(state: object, ignoresWalls: boolean): void {
    this.changeState(state);
    this.isExempt = ignoresWalls;
  }

  noteMove(from: Vector, to: Vector): void {
    this.zone.noteMove(this.entity, from, to);
  }

  noteRejection(reason: RejectionReason, to: Position): void {
    reportRejection(this, reason, to, this.parts);
  }

  notePush(push: Push): void {
    if (this.controller) this.controller.moves.notePush(push);
    else this.moveGuard.notePush(this.position);
  }

  override notePushStep(from: Position, to: Position): void {
    if (this.controller) this.controller.moves.confirm(to);
    else super.notePushStep(from, to);
  }

  notePushEnd(): void {
    if (this.controller) this.controller.moves.notePushEnd();
    else this.moveGuard.notePushEnd(this.position, this.parts.clock.now());
  }

  /** A door has just closed. */
  noteDoor(door: Volume): void {
    if (overlaps(door, boxAround(this.entity, this.entity))) this.leaveDoors();
    this.controller?.moves.noteDoor(door);
  }

  /** Moves the player out of any door that it stands in. One with no way out stays there until the door opens. */
  leaveDoors(): void {
    const { walls, position } = this;
    const fixed = this.zone.plan.level?.geometry;
    if (!walls || !fixed || walls.isWalkable(position, 0) || !fixed.isWalkable(position, 0)) return;
    const way = wayOut(position, walls, fixed);
    if (way) this.teleport(way);
  }

  positionSeen(other: EntityRef): Position {
    return positionSeen(this.screen, other);
  }

  nearbySeen<K extends Kind>(radius: number, kind?: OneOf<K>): EntityRef<K>[] {
    const names = kind === undefined ? undefined : kindNames(kind);
    const seen = nearbySeen(this.screen, checkRadius(radius));
    return seen.filter((other: EntityRef) => names?.includes(other.kind) ?? true) as EntityRef<K>[];
  }

  raycastSeen(to: Point, options: RayOptions = {}): RayHit | undefined {
    return raycastSeen(this.screen, to, options);
  }

  /** For the message being handled, it is where the client was when it sent that. */
  protected override get eye(): Position {
    const moves = this.inbox?.isBusy ? this.controller?.moves : undefined;
    return moves?.positionWhenSent(this.messageArrivedAtMs, this.isMessageReliable) ?? this.position;
  }

  /** Outside a handler, it is the screen that the player would have for a message that arrived now. */
  private get screen(): Screen {
    const { entity, controller, zone, inbox, parts } = this;
    const arrivedAtMs = inbox?.isBusy ? this.messageArrivedAtMs : parts.clock.now();
    return screenOf(entity, this.eye, zone.walls, controller, arrivedAtMs);
  }

  override moveTo(point: Point): void {
    const moves = this.exists ? this.controller?.moves : undefined;
    this.entity.movesItself = this.hasOwnMove;
    this.hasOwnMove = false;
    if (moves === undefined) super.moveTo(point);
    else if (moves.rules.isOwnMove(point)) {
      const to = checkPoint(point, this.entity);
      this.parts.world.step(this.entity, moves.rules.hasChecked(to) ? to : this.confine(to, point, this.zone, false));
    } else moves.carry(() => super.moveTo(point));
  }

  protected override confine(to: Position, point: Point, { walls }: HomeZone, isJump: boolean): Position {
    if (walls === undefined || this.isExempt) return to;
    if (isJump || this.entity.cell === undefined) return freePlace(to, point, walls);
    const end = walls.checkStep(this.entity, to, 0) ?? walls.slide(this.entity, to);
    return end === to ? to : { x: end.x, y: end.y, z: end.z, facing: to.facing };
  }

  /** A compact player's `MoveProcessor` tells the triggers, since only it knows which moves are certain. */
  protected override didMove(isJump: boolean, from: Position): void {
    const { controller, parts, entity } = this;
    if (controller === undefined) super.didMove(isJump, from);
    // The entity's observer is not told of moves during loading, so report each as a jump.
    else if (isJump || this.isLoading) parts.world.noteJump(entity);
    if (isJump) controller?.noteJump();
  }

  protected willMove(isJump: boolean): void {
    if (!isJump || this.entity.stage !== "present") return;
    const { cellX, cellZ } = this.zone.map;
    this.moveGuard.noteJump(this.position, Math.max(cellX, cellZ), this.parts.clock.now());
  }
}
