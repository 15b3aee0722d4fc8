import type { Area } from "../../api/map";
import type { Vector } from "../../api/position";
import { clamp } from "../../base/clamp";
import type { Entity, WorldCell, WorldGrid } from "../../world/entity";

/** An entity that may be hit, and the straight step that it made between the last two looks at it. */
export class Target {
  x: number;
  y: number;
  z: number;
  fromX: number;
  fromY: number;
  fromZ: number;
  private fromMs: number;
  private jumpCount: number;
  private grid: WorldGrid;

  constructor(
    readonly entity: Entity,
    private atMs: number,
  ) {
    this.x = this.fromX = entity.x;
    this.y = this.fromY = entity.y;
    this.z = this.fromZ = entity.z;
    this.fromMs = atMs;
    this.jumpCount = entity.jumpCount;
    this.grid = entity.grid;
  }

  /** False if it has left or teleported since the last look, as an earlier hit may have made it do. */
  get isCurrent(): boolean {
    const { entity } = this;
    return entity.cell?.grid === this.grid && entity.jumpCount === this.jumpCount;
  }

  look(nowMs: number): void {
    const { entity, isCurrent } = this;
    const { x, y, z } = entity;
    // A teleport crosses nothing.
    this.fromX = isCurrent ? this.x : x;
    this.fromY = isCurrent ? this.y : y;
    this.fromZ = isCurrent ? this.z : z;
    this.fromMs = this.atMs;
    this.x = x;
    this.y = y;
    this.z = z;
    this.atMs = nowMs;
    this.jumpCount = entity.jumpCount;
    this.grid = entity.grid;
  }

  /** Where it was at two times. If its step took no time, they are the step's ends. */
  between(fromMs: number, toMs: number): [Vector, Vector] {
    const spanMs = this.atMs - this.fromMs;
    const shareAt = (timeMs: number): number => clamp((timeMs - this.fromMs) / spanMs, 0, 1);
    return spanMs > 0 ? [this.at(shareAt(fromMs)), this.at(shareAt(toMs))] : [this.at(0), this.at(1)];
  }

  private at(share: number): Vector {
    const { x, y, z, fromX, fromY, fromZ } = this;
    return { x: fromX + (x - fromX) * share, y: fromY + (y - fromY) * share, z: fromZ + (z - fromZ) * share };
  }
}

/** One cell's targets, and the box around all their steps. */
export class CellTargets implements Area {
  readonly targets: Target[] = [];
  minX: number = Number.POSITIVE_INFINITY;
  maxX: number = Number.NEGATIVE_INFINITY;
  minZ: number = Number.POSITIVE_INFINITY;
  maxZ: number = Number.NEGATIVE_INFINITY;

  add(target: Target): void {
    const { x, z, fromX, fromZ } = target;
    this.targets.push(target);
    this.minX = Math.min(this.minX, x, fromX);
    this.maxX = Math.max(this.maxX, x, fromX);
    this.minZ = Math.min(this.minZ, z, fromZ);
    this.maxZ = Math.max(this.maxZ, z, fromZ);
  }
}

/** The entities near projectiles. Each cell is read once in a tick, however many projectiles ask for it. */
export class Targets {
  private readonly byCell: Map<WorldCell, CellTargets> = new Map();
  private seen: Map<Entity, Target> = new Map();
  private seenBefore: Map<Entity, Target> = new Map();

  beginTick(): void {
    [this.seen, this.seenBefore] = [this.seenBefore, this.seen];
    this.seen.clear();
    this.byCell.clear();
  }

  clear(): void {
    for (const map of [this.byCell, this.seen, this.seenBefore]) map.clear();
  }

  /** Notes where those in an area are, so that their next step is known. */
  watch(grid: WorldGrid, area: Area, nowMs: number): void {
    for (const cell of grid.cellsWithin(area)) this.in(cell, nowMs);
  }

  in(cell: WorldCell, nowMs: number): CellTargets {
    const known = this.byCell.get(cell);
    if (known) return known;
    const targets = new CellTargets();
    for (const entity of cell.entities) if (!entity.isProjectile) targets.add(this.of(entity, nowMs));
    this.byCell.set(cell, targets);
    return targets;
  }

  private of(entity: Entity, nowMs: number): Target {
    // It has changed cell since it was seen in this tick.
    const known = this.seen.get(entity);
    if (known) return known;
    const before = this.seenBefore.get(entity);
    before?.look(nowMs);
    const target = before ?? new Target(entity, nowMs);
    this.seen.set(entity, target);
    return target;
  }
}
