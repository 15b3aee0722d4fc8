// The kernel gives a packet to any worker, so a number that must find its way back ends in a byte that names one.

export const MAX_WORKERS: number = 256;

export function withWorker(number: number, worker: number): number {
  return ((number << 8) | worker) >>> 0;
}

export function workerIn(tag: number): number {
  return tag & 0xff;
}

export function differsOnlyInWorker(tag: number, other: number): boolean {
  return tag !== other && tag >>> 8 === other >>> 8;
}
