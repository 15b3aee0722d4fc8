// The game of bench/transfer.ts. Each request is answered with the name of the machine, and watchers are pinned.
// With SPOILS each transfer is slow, and shoves its player aside.

import { defineGame, type Game, type Player } from "ninegrid";
import { AnswerSchema, AskSchema } from "../../test/fixtures/gen/spells_pb";

export default defineGame((game: Game): void => {
  const spoilers = {
    onOut: () => Bun.sleep(150),
    onIn: (player: Player) => player.teleport({ x: player.position.x + 2, z: player.position.z }),
  };
  game.allowTransfers(process.env.SPOILS ? spoilers : {});
  game.onJoin((player: Player): void => {
    player.teleport({ x: Number(player.params.x), z: Number(player.params.z) });
    player.isPinned = player.params.isPinned === "true";
  });
  game.onRequest(AskSchema, AnswerSchema, () => ({ text: String(process.env.MACHINE) }));
});
