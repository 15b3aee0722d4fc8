import type { Unsubscribe } from "./api";

/** An event's name, or a message's id. */
export type Topic = string | number;
export type Handler = (...args: never[]) => void;

/** Enough for all that a game sends on joining. The earliest are the ones kept. */
const MAX_KEPT: number = 4096;
const MAX_KEPT_BYTES: number = 4 * 1024 * 1024;

interface Kept {
  readonly topic: Topic;
  readonly args: readonly unknown[];
  readonly bytes: number;
}

/** A program's handlers, and the messages that came before theirs. */
export class Listeners {
  /** A topic stays here once it has had a handler. The lists are replaced, so one may change while it is called. */
  private readonly byTopic: Map<Topic, readonly Handler[]> = new Map();
  private kept: Kept[] = [];
  private keptBytes: number = 0;
  /** Some of those kept may now have a handler. */
  private hasDue: boolean = false;

  has(topic: Topic): boolean {
    return (this.byTopic.get(topic)?.length ?? 0) > 0;
  }

  add(topic: Topic, handler: Handler): Unsubscribe {
    // Later, so that handlers which are registered together get their messages in the order sent.
    if (!this.byTopic.has(topic)) {
      this.hasDue = true;
      queueMicrotask(() => this.releaseKept());
    }
    // A copy, so that one function may be added twice and removed once.
    const own: Handler = handler.bind(undefined);
    this.byTopic.set(topic, [...(this.byTopic.get(topic) ?? []), own]);
    return (): void =>
      void this.byTopic.set(topic, this.byTopic.get(topic)?.filter((other: Handler) => other !== own) ?? []);
  }

  emit(topic: Topic, ...args: unknown[]): void {
    for (const handler of this.byTopic.get(topic) ?? []) callApart(handler, args);
  }

  /** A handler that is added meanwhile gets none of these. */
  emitEach(topic: Topic, subjects: Iterable<unknown>): void {
    const handlers = this.byTopic.get(topic) ?? [];
    for (const subject of subjects)
      for (const handler of handlers) if (this.byTopic.get(topic)?.includes(handler)) callApart(handler, [subject]);
  }

  emitOrKeep(topic: Topic, bytes: number, ...args: unknown[]): void {
    this.releaseKept();
    if (this.byTopic.has(topic)) {
      this.emit(topic, ...args);
    } else if (this.kept.length < MAX_KEPT && this.keptBytes < MAX_KEPT_BYTES) {
      this.kept.push({ topic, args, bytes });
      this.keptBytes += bytes;
    }
  }

  private releaseKept(): void {
    if (!this.hasDue) return;
    this.hasDue = false;
    const due = this.kept.filter(({ topic }: Kept) => this.byTopic.has(topic));
    this.kept = this.kept.filter(({ topic }: Kept) => !this.byTopic.has(topic));
    for (const { topic, args, bytes } of due) {
      this.keptBytes -= bytes;
      this.emit(topic, ...args);
    }
  }
}

/** A handler's exception is thrown again by itself, where it cannot be taken for the server's fault. */
export function callApart(handler: Handler, args: readonly unknown[]): void {
  try {
    (handler as (...args: unknown[]) => void)(...args);
  } catch (error) {
    queueMicrotask((): never => {
      throw error;
    });
  }
}
