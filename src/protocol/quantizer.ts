import { clamp } from "../base/clamp";

/**
 * Maps numbers from `min` to `max` onto the codes 0 to `steps - 1`, to send in fewer bits. A number in
 * the range comes back within `maxError`, one outside it is clamped, and zero comes back as zero.
 */
export class Quantizer {
  /** Half a step: (max − min) / (steps − 1) / 2. */
  readonly maxError: number;
  private readonly step: number;
  /** A value that falls exactly on a code, and that code. */
  private readonly anchor: number;
  private readonly anchorCode: number;

  constructor(
    readonly min: number,
    readonly max: number,
    readonly steps: number,
  ) {
    if (!(min < max && Number.isFinite(max - min)))
      throw new RangeError(`a quantizer needs a finite min below its max, not ${min} and ${max}`);
    this.step = (max - min) / (checkSteps(steps) - 1);
    this.maxError = this.step / 2;
    this.anchor = min <= 0 && max >= 0 ? 0 : min;
    this.anchorCode = Math.round((this.anchor - min) / this.step);
  }

  encode(value: number): number {
    if (typeof value !== "number" || Number.isNaN(value)) throw new RangeError(`cannot quantize ${value}`);
    return clamp(Math.round((value - this.anchor) / this.step) + this.anchorCode, 0, this.steps - 1);
  }

  decode(code: number): number {
    return clamp(this.anchor + (checkCode(code, this.steps) - this.anchorCode) * this.step, this.min, this.max);
  }
}

/** Maps degrees onto the codes 0 to `steps - 1`. They wrap, so -90 comes back as 270, and 360 as 0. */
export class AngleQuantizer {
  /** Half a step: 180 / steps degrees. */
  readonly maxError: number;

  constructor(readonly steps: number) {
    this.maxError = 180 / checkSteps(steps);
  }

  encode(degrees: number): number {
    if (!Number.isFinite(degrees)) throw new RangeError(`cannot quantize an angle of ${degrees}`);
    return Math.round((wrapDegrees(degrees) * this.steps) / 360) % this.steps;
  }

  decode(code: number): number {
    return (checkCode(code, this.steps) * 360) / this.steps;
  }
}

/** From 0 up to 360. */
export function wrapDegrees(degrees: number): number {
  // Adding 0 turns -0 into 0.
  return degrees >= 0 && degrees < 360 ? degrees + 0 : ((degrees % 360) + 360) % 360;
}

function checkSteps(steps: number): number {
  if (Number.isInteger(steps) && steps >= 2 && steps <= 2 ** 32) return steps;
  throw new RangeError(`a quantizer needs a whole number of steps from 2 to 2^32, not ${steps}`);
}

function checkCode(code: number, steps: number): number {
  if (Number.isInteger(code) && code >= 0 && code < steps) return code;
  throw new RangeError(`a code is a whole number from 0 to ${steps - 1}, not ${code}`);
}
