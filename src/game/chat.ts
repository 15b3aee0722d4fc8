import type { Clock } from "../base/clock";
import type { Log } from "../base/log";
import type { Incidents } from "../core/incidents";
import { ClassicId, encodeChat, SERVER_PID } from "../wire/classic-messages";
import type { Entity, PlayerEntity } from "../world/entity";
import type { Message } from "../world/viewer";
import { admits } from "../world/visibility";
import type { World } from "../world/world";
import { ChatBudget } from "./chat-budget";

const NOTICE_INTERVAL_MS: number = 1000;

export interface ChatParts {
  readonly settings: { readonly chatBytesPerSecond: number };
  readonly world: World;
  readonly clock: Clock;
  readonly log: Log;
  readonly incidents: Incidents;
}

export function serverLine(text: string): Message {
  return { id: ClassicId.broadcast, body: encodeChat(SERVER_PID, text) };
}

/** What entities say, held to the server-wide budget. */
export class Chat {
  readonly budget: ChatBudget;
  private readonly lastNoticeMs: WeakMap<Entity, number> = new WeakMap();

  constructor(private readonly parts: ChatParts) {
    this.budget = new ChatBudget(parts.settings.chatBytesPerSecond, parts.clock);
  }

  say(speaker: Entity, text: string, listeners: () => Iterable<PlayerEntity>): void {
    const { world, log } = this.parts;
    // As it is now: a line spoken in hiding stays hidden, however long it waits.
    const { visibility } = speaker;
    const message: Message = { id: ClassicId.broadcast, body: encodeChat(speaker.id, text) };
    const release = (): void => {
      log("debug", "chat", { player: speaker.id, text });
      for (const listener of listeners()) {
        if (listener === speaker || admits(visibility, listener.groups)) world.send(listener.viewer, message);
      }
    };
    if (this.budget.offer(speaker.id, message.body.length, release)) return;
    this.refuse(
      speaker,
      "chat-busy",
      message.body.length < this.budget.backlogLimitBytes ? "chat is too busy" : "it is too long",
    );
  }

  refuse(speaker: Entity, cause: "chat-limit" | "chat-busy", why: string): void {
    const { world, clock, incidents } = this.parts;
    incidents.report(cause, { player: speaker.id });
    const lastMs = this.lastNoticeMs.get(speaker) ?? Number.NEGATIVE_INFINITY;
    if (!speaker.viewer || clock.now() - lastMs < NOTICE_INTERVAL_MS) return;
    this.lastNoticeMs.set(speaker, clock.now());
    world.send(speaker.viewer, serverLine(`Your chat line was not sent: ${why}.`));
  }
}
