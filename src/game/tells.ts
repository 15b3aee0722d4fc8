import { type DescMessage, fromBinary, type Message } from "@bufbuild/protobuf";
import type { Clock } from "../base/clock";
import type { Faults, Hook } from "./faults";
import type { OwnedEntity } from "./handles/owned-entity";
import { checkSchema, encodeMessage } from "./message-catalog";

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
  private isStopped: boolean = false;

  constructor(
    private readonly maxWaiting: number,
    private readonly clock: Clock,
    private readonly faults: Faults,
  ) {}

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
    if (this.waiting.length === 1) this.clock.after(0, () => this.deliver());
  }

  stop(): void {
    this.isStopped = true;
  }

  /** What these handlers tell waits for the next round, so that an endless exchange starves nothing. */
  private deliver(): void {
    const round = this.waiting;
    this.waiting = [];
    if (this.isStopped) return;
    for (const { target, handler, message } of round) if (target.exists) this.faults.call(handler, target, message);
  }
}
