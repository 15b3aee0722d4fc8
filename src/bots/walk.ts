import type { Area } from "../api/map";
import type { Position } from "../api/position";
import { clamp } from "../base/clamp";
import { wrapDegrees } from "../protocol/quantizer";
import type { Bot } from "./bot";

export const STEP_MS: number = 100;
const STEP_LENGTH: number = 0.9;
const MAX_TURN: number = 0.2;
/** Bots keep this near the middle of a large map, so that they meet. */
const MAX_RANGE: number = 500;
const SPOT_RANGE: number = 8;

/** Where one bot goes. */
export interface Walk {
  /** Where it jumps to on joining. */
  start(bot: Bot): Position;
  /** Called every STEP_MS. */
  next(bot: Bot, nowMs: number): Position;
}

/** 9 units a second, with a small turn at each step. */
export class Wander implements Walk {
  private heading: number = Math.random() * 2 * Math.PI;

  constructor(
    private readonly defaultMap: Area,
    private readonly isGathering: boolean,
  ) {}

  start({ zone }: Bot): Position {
    return anywhereIn(areaIn(zone?.map ?? this.defaultMap, this.isGathering));
  }

  /** From outside its area, it heads back in. */
  next({ position: { x, y, z }, zone }: Bot): Position {
    const area = areaIn(zone?.map ?? this.defaultMap, this.isGathering);
    const [towardX, towardZ] = [clamp(x, area.minX, area.maxX) - x, clamp(z, area.minZ, area.maxZ) - z];
    const isOutside = towardX !== 0 || towardZ !== 0;
    if (isOutside) this.heading = Math.atan2(towardX, towardZ);
    this.heading += (Math.random() - 0.5) * 2 * (isOutside ? 4 * MAX_TURN : MAX_TURN);
    const facing = wrapDegrees((this.heading * 180) / Math.PI);
    return { x: x + Math.sin(this.heading) * STEP_LENGTH, y, z: z + Math.cos(this.heading) * STEP_LENGTH, facing };
  }
}

/** Far enough inside the map that a step beyond it is still on the map. */
function areaIn(map: Area, isGathering: boolean): Area {
  const half = (span: number): number => clamp(span / 2 - 2 * STEP_LENGTH - 5, 0, isGathering ? SPOT_RANGE : MAX_RANGE);
  const [x, z] = [(map.minX + map.maxX) / 2, (map.minZ + map.maxZ) / 2];
  const [halfX, halfZ] = [half(map.maxX - map.minX), half(map.maxZ - map.minZ)];
  return { minX: x - halfX, maxX: x + halfX, minZ: z - halfZ, maxZ: z + halfZ };
}

function anywhereIn({ minX, maxX, minZ, maxZ }: Area): Position {
  return { x: minX + Math.random() * (maxX - minX), y: 0, z: minZ + Math.random() * (maxZ - minZ), facing: 0 };
}
