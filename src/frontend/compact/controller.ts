import type { LinkStats } from "../../api/link-stats";
import type { Area } from "../../api/map";
import type { Position, Vector } from "../../api/position";
import type { Cancel } from "../../base/clock";
import type { Controller } from "../../game/entities/controller";
import type { HomeZone } from "../../game/entities/home-zone";
import type { PlayerHandle } from "../../game/entities/player";
import type { MoveClient } from "../../game/movement/move-client";
import { type MoveParts, MoveProcessor } from "../../game/movement/move-processor";
import type { MoveValidator } from "../../game/movement/move-rules";
import type { Push } from "../../game/movement/pushes";
import type { MoveState } from "../../gen/ninegrid/transfer_pb";
import { overlaps } from "../../level/area-index";
import type { Follow } from "../../motion/smoother";
import type { Sight } from "../../protocol/compact/sight";
import type { Entity } from "../../world/entity";
import { Rewind } from "./rewind";
import { holds } from "./view/baseline";
import type { Replica } from "./view/replica";
import type { Replicas } from "./view/replicas";
import type { CompactViewer } from "./view/viewer";

export interface ControllerParts extends MoveParts {
  readonly replicas: Replicas;
  readonly snapshotIntervalMs: number;
  readonly validator: MoveValidator<PlayerHandle>;
}

/** Connects a player to its compact client. The player may stay out of a new zone until the client has loaded it. */
export class CompactController implements Controller, MoveClient {
  readonly moves: MoveProcessor<PlayerHandle>;
  private zone: HomeZone;
  private sentDashNumber: number = 0;
  /** What the client said of its screen with the message being handled, and what the server made of that. */
  private sight: { readonly arrivedAtMs: number; readonly said: Sight } | undefined;
  private rewind: { readonly arrivedAtMs: number; readonly screen: Rewind } | undefined;
  private loading: { readonly place: number; readonly cancelTimer: Cancel } | undefined;

  constructor(
    private readonly player: PlayerHandle,
    private readonly viewer: CompactViewer,
    private readonly parts: ControllerParts,
    private loadsZones: boolean,
    /** For a player who was transferred. Its client has its zone, its place and its dash. */
    arrived?: MoveState,
  ) {
    this.moves = new MoveProcessor(player, this, parts, parts.validator);
    this.zone = player.zone;
    if (arrived) {
      this.moves.restoreState(arrived);
      this.sentDashNumber = player.dashGuard?.number ?? 0;
    } else this.announceZone();
    this.noteLimits();
  }

  get hasTopSpeed(): boolean {
    return this.player.moveGuard.hasLimit;
  }

  get link(): LinkStats {
    return this.viewer.link.stats;
  }

  get precision(): number {
    return this.parts.replicas.codec.precision;
  }

  rounded(position: Position): Position {
    return this.parts.replicas.codec.rounded(position);
  }

  checkClock(madeAtMs: number, arrivedAtMs: number): void {
    this.viewer.link.checkClock(madeAtMs, arrivedAtMs);
  }

  sendPlace(number: number, isTeleport: boolean, push: Push | undefined): void {
    const { viewer } = this;
    const { x, y, z, facing } = this.player.position;
    const unsent = viewer.place;
    viewer.place = {
      ...(push?.to ?? { x, y, z, facing }),
      push: push && { x, y, z, durationMs: Math.max(0, Math.ceil(push.endMs - this.parts.clock.now())) },
      number,
      isTeleport: isTeleport || unsent?.isTeleport,
      ignoresWalls: this.player.ignoresWalls,
      zone: unsent?.zone,
    };
    viewer.shift = undefined;
    this.parts.world.outbox.requestWrite(viewer);
  }

  sendShift(shift: Vector): void {
    this.viewer.shift = shift;
    this.parts.world.outbox.requestWrite(this.viewer);
  }

