import { clamp } from "../base/clamp";
import { andThen, type Eventually } from "../base/eventually";
import { isSamePosition, predict } from "../motion/predict";
import type { Replica } from "../sync/compact/replica";
import type { CompactViewer } from "../sync/compact/viewer";
import type { Move } from "../wire/motion-rows";
import { MAX_PREDICTION_MS, type Motion, type Position } from "../wire/position";
import type { PlayerHandle } from "./handles/player";
import type { Runtime } from "./runtime";

/** Runs a position through the game's middleware and move rules. */
export type Judge = (player: PlayerHandle, to: Position) => Eventually<void>;

/**
 * Moves a compact player. Its client reports only when its course changes, so between reports the
 * server steps it along that course. Reports and steps alike must pass the game's rules, so a game
 * sees the same ten moves a second from either protocol, and a velocity gets nobody through a wall.
 */
export class Steering {
  private placeNumber: number = 0;
  private lastMoveNumber: number = 0;
  private course: Motion | undefined;
  /** Steps run this far behind, so that they retrace what the client has already done, and do not guess ahead. */
  private lagMs: number = 0;
  /** Where the client last said that it was, or was told to be. Top speed is measured from here. */
  private anchor: Position;
  private readonly replica: Replica;

  constructor(
    private readonly player: PlayerHandle,
    private readonly viewer: CompactViewer,
    private readonly runtime: Runtime,
    private readonly judge: Judge,
  ) {
    this.anchor = player.position;
    this.replica = runtime.replicas.of(player.entity);
  }

  get isMoving(): boolean {
    return this.course !== undefined;
  }

  report({ number, place, motion }: Move, arrivedAtMs: number): Eventually<void> {
    const { player, runtime } = this;
    if (place !== this.placeNumber || number <= this.lastMoveNumber || player.entity.isLoading) return;
    this.lastMoveNumber = number;
    const to = this.onMap(motion.position);
    if (!player.moveGuard.allows(this.anchor, to, arrivedAtMs)) {
      runtime.incidents.report("too-fast", { player: player.id, topSpeed: player.topSpeed });
      return this.correct();
    }
    return andThen(this.attempt(to), (): void => {
      this.replica.isSteered = false;
      if (place !== this.placeNumber || !player.exists) return;
      const { position } = player;
      // A rule may set the height of every move, to follow the ground. That must not keep pulling the client back.
      const isTaken = motion.durationMs > 0 ? isSameGround(position, to) : isSamePosition(position, to);
      if (!isTaken) {
        this.correct();
        return;
      }
      const velocity = position.y === to.y ? motion.velocity : { ...motion.velocity, y: 0 };
      const timeMs = clamp(motion.timeMs, arrivedAtMs - MAX_PREDICTION_MS, arrivedAtMs);
      this.anchor = to;
      this.replica.adopt({ position, velocity, timeMs, durationMs: motion.durationMs });
      this.course = motion.durationMs > 0 ? motion : undefined;
      this.lagMs = arrivedAtMs - motion.timeMs;
    });
  }

  /** A step that the rules do not take only ends the course. The client may never have gone there. */
  step(nowMs: number): Eventually<void> {
    const { player, course, placeNumber } = this;
    if (course === undefined) return;
    const to = this.onMap(predict(course, nowMs - this.lagMs));
    const isLast = nowMs - this.lagMs >= course.timeMs + course.durationMs;
    if (!player.moveGuard.wouldAllow(this.anchor, to, nowMs)) return this.halt();
    return andThen(isSamePosition(player.entity, to) ? undefined : this.attempt(to), (): void => {
      this.replica.isSteered = false;
      if (placeNumber !== this.placeNumber) return;
      if (isLast || !isSameGround(player.entity, to)) this.halt();
    });
  }

  /** The game has moved the player. A step made while a move is being judged is weighed when that ends. */
  noteMoved(isJump: boolean): void {
    if (isJump || !this.replica.isSteered) this.place(isJump);
  }

  /** Tells the client where it is, and from then on drops the moves that it made before it heard. */
  place(isTeleport: boolean, zone?: NonNullable<CompactViewer["place"]>["zone"]): number {
    const { player, viewer } = this;
    const unsent = viewer.place;
    viewer.place = {
      ...player.position,
      number: ++this.placeNumber,
      isTeleport: isTeleport || unsent?.isTeleport,
      zone: zone ?? unsent?.zone,
    };
    // As its moves will have it, so that a rooted player can still turn.
    this.anchor = this.onMap(this.runtime.replicas.codec.rounded(player.position));
    this.course = undefined;
    this.runtime.world.mail.callOn(viewer);
    return this.placeNumber;
  }

  private attempt(to: Position): Eventually<void> {
    this.player.moveGuard.forgetJump();
    this.replica.isSteered = true;
    return this.judge(this.player, to);
  }

  private correct(): void {
    // The steps since the last report are kept, so they must be paid for.
    this.player.moveGuard.charge(this.anchor, this.player.entity);
    this.halt();
    this.place(false);
  }

  private halt(): void {
    this.course = undefined;
    this.replica.land();
    this.runtime.world.changes.note(this.player.entity);
  }

  private onMap(position: Position): Position {
    const { grid } = this.player.entity;
    const { x, y, z, facing } = position;
    return grid.contains(x, z) ? position : { x: grid.clampX(x), y, z: grid.clampZ(z), facing };
  }
}

function isSameGround(a: Position, b: Position): boolean {
  return a.x === b.x && a.z === b.z;
}
