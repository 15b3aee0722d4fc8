/** A timer may be this late on an idle server. */
const TIMER_SLACK_MS: number = 5;

/**
 * Adds up the time for which this server was too busy to run a regular timer. Its sockets went unread for that time too,
 * so that part of a wait for a pong is not the client's fault.
 */
export class Lateness {
  private pastMs: number = 0;
  private dueAtMs: number = Number.POSITIVE_INFINITY;

  /** Includes the present delay, since input may be handled before the late timer runs. */
  totalMs(nowMs: number): number {
    return this.pastMs + Math.max(0, nowMs - this.dueAtMs);
  }

  /** Call it when the timer runs. `nextInMs` is Infinity if it stops. */
  noteTimer(nowMs: number, nextInMs: number): void {
    this.pastMs = this.totalMs(nowMs);
    this.dueAtMs = nowMs + nextInMs + TIMER_SLACK_MS;
  }
}
