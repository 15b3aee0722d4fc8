import { type DescMessage, fromBinary, type Message } from "@bufbuild/protobuf";
import type { Clock } from "../base/clock";
import { checkSchema, encodeMessage } from "../wire/encode-message";
import type { Faults, Hook } from "./faults";
import type { OwnedEntity } from "./handles/owned-entity";

/** Sockets and flushes get a turn between rounds, so that a storm or an endless exchange starves nothing. */
const TELLS_PER_ROUND: number = 500;

type TellHandler = Hook<[self: OwnedEntity, message: Message]>;

interface Tell {
  readonly target: OwnedEntity;
  readonly handler: TellHandler;
  readonly message: Message;
}

/** Messages to an entity's owner. They are late and copied even here, as they would be between nodes. */
export class Tells {
  private readonly handlers: Map<string, TellHandler> = new Map();
  private waiting: Tell[] = [];
  private isScheduled: boolean = false;

  constructor(
    private readonly maxWaiting: number,
    private readonly clock: Clock,
    private readonly faults: Faults,
  ) {}

  get waitingCount(): number {
    return this.waiting.length;
  }

  register(schema: DescMessage, handler: TellHandler): void {
    if (this.handlers.has(schema.typeName)) throw new Error(`${schema.typeName} has two onTold handlers: remove one`);
    this.handlers.set(schema.typeName, handler);
  }

  post(target: OwnedEntity, schema: DescMessage, content: unknown): void {
    const handler = this.handlers.get(checkSchema(schema).typeName);
    if (handler === undefined)
      throw new Error(`nothing handles a told ${schema.typeName}: register it with game.onTold`);
    if (this.waiting.length >= this.maxWaiting)
      throw new RangeError(`more than maxQueuedTells (${this.maxWaiting}) tells are waiting`);
    this.waiting.push({ target, handler, message: fromBinary(schema, encodeMessage(schema, content)) });
    this.schedule();
  }

  /** For a player about to leave, who was still there when it was told. */
  deliverNow(leaver: OwnedEntity): void {
    const own = this.waiting.filter(({ target }: Tell) => target === leaver);
    if (own.length > 0) this.waiting = this.waiting.filter(({ target }: Tell) => target !== leaver);
    this.deliver(own);
  }

  private schedule(): void {
    if (this.isScheduled || this.waiting.length === 0) return;
    this.isScheduled = true;
    this.clock.after(0, (): void => {
      this.deliver(this.waiting.splice(0, TELLS_PER_ROUND));
      this.isScheduled = false;
      this.schedule();
    });
  }

  private deliver(tells: readonly Tell[]): void {
    for (const { target, handler, message } of tells) if (target.exists) this.faults.call(handler, target, message);
  }
}