  noteLimits(): void {
    const { player, viewer, parts } = this;
    const { moveGuard, dashGuard } = player;
    viewer.link.isWatched = moveGuard.hasLimit || player.dash !== undefined;
    this.moves.lag.setWatched(viewer.link.isWatched, parts.clock.now());
    if (dashGuard === undefined || dashGuard.number === this.sentDashNumber) return;
    this.sentDashNumber = dashGuard.number;
    viewer.dash = { ...dashGuard.current, number: dashGuard.number };
    parts.world.outbox.requestWrite(viewer);
  }

  setFollow(follow: Follow): void {
    this.viewer.startTracking().follow = follow;
  }

  beginMessage(sight: Sight | undefined): void {
    this.sight = sight && { arrivedAtMs: this.player.messageArrivedAtMs, said: sight };
    this.rewind = undefined;
  }

  positionSeen(other: Entity, arrivedAtMs: number): Position | undefined {
    const history = this.replicaOf(other)?.history;
    return history && this.rewindTo(arrivedAtMs).positionOf(other, history, this.moves.confirmed);
  }

  mayHaveDrawn(other: Entity, area: Area, arrivedAtMs: number): boolean {
    const { replicas, snapshotIntervalMs } = this.parts;
    const replica = this.replicaOf(other);
    if (replica === undefined || !this.rewindTo(arrivedAtMs).had(replica.firstRevision)) return false;
    return overlaps(replica.history.bounds(arrivedAtMs - replicas.epochMs, snapshotIntervalMs), area);
  }

  noteJump(): void {
    if (this.player.zone === this.zone) this.moves.place(true);
    else this.announceZone();
  }

  /** If the player changed zone again while loading, `place` may be the earlier zone's, and is then ignored. */
  finishLoading(place: number): void {
    if (this.loading === undefined || place < this.loading.place) return;
    this.loading.cancelTimer();
    this.loading = undefined;
    this.viewer.loadedPlace = place;
    this.parts.world.outbox.requestWrite(this.viewer);
    this.player.arrive();
  }

  stop(): void {
    this.loading?.cancelTimer();
    this.loadsZones = false;
  }

  /** Undefined for one that the client has not been sent. */
  private replicaOf(other: Entity): Replica | undefined {
    const { replicas } = this.parts;
    replicas.isRecording = true;
    return other.stage === "present" && holds(this.viewer.shown, other.id) ? replicas.of(other) : undefined;
  }

  private rewindTo(arrivedAtMs: number): Rewind {
    if (this.rewind?.arrivedAtMs === arrivedAtMs) return this.rewind.screen;
    const { replicas, settings, snapshotIntervalMs: intervalMs } = this.parts;
    // An older sight is of an earlier message. The game is asking from a timer, or from a move.
    const sight = arrivedAtMs === this.sight?.arrivedAtMs ? this.sight.said : undefined;
    const limits = { maxRewindMs: settings.maxRewindMs, intervalMs };
    const screen = new Rewind(sight, arrivedAtMs - replicas.epochMs, this.viewer.startTracking(), this.link, limits);
    this.rewind = { arrivedAtMs, screen };
    return screen;
  }

  private announceZone(): void {
    const { player, parts } = this;
    this.zone = player.zone;
    const { name, type, map, plan } = this.zone;
    const { minX, maxX, minZ, maxZ, cellX, cellZ } = map;
    const walls = plan.level?.encodedWalls && plan.level.hash;
    this.viewer.walls = plan.level?.encodedWalls;
    this.viewer.place = { zone: { name, type, minX, maxX, minZ, maxZ, cellX, cellZ, walls } };
    // First, so that no trigger sees a player who is not there yet.
    if (this.loadsZones) parts.world.withdraw(player.entity);
    const place = this.moves.place(true);
    if (!this.loadsZones) return;

    const { zoneLoadTimeoutMs } = parts.settings;
    const message = `Timed out: the zone was not loaded within ${zoneLoadTimeoutMs} ms.`;
    const timeOut = (): void => player.session.end({ reason: "load-timeout", message });
    this.loading?.cancelTimer();
    this.loading = { place, cancelTimer: parts.clock.after(zoneLoadTimeoutMs, timeOut) };
  }
}
