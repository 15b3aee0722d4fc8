import { defineGame, type GameDefinition } from "ninegrid";
import { addCombat, wakeIfDead } from "./combat";
import { addCrowd } from "./crowd";
import { addDungeon } from "./dungeon";
import { addHeroes } from "./heroes";
import { addHouses } from "./house";
import { Hero } from "./kinds";
import { addLoot } from "./loot";
import { addMonsters } from "./monsters";
import { addParties, raiseBar, retireBar } from "./party";
import { addPlaces } from "./places";
import { addTrade } from "./trade";

/** `--demo` calls this with the setting `demoEntities`. */
export function withCrowd(size: number): GameDefinition<typeof Hero> {
  return defineGame(Hero, (game) => {
    addPlaces(game);
    addHeroes(game);
    addCombat(game);
    addMonsters(game);
    addLoot(game);
    addTrade(game);
    addHouses(game);
    addParties(game);
    addDungeon(game);
    addCrowd(game, size);

    // A hero's state, data and groups go with it to another node. Its timer and its party bar do not.
    game.allowTransfers({
      onOut: retireBar,
      onIn(hero) {
        raiseBar(game, hero);
        wakeIfDead(game, hero);
      },
    });
  });
}

export default withCrowd(48);
