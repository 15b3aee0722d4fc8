import type { EntityRef } from "../../api/entities";
import type { TriggerHandlers } from "../../api/zones";
import { checkKeys } from "../../base/checks";
import type { Cancel, Clock } from "../../base/clock";
import { kindNames } from "../hooks/arguments";
import type { Faults, Hook } from "../hooks/faults";
import type { LeaseScope, SetUpLease } from "../hooks/lease-scope";
import type { Stopwatch } from "../hooks/stopwatch";
import type { TriggerSink } from "../node/cluster";

export interface TriggerParts {
  readonly clock: Clock;
  readonly faults: Faults;
  readonly stopwatch: Stopwatch;
  readonly leaseScope: LeaseScope;
}

/** Runs a trigger's handlers. They run just after the move and not inside it, as they must when it was on another node. */
export class Trigger implements TriggerSink {
  private readonly onEnter: Hook<[EntityRef, number]> | undefined;
  private readonly onLeave: Hook<[EntityRef, number]> | undefined;
  private readonly kinds: readonly string[] | undefined;
  private count: number = 0;
  readonly lease: SetUpLease | undefined;
  /** What to undo when it ends. Undefined once it has. */
  private cleanUps: Cancel[] | undefined = [];

  constructor(
    handlers: TriggerHandlers,
    private readonly parts: TriggerParts,
    /** The zone's calls that wait. One queue keeps the order between neighbouring triggers. */
    private readonly queue: (() => void)[],
  ) {
    if (typeof handlers !== "object" || handlers === null)
      throw new TypeError("a trigger takes its handlers second, as in { onEnter, onLeave }");
    checkKeys("a trigger's handlers", handlers, ["onEnter", "onLeave", "kind"]);
    this.kinds = handlers.kind === undefined ? undefined : kindNames(handlers.kind);
    this.onEnter = handlers.onEnter && parts.stopwatch.callback("trigger's onEnter", handlers.onEnter);
    this.onLeave = handlers.onLeave && parts.stopwatch.callback("trigger's onLeave", handlers.onLeave);
    this.lease = parts.leaseScope.current;
  }

  atEnd(cleanUp: Cancel): void {
    this.cleanUps?.push(cleanUp);
  }

  end(): void {
    const { cleanUps = [] } = this;
    this.cleanUps = undefined;
    for (const cleanUp of cleanUps) cleanUp();
  }

  crossed(entity: EntityRef, isInside: boolean): void {
    const { queue, parts } = this;
    if (this.kinds?.includes(entity.kind) === false) return;
    this.recount(entity, isInside);
    const { count } = this;
    const hook = isInside ? this.onEnter : this.onLeave;
    if (hook === undefined || queue.push(() => this.call(hook, entity, count)) > 1) return;
    parts.clock.after(0, (): void => {
      for (const call of queue.splice(0)) call();
    });
  }

  /** Counts an entity in or out, with no handler. */
  recount(entity: EntityRef, isInside: boolean): void {
    if (this.kinds?.includes(entity.kind) !== false) this.count += isInside ? 1 : -1;
  }

  private call(hook: Hook<[EntityRef, number]>, entity: EntityRef, count: number): void {
    const { leaseScope, faults } = this.parts;
    if (this.lease?.isOver) this.end();
    if (this.cleanUps) leaseScope.run(this.lease, () => faults.call(hook, entity, count));
  }
}
