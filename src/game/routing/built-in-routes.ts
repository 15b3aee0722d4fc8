// Chat, moves and actions. The server's guards come first, so that they hold whatever a game's rules do.

import type { DashAttempt } from "../../api/entities";
import { Refusal } from "../../api/refusal";
import type { Point, Position } from "../../api/values";
import { checkText } from "../../base/checks";
import { andThen, type Eventually, isPending } from "../../base/eventually";
import { ActionSchema, TalkSchema } from "../../gen/pb/classic_pb";
import { BuiltInId } from "../../protocol/built-in-messages";
import { protobufDecoder } from "../../protocol/decoder";
import type { Chat } from "../chat/chat";
import type { PlayerHandle } from "../entities/player";
import { checkPoint } from "../hooks/arguments";
import type { BuiltIn, Hooks, MessageHook } from "../hooks/hooks";
import { type Call, runPipeline } from "../hooks/pipeline";
import type { MoveValidator } from "../movement/move-rules";
import { type RouteOutcome, runRoute } from "./router";
import {
  announceRefusal,
  completeRoute,
  type GameStep,
  type RouteParts,
  type RouteSpec,
  type RouteTable,
} from "./routes";

export const BUILT_IN_IDS: Readonly<Record<BuiltIn, number>> = {
  chat: BuiltInId.talk,
  move: BuiltInId.move,
  action: BuiltInId.action,
};

export interface BuiltInParts extends RouteParts {
  readonly chat: Chat;
  readonly routes: RouteTable;
}

/** Every route that the protocols share. Each protocol adds its own route for moves. */
export function sharedRoutes(parts: BuiltInParts): RouteSpec[] {
  return [chatRoute(parts), actionRoute(parts), ...parts.routes.values()];
}

/** The game's move rules, with the default rule last. */
export function moveRules({ rules }: Hooks): Pick<RouteSpec, "id" | "name" | "steps"> {
  const check = (point: unknown, asked: unknown): Position => checkPoint(point as Point, asked as Position);
  return { id: BUILT_IN_IDS.move, name: "move", steps: ruleSteps(rules.move, check) };
}

/** A compact player's moves go through the same rules, but `MoveProcessor` checks and corrects them. */
export function moveValidator(parts: RouteParts): MoveValidator<PlayerHandle> {
  const shouldContinue = (player: PlayerHandle): boolean => player.controller?.moves.rules.isPendingStillValid ?? false;
  const spec: RouteSpec = { ...moveRules(parts.hooks), decode: (): undefined => undefined, shouldContinue };
  function onRejected(player: PlayerHandle, ending: RouteOutcome<GameStep>, to: unknown): void {
    announceRefusal(player, ending);
    // A rule that has put the player elsewhere, as a portal does, has rejected nothing.
    if (shouldContinue(player)) player.noteRejection("rule", to as Position);
  }
  const reported = completeRoute({ ...spec, onRejected }, parts);
  // A predicted step may overshoot to where the player never went, so the player is not told of a Refusal.
  const predicted = completeRoute({ ...spec, onRejected: (): void => {} }, parts);
  return {
    // The one step is the default rule.
    acceptsAll: reported.steps.length === 1,
    run: (player: PlayerHandle, call: Call) => runRoute(call.isPredicted ? predicted : reported, player, call),
    allowsDash: dashRules(parts),
  };
}

function dashRules({ hooks, faults, clock, settings }: RouteParts): MoveValidator<PlayerHandle>["allowsDash"] {
  const pipeline = { steps: hooks.dash, clock, timeoutMs: settings.handlerTimeoutMs };
  return (player: PlayerHandle, dash: DashAttempt): Eventually<boolean> =>
    andThen(runPipeline(pipeline, player, dash), (outcome): boolean => {
      if (outcome.kind !== "failed") return outcome.kind === "done";
      if (outcome.error instanceof Refusal) player.announce(outcome.error.message);
      else faults.report(outcome.step, outcome.error, { player: player.id });
      return false;
    });
}

function chatRoute({ hooks, chat }: BuiltInParts): RouteSpec {
  const decodeTalk = protobufDecoder(TalkSchema);
  const withinRate = (player: PlayerHandle): boolean => {
    if (player.chatRate.take(1, player.messageArrivedAtMs)) return true;
    chat.refuse(player.entity, "chat-limit", "you are sending too fast");
    return false;
  };
  return {
    id: BUILT_IN_IDS.chat,
    name: "chat",
    decode: (bytes: Uint8Array, start: number, end: number): string => decodeTalk(bytes, start, end).Content,
    guards: [{ run: withinRate }],
    steps: ruleSteps(hooks.rules.chat, (text: unknown) => checkText("a chat line", text)),
  };
}

function actionRoute({ hooks, incidents }: BuiltInParts): RouteSpec {
  const decodeAction = protobufDecoder(ActionSchema);
  const withinRate = (player: PlayerHandle): boolean => {
    if (player.actionLimit.take(player.messageArrivedAtMs)) return true;
    incidents.report("action-limit", { player: player.id });
    return false;
  };
  return {
    id: BUILT_IN_IDS.action,
    name: "action",
    decode: (bytes: Uint8Array, start: number, end: number): number => decodeAction(bytes, start, end).ActionData,
    guards: [{ run: withinRate }],
    steps: ruleSteps(hooks.rules.action, (_: unknown, action: unknown) => action),
  };
}

/** Each rule may stop the message, or replace its content with something that passes `check`. */
function ruleSteps(
  rules: readonly MessageHook[],
  check: (replacement: unknown, previous: unknown) => unknown,
): GameStep[] {
  function apply(verdict: unknown, call: Call): boolean {
    const replaces = verdict !== undefined && typeof verdict !== "boolean" && verdict !== call.content;
    if (replaces) call.content = check(verdict, call.content);
    return verdict !== false;
  }
  return rules.map((rule: MessageHook) => ({
    origin: rule,
    run(player: PlayerHandle, call: Call): Eventually<boolean> {
      const verdict = rule.run(player, call.content, call.isPredicted === true);
      return isPending(verdict)
        ? Promise.resolve(verdict).then((late: unknown) => apply(late, call))
        : apply(verdict, call);
    },
  }));
}
