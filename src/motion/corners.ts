import { MAX_CORNERS, type Motion, type Waypoint } from "../protocol/motion";
import { between, difference, distance, STILL } from "./predict";

/** A path may stray from the line between its corners by this share of the motion tolerance. */
const STRAY: number = 1 / 4;
/** A change of velocity by this share is a turn of 35 degrees. */
const GENTLE_CHANGE: number = 0.6;
/** Samples closer in time than this add nothing but cost. */
const MIN_GAP_MS: number = 4;
const MAX_SAMPLES: number = 256;

/** The places that a mover has passed since it last reported. */
export class Trail {
  private samples: Waypoint[] = [];

  constructor(private readonly tolerance: number) {}

  add(sample: Waypoint): void {
    const { samples } = this;
    const isTooClose = sample.timeMs - (samples.at(-2)?.timeMs ?? Number.NEGATIVE_INFINITY) < MIN_GAP_MS;
    if (isTooClose || samples.length === MAX_SAMPLES) samples.pop();
    samples.push(sample);
  }

  clear(): void {
    this.samples = [];
  }

  /** The sharpest turns between the first sample and the last, by Douglas and Peucker. The last then starts a new trail. */
  takeCorners(): Waypoint[] {
    const { samples } = this;
    const kept = [0, samples.length - 1];
    this.samples = samples.slice(-1);
    for (let found = 0; found < MAX_CORNERS; found++) {
      let [worst, worstStray, after] = [0, STRAY * this.tolerance, 0];
      for (let index = 1, leg = 0; index < samples.length - 1; index++) {
        if (index === kept[leg + 1]) leg++;
        const [from, sample, to] = [samples[kept[leg] ?? 0], samples[index], samples[kept[leg + 1] ?? 0]];
        const stray = from && sample && to ? strayOf(from, sample, to) : 0;
        if (stray > worstStray) [worst, worstStray, after] = [index, stray, leg];
      }
      const [from, corner, to] = [samples[kept[after] ?? 0], samples[worst], samples[kept[after + 1] ?? 0]];
      if (worst === 0 || !from || !corner || !to || (worstStray < this.tolerance && isGentle(from, corner, to))) break;
      kept.splice(after + 1, 0, worst);
    }
    return kept.slice(1, -1).flatMap((index: number) => samples[index] ?? []);
  }
}

/** The straight course between two places. It lasts at least a millisecond, so that its speed is finite. */
export function legBetween(from: Waypoint, to: Waypoint): Motion {
  const durationMs = Math.max(1, to.timeMs - from.timeMs);
  const velocity = difference(to.position, from.position, 1000 / durationMs);
  return { position: from.position, velocity, timeMs: from.timeMs, durationMs };
}

/** A course already follows such a bend closely, so a corner there would only cost bytes. */
function isGentle(from: Waypoint, corner: Waypoint, to: Waypoint): boolean {
  const [before, after] = [legBetween(from, corner).velocity, legBetween(corner, to).velocity];
  return distance(before, after) < GENTLE_CHANGE * distance(before, STILL);
}

/** In time as well as in space, so that a reversal and a pause count as corners. */
function strayOf(from: Waypoint, sample: Waypoint, to: Waypoint): number {
  const share = (sample.timeMs - from.timeMs) / (to.timeMs - from.timeMs) || 0;
  return distance(between(from.position, to.position, share), sample.position);
}
