// The walk of bench/crowd.c: 9 units a second, with a turn of up to 0.2 radians at each of ten steps a second.

import type { GridMap } from "../src/api/map";
import type { Position } from "../src/api/position";
import { clamp } from "../src/base/clamp";
import type { Bot } from "../src/bots/bot";
import type { BotLevel } from "../src/bots/levels";
import type { Walk } from "../src/bots/walk";
import { lengthOf } from "../src/level/walls";

export const STEP_MS: number = 100;
export const MAP = { minX: 85, minZ: 75, cellX: 32, cellZ: 16 } as const;
const STEP_LENGTH: number = 0.9;
const IN_VIEW: number = 100;
const KEPT_STEPS: number = 40;
/** How far back `placeAt` can look. */
export const TRAIL_MS: number = KEPT_STEPS * STEP_MS;

export type Place = Pick<Position, "x" | "z">;

export interface Field {
  readonly cols: number;
  readonly rows: number;
  /** The crowd's own players always face 90 degrees. */
  readonly facesAhead: boolean;
  /** Walls to slide along, whether or not the server has them. */
  readonly level?: BotLevel;
}

export class Walker implements Walk {
  position: Position;
  /** When a wall last held it for long enough to count as rest, which needs no updates. */
  restedAtMs: number = 0;
  /** Each step is drawn ahead, so that the true position is known in between. */
  private ahead: Position;
  private heading: number;
  /** A ring of the latest steps. Each is its time, and the x and z of its start and of its end. */
  private readonly trail: Float64Array = new Float64Array(KEPT_STEPS * 5);
  private steps: number = 0;

  constructor(
    private readonly field: Field,
    private readonly random: () => number = Math.random,
  ) {
    this.heading = random() * 2 * Math.PI;
    do {
      const x = MAP.minX + 1 + random() * (field.cols * MAP.cellX - 2);
      const z = MAP.minZ + 1 + random() * (field.rows * MAP.cellZ - 2);
      this.position = this.ahead = { x, y: 0, z, facing: 90 };
    } while (field.level?.isFree(this.position) === false);
  }

  step(nowMs: number): void {
    const { cols, rows, facesAhead, level } = this.field;
    const { random } = this;
    const wasOff = this.position === this.ahead;
    this.position = this.ahead;
    this.heading += (random() - 0.5) * 0.4;
    const x = this.position.x + Math.cos(this.heading) * STEP_LENGTH;
    const z = this.position.z + Math.sin(this.heading) * STEP_LENGTH;
    const isOff =
      x < MAP.minX + 1 ||
      x > MAP.minX + cols * MAP.cellX - 1 ||
      z < MAP.minZ + 1 ||
      z > MAP.minZ + rows * MAP.cellZ - 1;
    if (isOff && wasOff) this.restedAtMs = nowMs + STEP_MS;
    if (isOff) this.heading += Math.PI;
    else this.ahead = { x, y: 0, z, facing: facesAhead ? 90 - (this.heading * 180) / Math.PI : 90 };
    if (level && !isOff) this.ahead = { ...this.ahead, ...level.slide(this.position, this.ahead) };
    if (!isOff && lengthOf(this.position, this.ahead) < 0.8 * STEP_LENGTH) this.heading += (0.5 + random()) * Math.PI;
    this.record(nowMs);
  }

  start({ level, position }: Bot): Position[] {
    return level?.route(position, this.position) ?? [this.position];
  }

  next(_: unknown, nowMs: number): Position {
    this.step(nowMs);
    return this.position;
  }

  /** Where it truly was at a recent time, or is now. */
  placeAt(timeMs: number): Place {
    const { trail, steps } = this;
    if (steps === 0) return this.position;
    let step = steps - 1;
    const field = (offset: number): number => trail[(step % KEPT_STEPS) * 5 + offset] ?? 0;
    while (step > Math.max(0, steps - KEPT_STEPS) && field(0) > timeMs) step--;
    const part = clamp((timeMs - field(0)) / STEP_MS, 0, 1);
    return { x: field(1) + (field(3) - field(1)) * part, z: field(2) + (field(4) - field(2)) * part };
  }

  private record(nowMs: number): void {
    const { trail, position, ahead } = this;
    const at = (this.steps++ % KEPT_STEPS) * 5;
    trail[at] = nowMs;
    trail[at + 1] = position.x;
    trail[at + 2] = position.z;
    trail[at + 3] = ahead.x;
    trail[at + 4] = ahead.z;
  }
}

/** The field on which each of this many players has about 100 in view. It is about square. */
export function fieldFor(players: number): Pick<Field, "cols" | "rows"> {
  // A cell at an edge has fewer neighbours.
  const shareInView = (cells: number): number => (3 * cells - 2) / cells ** 2;
  const cols = Math.max(1, Math.round(Math.sqrt(players / 23)));
  const misfit = (rows: number): number => Math.abs(players * shareInView(cols) * shareInView(rows) - IN_VIEW);
  let rows = 1;
  while (misfit(rows + 1) <= misfit(rows)) rows++;
  return { cols, rows };
}

export function mapOf({ cols, rows }: Pick<Field, "cols" | "rows">): GridMap {
  return { ...MAP, maxX: MAP.minX + cols * MAP.cellX, maxZ: MAP.minZ + rows * MAP.cellZ };
}

/** The variables that give a server this field as its map. */
export function worldOf(field: Pick<Field, "cols" | "rows">): Record<string, string> {
  const { maxX, maxZ } = mapOf(field);
  return { NINEGRID_WORLD_MAX_X: String(maxX), NINEGRID_WORLD_MAX_Z: String(maxZ) };
}
