// The kernel gives a packet to any worker. So the low byte of a session's number names the worker that has the session.

export const MAX_WORKERS: number = 256;

export function withWorker(number: number, worker: number): number {
  return ((number << 8) | worker) >>> 0;
}

export function workerIn(tag: number): number {
  return tag & 0xff;
}
