import type { SpokenLine } from "../../api/chat";
import type { Visibility } from "../../api/visibility";
import type { Clock } from "../../base/clock";
import type { Incidents } from "../../base/incidents";
import type { Log } from "../../base/log";
import { chatMessage } from "../../protocol/built-in-messages";
import { type Entity, hasViewer, type PlayerEntity } from "../../world/entity";
import { admits } from "../../world/visibility";
import { type Recipients, serverLine } from "../messages/recipients";
import type { Cluster } from "../node/cluster";
import type { Groups } from "../node/groups";
import { ChatBudget } from "./budget";
import { type ChatMessage, type HearingParts, postToListeners } from "./hearing";

/** The framing overhead of one line. */
const LINE_COST_BYTES: number = 8;
const NOTICE_INTERVAL_MS: number = 1000;
/** A line is posted to each of its chosen listeners, or put to the rules for each. A large audience is charged for that work. */
const LISTENERS_PER_BYTE: number = 8;

interface ChatParts extends HearingParts {
  readonly settings: { readonly chatBytesPerSecond: number; readonly maxQueuedBytes: number };
  readonly groups: Groups;
  readonly clock: Clock;
  readonly log: Log;
  readonly incidents: Incidents;
  readonly cluster: Cluster;
}

/** Sends entities' chat lines, within the server-wide budget. */
export class Chat {
  readonly budget: ChatBudget;
  private readonly lastNoticeMs: WeakMap<Entity, number> = new WeakMap();

  constructor(private readonly parts: ChatParts) {
    this.budget = new ChatBudget(parts.settings.chatBytesPerSecond, parts.clock);
  }

  /** With no audience, to everyone who may see the speaker. */
  say(speaker: Entity, line: SpokenLine, audience: Recipients | undefined): void {
    const { world, log, settings, cluster, hooks, population, clock } = this.parts;
    const hasRules = hooks.hear.length > 0;
    const message: ChatMessage = { ...chatMessage(line), line: hasRules ? Object.freeze(line) : undefined };
    const listeners = this.listenersOf(speaker, audience?.recipients());
    const { visibility } = speaker;
    const audienceCost = Math.floor(
      (listeners?.length ?? (hasRules ? population.players.size : 0)) / LISTENERS_PER_BYTE,
    );
    const bytes = LINE_COST_BYTES + (message.compactBody ?? message.body).length + audienceCost;
    // A listener hears every node's speakers, so each node has only its share of the budget.
    const cost = bytes * cluster.nodeCount;
    let waitingSinceMs: number | undefined;
    const release = (): void => {
      // Not before now, since a listener may have been transferred to another node while the line waited.
      const reach = audience ? audience.reach() : typeof visibility === "object" ? visibility : {};
      const arrivals =
        listeners && waitingSinceMs !== undefined && this.arrivalsSince(waitingSinceMs, visibility, audience);
      log("debug", "chat", { player: speaker.id, text: line.text });
      if (reach && visibility !== "none") cluster.post(reach, message, visibility);
      postToListeners(message, arrivals ? [...new Set([...listeners, ...arrivals])] : listeners, this.parts);
    };
    // The budget limits only clients. A server entity's line is sent like any other message of the game's.
    if (speaker.viewer === undefined) {
      world.outbox.checkRoom(message);
      release();
    } else if (message.body.length > settings.maxQueuedBytes / 2) this.refuse(speaker, "chat-busy", "it is too long");
    else if (!this.budget.offer(speaker.id, { cost, release })) this.refuse(speaker, "chat-busy", "chat is too busy");
    else waitingSinceMs = clock.now();
  }

  forget(speaker: Entity): void {
    const lines = this.budget.forget(speaker.id);
    if (lines > 0) this.parts.incidents.report("chat-busy", { player: speaker.id, lines });
  }

  refuse(speaker: Entity, cause: "chat-limit" | "chat-busy", why: string): void {
    const { world, clock, incidents } = this.parts;
    incidents.report(cause, { player: speaker.id });
    const lastMs = this.lastNoticeMs.get(speaker) ?? Number.NEGATIVE_INFINITY;
    if (!speaker.viewer || clock.now() - lastMs < NOTICE_INTERVAL_MS) return;
    this.lastNoticeMs.set(speaker, clock.now());
    world.outbox.post(speaker.viewer, serverLine(`Your chat line was not sent: ${why}.`));
  }

  /** The listeners who were on another node when a line was said, and would have got it there. */
  private arrivalsSince(sinceMs: number, visibility: Visibility, audience: Recipients | undefined): PlayerEntity[] {
    const members = typeof visibility === "object" ? this.parts.groups.members(visibility.group) : [];
    return [...(audience?.recipients() ?? members)].filter(
      ({ viewer, groups }: PlayerEntity) =>
        viewer.transferredAtMs !== undefined && viewer.transferredAtMs >= sinceMs && admits(visibility, groups),
    );
  }

  /** Undefined means everyone. Chosen at the call, so that a hidden speaker's line stays hidden however long it is queued. */
  private listenersOf(speaker: Entity, audience: Iterable<PlayerEntity> | undefined): PlayerEntity[] | undefined {
    const { visibility } = speaker;
    if (audience)
      return [...audience].filter((listener: Entity) => listener === speaker || admits(visibility, listener.groups));
    if (visibility === "all") return undefined;
    const others = visibility === "none" ? [] : this.parts.groups.members(visibility.group);
    return [...new Set([speaker, ...others])].filter(hasViewer);
  }
}
