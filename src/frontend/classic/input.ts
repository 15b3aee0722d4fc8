import type { Position } from "../../api/position";
import type { PlayerHandle } from "../../game/entities/player";
import { isFinitePosition } from "../../game/hooks/arguments";
import type { Call } from "../../game/hooks/pipeline";
import { checkDirectMove } from "../../game/movement/direct-move";
import { type BuiltInParts, moveRules, sharedRoutes } from "../../game/routing/built-in-routes";
import type { RouteOutcome } from "../../game/routing/router";
import {
  announceRefusal,
  createRouter,
  type GameRouter,
  type GameStep,
  type RouteSpec,
} from "../../game/routing/routes";
import { BuiltInId } from "../../protocol/built-in-messages";
import { moveDecoder } from "../../protocol/classic/move";
import type { World } from "../../world/world";

export interface InputParts extends BuiltInParts {
  readonly world: World;
}

/** Routes a classic client's messages to the game. */
export function classicRouter(parts: InputParts): GameRouter {
  return createRouter([...sharedRoutes(parts), moveRoute(parts), heartbeatRoute()], parts);
}

function moveRoute({ hooks, incidents, world }: InputParts): RouteSpec {
  const isPossible = (player: PlayerHandle, call: Call<Position>): boolean =>
    checkDirectMove(player, call, player.messageArrivedAtMs, incidents);
  return {
    ...moveRules(hooks),
    decode: moveDecoder(),
    guards: [{ run: isPossible }],
    // A rule may teleport the player, as a portal does. The move must not then undo the teleport.
    shouldContinue: (player: PlayerHandle): boolean => !player.moveGuard.hasJumped,
    onRejected(player: PlayerHandle, ending: RouteOutcome<GameStep>, asked: unknown): void {
      const isByRule = player.hasOwnMove && !player.moveGuard.hasJumped;
      player.hasOwnMove = false;
      if (isByRule) player.noteRejection("rule", asked as Position);
      announceRefusal(player, ending);
      if (ending.kind !== "malformed" && isFinitePosition(asked as Position)) world.correct(player.entity);
    },
  };
}

/** Zinx's clients may send heartbeats. They need no answer, but must not count as unknown messages. */
function heartbeatRoute(): RouteSpec {
  return { id: BuiltInId.heartbeat, name: "heartbeat", decode: (): undefined => undefined, steps: [] };
}
