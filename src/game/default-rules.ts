import type { Player } from "../api/entities";
import { defineGame, type Game, type GameDefinition } from "../api/game";
import type { Position } from "../api/values";

/** The classic protocol's rules, as a game like any other. They are registered last, so a game's own rules run first. */
export const defaultRules: GameDefinition = defineGame((game: Game): void => {
  game.onChat((player: Player, text: string) => player.say(text));
  game.onMove((player: Player, to: Position) => player.moveTo(to));
  game.onAction((player: Player, action: number) => player.act(action));
});
