// What a node does about a set-up that fails or blocks it, for zones and regions alike.

import { backOffMs } from "../../base/back-off";
import type { Clock } from "../../base/clock";
import { pause } from "../../base/eventually";
import type { Term } from "../node-lease";

const FIRST_RETRY_MS: number = 1000;
const LAST_RETRY_MS: number = 60_000;
/** How long a node avoids a set-up that stalled it. Otherwise the nodes would stall on it in turn, without end. */
export const AVOID_MS: number = 10 * 60_000;
export const STALLED: string =
  "a set-up blocked this node for longer than its lease lasts: raise leaseMs, or do the work in a task";

export function retryMs(failures: number): number {
  return backOffMs(failures, FIRST_RETRY_MS, LAST_RETRY_MS);
}

/** Call it as a set-up ends. */
export async function hasStalled(term: Term, clock: Clock): Promise<boolean> {
  // If the lease expired during the set-up, its timer has not fired yet.
  await pause(1, clock);
  return term.hasStalled === true;
}
