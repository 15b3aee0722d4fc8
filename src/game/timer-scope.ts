import type { TimerOwner } from "../api/values";
import type { Cancel } from "../base/clock";
import type { TimerSet, Timers } from "../core/timers";
import { checkNumber } from "./arguments";
import { type Faults, hookOf } from "./faults";
import type { Tenure, Tenures } from "./tenures";

/** The timers of one entity, one zone or the game. */
export class TimerScope implements TimerOwner {
  private running: TimerSet | undefined;
  private hasEnded: boolean = false;

  constructor(
    private readonly parts: { readonly timers: Timers; readonly faults: Faults; readonly tenures: Tenures },
    /** An entity's timers have its tenure, whoever starts them. */
    private readonly entity?: { readonly tenure: Tenure | undefined },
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
    const hook = hookOf("timer", task);
    if (this.hasEnded) return (): void => {};
    this.running ??= new Set();
    const { timers, faults, tenures } = this.parts;
    const tenure = this.entity ? this.entity.tenure : tenures.current;
    const fire = (): unknown => (tenure?.isOver ? cancel() : tenures.run(tenure, () => faults.call(hook)));
    const cancel: Cancel = timers.start(this.running, ms, repeats, fire);
    return cancel;
  }
}
