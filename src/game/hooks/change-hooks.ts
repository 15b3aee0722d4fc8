import type { Clock } from "../../base/clock";
import type { Eventually } from "../../base/eventually";
import type { Faults, Hook } from "./faults";
import type { LeaseScope, SetUpLease } from "./lease-scope";

/** The handle of an entity that this node owns. */
interface Changed {
  readonly kind: string;
  readonly exists: boolean;
  readonly lease: SetUpLease | undefined;
  noteWork(work: Eventually<unknown>): void;
}

interface ChangeParts {
  readonly clock: Clock;
  readonly faults: Faults;
  readonly leaseScope: LeaseScope;
}

/** Hooks for one sort of change to an entity. They run just after the code that made it, once for all that it changed. */
export class ChangeHooks {
  private readonly byKind: Map<string, Hook<[entity: Changed]>[]> = new Map();
  private readonly waiting: Set<Changed> = new Set();

  constructor(private readonly parts: ChangeParts) {}

  add(kinds: Iterable<string>, hook: Hook<[entity: Changed]>): void {
    for (const kind of kinds) this.byKind.getOrInsert(kind, []).push(hook);
  }

  watches({ kind }: Changed): boolean {
    return this.byKind.has(kind);
  }

  isDue(entity: Changed): boolean {
    return this.waiting.has(entity);
  }

  note(entity: Changed): void {
    if (!this.watches(entity) || this.waiting.has(entity)) return;
    this.waiting.add(entity);
    this.parts.clock.after(0, (): void => this.run(entity));
  }

  private run(entity: Changed): void {
    const { leaseScope, faults } = this.parts;
    for (const hook of this.byKind.get(entity.kind) ?? [])
      if (entity.exists) entity.noteWork(leaseScope.run(entity.lease, () => faults.call(hook, entity)));
    // Only now, so that a hook which changes its own entity does not run forever.
    this.waiting.delete(entity);
  }
}
