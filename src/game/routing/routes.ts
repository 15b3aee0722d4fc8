// A message runs through:  the route's guards → the game's middleware → the route's steps

import type { DescMessage } from "@bufbuild/protobuf";
import { Refusal } from "../../api/refusal";
import type { Clock } from "../../base/clock";
import { andThen, type Eventually, TimeoutError } from "../../base/eventually";
import type { Incidents } from "../../base/incidents";
import type { Settings } from "../../config/settings";
import { Failure_Reason, FailureSchema } from "../../gen/ninegrid/failure_pb";
import { type Decoder, protobufDecoder } from "../../protocol/decoder";
import type { PlayerHandle } from "../entities/player";
import type { Faults, Origin } from "../hooks/faults";
import type { Hooks, MessageHook, MiddlewareEntry } from "../hooks/hooks";
import type { Call, Step } from "../hooks/pipeline";
import { type Route, type RouteOutcome, Router } from "./router";

export interface GameStep extends Step<PlayerHandle, Call> {
  /** Undefined for a step of the server's own. */
  readonly origin?: Origin;
}

export type GameRouter = Router<PlayerHandle, GameStep>;
type GameEnding = RouteOutcome<GameStep>;

/** Replaces a message's content when `rateGuard` stops it, so that the failure can name the reason. */
const OVER_RATE: unique symbol = Symbol("over its rate");

/** The game's own routes, by message id. */
export type RouteTable = Map<number, RouteSpec>;

export interface RouteSpec {
  readonly id: number;
  readonly name: string;
  readonly decode: Decoder<unknown>;
  readonly isRequest?: boolean;
  readonly replyName?: string;
  readonly guards?: readonly GameStep[];
  readonly steps: readonly GameStep[];
  readonly timeoutMs?: number;
  /** Checked between steps. False stops the message. */
  readonly shouldContinue?: (player: PlayerHandle) => boolean;
  /** Tells the client that its message did not get through. By default only a Refusal is told, as a chat line. */
  readonly onRejected?: (player: PlayerHandle, ending: GameEnding, content: unknown) => void;
}

export interface RouteParts {
  readonly hooks: Hooks;
  readonly faults: Faults;
  readonly clock: Clock;
  readonly settings: Settings;
  readonly incidents: Incidents;
}

export function createRouter(specs: readonly RouteSpec[], parts: RouteParts): GameRouter {
  const routes = specs.map((spec: RouteSpec) => completeRoute(spec, parts));
  return new Router(routes, parts.incidents);
}

export function handlerRoute(id: number, key: DescMessage | number, handler: MessageHook): RouteSpec {
  return {
    id,
    name: nameOf(key),
    decode: typeof key === "number" ? rawBytes : protobufDecoder(key),
    steps: [{ origin: handler, run: (player: PlayerHandle, call: Call): unknown => handler.run(player, call.content) }],
  };
}

export function requestRoute(id: number, request: DescMessage, reply: DescMessage, handler: MessageHook): RouteSpec {
  const ask = (player: PlayerHandle, call: Call): Eventually<void> =>
    andThen(handler.run(player, call.content), (answer: unknown): void => {
      call.content = answer;
    });
  // A step of its own, so that an answer which comes after the time-out is never sent.
  const answer = (player: PlayerHandle, call: Call): void => player.answer(reply, call.content);
  return {
    id,
    name: request.typeName,
    isRequest: true,
    replyName: reply.typeName,
    decode: protobufDecoder(request),
    steps: [
      { origin: handler, run: ask },
      { origin: handler, run: answer },
    ],
    onRejected: (player: PlayerHandle, ending: GameEnding, content: unknown): void =>
      player.answer(FailureSchema, { requestId: id, ...describeFailure(ending, content) }),
  };
}

/** Limits each player's rate for one message id. The burst is a second's worth, plus one to allow for jitter. */
export function rateGuard(id: number, perSecond: number, incidents: Incidents): GameStep {
  return {
    run(player: PlayerHandle, call: Call): boolean {
      if (player.handlerLimit(id, perSecond).take(1, player.messageArrivedAtMs)) return true;
      incidents.report("message-limit", { player: player.id, name: call.name });
      call.content = OVER_RATE;
      return false;
    },
  };
}

export function nameOf(key: DescMessage | number): string {
  return typeof key === "number" ? String(key) : key.typeName;
}

export function announceRefusal(player: PlayerHandle, ending: GameEnding): void {
  if (ending.kind === "failed" && ending.error instanceof Refusal) player.announce(ending.error.message);
}

export function completeRoute(
  spec: RouteSpec,
  { hooks, faults, clock, settings }: RouteParts,
): Route<PlayerHandle, GameStep> {
  const { id, name, decode, guards = [], timeoutMs = settings.handlerTimeoutMs, onRejected = announceRefusal } = spec;
  const middleware = hooks.middleware
    .filter(({ ids }: MiddlewareEntry) => ids?.has(id) ?? true)
    .map(({ hook }: MiddlewareEntry): GameStep => ({ origin: hook, run: hook.run }));
  return {
    id,
    name,
    decode,
    steps: [...guards, ...middleware, ...spec.steps],
    clock,
    timeoutMs,
    shouldContinue: (player: PlayerHandle): boolean =>
      !player.session.wasDropped && (spec.shouldContinue?.(player) ?? true),
    finish(player: PlayerHandle, ending: GameEnding, content: unknown): void {
      if (ending.kind === "done") return;
      if (ending.kind === "malformed") player.session.chargeForMalformed();
      if (ending.kind === "failed" && !(ending.error instanceof Refusal)) {
        faults.report(ending.step.origin, ending.error, { player: player.id });
      }
      onRejected(player, ending, content);
    },
  };
}

function describeFailure(ending: GameEnding, content: unknown): { reason: Failure_Reason; message: string } {
  if (content === OVER_RATE)
    return { reason: Failure_Reason.TOO_MANY_REQUESTS, message: "Too many of these requests. Try again later." };
  if (ending.kind === "malformed") return { reason: Failure_Reason.MALFORMED, message: "The request is malformed." };
  if (ending.kind !== "failed") return { reason: Failure_Reason.REFUSED, message: "The request was refused." };
  if (ending.error instanceof Refusal) return { reason: Failure_Reason.REFUSED, message: ending.error.message };
  if (ending.error instanceof TimeoutError)
    return { reason: Failure_Reason.TIMEOUT, message: "The request timed out." };
  return { reason: Failure_Reason.INTERNAL, message: "The server failed to answer." };
}

function rawBytes(bytes: Uint8Array, start: number, end: number): Uint8Array {
  // A copy, since a game may keep it, and a view would keep the socket's whole read alive.
  return new Uint8Array(bytes.subarray(start, end));
}
