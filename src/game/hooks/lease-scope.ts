import { AsyncLocalStorage } from "node:async_hooks";
import type { Clock } from "../../base/clock";

/** A lease on running the set-up of a zone or a region. The entities and timers that set-up creates, directly or not, end with the lease. */
export interface SetUpLease {
  readonly isOver: boolean;
  /** A region's hooks are running under it. */
  readonly isSettingUpRegion?: boolean;
}

/** The lease of one run of a set-up. It ends when it is told to, or with the node's term or the zone. */
export class RunLease implements SetUpLease {
  isSettingUpRegion: boolean = false;
  private hasEnded: boolean = false;

  constructor(
    private readonly term: SetUpLease | undefined,
    private readonly zone?: { readonly exists: boolean },
  ) {}

  get isOver(): boolean {
    return this.hasEnded || this.term?.isOver === true || this.zone?.exists === false;
  }

  end(): void {
    this.hasEnded = true;
  }
}

/** Tracks which lease the running code belongs to. */
export class LeaseScope {
  private readonly storage: AsyncLocalStorage<SetUpLease | undefined> = new AsyncLocalStorage();

  get current(): SetUpLease | undefined {
    return this.storage.getStore();
  }

  run<Result>(lease: SetUpLease | undefined, work: () => Result): Result {
    return lease === this.current ? work() : this.storage.run(lease, work);
  }

  /** A clock whose timers run under no lease. Otherwise the tick and the flush would inherit the lease of the code that woke them. */
  outside(clock: Clock): Clock {
    return { now: () => clock.now(), after: (delayMs, task) => this.run(undefined, () => clock.after(delayMs, task)) };
  }
}
