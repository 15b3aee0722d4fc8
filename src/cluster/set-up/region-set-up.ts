import { backOffMs } from "../../base/back-off";
import type { Clock } from "../../base/clock";
import { pause } from "../../base/eventually";
import type { Log } from "../../base/log";
import type { StartupError } from "../../base/startup-error";
import { CLAIM_RENEWAL_MS, type KeyValue } from "../../bus/bus";
import { RunLease } from "../../game/hooks/lease-scope";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Zones } from "../../game/zones/zones";
import type { Term } from "../node-lease";
import type { RegionPlan } from "../placement/placement";
import { AVOID_MS, hasStalled, retryMs, STALLED } from "./faults";

/** Short, since no other node takes the region meanwhile, and the stall may have had another cause. */
const FIRST_AVOID_MS: number = 10_000;

export interface RegionGame {
  readonly clock: Clock;
  readonly log: Log;
  readonly zones: Zones;
}

/** Another node's claim, as it was last read. */
interface Rival {
  readonly term: string;
  readonly revision: number;
  hasLetGo: boolean;
  askAtMs: number;
}

/** One region's claim, and the run of its set-up on this node. */
export class RegionSetUp {
  readonly key: string;
  /** The node that the placement names for it, and since when. */
  node: number | undefined;
  namedAtMs: number = 0;
  /** When the zone's owner should look whether any node has it. */
  checkAtMs: number = Number.POSITIVE_INFINITY;
  rival: Rival | undefined;
  /** Why its last run here failed. */
  failure: StartupError | undefined;
  private lease: RunLease | undefined;
  private attempt: RunLease | undefined;
  private isClaiming: boolean = false;
  private isInDoubt: boolean = false;
  private renewAtMs: number = 0;
  private stalls: number = 0;
  private avoidUntilMs: number = 0;

  constructor(
    private readonly game: RegionGame,
    private readonly claims: KeyValue,
    readonly zone: ZoneHandle,
    readonly plan: RegionPlan,
  ) {
    this.key = `region.${zone.id}.${plan.index}`;
  }

  get isHeld(): boolean {
    return this.lease?.isOver === false;
  }

  /** A claim that is on its way may have been written, and another node may have read it. */
  get isInUse(): boolean {
    return this.isHeld || this.isClaiming;
  }

  get isSettingUp(): boolean {
    return this.attempt?.isSettingUpRegion === true;
  }

  get mayRun(): boolean {
    return !this.isInUse && this.zone.exists && this.game.clock.now() >= this.avoidUntilMs;
  }

  get needsRenewal(): boolean {
    return this.isHeld && (this.isInDoubt || this.game.clock.now() >= this.renewAtMs);
  }

  name(node: number, nowMs: number): void {
    if (node === this.node) return;
    this.node = node;
    this.namedAtMs = nowMs;
    this.rival = undefined;
    // If the bus has lost its claims, that node will take the region without asking.
    this.isInDoubt = true;
  }

  /** Runs the set-up if the claim can be had. Every claim is a compare-and-set, so of two nodes only one gets it. */
  async claim(
    term: Term,
    isDead: (holder: string) => Promise<boolean>,
    isClosing: () => boolean,
  ): Promise<"ours" | "theirs" | "changed"> {
    const rival = this.rival ?? (await this.read());
    const isFree = rival.hasLetGo || rival.term === "" || rival.term === term.name || (await isDead(rival.term));
    this.rival = isFree ? undefined : rival;
    if (!isFree) return "theirs";
    this.isClaiming = true;
    try {
      if (!(await this.write(term, rival.revision))) return "changed";
      if (!isClosing()) void this.run(term);
      return "ours";
    } finally {
      this.isClaiming = false;
    }
  }

  async renew(term: Term): Promise<void> {
    const { clock, zones } = this.game;
    const { term: holder, revision } = await this.read();
    if (holder === term.name && clock.now() < this.renewAtMs) this.isInDoubt = false;
    else if (holder === term.name || holder === "") await this.write(term, revision);
    else {
      this.end();
      zones.removeExpired();
    }
  }

  end(): void {
    this.lease?.end();
  }

  private async read(): Promise<Rival> {
    const entry = await this.claims.read(this.key);
    return { term: entry?.value ?? "", revision: entry?.revision ?? 0, hasLetGo: false, askAtMs: 0 };
  }

  private async write(term: Term, revision: number): Promise<boolean> {
    if (!(await this.claims.write(this.key, term.name, revision))) return false;
    this.renewAtMs = this.game.clock.now() + CLAIM_RENEWAL_MS;
    this.isInDoubt = false;
    return true;
  }

  /** Removes what a failed try spawned before the next try. */
  private async run(term: Term): Promise<void> {
    const { zones, clock, log } = this.game;
    const lease = new RunLease(term, this.zone);
    this.lease = lease;
    this.failure = undefined;
    for (let tries = 1; !lease.isOver; tries++) {
      const attempt = new RunLease(lease);
      this.attempt = attempt;
      const failure = await zones.setUpRegion(this.zone, this.plan, attempt);
      if (this.attempt === attempt) this.failure = failure;
      if (await hasStalled(term, clock)) {
        this.avoidUntilMs = clock.now() + backOffMs(++this.stalls, FIRST_AVOID_MS, AVOID_MS);
        log("error", STALLED, { zone: this.zone.name, region: this.plan.index });
      }
      if (failure === undefined) return;
      attempt.end();
      zones.removeExpired();
      await pause(retryMs(tries), clock);
    }
  }
}
