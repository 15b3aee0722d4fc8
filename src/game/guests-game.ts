import type { Player } from "../api/entities";
import { defineGame, type Game, type GameDefinition } from "../api/game";
import { defineKind } from "../api/kinds";
import { ProfileSchema } from "../gen/ninegrid/profile_pb";

const MAX_NAME_LENGTH: number = 24;
const Guest = defineKind("player", { state: ProfileSchema });

/** With no game file, players are guests who may give a name. */
export const guestsGame: GameDefinition = defineGame(Guest, (game: Game<typeof Guest>): void => {
  game.onJoin((player: Player<typeof Guest>): void => {
    const name = [...(player.params.name ?? "").trim()].slice(0, MAX_NAME_LENGTH).join("");
    if (name) player.setState({ name });
  });
});
