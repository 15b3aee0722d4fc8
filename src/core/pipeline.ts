import type { Clock } from "../base/clock";
import { type Eventually, isPending, within } from "../base/eventually";

export interface Step<Subject, Input> {
  /** Gives false to stop the pipeline. */
  run(subject: Subject, input: Input): Eventually<unknown>;
}

export type Outcome<AnyStep> =
  { readonly kind: "done" | "stopped" } | { readonly kind: "failed"; readonly error: unknown; readonly step: AnyStep };

const DONE = { kind: "done" } as const;
const STOPPED = { kind: "stopped" } as const;

/**
 * Runs steps in order, and never throws or rejects. It is synchronous until a step returns a promise.
 * From then on the rest share one time limit, after which no further step starts.
 */
export function runPipeline<Subject, Input, AnyStep extends Step<Subject, Input>>(
  steps: readonly AnyStep[],
  subject: Subject,
  input: Input,
  limit: TimeLimit,
): Eventually<Outcome<AnyStep>> {
  let started = 0;
  for (const step of steps) {
    started++;
    try {
      const result = step.run(subject, input);
      if (result === false) return STOPPED;
      if (isPending(result)) return finishLater(step, result, steps.slice(started), subject, input, limit);
    } catch (error) {
      return { kind: "failed", error, step };
    }
  }
  return DONE;
}

export interface TimeLimit {
  readonly clock: Clock;
  readonly timeoutMs: number;
}

async function finishLater<Subject, Input, AnyStep extends Step<Subject, Input>>(
  step: AnyStep,
  pending: PromiseLike<unknown>,
  rest: readonly AnyStep[],
  subject: Subject,
  input: Input,
  { clock, timeoutMs }: TimeLimit,
): Promise<Outcome<AnyStep>> {
  const startMs = clock.now();
  try {
    if ((await within(timeoutMs, clock, pending)) === false) return STOPPED;
  } catch (error) {
    return { kind: "failed", error, step };
  }
  return runPipeline(rest, subject, input, {
    clock,
    timeoutMs: Math.max(1, Math.round(timeoutMs - (clock.now() - startMs))),
  });
}
