import { defineGame } from "ninegrid";
import { addFriends } from "./friends";
import { addHousing } from "./house";
import { Hero, type HeroPlayer } from "./kinds";
import { addShop } from "./shop";

export default defineGame(Hero, (game) => {
  // All that these recipes keep is in saved data, private state and groups, which go with a player.
  game.allowTransfers();
  game.onJoin(showPurse);
  game.onSavedChange(showPurse);
  addFriends(game);
  addHousing(game);
  addShop(game);
});

function showPurse(hero: HeroPlayer): void {
  const { gold, chairs } = hero.saved;
  hero.setPrivateState({ gold, chairs });
}
