import type { Position } from "../api/position";
import { clamp } from "../base/clamp";
import type { Motion } from "../protocol/motion";
import type { Cell, Grid } from "./grid";
import type { Timeline, TimelineMember } from "./timeline";

/**
 * A position on a map, which stands still or moves in a straight line. A moving one is worked out when it is read, so
 * it costs nothing between its turns.
 */
export class Trajectory<AnyCell extends Cell> implements Position, TimelineMember {
  /** Set while it moves. */
  timeline: Timeline<TimelineMember> | undefined;
  timelineIndex: number = 0;
  /** When its latest motion starts, on that timeline. */
  startMs: number = 0;
  facing: number = 0;
  private startX: number = 0;
  private startY: number = 0;
  private startZ: number = 0;
  /** In units a millisecond. */
  private velocityX: number = 0;
  private velocityY: number = 0;
  private velocityZ: number = 0;
  private durationMs: number = 0;

  constructor(public grid: Grid<AnyCell>) {}

  get x(): number {
    return this.timeline ? this.grid.clampX(this.startX + this.velocityX * this.elapsedMs) : this.startX;
  }

  get y(): number {
    return this.timeline ? this.startY + this.velocityY * this.elapsedMs : this.startY;
  }

  get z(): number {
    return this.timeline ? this.grid.clampZ(this.startZ + this.velocityZ * this.elapsedMs) : this.startZ;
  }

  get endMs(): number {
    return this.startMs + this.durationMs;
  }

  private get elapsedMs(): number {
    return clamp((this.timeline?.timeMs ?? 0) - this.startMs, 0, this.durationMs);
  }

  standAt({ x, y, z, facing }: Position, grid: Grid<AnyCell>): void {
    this.timeline?.remove(this);
    this.timeline = undefined;
    this.grid = grid;
    this.startX = grid.clampX(x);
    this.startY = y;
    this.startZ = grid.clampZ(z);
    this.facing = facing;
  }

  /** Starts the motion when the timeline reaches `startMs`, whatever the motion's own time. */
  startMoving({ position, velocity, durationMs }: Motion, timeline: Timeline<TimelineMember>, startMs: number): void {
    if (timeline !== this.timeline) {
      this.timeline?.remove(this);
      timeline.add(this);
    }
    this.timeline = timeline;
    this.startX = position.x;
    this.startY = position.y;
    this.startZ = position.z;
    this.facing = position.facing;
    this.velocityX = velocity.x / 1000;
    this.velocityY = velocity.y / 1000;
    this.velocityZ = velocity.z / 1000;
    this.startMs = startMs;
    this.durationMs = durationMs;
  }

  /** When it next needs to be looked at: as it reaches an edge of the cell, or its end. */
  nextEventMs({ column, row }: Cell): number {
    const { map, columns, rows } = this.grid;
    const acrossMs = timeToEdge(this.startX - map.minX, this.velocityX, column, columns, map.cellX);
    const alongMs = timeToEdge(this.startZ - map.minZ, this.velocityZ, row, rows, map.cellZ);
    return this.startMs + Math.min(acrossMs, alongMs, this.durationMs);
  }
}

/** Along one axis, which has `count` cells of `size` from 0. The map's own edges lead to no other cell. */
function timeToEdge(start: number, velocity: number, index: number, count: number, size: number): number {
  const edge = velocity > 0 ? index + 1 : index;
  return velocity === 0 || edge === 0 || edge === count ? Number.POSITIVE_INFINITY : (edge * size - start) / velocity;
}
