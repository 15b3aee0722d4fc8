// A game that does something at every point of a move's path, for measuring what a loaded game costs.

import { defineGame, defineKind, type Game, type Player, type Position } from "ninegrid";

const Walker = defineKind("walker", { data: () => ({ messages: 0 }) });

export default defineGame(Walker, (game: Game<typeof Walker>): void => {
  game.use((player: Player<typeof Walker>): void => {
    player.data.messages++;
  });
  game.onMove((_player: Player, to: Position) => (to.y < 0 ? false : to));
  game.onJoin((player: Player): void => {
    // High enough for the crowd's first move, which is a jump across the map.
    player.topSpeed = 200;
    player.joinGroup(`guild:${player.id % 50}`);
  });
  game.onTick(() => {});
});
