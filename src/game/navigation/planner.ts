/** The share of a tick that planning may take. Work is counted, in units of about a microsecond, and never timed. */
const SHARE_OF_TICK: number = 0.16;
/** However long a tick is, it keeps the players waiting for no more than this. */
const MAX_WORK: number = 8000;
/** One turn. Most plans end within their first. */
const TURN_WORK: number = 400;
/** This many long plans take turns. With more, all of them would end late. */
const MAX_INTERLEAVED: number = 8;

/** It yields the work that it has done. */
export type Plan = Generator<number, void, void>;

export interface Planned {
  /** Called when its turn comes, so that it plans from how things are then. */
  plan(): Plan;
}

/**
 * Shares one budget for each tick among the walkers that need a plan. Each has one place in the queue, and keeps it
 * however often it asks. A plan that outlasts its first turn moves to a second queue, and each queue has half of the
 * budget for certain, so that long and short plans never starve each other.
 */
export class Planner {
  private readonly waiting: Set<Planned> = new Set();
  private readonly long: Map<Planned, Plan> = new Map();
  private readonly budget: number;
  /** Since the end of the last tick's planning. */
  private spent: number = 0;

  constructor(tickMs: number) {
    this.budget = Math.min(MAX_WORK, tickMs * 1000 * SHARE_OF_TICK);
  }

  get queueLength(): number {
    return this.waiting.size + this.long.size;
  }

  /** Does nothing while the walker waits, or its plan is under way. */
  request(walker: Planned): void {
    if (!this.long.has(walker)) this.waiting.add(walker);
  }

  cancel(walker: Planned): void {
    this.waiting.delete(walker);
    this.long.delete(walker);
  }

  /** Counts work that could not wait. */
  charge(work: number): void {
    this.spent += work;
  }

  /** Called once in each tick. */
  run(): void {
    const { budget } = this;
    // What a game asks between ticks cannot bring planning to a halt.
    this.spent = Math.min(this.spent, budget / 2);
    this.continuePlans((this.spent + budget) / 2);
    for (const walker of this.waiting) {
      this.waiting.delete(walker);
      const plan = walker.plan();
      this.long.set(walker, plan);
      this.giveTurn(walker, plan);
      if (this.spent >= budget) break;
    }
    this.continuePlans(budget);
    this.spent = Math.max(0, this.spent - budget);
  }

  private continuePlans(until: number): void {
    while (this.long.size > 0 && this.spent < until) {
      const oldest = this.long.entries().take(MAX_INTERLEAVED).toArray();
      // Equal shares, or at a high tick rate the first would get it all.
      const work = Math.min(TURN_WORK, (until - this.spent) / oldest.length);
      for (const [walker, plan] of oldest) this.giveTurn(walker, plan, work);
    }
  }

  private giveTurn(walker: Planned, plan: Plan, work: number = TURN_WORK): void {
    const until = this.spent + work;
    do {
      // A plan that has thrown is done at its next turn.
      const step = plan.next();
      if (step.done) return void this.long.delete(walker);
      this.charge(step.value);
    } while (this.spent < until);
  }
}
