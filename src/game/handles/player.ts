import type { Message } from "@bufbuild/protobuf";
import type { Kind } from "../../api/kinds";
import { RateLimit } from "../../core/rate-limit";
import type { Session } from "../../core/session";
import { Entity, type PlayerEntity } from "../../world/entity";
import type { Viewer } from "../../world/viewer";
import { checkNumber, checkText } from "../arguments";
import { MoveGuard } from "../move-guard";
import type { Runtime } from "../runtime";
import { changedState } from "../state";
import { OwnedEntity } from "./owned-entity";

/** See `Player` in the API. It starts out joining, in the main zone's spawn area. */
export class PlayerHandle extends OwnedEntity<PlayerEntity> {
  readonly isPlayer: true = true;
  readonly moveGuard: MoveGuard;
  readonly chatRate: RateLimit;
  readonly mayAct: (nowMs: number) => boolean;
  /** When the message that is being handled came, which may be well before its turn. */
  messageArrivedAtMs: number = 0;
  private currentPrivateState: Message | undefined;

  constructor(
    runtime: Runtime,
    kind: Kind,
    readonly session: Session,
    viewer: Viewer,
  ) {
    const { population, settings, world, zones } = runtime;
    super(runtime, new Entity(population.nextId(), zones.main.grid, viewer), kind, zones.main);
    this.moveGuard = new MoveGuard(
      settings.topSpeed === "off" ? Number.POSITIVE_INFINITY : settings.topSpeed,
      settings.maxLagMs,
    );
    this.chatRate = new RateLimit(settings.maxChatLinesPerSecond);
    this.mayAct = runtime.actionLimits.forPlayer(runtime.clock.now());
    viewer.entity = this.entity;
    world.mail.open(viewer);
    world.move(this.entity, zones.main.spawnPoint());
    population.add(this);
    zones.main.hold(this);
  }

  get address(): string {
    return this.session.connection.address;
  }

  get privateState(): Message {
    this.currentPrivateState ??= changedState(this.definition.privateState, undefined, {});
    return this.currentPrivateState;
  }

  get groups(): ReadonlySet<string> {
    return new Set(this.entity.groups);
  }

  get topSpeed(): number {
    return this.moveGuard.topSpeed;
  }

  set topSpeed(speed: number) {
    this.moveGuard.setTopSpeed(checkNumber("topSpeed", speed, 0, Number.POSITIVE_INFINITY), this.runtime.clock.now());
  }

  setPrivateState(changes: object): void {
    if (this.exists)
      this.currentPrivateState = changedState(this.definition.privateState, this.currentPrivateState, changes);
  }

  joinGroup(name: string): void {
    checkText("a group's name", name);
    if (this.exists) this.runtime.groups.add(this.entity, name);
  }

  leaveGroup(name: string): void {
    this.runtime.groups.remove(this.entity, checkText("a group's name", name));
  }

  kick(reason: string = "You were kicked."): void {
    this.session.end({ reason: "kicked", message: checkText("a kick's reason", reason) });
  }

  recipients(): Iterable<PlayerEntity> {
    return this.exists ? [this.entity] : [];
  }

  override retire(): void {
    for (const name of this.groups) this.leaveGroup(name);
    this.runtime.population.remove(this);
    super.retire();
  }

  protected willMove(isJump: boolean): void {
    if (!isJump || this.entity.stage !== "present") return;
    const { cellX, cellZ } = this.zone.map;
    this.moveGuard.noteJump(this.position, Math.max(cellX, cellZ), this.runtime.clock.now());
  }
}
