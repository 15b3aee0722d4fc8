import { createHistogram, type RecordableHistogram } from "node:perf_hooks";

/** What the bots have measured since the measuring began. */
export class Measurements {
  steps: number = 0;
  bytesIn: number = 0;
  bytesOut: number = 0;
  chatLines: number = 0;
  rejoins: number = 0;
  corrections: number = 0;
  /** The longest that any bot heard nothing at all. */
  longestSilenceMs: number = 0;
  /** In microseconds. */
  readonly delays: RecordableHistogram = createHistogram();
  readonly ownLags: RecordableHistogram = createHistogram();
  private readonly startMs: number = performance.now();
  private readonly startCpu: NodeJS.CpuUsage = process.cpuUsage();

  get seconds(): number {
    return (performance.now() - this.startMs) / 1000;
  }

  noteSilence(ms: number): void {
    if (ms > this.longestSilenceMs) this.longestSilenceMs = Math.min(ms, this.seconds * 1000);
  }

  /** In cores. */
  get cpu(): number {
    const { user, system } = process.cpuUsage(this.startCpu);
    return (user + system) / 1e6 / this.seconds;
  }
}

export function recordMs(histogram: RecordableHistogram, ms: number): void {
  histogram.record(Math.max(1, Math.round(ms * 1000)));
}

/** Null with no samples. */
export function percentileMs(histogram: RecordableHistogram, percent: number): number | null {
  return histogram.count === 0 ? null : Math.round(histogram.percentile(percent) / 100) / 10;
}
