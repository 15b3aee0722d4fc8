import { type DescMessage, fromBinary, type Message, toBinary } from "@bufbuild/protobuf";
import type { Clock } from "../../base/clock";
import type { Eventually } from "../../base/eventually";
import type { Tally } from "../../base/tally";
import { checkSchema, encodeMessage } from "../../protocol/encode-message";
import type { Faults, Hook } from "../hooks/faults";
import type { LeaseScope, SetUpLease } from "../hooks/lease-scope";

/** The event loop runs between batches, so that a flood of tells or an endless exchange cannot block sockets and flushes. */
const TELLS_PER_BATCH: number = 500;

/** The handle of an entity that this node owns. */
interface TellTarget {
  readonly kind: string;
  readonly exists: boolean;
  readonly lease: SetUpLease | undefined;
  noteWork(work: Eventually<unknown>): void;
}

type TellHandler = Hook<[self: TellTarget, message: Message]>;

interface Handlers {
  readonly schema: DescMessage;
  /** Under undefined is the one for all other kinds. */
  readonly byKind: Map<string | undefined, TellHandler>;
}

interface Tell {
  readonly target: TellTarget;
  readonly handler: TellHandler;
  readonly message: Message;
}

interface TellParts {
  readonly clock: Clock;
  readonly faults: Faults;
  readonly leaseScope: LeaseScope;
  readonly tally: Tally;
}

/** Messages to an entity's owner. Even on one node they are copied and delivered later, as they would be between nodes. */
export class Tells {
  private readonly handlers: Map<string, Handlers> = new Map();
  private waiting: Tell[] = [];
  /** For the players who are about to be transferred. These count as waiting. */
  private readonly held: Map<TellTarget, Tell[]> = new Map();
  private isScheduled: boolean = false;

  constructor(
    private readonly maxWaiting: number,
    private readonly parts: TellParts,
  ) {}

  get waitingCount(): number {
    return this.waiting.length;
  }

  register(schema: DescMessage, handler: TellHandler, kind?: string): void {
    const { byKind } = this.handlers.getOrInsert(schema.typeName, { schema, byKind: new Map() });
    if (byKind.has(kind))
      throw new Error(`${schema.typeName} has two onTold handlers${kind ? ` for "${kind}"` : ""}: remove one`);
    byKind.set(kind, handler);
  }

  post(target: TellTarget, schema: DescMessage, content: unknown): void {
    const body = this.encode(schema, content);
    this.accept(target, schema.typeName, body);
  }

  encode(schema: DescMessage, content: unknown): Uint8Array {
    this.handlersOf(checkSchema(schema).typeName);
    return encodeMessage(schema, content);
  }

  accept(target: TellTarget, type: string, body: Uint8Array): void {
    const { schema, byKind } = this.handlersOf(type);
    const handler = byKind.get(target.kind) ?? byKind.get(undefined);
    if (handler === undefined) return;
    if (this.parts.tally.total("tells") >= this.maxWaiting)
      throw new RangeError(`more than maxQueuedTells (${this.maxWaiting}) tells are waiting`);
    (this.held.get(target) ?? this.waiting).push({ target, handler, message: fromBinary(schema, body) });
    this.parts.tally.add("tells", 1);
    this.schedule();
  }

  /** Delivers the tells that wait for a player who is about to leave. */
  deliverNow(leaver: TellTarget): void {
    this.deliver(this.remove(leaver));
  }

  /** Delivers nothing to a player until `release` or `take`. */
  hold(player: TellTarget): void {
    this.held.set(player, this.remove(player));
  }

  release(player: TellTarget): void {
    for (const tell of this.held.get(player) ?? []) this.waiting.push(tell);
    this.held.delete(player);
    this.schedule();
  }

  /** Takes out the tells that were held, for another node to deliver. */
  take(player: TellTarget): { type: string; body: Uint8Array }[] {
    const own = this.held.get(player) ?? [];
    this.held.delete(player);
    this.parts.tally.add("tells", -own.length);
    return own.map(({ message }: Tell) => ({
      type: message.$typeName,
      body: toBinary(this.handlersOf(message.$typeName).schema, message),
    }));
  }

  private remove(entity: TellTarget): Tell[] {
    const own = this.waiting.filter(({ target }: Tell) => target === entity);
    if (own.length > 0) this.waiting = this.waiting.filter(({ target }: Tell) => target !== entity);
    return own;
  }

  private handlersOf(type: string): Handlers {
    const found = this.handlers.get(type);
    if (found === undefined) throw new Error(`nothing handles a told ${type}: register it with game.onTold`);
    return found;
  }

  private schedule(): void {
    if (this.isScheduled || this.waiting.length === 0) return;
    this.isScheduled = true;
    this.parts.clock.after(0, (): void => {
      const batch = this.waiting.splice(0, TELLS_PER_BATCH);
      this.isScheduled = false;
      this.schedule();
      this.deliver(batch);
    });
  }

  private deliver(tells: readonly Tell[]): void {
    const { leaseScope, faults, tally } = this.parts;
    tally.add("tells", -tells.length);
    for (const { target, handler, message } of tells)
      if (target.exists) target.noteWork(leaseScope.run(target.lease, () => faults.call(handler, target, message)));
  }
}
