import type { Cancel, Clock } from "../../core/clock";
import type { Incidents } from "../../core/incidents";
import type { Log } from "../../core/log";
import { RateLimit } from "../../core/rate-limit";
import type { Router } from "../../core/router";
import { ActionSchema, TalkSchema } from "../../gen/pb/classic_pb";
import { ClassicId, encodeAction, encodeChat, SERVER_PID } from "../../wire/classic-messages";
import { moveDecoder } from "../../wire/classic-move";
import { protobufDecoder } from "../../wire/decoder";
import type { Entity } from "../../world/entity";
import type { World } from "../../world/world";
import { ChatBudget } from "./chat-budget";

export interface RuleParts {
  readonly settings: {
    readonly maxActionsPerSecond: number;
    readonly maxChatLinesPerSecond: number;
    readonly chatBytesPerSecond: number;
  };
  readonly world: World;
  readonly router: Router<Entity>;
  readonly clock: Clock;
  readonly log: Log;
  readonly incidents: Incidents;
}

/** The rules of the classic protocol. Returns how to stop their timers. */
export function installDefaultRules(parts: RuleParts): Cancel {
  installMoves(parts);
  installActions(parts);
  return installChat(parts);
}

function installMoves({ router, world, incidents }: RuleParts): void {
  router.on(ClassicId.move, moveDecoder(), (player, position) => {
    const { x, y, z, facing } = position;
    // Four float32 values cannot overflow a double, so the sum is finite only if each one is.
    if (Number.isFinite(x + y + z + facing)) world.move(player, position);
    else incidents.report("invalid-position", { player: player.id, detail: `${x} ${y} ${z} ${facing}` });
  });
}

function installActions({ router, world, incidents, settings, clock }: RuleParts): void {
  const mayAct = perPlayerRate(settings.maxActionsPerSecond, clock);
  router.on(ClassicId.action, protobufDecoder(ActionSchema), (player, { ActionData }) => {
    if (mayAct(player)) world.sendNearby(player, ClassicId.broadcast, encodeAction(player.id, ActionData));
    else incidents.report("action-limit", { player: player.id });
  });
}

function installChat({ router, world, incidents, settings, clock, log }: RuleParts): Cancel {
  const budget = new ChatBudget(settings.chatBytesPerSecond, clock);
  const mayTalk = perPlayerRate(settings.maxChatLinesPerSecond, clock);
  const mayBeTold = perPlayerRate(1, clock, 0);

  const refuse = (player: Entity, cause: "chat-limit" | "chat-busy", why: string): void => {
    incidents.report(cause, { player: player.id });
    if (!player.viewer || !mayBeTold(player)) return;
    const body = encodeChat(SERVER_PID, `Your chat line was not sent: ${why}.`);
    world.send(player.viewer, { id: ClassicId.broadcast, body });
  };

  router.on(ClassicId.talk, protobufDecoder(TalkSchema), (player, { Content }) => {
    if (!mayTalk(player)) return refuse(player, "chat-limit", "you are sending too fast");
    const body = encodeChat(player.id, Content);
    const release = (): void => {
      log("debug", "chat", { player: player.id, text: Content });
      world.sendToAll({ id: ClassicId.broadcast, body });
    };
    if (budget.offer(player.id, body.length, release)) return;
    refuse(player, "chat-busy", body.length < budget.backlogLimitBytes ? "chat is too busy" : "it is too long");
  });
  return (): void => budget.stop();
}

function perPlayerRate(perSecond: number, clock: Clock, burstMs?: number): (player: Entity) => boolean {
  const limits = new WeakMap<Entity, RateLimit>();
  return (player: Entity): boolean => {
    const limit = limits.get(player) ?? new RateLimit(perSecond, burstMs);
    limits.set(player, limit);
    return limit.take(1, clock.now());
  };
}
