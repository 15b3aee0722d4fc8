import type { Dash } from "../../api/entities";
import { checkKeys } from "../../base/checks";
import { clamp } from "../../base/clamp";
import { checkNumber } from "../hooks/arguments";

/** The wire's shortest course is 4 ms, and its longest with an end is under 1,200. */
const MIN_DURATION_MS: number = 20;
const MAX_DURATION_MS: number = 1000;
const MAX_DISTANCE: number = 10_000;
const MAX_COOLDOWN_MS: number = 86_400_000;
/** Covers the error in a client's idea of server time. */
const CLOCK_SLACK_MS: number = 50;

/** A dash as a client reports it. */
export interface DashClaim {
  readonly grant: number;
  /** Less any rounding. */
  readonly distance: number;
  readonly madeAtMs: number;
  readonly arrivedAtMs: number;
}

/** One player's right to dash, and the check of each dash against it. */
export class DashGuard {
  current: Dash | undefined;
  /** Counts the changes. A client names the grant that it knew. */
  number: number = 0;
  private former: { readonly number: number; readonly dash: Dash; readonly endedAtMs: number }[] = [];
  readyAtMs: number = Number.NEGATIVE_INFINITY;

  constructor(private readonly maxLagMs: number) {}

  /** Returns whether that changed anything. */
  grant(given: Dash | undefined, nowMs: number): boolean {
    const dash = given === undefined ? undefined : checkDash(given);
    if (Bun.deepEquals(dash, this.current)) return false;
    this.former = this.former.filter(({ endedAtMs }) => nowMs - endedAtMs <= this.maxLagMs);
    if (this.current) this.former.push({ number: this.number, dash: this.current, endedAtMs: nowMs });
    this.current = dash;
    this.number++;
    return true;
  }

  /** Starts the cooldown and gives the grant, or gives undefined. The claim may be up to `lagMs` late. */
  take({ grant, distance, madeAtMs, arrivedAtMs }: DashClaim, lagMs: number, roundTripMs: number): Dash | undefined {
    const dash = this.known(grant, arrivedAtMs - Math.min(lagMs + roundTripMs, this.maxLagMs));
    if (dash === undefined || distance > dash.distance || arrivedAtMs + CLOCK_SLACK_MS < this.readyAtMs)
      return undefined;
    // Cooldowns never overlap, so a client that backdates its dashes gains once, and not with each.
    const startMs = Math.max(this.readyAtMs, clamp(madeAtMs, arrivedAtMs - lagMs, arrivedAtMs));
    this.readyAtMs = startMs + Math.max(dash.cooldownMs, dash.durationMs);
    return dash;
  }

  /** A client cannot know of a change that was made after `sinceMs`. */
  private known(grant: number, sinceMs: number): Dash | undefined {
    if (grant === this.number) return this.current;
    return this.former.find(({ number, endedAtMs }) => number === grant && endedAtMs >= sinceMs)?.dash;
  }
}

function checkDash(dash: Dash): Dash {
  if (typeof dash !== "object" || dash === null)
    throw new TypeError("a dash is undefined, or as in { distance: 6, durationMs: 150, cooldownMs: 1000 }");
  checkKeys("a dash's settings", dash, ["distance", "durationMs", "cooldownMs"]);
  return Object.freeze({
    distance: checkNumber("a dash's distance", dash.distance, 0, MAX_DISTANCE),
    durationMs: checkNumber("a dash's durationMs", dash.durationMs, MIN_DURATION_MS, MAX_DURATION_MS),
    cooldownMs: checkNumber("a dash's cooldownMs", dash.cooldownMs, 0, MAX_COOLDOWN_MS),
  });
}
