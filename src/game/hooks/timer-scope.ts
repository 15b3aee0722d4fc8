import type { TimerOwner } from "../../api/values";
import type { Cancel } from "../../base/clock";
import type { Eventually } from "../../base/eventually";
import { checkNumber } from "./arguments";
import type { Faults } from "./faults";
import type { LeaseScope, SetUpLease } from "./lease-scope";
import type { Stopwatch } from "./stopwatch";
import type { TimerSet, Timers } from "./timers";

export interface TimerParts {
  readonly timers: Timers;
  readonly faults: Faults;
  readonly stopwatch: Stopwatch;
  readonly leaseScope: LeaseScope;
}

/** The timers of one entity, one zone or the game. */
export class TimerScope implements TimerOwner {
  private running: TimerSet | undefined;
  private hasEnded: boolean = false;

  constructor(
    private readonly parts: TimerParts,
    /** An entity's timers run under the entity's lease, whichever code starts them. */
    private readonly entity?: { readonly lease: SetUpLease | undefined; noteWork(work: Eventually<unknown>): void },
  ) {}

  after(delayMs: number, task: () => unknown): Cancel {
    return this.start(checkNumber("a timer's delay", delayMs, 0), false, task);
  }

  every(periodMs: number, task: () => unknown): Cancel {
    return this.start(checkNumber("a timer's period", periodMs, 1), true, task);
  }

  end(): void {
    this.hasEnded = true;
    if (this.running) this.parts.timers.cancelAll(this.running);
  }

  private start(ms: number, repeats: boolean, task: () => unknown): Cancel {
    const hook = this.parts.stopwatch.callback("timer", task);
    if (this.hasEnded) return (): void => {};
    this.running ??= new Set();
    const { timers, faults, leaseScope } = this.parts;
    const lease = this.entity ? this.entity.lease : leaseScope.current;
    const fire = (): void => {
      const work = lease?.isOver ? cancel() : leaseScope.run(lease, () => faults.call(hook));
      this.entity?.noteWork(work);
    };
    const cancel: Cancel = timers.start(this.running, ms, repeats, fire);
    return cancel;
  }
}
